if not voxslab_io_dep.found()
  subdir_done()
endif

io_test_deps = [voxslab_io_dep, cmocka, zlib, libpng, math]
io_fixture = static_library('io_fixture', 'fixture.c', dependencies: io_test_deps)
io_test_args = '-DREADS_TIFF=@0@'.format(reads_tiff.to_int())
io_tests = [
  'npy', 'nifti', 'nrrd', 'nrrd_writer', 'vtk', 'writer', 'public_files', 'samples', 'volume',
  'pictures', 'foreign',
]
if not is_windows
  io_tests += 'nrrd_pair' # It replaces functions of the C library.
endif
foreach name : io_tests
  program = executable(
    'test_io_' + name,
    'test_' + name + '.c',
    c_args: io_test_args,
    link_with: io_fixture,
    dependencies: io_test_deps,
  )
  test_programs += [['io_' + name, program]]
endforeach

python_tests += [['teem_vtk', {}], ['metadata', {}]]

if reads_tiff
  tiff_test_deps = [io_test_deps, libtiff]
  tiff_fixture = static_library('tiff_fixture', 'tiff_fixture.c', dependencies: tiff_test_deps)
  foreach name : ['tiff_pages', 'tiff_stacks', 'tiff_ome', 'tiff_writer']
    program = executable(
      'test_io_' + name,
      'test_' + name + '.c',
      link_with: [tiff_fixture, io_fixture],
      dependencies: tiff_test_deps,
    )
    test_programs += [['io_' + name, program]]
  endforeach
  python_tests += [['tifffile', {}]]
endif
