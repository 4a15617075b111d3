// The rows schedule, for CPUs. A group is one work-item, which sweeps a block of the volume row by
// row. It keeps the latest few slices of the block as elements in local memory, small enough to
// stay in the cache, with the voxels beyond the x faces filled in. The loop over a row then has
// no boundary test and no conversion, and the compiler vectorises it.
//
// Rows and slices beyond a face are found by folding their index. On an axis that wraps they lie
// in another block, so they are held as a halo under their unfolded index. So are those that a
// rule changes in sign or value, which are made from the rows that they fold onto.
//
// For VXS_DEPTH steps a pass, each time level has its own slices and follows the level before it
// by one reach in y and z. Level 0 is loaded. Earlier levels cover a wider halo, which neighbouring
// blocks compute again.

// A row is stepped in parts, so that fetching ahead, computing and storing overlap.
#define VXS_PART (VXS_DEPTH > 1 ? 128 : 64)
#define VXS_ROWS_AHEAD 3

typedef struct vxs_block {
    int x0, x1, y0, y1, z0, z1;
    bool splits_rows;
} vxs_block;

// Whether row or slice i is among those from `first` to `end`, with `halo` more at each side.
VXS_INLINE bool vxs_is_held(bool wraps, int i, int first, int end, int halo, int n)
{
    return i >= first - halo && i < end + halo && (wraps || (uint)i < (uint)n);
}

#define vxs_held_index(rule, i, n) ((rule) == VXS_WRAP ? (i) : vxs_fold(rule, i, n))

#pragma vxs each field
#define VXS_HALO_$(axis) ((VXS_DEPTH - 1) * VXS_REACH_##axis + VXS_REACH_##axis##_$)
#define VXS_MARGIN_$ ((VXS_HALO_$(X) + 15) / 16 * 16) // Keeps rows aligned.
#define VXS_PITCH_$ (VXS_BLOCK_X + 2 * VXS_MARGIN_$)
#define VXS_ROWS_$ (VXS_BLOCK_Y + 2 * VXS_HALO_$(Y))
// A volume that is only read has one level, which serves all the others.
#define VXS_LEVELS_$ (VXS_IS_WRITTEN_$ ? VXS_DEPTH : 1)
#define VXS_SLICES_$ ((VXS_LEVELS_$ > 1 ? VXS_REACH_Z : VXS_HALO_$(Z)) + VXS_REACH_Z_$ + 1)
// After the levels comes one row of the constant boundary's value.
#define VXS_OUTSIDE_ROW_$ (VXS_LEVELS_$ * VXS_SLICES_$ * VXS_ROWS_$ * VXS_PITCH_$)

// Where voxel (x0, y, z) of a level is in the ring.
VXS_INLINE int vxs_place_$(vxs_block block, int level, int y, int z)
{
    const int slice = (VXS_LEVELS_$ > 1 ? level * VXS_SLICES_$ : 0) +
                      (uint)(z - block.z0 + VXS_HALO_$(Z)) % VXS_SLICES_$;
    return (slice * VXS_ROWS_$ + y - block.y0 + VXS_HALO_$(Y)) * VXS_PITCH_$ + VXS_MARGIN_$;
}

// The same for the row that (y, z) folds onto.
VXS_INLINE int vxs_folded_place_$(vxs_block block, vxs_view view, int level, int y, int z)
{
    return vxs_place_$(block, level, vxs_held_index(VXS_RULE_Y_$, y, view.ny),
                       vxs_held_index(VXS_RULE_Z_$, z, view.nz));
}

// The same for any row within reach, through the boundary rules.
VXS_INLINE int vxs_find_$(vxs_block block, vxs_view view, int level, int y, int z)
{
    if (!VXS_HAS_PLAIN_ROWS_$)
        return vxs_place_$(block, level, y, z);
    const int place = vxs_folded_place_$(block, view, level, y, z);
    return vxs_is_outside_$(view, 0, y, z) ? VXS_OUTSIDE_ROW_$ + VXS_MARGIN_$ : place;
}

