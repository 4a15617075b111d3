if voxslab_io_dep.found()
  python_tests += [['programs', {}]]
endif
