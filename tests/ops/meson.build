ops_support = static_library('ops_support', 'compare.c', dependencies: [cmocka, reference_dep])

foreach topic : ['filters', 'voxels']
  program = executable(
    'test_' + topic,
    'test_@0@.c'.format(topic),
    link_with: [ops_support, runtime_support],
    dependencies: [cmocka, reference_dep],
  )
  test_programs += [[topic, program]]
endforeach

program = executable(
  'test_reductions',
  'test_reductions.c',
  '../layer/pretend.c',
  c_args: layer_path,
  link_with: [ops_support, runtime_support, test_layer],
  dependencies: [cmocka, reference_dep, opencl, threads],
)
test_programs += [['reductions', program]]

# It reaches into the library, as the test of transfers does.
program = executable(
  'test_pictures',
  'test_pictures.c',
  link_whole: libvoxslab.get_static_lib(),
  link_with: [ops_support, runtime_support],
  dependencies: [cmocka, voxslab_internal_dep, reference_dep],
)
test_programs += [['pictures', program]]
