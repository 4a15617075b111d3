if voxslab_io_dep.found()
  python_tests += [['examples', {}], ['seismic', {}], ['solver_examples', {}]]
endif
