zlib = dependency('zlib', required: get_option('io'))
libpng = dependency('libpng', version: '>=1.6.22', required: get_option('io'))
if not (zlib.found() and libpng.found())
  subdir_done()
endif
isal = dependency('libisal', version: '>=2.30', required: get_option('isal'))

libtiff = dependency('libtiff-4', version: '>=4.5.0', required: get_option('tiff'))
expat = dependency('expat', required: get_option('tiff'))
reads_tiff = libtiff.found() and expat.found()
tiff_deps = reads_tiff ? [libtiff, expat] : []
tiff_reader = not reads_tiff ? ['formats/tiff/absent.c'] : [
  'formats/tiff/decode.c',
  'formats/tiff/description.c',
  'formats/tiff/file.c',
  'formats/tiff/folder.c',
  'formats/tiff/imagej.c',
  'formats/tiff/ome.c',
  'formats/tiff/ome_xml.c',
  'formats/tiff/series.c',
  'formats/tiff/shaped.c',
  'formats/tiff/stack.c',
]

addon = {
  'description': 'Volume files and pictures',
  'sources': files(
    isal.found() ? 'bytes/codec_isal.c' : 'bytes/codec_zlib.c',
    'bytes/gzip_writer.c',
    'bytes/messages.c',
    'bytes/sink.c',
    'bytes/source.c',
    'formats/common/dense.c',
    'formats/common/format.c',
    'formats/nifti/header.c',
    'formats/nifti/nifti.c',
    'formats/nifti/quaternion.c',
    'formats/npy.c',
    'formats/nrrd/ascii.c',
    'formats/nrrd/axes.c',
    'formats/nrrd/data.c',
    'formats/nrrd/files.c',
    'formats/nrrd/geometry.c',
    'formats/nrrd/header.c',
    'formats/nrrd/nrrd.c',
    'formats/nrrd/words.c',
    'formats/nrrd/write.c',
    'formats/png.c',
    'formats/raw.c',
    'formats/table.c',
    'formats/tiff/tiff.c',
    'picture/colours.c',
    'picture/draw.c',
    'picture/picture.c',
    'picture/planes.c',
    'picture/scene.c',
    'reader.c',
    'samples/convert.c',
    'samples/geometry.c',
    'samples/samples.c',
    tiff_reader,
    'formats/tiff/write.c',
    'formats/vtk.c',
    'picture/window.c',
    'samples/units.c',
    'stream.c',
    'volume.c',
    'writer.c',
  ),
  'private': [zlib, libpng, math, isal, tiff_deps],
}
