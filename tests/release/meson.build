# The shared libraries, without today's headers.
released_links = [voxslab_dep.partial_dependency(links: true), voxslab_io_dep.partial_dependency(links: true)]
program = executable(
  'test_api',
  'test_api.c',
  c_args: '-DHAS_FILES=@0@'.format(voxslab_io_dep.found().to_int()),
  include_directories: 'include',
  dependencies: [cmocka, released_links, opencl, math],
)
test_programs += [['released_api', program]]

if voxslab_io_dep.found()
  python_tests += [['commands', {}]]
endif
