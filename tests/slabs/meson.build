slabs_support = static_library(
  'slabs_support',
  'rungs.c',
  dependencies: [cmocka, reference_dep, voxslab_internal_dep.partial_dependency(includes: true), opencl, threads],
)

foreach topic : ['split_stencils', 'split_ops', 'placement', 'random_calls', 'ranks']
  program = executable(
    'test_' + topic,
    'test_@0@.c'.format(topic),
    link_with: [slabs_support, device_helpers],
    dependencies: [cmocka, reference_dep, threads],
  )
  test_programs += [[topic, program]]
endforeach
