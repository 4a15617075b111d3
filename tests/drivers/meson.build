program = executable(
  'test_schedules',
  'test_schedules.c',
  link_with: device_helpers,
  dependencies: [cmocka, reference_dep],
)
test_programs += [['schedules', program]]
