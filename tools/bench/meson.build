bench_cl = custom_target(
  input: files('baselines.cl', 'stencils.cl'),
  output: ['bench_cl.c', 'bench_cl.h'],
  command: [embed_cl, '@OUTPUT0@', '@OUTPUT1@', 'bench_cl_', '@INPUT@'],
)
tool_sources += [
  bench_cl,
  files(
    '../voxslab/bench.c',
    '../voxslab/bench_library.c',
    '../voxslab/bench_measure.c',
    '../voxslab/bench_raw.c',
    '../voxslab/bench_verify.c',
  ),
]
tool_deps += [declare_dependency(include_directories: '.'), opencl, math]

# The CPU peer, which compare_cpu.py builds. It gets the compiler's best in every build type.
openmp = dependency('openmp', required: false)
if openmp.found() and cc.has_argument('-march=native')
  executable(
    'heat-openmp',
    'heat_openmp.c',
    c_args: ['-O3', '-march=native', '-ffp-contract=fast'],
    dependencies: [openmp, math],
    build_by_default: false,
  )
endif
