// The rows schedule, for CPUs. A group is one work-item, which sweeps a block of the volume row by
// row. It keeps the latest few slices of the block as floats in local memory, small enough to stay
// in the cache, with the voxels beyond the x faces filled in. The loop over a row then has no
// boundary test and no conversion, and the compiler vectorises it.
//
// Rows and slices beyond a face are found by folding their index. On an axis that wraps they lie
// in another block, so they are loaded as a halo under their unfolded index.

typedef struct vxs_block {
    int x0, x1, y0, y1, z0, z1;
} vxs_block;

// Whether the block holds the row or slice at index i under that index.
VXS_INLINE bool vxs_is_held(int rule, int i, int n)
{
    return rule == VXS_WRAP || (uint)i < (uint)n;
}

VXS_INLINE int vxs_held_index(int rule, int i, int n)
{
    return rule == VXS_WRAP ? i : vxs_fold(rule, i, n);
}

#pragma vxs each field
// The margin keeps rows aligned. After the ring's rows comes one of the constant boundary's value.
#define VXS_MARGIN_$ ((VXS_REACH_X_$ + 15) / 16 * 16)
#define VXS_PITCH_$ (VXS_BLOCK_X + 2 * VXS_MARGIN_$)
#define VXS_ROWS_$ (VXS_BLOCK_Y + 2 * VXS_REACH_Y_$)
#define VXS_SLICES_$ (2 * VXS_REACH_Z_$ + 1)
#define VXS_OUTSIDE_ROW_$ (VXS_SLICES_$ * VXS_ROWS_$ * VXS_PITCH_$)

// Where voxel (x0, y, z) is in the ring.
VXS_INLINE int vxs_place_$(vxs_block block, int y, int z)
{
    const int slice = (uint)(z - block.z0 + VXS_REACH_Z_$) % VXS_SLICES_$;
    return (slice * VXS_ROWS_$ + y - block.y0 + VXS_REACH_Y_$) * VXS_PITCH_$ + VXS_MARGIN_$;
}

// The same for any row within reach, through the boundary rules.
VXS_INLINE int vxs_find_$(vxs_block block, vxs_view view, int y, int z)
{
    const int place = vxs_place_$(block, vxs_held_index(VXS_RULE_Y_$, y, view.ny),
                                  vxs_held_index(VXS_RULE_Z_$, z, view.nz));
    return vxs_is_outside_$(view, 0, y, z) ? VXS_OUTSIDE_ROW_$ + VXS_MARGIN_$ : place;
}

// Brings a row into the ring, if the block needs it.
VXS_INLINE void vxs_take_in_$(VXS_SOURCE_$ source, vxs_view view, vxs_block block, int y, int z,
                              local VXS_VOXEL_$ *ring)
{
    const int first_y = block.y0 - VXS_REACH_Y_$, end_y = block.y1 + VXS_REACH_Y_$;
    if (y < first_y || z < block.z0 - VXS_REACH_Z_$ || !vxs_is_held(VXS_RULE_Y_$, y, view.ny) ||
        !vxs_is_held(VXS_RULE_Z_$, z, view.nz))
        return;

    const bool turns = y + 2 >= end_y;
    const int next_y = vxs_fold_once(VXS_RULE_Y_$, turns ? y + 2 - end_y + first_y : y + 2, view.ny);
    const int next_z = vxs_fold_once(VXS_RULE_Z_$, z + turns, view.nz);
    const int count = block.x1 - block.x0;
    local VXS_VOXEL_$ *row = ring + vxs_place_$(block, y, z);
    vxs_load_row_$(source, view, block.x0, count, vxs_fold(VXS_RULE_Y_$, y, view.ny),
                   vxs_fold(VXS_RULE_Z_$, z, view.nz), next_y, next_z, row);
    for (int i = 1; i <= VXS_REACH_X_$; i++) {
        row[-i] = vxs_fetch_$(source, view, block.x0 - i, y, z);
        row[count - 1 + i] = vxs_fetch_$(source, view, block.x1 - 1 + i, y, z);
    }
}
#pragma vxs end

__attribute__((reqd_work_group_size(1, 1, 1))) kernel void vxs_main(VXS_PARAMS)
{
    vxs_cell_state cell;
    vxs_cell_begin(&cell, VXS_ARGS);
    vxs_block block;
    block.x0 = VXS_BLOCK_X * get_global_id(0);
    block.y0 = vxs_range.z * get_global_id(1);
    block.z0 = vxs_range.w * get_global_id(2) + vxs_range.x;
    block.x1 = VXS_MIN(block.x0 + VXS_BLOCK_X, cell.nx);
    block.y1 = VXS_MIN(block.y0 + vxs_range.z, cell.ny);
    block.z1 = VXS_MIN(block.z0 + vxs_range.w, vxs_range.y);
    if (cell.nx <= VXS_BLOCK_X) // Lets a compiled-in width reach the loops.
        block.x0 = 0, block.x1 = cell.nx;
    const int count = block.x1 - block.x0;

#pragma vxs each field
    local VXS_VOXEL_$ ring_$[VXS_OUTSIDE_ROW_$ + VXS_PITCH_$] __attribute__((aligned(64)));
    if (VXS_RULE_Y_$ == VXS_CONSTANT || VXS_RULE_Z_$ == VXS_CONSTANT)
        for (int i = 0; i < count + 2 * VXS_MARGIN_$; i++)
            ring_$[VXS_OUTSIDE_ROW_$ + i] = cell.view_$.outside;
#pragma vxs end
#pragma vxs each target
    local VXS_VOXEL_$ result_$[VXS_BLOCK_X] __attribute__((aligned(64)));
#pragma vxs end

    for (int z = block.z0 - 2 * VXS_REACH_Z; z < block.z1; z++) {
        for (int y = block.y0 - 2 * VXS_REACH_Y; y < block.y1; y++) {
#pragma vxs each field
            vxs_take_in_$(vxs_source_$, cell.view_$, block, y + VXS_REACH_Y_$, z + VXS_REACH_Z_$,
                          ring_$);
#pragma vxs end
            if (z < block.z0 || y < block.y0)
                continue;

            cell.y = y, cell.z = z;
#pragma vxs each field
            local const VXS_VOXEL_$ *centre_$ = ring_$ + vxs_place_$(block, y, z);
#define VXS_FIND(n, dx, dy, dz)                                                                    \
    local const VXS_VOXEL_$ *tap_$_##n = ring_$ + vxs_find_$(block, cell.view_$, y + dy, z + dz);
            VXS_TAPS_$(VXS_FIND)
#undef VXS_FIND
#pragma vxs end

#if VXS_VECTORISES
#pragma clang loop vectorize(assume_safety) vectorize_width(16) interleave_count(1)
#endif
            for (int i = 0; i < count; i++) {
                cell.x = block.x0 + i;
#pragma vxs each volume
                cell.value_$ = 0.0f;
#pragma vxs end
#pragma vxs each field
                cell.value_$ = centre_$[i];
#define VXS_TAKE(n, dx, dy, dz) cell.taps_$[n] = tap_$_##n[i + dx];
                VXS_TAPS_$(VXS_TAKE)
#undef VXS_TAKE
#pragma vxs end
                VXS_CALL_BODY(&cell);
#pragma vxs each target
                result_$[i] = cell.value_$;
#pragma vxs end
            }
#pragma vxs each target
            vxs_store_row_$(vxs_target_$, cell.view_$, block.x0, count, y, z, result_$);
#pragma vxs end
        }
    }
}
