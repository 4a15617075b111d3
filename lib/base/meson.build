core_sources += files('error.c', 'log.c', 'os.c', 'text.c')
