job_test = executable(
  'test_job',
  'test_job.c',
  c_args: '-DHAS_FILES=@0@'.format(voxslab_io_dep.found().to_int()),
  dependencies: [cmocka, voxslab_job_dep],
)
test_programs += [['job', job_test]]
