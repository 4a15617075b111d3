program = executable(
  'test_schedules',
  'test_schedules.c',
  link_with: device_helpers,
  dependencies: [cmocka, reference_dep],
)
test_programs += [['schedules', program]]

if host_machine.system() == 'linux' and voxslab_io_dep.found()
  broken_driver = shared_library('broken-driver', 'broken_driver.c')
  python_tests += [['loader', {'depends': [broken_driver, c_examples]}]]
endif
