zlib = dependency('zlib', required: get_option('io'))
libpng = dependency('libpng', version: '>=1.6.22', required: get_option('io'))
if not (zlib.found() and libpng.found())
  subdir_done()
endif
isal = dependency('libisal', version: '>=2.30', required: get_option('isal'))

subdir('formats/tiff')

addon = {
  'description': 'Volume files and pictures',
  'sources': files(
    isal.found() ? 'bytes/codec_isal.c' : 'bytes/codec_zlib.c',
    'bytes/gzip_writer.c',
    'bytes/messages.c',
    'bytes/sink.c',
    'bytes/source.c',
    'chains.c',
    'formats/common/dense.c',
    'formats/common/format.c',
    'formats/common/metadata.c',
    'formats/foreign.c',
    'formats/nifti/header.c',
    'formats/nifti/metadata.c',
    'formats/nifti/nifti.c',
    'formats/nifti/quaternion.c',
    'formats/npy.c',
    'formats/nrrd/ascii.c',
    'formats/nrrd/axes.c',
    'formats/nrrd/data.c',
    'formats/nrrd/files.c',
    'formats/nrrd/geometry.c',
    'formats/nrrd/header.c',
    'formats/nrrd/metadata.c',
    'formats/nrrd/nrrd.c',
    'formats/nrrd/pair.c',
    'formats/nrrd/words.c',
    'formats/nrrd/write.c',
    'formats/png.c',
    'formats/raw.c',
    'formats/table.c',
    'formats/vtk.c',
    'names.c',
    'picture/colours.c',
    'picture/draw.c',
    'picture/glyphs.c',
    'picture/layout.c',
    'picture/picture.c',
    'picture/planes.c',
    'picture/scene.c',
    'picture/window.c',
    'reader.c',
    'samples/convert.c',
    'samples/geometry.c',
    'samples/samples.c',
    'stream.c',
    'volume.c',
    'writer.c',
  ) + tiff_sources,
  'private': [zlib, libpng, math, isal, tiff_deps],
}
