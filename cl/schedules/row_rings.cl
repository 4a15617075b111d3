// What a block of the rows schedule keeps in local memory. lib/plan/rings.h explains versions,
// rings and lines. Each row there has the voxels beyond the x faces filled in.
//
// Rows and slices beyond a face are usually found by folding their index. A ring holds them under
// their unfolded index in two cases: on an axis that wraps, where they belong to another block, and
// where the rule changes their sign or value.

#define VXS_IS_FUSED (VXS_DEPTH > 1 || VXS_MEMBERS > 1)
#define VXS_ROWS_AHEAD 3

typedef struct vxs_block {
    int x0, x1, y0, y1, z0, z1;
    bool splits_rows;
} vxs_block;

#define vxs_held_index(rule, i, n) ((rule) == VXS_WRAP ? (i) : vxs_fold(rule, i, n))

// Read and write a voxel whose 1 to 4 layers lie n elements apart.
#define VXS_TAKE1(type, at, n) at[0]
#define VXS_TAKE2(type, at, n) (type)(at[0], at[n])
#define VXS_TAKE3(type, at, n) (type)(at[0], at[n], at[2 * n])
#define VXS_TAKE4(type, at, n) (type)(at[0], at[n], at[2 * n], at[3 * n])
#define VXS_LAY1(at, n, voxel) (at[0] = voxel)
#define VXS_LAY2(at, n, voxel) (at[0] = voxel.x, at[n] = voxel.y)
#define VXS_LAY3(at, n, voxel) (VXS_LAY2(at, n, voxel), at[2 * n] = voxel.z)
#define VXS_LAY4(at, n, voxel) (VXS_LAY3(at, n, voxel), at[3 * n] = voxel.w)

#pragma vxs each volume
#define VXS_MARGIN_$ ((VXS_HALO_X_$ + VXS_CHUNK - 1) / VXS_CHUNK * VXS_CHUNK) // Keeps rows aligned.
#define VXS_WIDTH_$ (VXS_BLOCK_X + 2 * VXS_MARGIN_$)

// A body that computes one channel at a time gets each row as one *layer* for each channel.
#if VXS_SPLITS_CHANNELS && VXS_CHANNELS_$ > 1
#define VXS_LAYERS_$ VXS_CHANNELS_$
#define VXS_HELD_$ VXS_ELEMENT_$
#else
#define VXS_LAYERS_$ 1
#define VXS_HELD_$ VXS_VOXEL_$
#endif
#define VXS_PITCH_$ (VXS_LAYERS_$ * VXS_WIDTH_$)
#define VXS_TAKE_$(at) VXS_PASTE(VXS_TAKE, VXS_LAYERS_$)(VXS_VOXEL_$, (at), VXS_WIDTH_$)
#define VXS_LAY_$(at, width, voxel) VXS_PASTE(VXS_LAY, VXS_LAYERS_$)((at), width, voxel)

// After the rings comes one row of the constant boundary's value.
#define VXS_OUTSIDE_ROW_$ (VXS_RINGS_$ * VXS_RING_SLICES_$ * VXS_RING_ROWS_$ * VXS_PITCH_$)

VXS_INLINE void vxs_put_$(local VXS_HELD_$ *at, VXS_VOXEL_$ voxel)
{
    VXS_LAY_$(at, VXS_WIDTH_$, voxel);
}

// Copies a chunk whose layers follow each other. `rounds` rounds the values to the stored type.
VXS_INLINE void vxs_put_chunk_$(local VXS_HELD_$ *at, private const VXS_HELD_$ *chunk, bool rounds)
{
#pragma unroll
    for (int i = 0; i < VXS_LAYERS_$ * sizeof *chunk / VXS_ELEMENT_BYTES_$; i++) {
        const VXS_ELEMENTS_$(16) values = ((private const VXS_ELEMENTS_$(16) *)chunk)[i];
        ((local VXS_ELEMENTS_$(16) *)at)[VXS_LAYERS_$ > 1 ? i * VXS_WIDTH_$ / 16 : i] =
            rounds ? VXS_DECODE_$(16, VXS_ENCODE_$(16, values)) : values;
    }
}
#pragma vxs end

typedef struct vxs_store {
#pragma vxs each volume
#if VXS_RINGS_$
    VXS_HELD_$ rings_$[VXS_OUTSIDE_ROW_$ + VXS_PITCH_$] VXS_ALIGNED(VXS_ELEMENT_BYTES_$);
#endif
#if VXS_LINES_$
    VXS_HELD_$ lines_$[VXS_LINES_$ * VXS_PITCH_$] VXS_ALIGNED(VXS_ELEMENT_BYTES_$);
#endif
#pragma vxs end
    int never_empty;
} vxs_store;

