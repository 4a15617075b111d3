core_sources += files(
  'draw.c',
  'expression.c',
  'geometry.c',
  'histogram.c',
  'linear.c',
  'median.c',
  'pass.c',
  'scan.c',
  'separable.c',
  'sum.c',
  'voxelwise.c',
  'window.c',
)
