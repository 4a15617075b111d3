if is_variable('described_driver') and voxslab_io_dep.found()
  python_tests += [['described', {'depends': described_driver}]]
endif
