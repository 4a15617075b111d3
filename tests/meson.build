cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

# Each folder appends [name, executable]. The folder's name is the suite.
foreach suite : ['base', 'plan', 'lang', 'runtime', 'io', 'tool']
  test_programs = []
  subdir(suite)
  foreach program : test_programs
    test(
      program[0],
      program[1],
      suite: suite,
      protocol: 'tap',
      env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'},
      timeout: 900,
    )
  endforeach
endforeach
