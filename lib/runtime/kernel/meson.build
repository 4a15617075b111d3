core_sources += files(
  'arguments.c',
  'builtin.c',
  'condition.c',
  'kernel.c',
  'load.c',
  'parameters.c',
  'pipeline.c',
  'reload.c',
  'scalars.c',
)
