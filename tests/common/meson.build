common_library = static_library(
  'test_common',
  files('files.c', 'folders.c', 'lifetime.c', 'process.c', 'status.c'),
  is_windows ? 'system_windows.c' : 'system_posix.c',
  include_directories: public_include,
  dependencies: [cmocka, is_windows ? cc.find_library('ntdll') : []],
)
pthreads = dependency('threads') # On Windows only tests use these.
# Every test that uses cmocka gets common.h with it.
cmocka = declare_dependency(link_with: common_library, include_directories: public_include, dependencies: [cmocka, pthreads])

# For tests on a device, and tests of the program.
device_helpers = static_library('device_helpers', 'device.c', 'notes.c', dependencies: [cmocka, reference_dep])
command_helpers = static_library(
  'command_helpers',
  files('command.c', 'json_query.c'),
  c_args: '-DVOXSLAB_PROGRAM="@0@"'.format(voxslab_tool.full_path()),
  dependencies: cmocka,
)