#pragma vxs each field
#if VXS_LOADS_RING_$ || VXS_LINES_$
#if VXS_LAYERS_$ > 1
VXS_INLINE void vxs_load_layers_$(VXS_SOURCE_$ source, vxs_view view, int x, int count, int y, int z,
                                  local VXS_HELD_$ *row)
{
    int done = 0;
#if !VXS_IS_IMAGE_$
    for (; done + VXS_CHUNK <= count; done += VXS_CHUNK) {
        VXS_SOURCE_$ from = source + vxs_row_start_$(view, y, z) + (x + done) * VXS_CHANNELS_$;
        VXS_ELEMENTS_$(16) mixed[VXS_CHANNELS_$], apart[VXS_CHANNELS_$];
#pragma unroll
        for (int i = 0; i < VXS_CHANNELS_$; i++)
            mixed[i] = VXS_DECODE_$(16, VXS_LOAD16(VXS_RAWS_$(16), from + 16 * i));
#pragma clang loop vectorize_width(VXS_CHUNK) interleave_count(1) unroll(disable)
        for (int j = 0; j < VXS_CHUNK; j++) {
            const VXS_VOXEL_$ voxel = VXS_PACK_$((private VXS_ELEMENT_$ *)mixed + j * VXS_CHANNELS_$);
            VXS_LAY_$((private VXS_ELEMENT_$ *)apart + j, VXS_CHUNK, voxel);
        }
        vxs_put_chunk_$(row + done, (private VXS_ELEMENT_$ *)apart, false);
    }
#endif
    for (; done < count; done++)
        vxs_put_$(row + done, vxs_load_$(source, view, x + done, y, z));
}
#endif

// Copies the block's part of a row of the volume, and the voxels within reach of its ends.
VXS_INLINE void vxs_copy_row_$(VXS_SOURCE_$ source, vxs_view view, vxs_block block, int y, int z,
                               local VXS_HELD_$ *row)
{
    const int count = block.x1 - block.x0;
#if VXS_LAYERS_$ > 1
    vxs_load_layers_$(source, view, block.x0, count, y, z, row);
#else
    vxs_load_row_$(source, view, block.x0, count, y, z, row);
#endif
#define VXS_FETCH(x)                                                                               \
    vxs_pad_$(view, VXS_REACHES_FAR, x, 0, 0, vxs_load_$(source, view, vxs_fold(VXS_RULE_X_$, x, view.nx), y, z))
    for (int i = 1; i <= (block.splits_rows ? VXS_HALO_X_$ : VXS_REACH_X_$); i++) {
        vxs_put_$(row - i, VXS_FETCH(block.x0 - i));
        vxs_put_$(row + count - 1 + i, VXS_FETCH(block.x1 - 1 + i));
    }
#undef VXS_FETCH
}
#endif

#if !VXS_IS_IMAGE_$
// The row to prefetch: VXS_ROWS_AHEAD after (y, z), in a sweep of the rows from `first` to `end`.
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
// The index in the rings of voxel (x0, y, z) of a version.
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
// Fills in the rows from `first` to `last`, in y and z, that lie beyond a face. Only their voxels
// from `begin` to `end`, counted from x0, are needed.
VXS_INLINE void vxs_pad_rows_$(vxs_block block, vxs_view view, int version, int begin, int end,
                               int2 first, int2 last, local VXS_HELD_$ *rings)
{
    for (int k = first.hi; k <= last.hi; k++) {
        for (int j = first.lo; j <= last.lo; j++) {
            local VXS_HELD_$ *to = rings + vxs_place_$(block, version, j, k);
            local const VXS_HELD_$ *from = rings + vxs_folded_place_$(block, view, version, j, k);
            if (vxs_held_index(VXS_RULE_Y_$, j, view.ny) != j || vxs_held_index(VXS_RULE_Z_$, k, view.nz) != k)
                for (int i = begin; i < end; i++)
                    vxs_put_$(to + i, vxs_pad_$(view, VXS_REACHES_FAR, 0, j, k, VXS_TAKE_$(from + i)));
        }
    }
}
#endif

#if VXS_LOADS_RING_$
// Loads a row of version 0, if the block needs it.
VXS_INLINE void vxs_take_in_$(VXS_SOURCE_$ source, vxs_view view, vxs_block block, int y, int z,
                              local VXS_HELD_$ *rings)
{
    if (vxs_is_held(VXS_RULE_Y_$ == VXS_WRAP, y, block.y0 - VXS_HALO_LOW_Y_$, block.y1 + VXS_HALO_HIGH_Y_$, view.ny) &&
        vxs_is_held(VXS_RULE_Z_$ == VXS_WRAP, z, block.z0 - VXS_HALO_LOW_Z_$, block.z1 + VXS_HALO_HIGH_Z_$, view.nz))
        vxs_copy_row_$(source, view, block, vxs_fold(VXS_RULE_Y_$, y, view.ny),
                       vxs_fold(VXS_RULE_Z_$, z, view.nz), rings + vxs_place_$(block, 0, y, z));
}
#endif

#if VXS_IS_WRITTEN_$
// Fills in the voxels beyond each x face that a computed row touches. `row` points at x = 0.
VXS_INLINE void vxs_extend_$(vxs_view view, int begin, int end, local VXS_HELD_$ *row)
{
#define VXS_EXTEND(x)                                                                              \
    vxs_put_$(row + (x), vxs_pad_$(view, VXS_REACHES_FAR, x, 0, 0, VXS_TAKE_$(row + vxs_fold(VXS_RULE_X_$, x, view.nx))))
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
