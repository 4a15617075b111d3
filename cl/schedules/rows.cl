// The rows schedule, for CPUs. A group is one work-item, which sweeps a block of the volume row by
// row, and slice by slice. It reads rows where they are if it can, and else from copies in local
// memory (row_rings.cl). row_step.cl runs the body along a row.
//
// In a fused pass, each level follows the *front* of the sweep at its own lag in y and z, as
// lib/plan/levels.h explains. Earlier levels cover a wider halo, which neighbouring blocks compute
// again.

#pragma vxs each member
#pragma vxs each input
// Points `row` at the rows of one input. Copies or pads the rows that are not there yet.
VXS_INLINE void vxs_find_rows_@_$(private const vxs_cell_state *cell, vxs_block block, private vxs_row_@ *row,
                                  local vxs_store *store, VXS_PARAMS)
{
    const vxs_view view = cell->view_$;
    const int y = row->y, z = row->z;
#if VXS_READS_RING_@_$
    const int version = row->step * VXS_WRITERS_$ + VXS_VERSION_@_$;
#if !VXS_HAS_PLAIN_ROWS_$
    // Except in a block's first row and slice, only the last row within reach is new.
    const bool had_row = vxs_is_held(VXS_WRAPS_Y, y - 1, block.y0 - VXS_BELOW_@(Y, row->step), y, view.ny);
    const bool had_slice = vxs_is_held(VXS_WRAPS_Z, z - 1, block.z0 - VXS_BELOW_@(Z, row->step), z, view.nz);
    vxs_pad_rows_$(block, view, version, row->begin - VXS_LOW_X_@_$, row->end + VXS_HIGH_X_@_$,
                   (int2)(y + (had_row ? VXS_HIGH_Y_@_$ : -VXS_LOW_Y_@_$), z + (had_slice ? VXS_HIGH_Z_@_$ : -VXS_LOW_Z_@_$)),
                   (int2)(y + VXS_HIGH_Y_@_$, z + VXS_HIGH_Z_@_$), store->rings_$);
#endif
#define VXS_FIND(n, line, dy, dz)                                                                  \
    row->copied_$[n] = store->rings_$ + (n ? vxs_find_$(block, view, version, y + dy, z + dz) : vxs_place_$(block, version, y, z));
    VXS_ROWS_@_$(VXS_FIND, VXS_FIND)
#undef VXS_FIND
#else
#define VXS_FOLDED(dy, dz)                                                                         \
    dy || VXS_IS_FUSED ? vxs_fold(VXS_RULE_Y_$, y + dy, view.ny) : y,                              \
    dz || VXS_IS_FUSED ? vxs_fold(VXS_RULE_Z_$, z + dz, view.nz) : z
#define VXS_POINT(n, line, dy, dz)                                                                 \
    row->in_place_$[n] = vxs_source_$ + vxs_row_start_$(view, VXS_FOLDED(dy, dz)) + block.x0 * VXS_STRIDE_$;
#define VXS_COPY(n, line, dy, dz)                                                                  \
    row->copied_$[n] = store->lines_$ + line * VXS_PITCH_$ + VXS_MARGIN_$;                         \
    vxs_copy_row_$(vxs_source_$, view, block, VXS_FOLDED(dy, dz), store->lines_$ + line * VXS_PITCH_$ + VXS_MARGIN_$);
    VXS_ROWS_@_$(VXS_POINT, VXS_COPY)
#undef VXS_COPY
#undef VXS_POINT
#undef VXS_FOLDED
#endif
}
#pragma vxs end

// Finds the rows to prefetch, for the fields that no earlier member reads.
VXS_INLINE void vxs_look_ahead_@(private const vxs_cell_state *cell, vxs_block block, int y, int z,
                                 private vxs_ahead *ahead, VXS_PARAMS)
{
#pragma vxs each input
#if VXS_IS_FIRST_@_$ && !VXS_IS_IMAGE_$
    ahead->of_$ = block.x0 * VXS_STRIDE_$ +
#if VXS_LOADS_RING_$
                  vxs_row_ahead_$(vxs_source_$, cell->view_$, y - VXS_LOAD_LAG_Y_$, z - VXS_LOAD_LAG_Z_$,
                                  block.y0 - VXS_HALO_LOW_Y_$, block.y1 + VXS_HALO_HIGH_Y_$);
#else
                  vxs_row_ahead_$(vxs_source_$, cell->view_$, y - VXS_LAG_Y_@ + VXS_FRONT_Y_@_$,
                                  z - VXS_LAG_Z_@ + VXS_FRONT_Z_@_$, block.y0 - VXS_BELOW_@(Y, 0) + VXS_FRONT_Y_@_$,
                                  block.y1 + VXS_ABOVE_@(Y, 0) + VXS_FRONT_Y_@_$);
#endif
#endif
#pragma vxs end
}

