core_sources += files(
  'cl.c',
  'device.c',
  'entry.c',
  'facts.c',
  'formats.c',
  'list.c',
  'memory.c',
  'program.c',
  'queue.c',
)
