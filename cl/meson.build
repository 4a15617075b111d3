embed_cl = find_program('embed.py')
embedded_cl = custom_target(
  input: files(
    'boundary.cl',
    'cell.cl',
    'copy.cl',
    'prelude.cl',
    'schedules/direct.cl',
    'schedules/row_copy.cl',
    'schedules/rows.cl',
    'schedules/tile_edges.cl',
    'schedules/tiles.cl',
    'schedules/vector.cl',
    'storage.cl',
    'types.cl',
  ),
  output: ['embedded_cl.c', 'embedded_cl.h'],
  command: [embed_cl, '@OUTPUT0@', '@OUTPUT1@', 'vxs_cl_', '@INPUT@'],
)
