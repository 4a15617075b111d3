python_tests += [['links', {}], ['c_examples', {'depends': c_examples}]]

if voxslab_io_dep.found()
  # A program that links a sanitized library needs the sanitizer too.
  pages_cc = cc.cmd_array() + ['-Wall', '-Wextra', '-Werror']
  if get_option('b_sanitize') != 'none'
    pages_cc += '-fsanitize=' + get_option('b_sanitize')
  endif
  python_tests += [['pages', {'env': {'VOXSLAB_TEST_CC': ' '.join(pages_cc)}}], ['recipes', {}]]
  python_tests += [['python_pages', binding_test]]
endif
