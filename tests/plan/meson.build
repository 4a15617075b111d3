test_programs += [
  ['plan', executable('test_plan', 'test_plan.c', dependencies: [cmocka, voxslab_internal_dep])],
]
