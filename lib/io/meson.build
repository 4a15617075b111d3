zlib = dependency('zlib', required: get_option('io'))
libpng = dependency('libpng', version: '>=1.6.22', required: get_option('io'))
if not (zlib.found() and libpng.found())
  subdir_done()
endif
isal = dependency('libisal', version: '>=2.30', required: get_option('isal'))

addon = {
  'description': 'Volume files and pictures',
  'sources': files(
    isal.found() ? 'codec_isal.c' : 'codec_zlib.c',
    'colours.c',
    'convert.c',
    'dense.c',
    'disk.c',
    'draw.c',
    'folder.c',
    'format.c',
    'geometry.c',
    'header_text.c',
    'nifti.c',
    'nifti_header.c',
    'npy.c',
    'nrrd.c',
    'nrrd_ascii.c',
    'nrrd_axes.c',
    'nrrd_data.c',
    'nrrd_geometry.c',
    'nrrd_header.c',
    'nrrd_words.c',
    'nrrd_write.c',
    'numbers.c',
    'packer.c',
    'picture.c',
    'planes.c',
    'quaternion.c',
    'raw.c',
    'reader.c',
    'samples.c',
    'scene.c',
    'sink.c',
    'slice_png.c',
    'source.c',
    'support.c',
    'units.c',
    'volume.c',
    'vtk.c',
    'window.c',
    'writer.c',
  ),
  'private': [zlib, libpng, math, isal, threads],
}
