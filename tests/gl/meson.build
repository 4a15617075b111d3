if voxslab_gl_dep.found() and epoxy.get_variable('epoxy_has_egl', default_value: '0') == '1'
  program = executable(
    'test_gl',
    'host.c',
    'test_gl.c',
    link_with: device_helpers,
    dependencies: [cmocka, voxslab_gl_dep, reference_dep, epoxy],
  )
  test_programs += [['gl', program]]
endif