// Makes the rows beyond the y and z faces that come within reach at row (y, z) of a level, whose
// voxels go from `begin` to `end`. Except in a block's first row and slice, that is at most one.
VXS_INLINE void vxs_pad_rows_$(vxs_block block, vxs_view view, int level, int begin, int end, int y,
                               int z, bool is_first_row, bool is_first_slice, local VXS_VOXEL_$ *ring)
{
    for (int k = z + (is_first_slice ? -VXS_REACH_Z_$ : VXS_REACH_Z_$); k <= z + VXS_REACH_Z_$; k++) {
        for (int j = y + (is_first_row ? -VXS_REACH_Y_$ : VXS_REACH_Y_$); j <= y + VXS_REACH_Y_$; j++) {
            local VXS_VOXEL_$ *to = ring + vxs_place_$(block, level, j, k);
            local const VXS_VOXEL_$ *from = ring + vxs_folded_place_$(block, view, level, j, k);
            if (vxs_held_index(VXS_RULE_Y_$, j, view.ny) != j || vxs_held_index(VXS_RULE_Z_$, k, view.nz) != k)
                for (int i = begin - block.x0 - VXS_REACH_X_$; i < end - block.x0 + VXS_REACH_X_$; i++)
                    to[i] = vxs_pad_$(view, VXS_REACHES_FAR, 0, j, k, from[i]);
        }
    }
}

// Loads a row of level 0, if the block needs it.
VXS_INLINE void vxs_take_in_$(VXS_SOURCE_$ source, vxs_view view, vxs_block block, int y, int z,
                              local VXS_VOXEL_$ *ring)
{
    if (!vxs_is_held(VXS_RULE_Y_$ == VXS_WRAP, y, block.y0, block.y1, VXS_HALO_$(Y), view.ny) ||
        !vxs_is_held(VXS_RULE_Z_$ == VXS_WRAP, z, block.z0, block.z1, VXS_HALO_$(Z), view.nz))
        return;

    const int count = block.x1 - block.x0;
    local VXS_VOXEL_$ *row = ring + vxs_place_$(block, 0, y, z);
    vxs_load_row_$(source, view, block.x0, count, vxs_fold(VXS_RULE_Y_$, y, view.ny),
                   vxs_fold(VXS_RULE_Z_$, z, view.nz), row);
    for (int i = 1; i <= (block.splits_rows ? VXS_HALO_$(X) : VXS_REACH_X_$); i++) {
        row[-i] = vxs_fetch_$(source, view, block.x0 - i, y, z);
        row[count - 1 + i] = vxs_fetch_$(source, view, block.x1 - 1 + i, y, z);
    }
}

// Asks for part of the row that is loaded a little after (y, z).
VXS_INLINE void vxs_look_ahead_$(VXS_SOURCE_$ source, vxs_view view, vxs_block block, int x,
                                 int count, int y, int z)
{
    const int rows = block.y1 - block.y0 + 2 * VXS_HALO_$(Y);
    const bool turns = y + VXS_ROWS_AHEAD >= block.y1 + VXS_HALO_$(Y);
    y += VXS_ROWS_AHEAD - (turns ? rows : 0);
    vxs_prefetch_row_$(source, view, x, count, vxs_fold_once(VXS_RULE_Y_$, y, view.ny),
                       vxs_fold_once(VXS_RULE_Z_$, z + turns, view.nz));
}

// Fills in the voxels beyond the x faces that a computed row touches. `row` points at x = 0.
VXS_INLINE void vxs_extend_$(vxs_view view, int begin, int end, local VXS_VOXEL_$ *row)
{
#define VXS_EXTEND(x)                                                                              \
    row[x] = vxs_pad_$(view, VXS_REACHES_FAR, x, 0, 0, row[vxs_fold(VXS_RULE_X_$, x, view.nx)])
#pragma unroll
    for (int i = 1; i <= VXS_REACH_X_$; i++) {
        if (begin == 0)
            VXS_EXTEND(-i);
        if (end == view.nx)
            VXS_EXTEND(view.nx - 1 + i);
    }
#undef VXS_EXTEND
}
#pragma vxs end

