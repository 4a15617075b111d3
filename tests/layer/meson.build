test_layer = shared_library(
  'voxslab-test-layer',
  files('commands.c', 'devices.c', 'layer.c', 'ledger.c', 'limits.c', 'objects.c'),
  dependencies: [opencl_headers, pthreads],
)
layer_path = '-DLAYER_PATH="@0@"'.format(test_layer.full_path())
if is_windows
  subdir_done() # Wine's OpenCL.dll reads no layers.
endif

foreach topic : ['limits', 'faults', 'habits', 'solver', 'spills']
  program = executable(
    'test_' + topic,
    'test_@0@.c'.format(topic),
    'pretend.c',
    c_args: layer_path,
    include_directories: internal_include,
    link_with: [device_helpers, test_layer],
    dependencies: [cmocka, reference_dep, opencl, threads],
  )
  test_programs += [[topic, program]]
endforeach

program = executable(
  'test_tool',
  'test_tool.c',
  'pretend.c',
  c_args: [layer_path, '-DHAS_FILES=@0@'.format(voxslab_io_dep.found().to_int())],
  link_with: [command_helpers, test_layer],
  link_depends: voxslab_tool,
  dependencies: [cmocka, reference_dep, opencl],
)
test_programs += [['tool', program]]
