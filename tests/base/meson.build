test_programs += [
  ['base', executable('test_base', 'test_base.c', dependencies: [cmocka, voxslab_internal_dep])],
]