// Runs the body from x = `begin` to `end` of row (y, z) of a level. The results point at x0.
VXS_INLINE void vxs_step_voxels(private vxs_cell_state *cell, vxs_block block, int level, int begin,
                                int end, int y, int z,
#pragma vxs each field
                                local const VXS_VOXEL_$ *ring_$,
#pragma vxs end
#pragma vxs each target
                                local VXS_VOXEL_$ *restrict result_$,
#pragma vxs end
                                VXS_PARAMS)
{
    cell->y = vxs_fold(VXS_WRAP, y, cell->ny);
    cell->z = vxs_fold(VXS_WRAP, z, cell->nz);
    vxs_cell_set_level(cell, vxs_time, level);

    // Always 1. A compiler that sees taps side by side carries them from one iteration to the
    // next, and then cannot vectorise the loop.
    const int hidden_one = vxs_time.w;
#pragma vxs each field
    local const VXS_VOXEL_$ *centre_$ = ring_$ + vxs_place_$(block, level, y, z);
#define VXS_FIND(n, dx, dy, dz)                                                                    \
    local const VXS_VOXEL_$ *tap_$_##n =                                                           \
        ring_$ + vxs_find_$(block, cell->view_$, level, y + dy, z + dz) + dx * hidden_one;
    VXS_TAPS_$(VXS_FIND)
#undef VXS_FIND
#pragma vxs end

#if VXS_REDUCES
    vxs_totals terms[VXS_PART]; // Reductions are never fused, so this is one part of a row.
#endif
#if VXS_VECTORISES
#pragma clang loop vectorize_width(16) interleave_count(1)
#endif
    for (int i = begin - block.x0; i < end - block.x0; i++) {
        cell->x = VXS_DEPTH > 1 ? vxs_fold(VXS_WRAP, block.x0 + i, cell->nx) : block.x0 + i;
#pragma vxs each volume
        cell->value_$ = 0;
#pragma vxs end
#pragma vxs each field
        cell->value_$ = centre_$[i];
#define VXS_TAKE(n, dx, dy, dz) cell->taps_$[n] = tap_$_##n[i];
        VXS_TAPS_$(VXS_TAKE)
#undef VXS_TAKE
#pragma vxs end
        VXS_CALL_BODY(cell);
#pragma vxs each target
        result_$[i] = VXS_DEPTH > 1 ? vxs_round_$(cell->value_$) : cell->value_$;
#pragma vxs end
#if VXS_REDUCES
        terms[i - (begin - block.x0)] = vxs_take_terms(cell);
#endif
    }

#if VXS_REDUCES
    for (int i = end - begin; i % VXS_SEGMENT != 0; i++)
        terms[i] = vxs_identity();
    for (int x = begin; x < end; x += VXS_SEGMENT)
        vxs_store_partial(cell, x, y, z, vxs_merge_segment(terms + (x - begin)), VXS_ARGS);
#endif
}

// Steps a level's row into the next level, or into the volume, while level 0 is at the lead row.
VXS_INLINE void vxs_advance_row(private vxs_cell_state *cell, vxs_block block, int level, int lead_y,
                                int lead_z,
#pragma vxs each field
                                local VXS_VOXEL_$ *ring_$,
#pragma vxs end
#pragma vxs each target
                                local VXS_VOXEL_$ *result_$,
#pragma vxs end
                                VXS_PARAMS)
{
    const int y = lead_y - level * VXS_REACH_Y, z = lead_z - level * VXS_REACH_Z;
    const int later = VXS_DEPTH - 1 - level; // Steps still to come.
    if (!vxs_is_held(VXS_WRAPS_Y, y, block.y0, block.y1, later * VXS_REACH_Y, cell->ny) ||
        !vxs_is_held(VXS_WRAPS_Z, z, block.z0, block.z1, later * VXS_REACH_Z, cell->nz))
        return;
    const bool unfolds_x = block.splits_rows && VXS_WRAPS_X;
    const int halo = block.splits_rows ? later * VXS_REACH_X : 0;
    const int begin = unfolds_x ? block.x0 - halo : VXS_MAX(block.x0 - halo, 0);
    const int end = unfolds_x ? block.x1 + halo : VXS_MIN(block.x1 + halo, cell->nx);
#pragma vxs each field
#if !VXS_HAS_PLAIN_ROWS_$
    vxs_pad_rows_$(block, cell->view_$, level, begin, end, y, z,
                   !vxs_is_held(VXS_WRAPS_Y, y - 1, block.y0, block.y1, later * VXS_REACH_Y, cell->ny),
                   !vxs_is_held(VXS_WRAPS_Z, z - 1, block.z0, block.z1, later * VXS_REACH_Z, cell->nz),
                   ring_$);
#endif
#pragma vxs end
#pragma vxs each evolving
    if (later)
        result_$ = ring_$ + vxs_place_$(block, level + 1, y, z);
#pragma vxs end

    for (int x = block.x0; x < block.x1; x += VXS_PART) {
        const int count = VXS_MIN(VXS_PART, block.x1 - x);
#pragma vxs each field
        if ((uint)(x - block.x0) / VXS_PART % VXS_DEPTH == level) // The levels take turns.
            vxs_look_ahead_$(vxs_source_$, cell->view_$, block, x, count, lead_y + VXS_REACH_Y_$,
                             lead_z + VXS_REACH_Z_$);
#pragma vxs end
        vxs_step_voxels(cell, block, level, x == block.x0 ? begin : x,
                        x + count == block.x1 ? end : x + count, y, z,
#pragma vxs each field
                        ring_$,
#pragma vxs end
#pragma vxs each target
                        result_$,
#pragma vxs end
                        VXS_ARGS);
#pragma vxs each target
        if (!later)
            vxs_store_row_$(vxs_target_$, cell->view_$, x, count, y, z, result_$ + (x - block.x0));
#pragma vxs end
    }
#pragma vxs each evolving
    if (later && !unfolds_x)
        vxs_extend_$(cell->view_$, begin, end, result_$ - block.x0);
#pragma vxs end
}

