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
tiff_reader = not reads_tiff ? ['tiff_absent.c'] : [
  'tiff_decode.c',
  'tiff_description.c',
  'tiff_file.c',
  'tiff_folder.c',
  'tiff_imagej.c',
  'tiff_ome.c',
  'tiff_ome_xml.c',
  'tiff_series.c',
  'tiff_shaped.c',
  'tiff_stack.c',
]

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
    'nrrd_files.c',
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
    'tiff.c',
    tiff_reader,
    'tiff_write.c',
    'units.c',
    'volume.c',
    'vtk.c',
    'window.c',
    'writer.c',
  ),
  'private': [zlib, libpng, math, isal, threads, tiff_deps],
}
