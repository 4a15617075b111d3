core_sources += files('arena.c', 'desc.c', 'error.c', 'hash.c', 'log.c', 'os.c', 'text.c')
