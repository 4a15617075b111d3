if not voxslab_io_dep.found()
  subdir_done()
endif

io_test_deps = [voxslab_io_dep, cmocka, zlib, libpng, math]
io_fixture = static_library('io_fixture', 'fixture.c', dependencies: io_test_deps)
foreach name : ['npy', 'nifti', 'writer', 'public_files', 'volume']
  program = executable('test_io_' + name, 'test_' + name + '.c', link_with: io_fixture, dependencies: io_test_deps)
  test_programs += [['io_' + name, program]]
endforeach
