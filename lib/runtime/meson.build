subdir('memory')
subdir('context')
subdir('volume')
subdir('exchange')
subdir('transfer')
subdir('program')
subdir('kernel')
subdir('points')
subdir('launch')
subdir('planner')
subdir('exec')

core_sources += files(
  'box.c',
  'devices.c',
  'external.c',
  'kernel_points.c',
  'lifetime.c',
  'narrow_transfer.c',
)
