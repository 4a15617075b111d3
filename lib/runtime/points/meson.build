core_sources += files('corners.c', 'launch.c', 'points.c', 'trace.c')
