core_sources += files(
  'candidates.c',
  'grid.c',
  'layout.c',
  'partials.c',
  'range.c',
  'ranking.c',
  'rows.c',
  'schedule.c',
  'slabs.c',
  'tiles.c',
  'unfused.c',
  'watchdog.c',
)
