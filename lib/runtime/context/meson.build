core_sources += files(
  'context.c',
  'ranks.c',
)
