core_sources += files('desc.c', 'error.c', 'log.c', 'os.c', 'text.c')
