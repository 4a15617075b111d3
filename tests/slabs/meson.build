slabs_support = static_library(
  'slabs_support',
  'rungs.c',
  dependencies: [cmocka, reference_dep, voxslab_internal_dep.partial_dependency(includes: true), opencl, threads],
)

foreach topic : [
  'split_stencils',
  'split_ops',
  'placement',
  'host_limit',
  'random_calls',
  'ranks',
  'array_volumes',
  'array_stencils',
]
  program = executable(
    'test_' + topic,
    'test_@0@.c'.format(topic),
    link_with: [slabs_support, device_helpers],
    dependencies: [cmocka, reference_dep, support_dep, opencl, threads],
  )
  test_programs += [[topic, program]]
endforeach
