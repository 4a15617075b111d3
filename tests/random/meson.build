if voxslab_io_dep.found()
  with_ranks = {}
  if is_variable('mpi_environment')
    with_ranks = {'env': mpi_environment, 'depends': voxslab_mpi_tool}
  endif
  python_tests += [['programs', with_ranks]]
endif
