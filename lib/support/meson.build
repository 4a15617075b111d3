os_name = is_windows ? 'windows' : 'posix'
os_parts = ['', '_draft', '_file', '_library', '_number']
os_parts += is_windows ? ['_path', '_security', '_text'] : ['_memory']
os_sources = []
foreach part : os_parts
  os_sources += files('os_@0@@1@.c'.format(os_name, part))
endforeach

# Part of libc since glibc 2.34.
dl = is_windows ? declare_dependency() : cc.find_library('dl', required: false)

# The core, each add-on and the tool link a private copy of what they use.
libsupport = static_library(
  'voxslab-support',
  files(
    'alignment.c',
    'arena.c',
    'arguments.c',
    'array.c',
    'atomic_file.c',
    'convert.c',
    'desc.c',
    'error.c',
    'file.c',
    'hash.c',
    'icd.c',
    'log.c',
    'number.c',
    'path.c',
    'size.c',
    'text.c',
    'types.c',
    'units.c',
    'worker.c',
  ),
  os_sources,
  c_args: iso_c,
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

# For the tool alone.
process_sources = files('os_@0@_process.c'.format(os_name), 'os_@0@_trial.c'.format(os_name))