// Computes this member's row of time step `step`, when the front of the sweep is at (y, z).
VXS_INLINE void vxs_advance_@(private vxs_cell_state *cell, vxs_block block, int step, int y, int z,
                              vxs_ahead ahead, local vxs_store *store, VXS_PARAMS)
{
    y -= step * VXS_HIGH_Y + VXS_LAG_Y_@;
    z -= step * VXS_HIGH_Z + VXS_LAG_Z_@;
    if (!vxs_is_held(VXS_WRAPS_Y, y, block.y0 - VXS_BELOW_@(Y, step), block.y1 + VXS_ABOVE_@(Y, step), cell->ny) ||
        !vxs_is_held(VXS_WRAPS_Z, z, block.z0 - VXS_BELOW_@(Z, step), block.z1 + VXS_ABOVE_@(Z, step), cell->nz))
        return;
    const bool unfolds_x = block.splits_rows && VXS_WRAPS_X;
    int begin = block.x0 - (block.splits_rows ? VXS_BELOW_@(X, step) : 0);
    int end = block.x1 + (block.splits_rows ? VXS_ABOVE_@(X, step) : 0);
    if (!unfolds_x)
        begin = VXS_MAX(begin, 0), end = VXS_MIN(end, cell->nx);

    vxs_row_@ row;
    row.ahead = ahead;
    row.step = step, row.y = y, row.z = z, row.begin = begin - block.x0, row.end = end - block.x0;
#pragma vxs each input
    vxs_find_rows_@_$(cell, block, &row, store, VXS_ARGS);
#pragma vxs end
    const bool is_final = step == VXS_DEPTH - 1 && y >= block.y0 && y < block.y1 && z >= block.z0 && z < block.z1;
#pragma vxs each output
    row.is_stored_$ = !VXS_IS_FUSED || (VXS_IS_LAST_@_$ && is_final && (VXS_IS_READ_$ || !VXS_IS_SKIPPED(VXS_PARAMETER_$)));
#if VXS_RINGS_$
    const int version_$ = step * VXS_WRITERS_$ + VXS_VERSION_@_$ + 1;
    row.is_kept_$ = version_$ - !VXS_LOADS_RING_$ < VXS_RINGS_$;
    row.kept_$ = store->rings_$ + (row.is_kept_$ ? vxs_place_$(block, version_$, y, z) : 0);
#endif
#pragma vxs end
    vxs_step_row_@(cell, block, &row, VXS_ARGS);
#pragma vxs each output
#if VXS_RINGS_$
    if (row.is_kept_$ && !unfolds_x)
        vxs_extend_$(cell->view_$, begin, end, row.kept_$ - block.x0);
#endif
#pragma vxs end
}
#pragma vxs end

VXS_INLINE vxs_block vxs_own_block(private const vxs_cell_state *cell, int4 range)
{
    vxs_block block;
    block.splits_rows = cell->nx > VXS_BLOCK_X;
    block.x0 = block.splits_rows ? VXS_BLOCK_X * get_global_id(0) : 0;
    block.y0 = range.z * get_global_id(1);
    block.z0 = range.w * get_global_id(2) + range.x;
    block.x1 = VXS_DIVIDES_X ? block.x0 + VXS_BLOCK_X : VXS_MIN(block.x0 + VXS_BLOCK_X, cell->nx);
    block.y1 = VXS_MIN(block.y0 + range.z, cell->ny);
    block.z1 = VXS_MIN(block.z0 + range.w, range.y);
    return block;
}

__attribute__((reqd_work_group_size(1, 1, 1))) kernel void vxs_main(VXS_PARAMS)
{
    local vxs_store store;
    vxs_cell_state cell;
    vxs_cell_begin(&cell, VXS_ARGS);
    vxs_range.y = vxs_end_slice(VXS_ARGS);
    const vxs_block block = vxs_own_block(&cell, vxs_range);
    if (block.z0 >= block.z1)
        return;
#pragma vxs each volume
#if VXS_RINGS_$ && (VXS_RULE_Y_$ == VXS_CONSTANT || VXS_RULE_Z_$ == VXS_CONSTANT)
    for (int i = 0; i < VXS_WIDTH_$; i++)
        vxs_put_$(store.rings_$ + VXS_OUTSIDE_ROW_$ + i, VXS_FROM_BITS_$(cell.view_$.outside));
#endif
#pragma vxs end

    for (int z = block.z0 - VXS_DEPTH * VXS_LOW_Z; z < block.z1 + VXS_DEPTH * VXS_HIGH_Z; z++) {
        for (int y = block.y0 - VXS_DEPTH * VXS_LOW_Y; y < block.y1 + VXS_DEPTH * VXS_HIGH_Y; y++) {
#pragma vxs each field
#if VXS_LOADS_RING_$
            vxs_take_in_$(vxs_source_$, cell.view_$, block, y - VXS_LOAD_LAG_Y_$, z - VXS_LOAD_LAG_Z_$, store.rings_$);
#endif
#pragma vxs end
            vxs_ahead ahead;
#pragma vxs each member
            vxs_look_ahead_@(&cell, block, y, z, &ahead, VXS_ARGS);
#pragma vxs end
#pragma unroll 1
            for (int step = 0; step < VXS_DEPTH; step++) {
#pragma vxs each member
                vxs_advance_@(&cell, block, step, y, z, ahead, &store, VXS_ARGS);
#pragma vxs end
            }
        }
    }
}
