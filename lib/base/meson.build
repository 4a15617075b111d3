core_sources += files('arena.c', 'desc.c', 'error.c', 'log.c', 'os.c', 'text.c')
