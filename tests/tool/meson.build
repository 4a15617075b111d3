tool_test_args = [
  '-DVOXSLAB_VERSION="@0@"'.format(meson.project_version()),
  '-DTESTS_FOLDER="@0@"'.format(meson.current_source_dir()),
  '-DHAS_FILES=@0@'.format(voxslab_io_dep.found().to_int()),
]

tool_tests = ['usage', 'bench', 'info', 'refusals', 'watch']
if voxslab_io_dep.found()
  tool_tests += ['checkpoints', 'chunks', 'filter', 'run', 'split', 'view']
endif
foreach name : tool_tests
  tool_test = executable(
    'test_' + name,
    'test_@0@.c'.format(name),
    'npy.c',
    c_args: tool_test_args,
    link_with: command_helpers,
    link_depends: voxslab_tool, # Building a test builds the program that it runs.
    dependencies: [cmocka, voxslab_dep, voxslab_io_dep] + (name == 'view' ? [libpng, math] : []),
  )
  test_programs += [[name, tool_test]]
endforeach

if voxslab_io_dep.found()
  python_tests += [['arguments', {}], ['windows', {}], ['language', {}]]
  python_tests += [['results', {}], ['filter_scipy', {}], ['files', {}], ['types', {}]]
  python_tests += [['defaults', {}], ['solvers', {}], ['points', {}], ['rows', {}]]
  python_tests += [['names', {}]]
  python_tests += [['distance_chains', {}]]
  python_tests += [['figures', {}], ['projections', {}]]
  python_tests += [['measure_command', {}]]
endif
