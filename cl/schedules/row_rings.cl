// What a block of the rows schedule keeps in local memory. lib/plan/rings.h explains versions,
// rings and lines. Each row there has the voxels beyond the x faces filled in.
//
// Rows and slices beyond a face are found by folding their index. On an axis that wraps they lie
// in another block, so a ring holds them as a halo under their unfolded index. So it does those
// that a rule changes in sign or value, which are made from the rows that they fold onto.

#define VXS_IS_FUSED (VXS_DEPTH > 1 || VXS_MEMBERS > 1)
#define VXS_ROWS_AHEAD 3

typedef struct vxs_block {
    int x0, x1, y0, y1, z0, z1;
    bool splits_rows;
} vxs_block;

// Whether row or slice i is among those from `first` to `end`, and exists.
VXS_INLINE bool vxs_is_held(bool wraps, int i, int first, int end, int n)
{
    return i >= first && i < end && (wraps || (uint)i < (uint)n);
}

#define vxs_held_index(rule, i, n) ((rule) == VXS_WRAP ? (i) : vxs_fold(rule, i, n))

#pragma vxs each volume
#define VXS_MARGIN_$ ((VXS_HALO_X_$ + VXS_CHUNK - 1) / VXS_CHUNK * VXS_CHUNK) // Keeps rows aligned.
#define VXS_PITCH_$ (VXS_BLOCK_X + 2 * VXS_MARGIN_$)
// After the rings comes one row of the constant boundary's value.
#define VXS_OUTSIDE_ROW_$ (VXS_RINGS_$ * VXS_RING_SLICES_$ * VXS_RING_ROWS_$ * VXS_PITCH_$)
#pragma vxs end

typedef struct vxs_store {
#pragma vxs each volume
#if VXS_RINGS_$
    VXS_VOXEL_$ rings_$[VXS_OUTSIDE_ROW_$ + VXS_PITCH_$] VXS_ALIGNED(VXS_ELEMENT_BYTES_$);
#endif
#if VXS_LINES_$
    VXS_VOXEL_$ lines_$[VXS_LINES_$ * VXS_PITCH_$] VXS_ALIGNED(VXS_ELEMENT_BYTES_$);
#endif
#pragma vxs end
    int never_empty;
} vxs_store;

#pragma vxs each field
#if VXS_LOADS_RING_$ || VXS_LINES_$
// Copies the block's part of a row of the volume, and the voxels within reach of its ends.
VXS_INLINE void vxs_copy_row_$(VXS_SOURCE_$ source, vxs_view view, vxs_block block, int y, int z,
                               local VXS_VOXEL_$ *row)
{
    const int count = block.x1 - block.x0;
    vxs_load_row_$(source, view, block.x0, count, y, z, row);
#define VXS_FETCH(x)                                                                               \
    vxs_pad_$(view, VXS_REACHES_FAR, x, 0, 0, vxs_load_$(source, view, vxs_fold(VXS_RULE_X_$, x, view.nx), y, z))
    for (int i = 1; i <= (block.splits_rows ? VXS_HALO_X_$ : VXS_REACH_X_$); i++) {
        row[-i] = VXS_FETCH(block.x0 - i);
        row[count - 1 + i] = VXS_FETCH(block.x1 - 1 + i);
    }
#undef VXS_FETCH
}
#endif

#if !VXS_IS_IMAGE_$
// The row that is first read a little after (y, z), in a sweep of the rows from `first` to `end`.
VXS_INLINE VXS_SOURCE_$ vxs_row_ahead_$(VXS_SOURCE_$ source, vxs_view view, int y, int z, int first, int end)
{
    const bool turns = y + VXS_ROWS_AHEAD >= end;
    y += VXS_ROWS_AHEAD - (turns ? end - first : 0);
    return source + vxs_row_start_$(view, vxs_fold_once(VXS_RULE_Y_$, y, view.ny),
                                    vxs_fold_once(VXS_RULE_Z_$, z + turns, view.nz));
}
#endif
#pragma vxs end

