tool_sources += files(
  'bench/check.c',
  'bench/data.c',
  'bench/library.c',
  'bench/measure.c',
  'bench/operations.c',
  'bench/raw.c',
  'bench/raw_kernels.c',
  'bench/reference.c',
  'bench/results.c',
  'bench/slabs.c',
  'cli/json.c',
  'cli/names.c',
  'cli/option_values.c',
  'cli/options.c',
  'cli/phrase.c',
  'cli/picture_options.c',
  'cli/progress.c',
  'cli/report.c',
  'commands/bench.c',
  'commands/file_commands.c',
  'commands/filter.c',
  'commands/info.c',
  'commands/info_devices.c',
  'commands/info_drivers.c',
  'commands/info_fit.c',
  'commands/info_selftest.c',
  'commands/job_open.c',
  'commands/job_options.c',
  'commands/measure.c',
  'commands/run.c',
  'commands/run_report.c',
  'commands/summary.c',
  'main.c',
  'selftest/selftest.c',
)
if voxslab_io_dep.found()
  tool_sources += files(
    'cli/files.c',
    'cli/picture_files.c',
    'commands/convert.c',
    'commands/filter_files.c',
    'commands/filter_inputs.c',
    'commands/filter_report.c',
    'commands/job_inputs.c',
    'commands/measure_files.c',
    'commands/measure_print.c',
    'commands/stat.c',
    'commands/view.c',
  )
endif

tool_sources += process_sources

# The two programs differ in one file.
tool_deps += [voxslab_dep, voxslab_io_dep, voxslab_job_dep, support_dep]
tool_parts = static_library(
  'voxslab-tool',
  tool_sources,
  c_args: [iso_c, '-DHAS_FILES=@0@'.format(voxslab_io_dep.found().to_int())],
  dependencies: tool_deps,
)
tool_linking = {
  'link_whole': tool_parts,
  'install': true,
  'install_rpath': rpath_origin / '..' / get_option('libdir'),
}
voxslab_tool = executable('voxslab', 'cli/ranks.c', dependencies: tool_deps, kwargs: tool_linking)
if voxslab_mpi_dep.found()
  voxslab_mpi_tool = executable(
    'voxslab-mpi',
    'cli/ranks_mpi.c',
    dependencies: [tool_deps, voxslab_mpi_dep],
    kwargs: tool_linking,
  )
endif
meson.override_find_program('voxslab', voxslab_tool)
