zlib = dependency('zlib', required: get_option('io'))
libpng = dependency('libpng', version: '>=1.6.22', required: get_option('io'))
if not (zlib.found() and libpng.found())
  voxslab_io_dep = dependency('', required: false)
  subdir_done()
endif

libvoxslab_io = both_libraries(
  'voxslab-io',
  files(
    'dense.c',
    'disk.c',
    'draw.c',
    'format.c',
    'nifti.c',
    'npy.c',
    'picture.c',
    'quaternion.c',
    'reader.c',
    'samples.c',
    'sink.c',
    'source.c',
    'support.c',
    'volume.c',
    'window.c',
    'writer.c',
  ),
  dependencies: [voxslab_dep, zlib, libpng, math],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)
voxslab_io_dep = declare_dependency(link_with: libvoxslab_io, dependencies: voxslab_dep)