#pragma vxs each volume
#if VXS_RINGS_$
// Where voxel (x0, y, z) of a version is among the rings.
VXS_INLINE int vxs_place_$(vxs_block block, int version, int y, int z)
{
    const uint row = y - block.y0 + VXS_HALO_LOW_Y_$, slice = z - block.z0 + VXS_HALO_LOW_Z_$;
    return (((version - !VXS_LOADS_RING_$) * VXS_RING_SLICES_$ + slice % VXS_RING_SLICES_$) * VXS_RING_ROWS_$ +
            (VXS_RING_SLICES_$ > 1 ? row : row % VXS_RING_ROWS_$)) * VXS_PITCH_$ + VXS_MARGIN_$;
}

// The same for the row that (y, z) folds onto.
VXS_INLINE int vxs_folded_place_$(vxs_block block, vxs_view view, int version, int y, int z)
{
    return vxs_place_$(block, version, vxs_held_index(VXS_RULE_Y_$, y, view.ny),
                       vxs_held_index(VXS_RULE_Z_$, z, view.nz));
}

// The same for any row within reach, through the boundary rules.
VXS_INLINE int vxs_find_$(vxs_block block, vxs_view view, int version, int y, int z)
{
#if VXS_HAS_PLAIN_ROWS_$
    const int place = vxs_folded_place_$(block, view, version, y, z);
    return vxs_is_outside_$(view, 0, y, z) ? VXS_OUTSIDE_ROW_$ + VXS_MARGIN_$ : place;
#else
    return vxs_place_$(block, version, y, z);
#endif
}

#if !VXS_HAS_PLAIN_ROWS_$
// Makes those of the rows from `first` to `last`, in y and z, that lie beyond a face. Their voxels
// are needed from `begin` to `end`, counted from x0.
VXS_INLINE void vxs_pad_rows_$(vxs_block block, vxs_view view, int version, int begin, int end,
                               int2 first, int2 last, local VXS_VOXEL_$ *rings)
{
    for (int k = first.hi; k <= last.hi; k++) {
        for (int j = first.lo; j <= last.lo; j++) {
            local VXS_VOXEL_$ *to = rings + vxs_place_$(block, version, j, k);
            local const VXS_VOXEL_$ *from = rings + vxs_folded_place_$(block, view, version, j, k);
            if (vxs_held_index(VXS_RULE_Y_$, j, view.ny) != j || vxs_held_index(VXS_RULE_Z_$, k, view.nz) != k)
                for (int i = begin; i < end; i++)
                    to[i] = vxs_pad_$(view, VXS_REACHES_FAR, 0, j, k, from[i]);
        }
    }
}
#endif

#if VXS_LOADS_RING_$
// Loads a row of version 0, if the block needs it.
VXS_INLINE void vxs_take_in_$(VXS_SOURCE_$ source, vxs_view view, vxs_block block, int y, int z,
                              local VXS_VOXEL_$ *rings)
{
    if (vxs_is_held(VXS_RULE_Y_$ == VXS_WRAP, y, block.y0 - VXS_HALO_LOW_Y_$, block.y1 + VXS_HALO_HIGH_Y_$, view.ny) &&
        vxs_is_held(VXS_RULE_Z_$ == VXS_WRAP, z, block.z0 - VXS_HALO_LOW_Z_$, block.z1 + VXS_HALO_HIGH_Z_$, view.nz))
        vxs_copy_row_$(source, view, block, vxs_fold(VXS_RULE_Y_$, y, view.ny),
                       vxs_fold(VXS_RULE_Z_$, z, view.nz), rings + vxs_place_$(block, 0, y, z));
}
#endif

#if VXS_IS_WRITTEN_$
// Keeps a chunk of results as a store and a load would leave them.
VXS_INLINE void vxs_keep_chunk_$(private const VXS_VOXEL_$ *chunk, local VXS_VOXEL_$ *to)
{
#pragma unroll
    for (int i = 0; i < sizeof *chunk / VXS_ELEMENT_BYTES_$; i++)
        ((local VXS_ELEMENTS_$(16) *)to)[i] =
            VXS_DECODE_$(16, VXS_ENCODE_$(16, ((private const VXS_ELEMENTS_$(16) *)chunk)[i]));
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
#endif
#endif
#pragma vxs end
