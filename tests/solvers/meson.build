foreach topic : ['reductions', 'conditions', 'sequences', 'faces', 'lookups', 'points']
  program = executable(
    'test_' + topic,
    'test_@0@.c'.format(topic),
    link_with: [slabs_support, device_helpers],
    dependencies: [cmocka, reference_dep, support_dep, opencl, threads],
  )
  test_programs += [['solver_' + topic, program]]
endforeach
