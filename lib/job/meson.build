addon = {'description': 'Jobs: init, series and checkpoints'}
job_sources = files(
  'job.c',
  'setup/alignment.c',
  'setup/failures.c',
  'setup/plan.c',
  'setup/program.c',
  'setup/scalars.c',
  'setup/state.c',
  'setup/volumes.c',
  'watch.c',
)
if 'io' in built_addons
  job_sources += files(
    'checkpoint/folder.c',
    'checkpoint/manifest.c',
    'checkpoint/resume.c',
    'checkpoint/save.c',
    'checkpoint/source.c',
    'output/outputs.c',
    'output/pvd.c',
    'output/series.c',
    'setup/inputs.c',
  )
  addon += {'addons': ['io'], 'private': [zlib]}
else
  job_sources += files('setup/no_files.c')
endif
addon += {'sources': job_sources}
