core_sources += files('candidates.c', 'grid.c', 'layout.c', 'rows.c', 'schedule.c', 'tiles.c')
