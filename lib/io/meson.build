zlib = dependency('zlib', required: get_option('io'))
libpng = dependency('libpng', version: '>=1.6.22', required: get_option('io'))
if not (zlib.found() and libpng.found())
  subdir_done()
endif

addon = {
  'description': 'Volume files and pictures',
  'sources': files(
    'colours.c',
    'dense.c',
    'disk.c',
    'draw.c',
    'folder.c',
    'format.c',
    'geometry.c',
    'nifti.c',
    'npy.c',
    'numbers.c',
    'picture.c',
    'planes.c',
    'quaternion.c',
    'reader.c',
    'samples.c',
    'scene.c',
    'sink.c',
    'source.c',
    'support.c',
    'units.c',
    'volume.c',
    'window.c',
    'writer.c',
  ),
  'private': [zlib, libpng, math],
}
