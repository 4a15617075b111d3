core_sources += files(
  'dense_copy.c',
  'merge.c',
  'move.c',
  'partition.c',
  'plan.c',
  'planner.c',
)
