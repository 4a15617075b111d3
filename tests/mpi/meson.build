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
mpi_environment = {'VOXSLAB_TEST_MPIRUN': mpirun.full_path()}
if not voxslab_io_dep.found()
  mpi_environment += {'VOXSLAB_TEST_NO_FILES': '1'}
endif
python_tests += [['mpi', {'env': mpi_environment, 'depends': [mpi_library_test, voxslab_mpi_tool]}]]
