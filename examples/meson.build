c_examples = [executable('smallest', 'smallest.c', dependencies: voxslab_dep)]
if voxslab_gl_dep.found() and epoxy.get_variable('epoxy_has_egl', default_value: '0') == '1'
  c_examples += executable('opengl_host', 'opengl_host.c', dependencies: [voxslab_gl_dep, opencl, epoxy])
endif
