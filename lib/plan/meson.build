core_sources += files('grid.c', 'layout.c', 'rows.c', 'schedule.c')
