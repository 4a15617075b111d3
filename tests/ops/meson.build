ops_support = static_library('ops_support', 'compare.c', dependencies: [cmocka, reference_dep])

foreach topic : ['filters', 'voxels', 'project', 'raycast', 'types', 'chains']
  program = executable(
    'test_' + topic,
    'test_@0@.c'.format(topic),
    link_with: [ops_support, device_helpers],
    dependencies: [cmocka, reference_dep],
  )
  test_programs += [[topic, program]]
endforeach

foreach topic : ['reductions', 'staged', 'weigh']
  program = executable(
    'test_' + topic,
    'test_@0@.c'.format(topic),
    '../layer/pretend.c',
    c_args: layer_path,
    link_with: [ops_support, device_helpers, test_layer],
    dependencies: [cmocka, reference_dep, opencl, threads],
  )
  test_programs += [[topic, program]]
endforeach

program = executable('test_nesting', 'test_nesting.c', dependencies: [cmocka, voxslab_internal_dep])
test_programs += [['nesting', program]]

if is_windows
  subdir_done() # The rest needs the Python package, or replaces a function of the loader.
endif

program = executable(
  'test_general',
  'test_general.c',
  export_dynamic: true, # So that the library calls its wrapper.
  link_with: [ops_support, device_helpers],
  dependencies: [cmocka, reference_dep, opencl, cc.find_library('dl', required: false)],
)
test_programs += [['general', program]]

if voxslab_io_dep.found()
  foreach topic : ['labels', 'measure', 'distances', 'watershed', 'neighbourhoods', 'resampling']
    python_tests += [[topic, binding_test]]
  endforeach
  python_tests += [['values', {}]]
endif
