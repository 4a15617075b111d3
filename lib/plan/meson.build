core_sources += files(
  'candidates.c',
  'grid.c',
  'layout.c',
  'pace.c',
  'range.c',
  'rows.c',
  'schedule.c',
  'slabs.c',
  'tiles.c',
)
