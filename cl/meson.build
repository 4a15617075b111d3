# The table of operations names their files.
operation_sources = []
operation_kernels = []
foreach line : import('fs').read('../lib/ops/table.def').split('\n')
  if line.startswith('OPERATION(')
    source = line.split('"')[1]
    kernels = 'ops' / line.split('"')[3]
    operation_sources += source in operation_sources ? [] : source
    operation_kernels += kernels in operation_kernels ? [] : kernels
  endif
endforeach

embed_cl = find_program('embed.py')
embedded_cl = custom_target(
  input: files(
    operation_kernels,
    'boundary.cl',
    'cell.cl',
    'channels.cl',
    'fold.cl',
    'general.cl',
    'ops/bits.cl',
    'ops/element.cl',
    'ops/labels.cl',
    'ops/losses.cl',
    'ops/mask.cl',
    'ops/measure.cl',
    'ops/scan.cl',
    'pixels.cl',
    'points.cl',
    'prelude.cl',
    'random.cl',
    'reduce.cl',
    'schedules/direct.cl',
    'schedules/general_row_copy.cl',
    'schedules/once.cl',
    'schedules/partials.cl',
    'schedules/row_copy.cl',
    'schedules/row_rings.cl',
    'schedules/row_step.cl',
    'schedules/rows.cl',
    'schedules/staged.cl',
    'schedules/tile_edges.cl',
    'schedules/tile_patches.cl',
    'schedules/tiles.cl',
    'schedules/vector.cl',
    'storage.cl',
    'tables.cl',
    'types.cl',
    'values.cl',
  ),
  output: ['embedded_cl.c', 'embedded_cl.h'],
  command: [embed_cl, '@OUTPUT0@', '@OUTPUT1@', 'vxs_cl_', '@INPUT@'],
)