VXS_INLINE vxs_block vxs_own_block(private const vxs_cell_state *cell, int4 range)
{
    vxs_block block;
    block.splits_rows = cell->nx > VXS_BLOCK_X;
    block.x0 = block.splits_rows ? VXS_BLOCK_X * get_global_id(0) : 0;
    block.y0 = range.z * get_global_id(1);
    block.z0 = range.w * get_global_id(2) + range.x;
    block.x1 = VXS_MIN(block.x0 + VXS_BLOCK_X, cell->nx);
    block.y1 = VXS_MIN(block.y0 + range.z, cell->ny);
    block.z1 = VXS_MIN(block.z0 + range.w, range.y);
    return block;
}

__attribute__((reqd_work_group_size(1, 1, 1))) kernel void vxs_main(VXS_PARAMS)
{
    vxs_cell_state cell;
    vxs_cell_begin(&cell, VXS_ARGS);
    vxs_range.y = vxs_end_slice(VXS_ARGS);
    const vxs_block block = vxs_own_block(&cell, vxs_range);

#pragma vxs each field
    local VXS_VOXEL_$ ring_$[VXS_OUTSIDE_ROW_$ + VXS_PITCH_$] __attribute__((aligned(16 * VXS_ELEMENT_BYTES_$)));
    if (VXS_RULE_Y_$ == VXS_CONSTANT || VXS_RULE_Z_$ == VXS_CONSTANT)
        for (int i = 0; i < VXS_PITCH_$; i++)
            ring_$[VXS_OUTSIDE_ROW_$ + i] = VXS_FROM_BITS_$(cell.view_$.outside);
#pragma vxs end
#define VXS_MARGIN (((VXS_DEPTH - 1) * VXS_REACH_X + 15) / 16 * 16)
#pragma vxs each target
    local VXS_VOXEL_$ last_row_$[VXS_BLOCK_X + 2 * VXS_MARGIN] __attribute__((aligned(16 * VXS_ELEMENT_BYTES_$)));
#pragma vxs end
    if (block.z0 >= block.z1)
        return;

    // (y, z) is the row that the first step computes.
    const int halo_y = (VXS_DEPTH - 1) * VXS_REACH_Y, halo_z = (VXS_DEPTH - 1) * VXS_REACH_Z;
    for (int z = block.z0 - halo_z - 2 * VXS_REACH_Z; z < block.z1 + halo_z; z++) {
        for (int y = block.y0 - halo_y - 2 * VXS_REACH_Y; y < block.y1 + halo_y; y++) {
#pragma vxs each field
            vxs_take_in_$(vxs_source_$, cell.view_$, block, y + VXS_REACH_Y_$, z + VXS_REACH_Z_$,
                          ring_$);
#pragma vxs end
#pragma unroll 1
            for (int level = 0; level < VXS_DEPTH; level++)
                vxs_advance_row(&cell, block, level, y, z,
#pragma vxs each field
                                ring_$,
#pragma vxs end
#pragma vxs each target
                                last_row_$ + VXS_MARGIN,
#pragma vxs end
                                VXS_ARGS);
        }
    }
}
