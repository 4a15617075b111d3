if not voxslab_mpi_dep.found()
  subdir_done()
endif
# Debian installs both MPIs side by side, and each needs its own launcher.
is_mpich = cc.get_define('MPICH_VERSION', prefix: '#include <mpi.h>', dependencies: mpi) != ''
mpirun = find_program(is_mpich ? 'mpirun.mpich' : 'mpirun.openmpi', 'mpirun', required: false)
if not mpirun.found()
  subdir_done()
endif

mpi_library_test = executable(
  'test_library',
  'test_library.c',
  '../../lib/mpi/transport.c',
  dependencies: [voxslab_mpi_dep, support_dep],
)
mpi_programs = [mpi_library_test]
if voxslab_io_dep.found()
  mpi_programs += [voxslab_tool, voxslab_mpi_tool]
endif
test(
  'mpi',
  find_program('/usr/bin/python3', 'python3'),
  args: [files('test_mpi.py'), mpirun.full_path(), mpi_programs],
  suite: 'mpi',
  protocol: 'tap',
  priority: 4,
  timeout: 900,
)
