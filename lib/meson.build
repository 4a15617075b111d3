internal_include = include_directories('.', '../cl')

core_sources = [embedded_cl]
subdir('base')
subdir('plan')
subdir('lang')
core_sources += files('lang/template.c', 'lang/variant.c', 'lang/variant_write.c')
subdir('device')
subdir('runtime')

libvoxslab = both_libraries(
  'voxslab',
  core_sources,
  c_args: '-DVXS_VERSION="@0@"'.format(meson.project_version()),
  include_directories: [public_include, internal_include],
  dependencies: [opencl, threads, math],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)
voxslab_dep = declare_dependency(link_with: libvoxslab, include_directories: public_include)

# For tests of the layers below the public API.
voxslab_internal_dep = declare_dependency(
  link_with: libvoxslab.get_static_lib(),
  include_directories: [public_include, internal_include],
  dependencies: [opencl, threads, math],
)

subdir('io')
