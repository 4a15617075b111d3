addon = {'description': 'Jobs: init, series and checkpoints'}
job_sources = files(
  'job.c',
  'output_stencils.c',
  'setup/alignment.c',
  'setup/condition.c',
  'setup/failures.c',
  'setup/plan.c',
  'setup/pragmas.c',
  'setup/program.c',
  'setup/scalars.c',
  'setup/sizes.c',
  'setup/state.c',
  'setup/values.c',
  'setup/volumes.c',
  'steps.c',
  'watch.c',
)
if 'io' in built_addons
  job_sources += files(
    'checkpoint/folder.c',
    'checkpoint/manifest.c',
    'checkpoint/points.c',
    'checkpoint/resume.c',
    'checkpoint/save.c',
    'checkpoint/source.c',
    'output/outputs.c',
    'output/overwrites.c',
    'output/pvd.c',
    'output/series.c',
    'output/traces.c',
    'setup/inputs.c',
    'setup/points.c',
    'setup/tables.c',
  )
  addon += {'addons': ['io'], 'private': [zlib]}
else
  job_sources += files('setup/no_files.c')
endif
addon += {'sources': job_sources}
