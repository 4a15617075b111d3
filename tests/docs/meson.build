python_tests += [['links', {}], ['c_examples', {'depends': c_examples}]]

if voxslab_io_dep.found()
  # A program that links a sanitized library needs the sanitizer too.
  pages_cc = cc.cmd_array() + ['-Wall', '-Wextra', '-Werror']
  if get_option('b_sanitize') != 'none'
    pages_cc += '-fsanitize=' + get_option('b_sanitize')
  endif
  pages_python = []
  foreach name, value : binding_test.get('env', {})
    pages_python += name + '=' + value
  endforeach
  pages_test = {'env': {
    'VOXSLAB_TEST_CC': ' '.join(pages_cc),
    'VOXSLAB_TEST_PYTHON_ENV': ' '.join(pages_python),
  }}
  python_tests += [['pages', pages_test], ['python_pages', pages_test]]
endif
