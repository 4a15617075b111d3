core_sources += files(
  'budget.c',
  'slab.c',
  'staging.c',
)
