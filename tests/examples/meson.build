if voxslab_io_dep.found()
  test(
    'examples',
    find_program('/usr/bin/python3', 'python3'),
    args: [files('test_examples.py'), voxslab_tool],
    suite: 'examples',
    env: {'VOXSLAB_CACHE_DIR': 'off'},
    protocol: 'tap',
    priority: 3,
    timeout: 900,
  )
endif
