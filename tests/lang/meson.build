foreach name : ['preprocess', 'signature', 'body', 'calls', 'named', 'build_log', 'sequence']
  test_programs += [
    [
      name,
      executable(
        'test_lang_' + name,
        ['test_' + name + '.c', 'reading.c'],
        dependencies: [voxslab_internal_dep, cmocka],
      ),
    ],
  ]
endforeach
