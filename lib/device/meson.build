core_sources += files(
  'cache.c',
  'cl.c',
  'device.c',
  'entry.c',
  'facts.c',
  'foreign.c',
  'formats.c',
  'host_memory.c',
  'list.c',
  'memory.c',
  'program.c',
  'queue.c',
)
