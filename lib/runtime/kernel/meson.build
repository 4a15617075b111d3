core_sources += files(
  'arguments.c',
  'builtin.c',
  'condition.c',
  'find.c',
  'general.c',
  'kernel.c',
  'load.c',
  'parameters.c',
  'pipeline.c',
  'reload.c',
  'scalars.c',
)
