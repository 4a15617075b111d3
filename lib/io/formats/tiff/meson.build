libtiff = dependency('libtiff-4', version: '>=4.5.0', required: get_option('tiff'))
expat = dependency('expat', required: get_option('tiff'))
reads_tiff = libtiff.found() and expat.found()
tiff_deps = reads_tiff ? [libtiff, expat] : []
tiff_reader = not reads_tiff ? ['absent.c'] : [
  'count.c',
  'decode.c',
  'description.c',
  'file.c',
  'folder.c',
  'geometry.c',
  'imagej.c',
  'layout.c',
  'metadata.c',
  'names.c',
  'ome.c',
  'ome_xml.c',
  'series.c',
  'shaped.c',
  'slices.c',
  'stack.c',
  'tags.c',
  'text.c',
  'vendors.c',
]

tiff_sources = files('tiff.c', 'write.c', tiff_reader)
