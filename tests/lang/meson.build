foreach name : [
  'preprocess', 'signature', 'body', 'calls', 'named', 'warnings', 'build_log', 'sequence',
  'scalars', 'pragmas', 'arrays', 'unroll', 'compound',
]
  test_programs += [
    [
      name,
      executable(
        'test_lang_' + name,
        ['test_' + name + '.c', 'reading.c'],
        c_args: '-DEXAMPLES_FOLDER="@0@"'.format(meson.project_source_root() / 'examples'),
        dependencies: [voxslab_internal_dep, cmocka],
      ),
    ],
  ]
endforeach
