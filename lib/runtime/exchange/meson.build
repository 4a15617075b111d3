core_sources += files(
  'exchange.c',
)
