# Meson asks the compiler wrapper that $MPICC names, else mpicc. Some versions find only Open MPI so.
mpi = dependency('', required: false)
if get_option('mpi').allowed()
  mpi_package = get_option('mpi_package')
  if mpi_package == ''
    mpi = dependency('mpi', language: 'c', required: false)
    mpi_package = 'mpich'
  endif
  if not mpi.found()
    mpi = dependency(mpi_package, method: 'pkg-config', required: get_option('mpi'))
  endif
endif
if mpi.found()
  addon = {
    'description': 'Volumes shared among MPI ranks',
    'sources': files('context.c', 'local_device.c', 'transport.c'),
    'public': [mpi.as_system()],
  }
endif
