dl = cc.find_library('dl', required: false) # Part of libc since glibc 2.34.

# The core, each add-on and the tool link a private copy of what they use.
libsupport = static_library(
  'voxslab-support',
  files(
    'alignment.c',
    'arena.c',
    'arguments.c',
    'array.c',
    'convert.c',
    'desc.c',
    'error.c',
    'file.c',
    'hash.c',
    'log.c',
    'os_posix.c',
    'os_posix_atomic_file.c',
    'os_posix_file.c',
    'os_posix_library.c',
    'os_posix_memory.c',
    'os_posix_number.c',
    'size.c',
    'text.c',
    'types.c',
    'units.c',
    'worker.c',
  ),
  include_directories: [public_include, internal_include],
  dependencies: [threads, math, dl],
  gnu_symbol_visibility: 'hidden',
)
support_dep = declare_dependency(
  link_with: libsupport,
  include_directories: [public_include, internal_include],
  dependencies: [threads, math, dl],
)
core_sources += files('last_error.c')
process_sources = files('os_posix_process.c') # For the tool alone.
