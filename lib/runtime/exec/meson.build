core_sources += files(
  'executor.c',
  'halos.c',
  'lookups.c',
  'reduction.c',
  'resident.c',
  'round.c',
  'run.c',
  'scalars.c',
  'steps.c',
  'stream.c',
  'tune.c',
)
