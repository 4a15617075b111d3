core_sources += files(
  'async.c',
  'host_access.c',
  'interop.c',
  'staged.c',
  'transfer.c',
  'wrapped_array.c',
)
