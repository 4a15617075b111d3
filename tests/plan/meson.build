foreach topic : ['plan', 'candidates', 'levels', 'vendors', 'watchdog']
  test_programs += [
    [
      topic,
      executable('test_' + topic, 'test_' + topic + '.c', dependencies: [cmocka, voxslab_internal_dep]),
    ],
  ]
endforeach
