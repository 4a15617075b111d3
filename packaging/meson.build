install_subdir(
  '../include/voxslab',
  install_dir: get_option('includedir'),
  exclude_files: absent_headers,
)

cmake_facts = {
  'VERSION': meson.project_version(),
  'ADDONS': ' '.join(built_addons),
  'LIBDIR': get_option('prefix') / get_option('libdir'),
  'BINDIR': get_option('prefix') / get_option('bindir'),
  'MAJOR': meson.project_version().split('.')[0],
  'DLL_PREFIX': cc.get_argument_syntax() == 'msvc' ? '' : 'lib',
  'IMPORT_SUFFIX': cc.get_argument_syntax() == 'msvc' ? '.lib' : '.dll.a',
  'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
}
foreach name : ['voxslab-config.cmake', 'voxslab-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: cmake_facts,
    format: 'cmake@',
    install_dir: get_option('libdir') / 'cmake' / 'voxslab',
  )
endforeach

# These come from the program's own help, so it has to run here. A sanitized one is not installed.
if meson.can_run_host_binaries() and not is_windows and get_option('b_sanitize') == 'none'
  custom_target(
    'manuals',
    output: ['voxslab.1', 'voxslab', '_voxslab'],
    command: [find_program('manuals.py'), voxslab_tool, '@OUTPUT@'],
    install: true,
    install_dir: [
      get_option('mandir') / 'man1',
      get_option('datadir') / 'bash-completion' / 'completions',
      get_option('datadir') / 'zsh' / 'site-functions',
    ],
  )
endif

if get_option('wheel')
  subdir('wheel')
endif
