cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

subdir('common')
run_tap = find_program('run_tap.py')

# A distribution's SciPy belongs to its own Python, which need not be the first on the path.
test_python = find_program('/usr/bin/python3', 'python3')
if run_command(test_python, '-c', 'import pytest, numpy', check: false).returncode() != 0
  test_python = find_program('python3')
endif

# The time goes into compiling kernels. The programs that compile most start first, so that none
# is left to run alone at the end. A program's own entry overrides its suite's.
priorities = {
  'formats': 5, 'commands': 5, 'programs': 5,
  'fused': 4, 'stencils': 4, 'filter_scipy': 4, 'mpi': 4,
  'ops': 3, 'plain': 3, 'sources': 3, 'examples': 3,
  'runtime': 2, 'pages': 2,
  'tool': 1,
}

# Tests of the cache name folders of their own.
test_environment = {
  'VOXSLAB_CACHE_DIR': 'off',
  'VOXSLAB_TEST_BUILD': meson.project_build_root(),
}

# For the Python tests that load the library, into a Python that was built without a sanitizer.
binding_test = {}
if get_option('b_sanitize').contains('address')
  binding_test = {'env': {
    'ASAN_OPTIONS': 'detect_leaks=0:intercept_tls_get_addr=0:use_sigaltstack=0',
    'LD_PRELOAD': run_command(cc.cmd_array(), '-print-file-name=libasan.so', check: true).stdout().strip(),
  }}
endif

suites = [
  'support',
  'plan',
  'lang',
  'fuzz',
  'runtime',
  'io',
  'job',
  'gl',
  'tool',
  'layer',
  'ops',
  'slabs',
  'solvers',
  'mpi',
  'python',
  'drivers',
  'vendors',
  'docs',
  'examples',
  'release',
  'random',
]

# The others need Linux's loader, OpenGL, MPI, a compiler or the Python package. Of `layer`, only
# the library is of use.
windows_suites = [
  'support', 'plan', 'lang', 'runtime', 'io', 'job', 'tool', 'layer', 'ops', 'slabs', 'solvers',
  'drivers', 'release', 'windows',
]

# Each folder is a suite. It appends [name, executable] to `test_programs`, and for a file
# test_NAME.py it appends [NAME, {'env': ..., 'depends': ...}] to `python_tests`.
foreach suite : is_windows ? windows_suites : suites
  test_programs = []
  python_tests = []
  subdir(suite)
  if is_windows and suite not in ['release', 'windows']
    python_tests = [] # They use Linux's pipes, limits and programs.
  endif
  foreach program : test_programs
    test(
      program[0],
      run_tap,
      args: program[1].full_path(), # Meson would skip a cross-built program that it could see.
      depends: program[1],
      suite: suite,
      env: test_environment,
      protocol: 'tap',
      priority: priorities.get(program[0], priorities.get(suite, 0)),
      timeout: 900,
    )
  endforeach
  foreach script : python_tests
    test(
      script[0],
      test_python,
      args: ['-B', '-m', 'pytest', '-v', files(suite / 'test_@0@.py'.format(script[0]))],
      depends: [voxslab_tool, get_variable('python_package', []), script[1].get('depends', [])],
      suite: suite,
      env: test_environment + script[1].get('env', {}),
      priority: priorities.get(script[0], priorities.get(suite, 0)),
      timeout: 900,
    )
  endforeach
endforeach
