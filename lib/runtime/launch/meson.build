core_sources += files(
  'copy.c',
  'enqueue.c',
  'node.c',
  'once.c',
  'plain.c',
  'points_node.c',
  'profile.c',
  'spills.c',
  'staged.c',
  'stencil.c',
  'stencil_launch.c',
  'totals.c',
)
