if not voxslab_io_dep.found()
  subdir_done()
endif

foreach topic : [
  'layouts',
  'measurements',
  'process',
  'map_overlap',
  'morphology',
  'program',
  'sums',
  'volume',
  'streaming',
  'volume_files',
]
  python_tests += [[topic, binding_test]]
endforeach

# It also runs on a device that the layer makes lack fp64.
layer_environment = binding_test.get('env', {}) + {'VOXSLAB_TEST_LAYER': test_layer.full_path()}
python_tests += [['interpolation', {'env': layer_environment, 'depends': test_layer}]]
