c_examples = [executable('smallest', 'smallest.c', dependencies: voxslab_dep)]
if not voxslab_gl_dep.found()
  subdir_done()
endif

# Each gives host/host.h a screen. The keys end the programs' names.
screens = {}
if epoxy.get_variable('epoxy_has_egl', default_value: '0') == '1'
  headless = declare_dependency(sources: files('host/headless.c', 'host/helpers.c'), dependencies: epoxy)
  screens += {'_headless': headless}
  c_examples += executable('opengl_host', 'opengl_host.c', dependencies: [voxslab_gl_dep, opencl, headless])
endif
glfw = dependency('glfw3', version: '>=3.2', required: false)
if glfw.found()
  screens += {'': declare_dependency(sources: files('host/window.c', 'host/helpers.c'), dependencies: [epoxy, glfw])}
endif

if voxslab_io_dep.found()
  foreach ending, screen : screens
    c_examples += executable(
      'wind_tunnel' + ending,
      files('wind_tunnel/main.c', 'wind_tunnel/scene.c', 'host/screenshot.c'),
      dependencies: [voxslab_gl_dep, voxslab_io_dep, screen, libpng, math],
    )
  endforeach
endif
