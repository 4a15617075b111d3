test_programs += [
  ['support', executable('test_support', 'test_support.c', dependencies: [cmocka, voxslab_internal_dep])],
]
