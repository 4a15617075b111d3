test_programs += [
  ['support', executable('test_support', 'test_support.c', dependencies: [cmocka, voxslab_internal_dep])],
  ['convert', executable('test_convert', 'test_convert.c', dependencies: [cmocka, voxslab_internal_dep])],
  ['support_files', executable('test_files', 'test_files.c', dependencies: [cmocka, voxslab_internal_dep])],
]
foreach name : is_windows ? ['paths', 'windows'] : ['paths']
  program = executable('test_' + name, 'test_@0@.c'.format(name), dependencies: [cmocka, voxslab_internal_dep])
  test_programs += [['support_' + name, program]]
endforeach
