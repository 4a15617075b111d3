core_sources += files('candidates.c', 'grid.c', 'layout.c', 'pace.c', 'rows.c', 'schedule.c', 'tiles.c')
