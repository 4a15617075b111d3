tool_sources += files(
  'file_options.c',
  'filter.c',
  'filter_parse.c',
  'filter_plan.c',
  'filter_report.c',
  'filter_run.c',
  'host_commands.c',
  'info.c',
  'info_devices.c',
  'info_fit.c',
  'info_selftest.c',
  'job.c',
  'job_kernels.c',
  'job_options.c',
  'job_scalars.c',
  'job_volumes.c',
  'json.c',
  'main.c',
  'names.c',
  'option_values.c',
  'options.c',
  'profile.c',
  'progress.c',
  'report.c',
  'run.c',
  'summary.c',
  'view.c',
  'view_options.c',
  'watch.c',
)
if voxslab_io_dep.found()
  tool_sources += files('collection.c', 'filter_files.c', 'inputs.c', 'outputs.c', 'series.c', 'view_file.c')
  tool_sources += files('convert.c', 'stat.c')
else
  tool_sources += files('files_missing.c')
endif

voxslab_tool = executable(
  'voxslab',
  tool_sources,
  'ranks.c',
  dependencies: [voxslab_dep, voxslab_io_dep, math, threads, tool_deps],
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)
meson.override_find_program('voxslab', voxslab_tool)
