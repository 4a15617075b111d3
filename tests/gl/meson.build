if voxslab_gl_dep.found() and epoxy.get_variable('epoxy_has_egl', default_value: '0') == '1'
  lavapipe = '/usr/share/vulkan/icd.d/lvp_icd.@0@.json'.format(host_machine.cpu_family())
  gl_needs = [cmocka, voxslab_gl_dep, reference_dep, epoxy, opencl_headers, cc.find_library('dl', required: false)]
  gl_helpers = static_library(
    'gl_helpers',
    files('host.c', 'importer.c', 'route.c'),
    c_args: ['-DHAS_VULKAN=@0@'.format(has_vulkan.to_int()), '-DLAVAPIPE="@0@"'.format(lavapipe)],
    dependencies: gl_needs,
  )
  foreach topic : ['gl', 'shared']
    program = executable(
      'test_' + topic,
      'test_@0@.c'.format(topic),
      link_with: [gl_helpers, device_helpers],
      dependencies: gl_needs,
      export_dynamic: true,
    )
    test_programs += [[topic, program]]
  endforeach
endif
