core_sources += files(
  'boundary.c',
  'create.c',
  'description.c',
  'host_copy.c',
  'pending.c',
  'placement.c',
  'scratch.c',
  'shortage.c',
  'slab_list.c',
  'volume.c',
)
