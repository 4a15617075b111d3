epoxy = dependency('epoxy', required: get_option('gl'))
if epoxy.found()
  # Only the headers: the loader is opened at run time. Memory is shared by file descriptors.
  has_vulkan = get_option('vulkan').require(
    host_machine.system() not in ['windows', 'darwin'] and cc.has_header('vulkan/vulkan_core.h'),
    error_message: 'it needs the Vulkan headers, and a system like Linux',
  ).allowed()
  addon = {
    'description': 'Volumes as OpenGL render targets',
    'sources': files(
      'host_route.c',
      'shaders.c',
      'shared_route.c',
      'state.c',
      'target.c',
      has_vulkan ? 'vulkan.c' : 'vulkan_absent.c',
    ),
    'private': [epoxy],
  }
endif
