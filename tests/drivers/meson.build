program = executable(
  'test_schedules',
  'test_schedules.c',
  link_with: runtime_support,
  include_directories: '../runtime',
  dependencies: [cmocka, reference_dep],
)
test_programs += [['schedules', program]]
