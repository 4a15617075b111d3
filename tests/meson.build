cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

run_tap = find_program('run_tap.py')

# The time goes into compiling kernels. The programs that compile most start first, so that none
# is left to run alone at the end. A program's own entry overrides its suite's.
priorities = {'formats': 5, 'ops': 3, 'fused': 4, 'stencils': 4, 'plain': 3, 'sources': 3, 'runtime': 2, 'tool': 1}

# Each folder appends [name, executable]. The folder's name is the suite.
foreach suite : ['support', 'plan', 'lang', 'fuzz', 'runtime', 'io', 'gl', 'tool', 'layer', 'ops', 'slabs', 'mpi', 'drivers', 'docs', 'examples']
  test_programs = []
  subdir(suite)
  foreach program : test_programs
    test(
      program[0],
      run_tap,
      args: program[1],
      suite: suite,
      # Tests of the cache name folders of their own.
      env: {'VOXSLAB_CACHE_DIR': 'off'},
      protocol: 'tap',
      priority: priorities.get(program[0], priorities.get(suite, 0)),
      timeout: 900,
    )
  endforeach
endforeach
