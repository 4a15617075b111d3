bench_cl = custom_target(
  input: files('baselines.cl', 'fill.cl', 'stencils.cl'),
  output: ['bench_cl.c', 'bench_cl.h'],
  command: [embed_cl, '@OUTPUT0@', '@OUTPUT1@', 'bench_cl_', '@INPUT@'],
)
tool_sources += bench_cl
tool_deps += [declare_dependency(include_directories: '.'), opencl_headers, math]

# The CPU peer, which compare.py builds. It gets the compiler's best in every build type.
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

# The two programs that startup.py builds and times.
executable('startup-voxslab', 'startup_voxslab.c', dependencies: voxslab_dep, build_by_default: false)
executable(
  'startup-opencl',
  'startup_opencl.c',
  include_directories: public_include,
  dependencies: opencl,
  build_by_default: false,
)

# The program that sweep_filters.py builds and runs.
executable(
  'time-filters',
  'time_filters.c',
  dependencies: [reference_dep, support_dep, math],
  build_by_default: false,
)

# Times both routes of OpenGL targets.
if voxslab_gl_dep.found() and epoxy.get_variable('epoxy_has_egl', default_value: '0') == '1'
  executable(
    'time-gl',
    files('time_gl.c', '../../examples/host/headless.c', '../../examples/host/helpers.c'),
    include_directories: '../../examples',
    dependencies: [voxslab_gl_dep, support_dep, opencl, epoxy],
    build_by_default: false,
  )
endif
