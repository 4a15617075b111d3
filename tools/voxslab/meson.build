tool_sources += files(
  'checkpoint_options.c',
  'file_options.c',
  'filter.c',
  'filter_legs.c',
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
  tool_sources += files('filter_chunks.c', 'filter_stream.c')
  tool_sources += files('convert.c', 'stat.c')
  tool_sources += files('checkpoint.c', 'checkpoint_folder.c', 'checkpoint_job.c', 'checkpoint_manifest.c', 'interrupt.c')
  tool_deps += zlib
else
  tool_sources += files('files_missing.c')
endif

# The two programs differ in one file.
tool_deps += [voxslab_dep, voxslab_io_dep, support_dep]
tool_parts = static_library('voxslab-tool', tool_sources, dependencies: tool_deps)
tool_linking = {
  'link_whole': tool_parts,
  'install': true,
  'install_rpath': '$ORIGIN/..' / get_option('libdir'),
}
voxslab_tool = executable('voxslab', 'ranks.c', dependencies: tool_deps, kwargs: tool_linking)
if voxslab_mpi_dep.found()
  voxslab_mpi_tool = executable(
    'voxslab-mpi',
    'ranks_mpi.c',
    dependencies: [tool_deps, voxslab_mpi_dep],
    kwargs: tool_linking,
  )
endif
meson.override_find_program('voxslab', voxslab_tool)
