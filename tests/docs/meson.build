docs_python = find_program('/usr/bin/python3', 'python3')
docs_test = {
  'suite': 'docs',
  'env': {'VOXSLAB_CACHE_DIR': 'off', 'PYTHONDONTWRITEBYTECODE': '1'},
  'protocol': 'tap',
  'timeout': 900,
}
test('links', docs_python, args: files('test_links.py'), kwargs: docs_test)
test('c_examples', docs_python, args: [files('test_c_examples.py'), c_examples], kwargs: docs_test)

if voxslab_io_dep.found()
  # A program that links a sanitized library needs the sanitizer too.
  pages_cc = cc.cmd_array() + ['-Wall', '-Wextra', '-Werror']
  if get_option('b_sanitize') != 'none'
    pages_cc += '-fsanitize=' + get_option('b_sanitize')
  endif
  test(
    'pages',
    docs_python,
    args: [files('test_pages.py'), meson.project_build_root(), pages_cc],
    depends: voxslab_tool,
    priority: 2,
    kwargs: docs_test,
  )
endif
