if not voxslab_io_dep.found()
  subdir_done()
endif

foreach topic : [
  'measurements',
  'process',
  'program',
  'sums',
  'volume',
  'streaming',
  'volume_files',
]
  python_tests += [[topic, binding_test]]
endforeach
