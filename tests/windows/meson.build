program = executable('test_path_lists', 'test_path_lists.c', dependencies: [cmocka, voxslab_dep])
test_programs += [['path_lists', program]]

if voxslab_io_dep.found() and meson.is_cross_build()
  python_tests += [['dlls', {'depends': c_examples}], ['drive_paths', {}], ['console', {}]]
  mock_loader = shared_library('mock-loader', 'mock_windows_loader.c', dependencies: opencl_headers)
  python_tests += [['broken_drivers', {'depends': mock_loader}]]
  python_tests += [['kept_files', {}], ['selftest', {}]]
endif
