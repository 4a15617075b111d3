core_sources += files(
  'async.c',
  'host_access.c',
  'interop.c',
  'transfer.c',
  'wrapped_array.c',
)
