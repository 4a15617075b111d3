tool_test_args = [
  '-DVOXSLAB_PROGRAM="@0@"'.format(voxslab_tool.full_path()),
  '-DVOXSLAB_VERSION="@0@"'.format(meson.project_version()),
  '-DTESTS_FOLDER="@0@"'.format(meson.current_source_dir()),
  '-DHAS_FILES=@0@'.format(voxslab_io_dep.found().to_int()),
]
tool_test_support = static_library(
  'tool-test-support',
  files('command.c', 'json_query.c', 'npy.c'),
  c_args: tool_test_args,
  dependencies: cmocka,
)

tool_tests = ['usage', 'bench', 'info', 'refusals', 'watch']
if voxslab_io_dep.found()
  tool_tests += ['checkpoints', 'chunks', 'filter', 'run', 'split', 'view']
endif
foreach name : tool_tests
  tool_test = executable(
    'test_' + name,
    'test_@0@.c'.format(name),
    c_args: tool_test_args,
    link_with: tool_test_support,
    link_depends: voxslab_tool, # Building a test builds the program that it runs.
    dependencies: [cmocka, voxslab_dep, voxslab_io_dep] + (name == 'view' ? [libpng, math] : []),
  )
  test_programs += [[name, tool_test]]
endforeach

if voxslab_io_dep.found()
  python_tests += [['filter_scipy', {}], ['files', {}], ['types', {}]]
endif
