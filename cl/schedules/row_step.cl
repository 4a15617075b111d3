// Runs a member's body along one row, for the rows schedule. The row goes in chunks of 16 voxels.
// The loop over a chunk has a constant length, no boundary test and no conversion, and writes only
// private memory, so the compiler turns it into straight vector code. Voxels that fill no chunk go
// through a second, scalar loop, so the body never sees a value that is not there.

#define VXS_HAS_PARTS (!VXS_DIVIDES_X || (VXS_IS_FUSED && (VXS_FIXED_SIZE).x > VXS_BLOCK_X))

// Taking x from this table costs one vector addition. The loop's counter would give 64-bit lanes.
constant int vxs_lanes[VXS_CHUNK] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

// The rows that the sweep will soon read from memory, at x0.
typedef struct vxs_ahead {
#pragma vxs each field
    global const VXS_RAW_$ *of_$;
#pragma vxs end
    int never_empty;
} vxs_ahead;

#pragma vxs each member
// One row of a level. Pointers are to x0, and `begin` and `end` count from there.
typedef struct vxs_row_@ {
    int step, y, z, begin, end;
    vxs_ahead ahead;
#pragma vxs each input
    local const VXS_HELD_$ *copied_$[VXS_ROW_COUNT_@_$];
    global const VXS_RAW_$ *in_place_$[VXS_ROW_COUNT_@_$];
#pragma vxs end
#pragma vxs each output
    bool is_kept_$, is_stored_$;
    local VXS_HELD_$ *kept_$;
#pragma vxs end
} vxs_row_@;

VXS_INLINE void vxs_step_voxel_@(private vxs_cell_state *cell, vxs_block block,
                                 private const vxs_row_@ *row, int first, int lane, VXS_PARAMS)
{
    const int i = first + lane, x = block.x0 + first + vxs_lanes[lane];
    // Always 1. A compiler that sees taps side by side carries them from one iteration to the
    // next, and then cannot vectorise the loop.
    const int hidden_one = vxs_time.w;
    cell->x = VXS_IS_FUSED && block.splits_rows ? vxs_fold(VXS_WRAP, x, cell->nx) : x;
#pragma vxs each output
    cell->value_$ = 0;
#pragma vxs end
#pragma vxs each input
// Without the cast, ?: would convert the copied value to the stored type.
#define VXS_READ(n, is_copied, dx)                                                                 \
    (is_copied ? VXS_TAKE_$(row->copied_$[n] + dx * hidden_one + i)                                \
               : (VXS_VOXEL_$)VXS_PACK_$(row->in_place_$[n] + (ptrdiff_t)i * VXS_STRIDE_$))
#if VXS_READS_RING_@_$ || !VXS_PADS_ROWS_$
#define VXS_TAP(tap, n, is_copied, dx, dy, dz) cell->taps_$[tap] = VXS_READ(n, is_copied, dx);
#else
#define VXS_TAP(tap, n, is_copied, dx, dy, dz)                                                    \
    cell->taps_$[tap] = VXS_READ(n, is_copied, dx);                                                \
    if (dy || dz)                                                                                  \
        cell->taps_$[tap] = vxs_pad_$(cell->view_$, VXS_REACHES_FAR, 0, dy ? row->y + dy : 0,      \
                                      dz ? row->z + dz : 0, cell->taps_$[tap]);
#endif
    cell->value_$ = VXS_READ(0, VXS_COPIES_CENTRE_@_$, 0);
    VXS_ROW_TAPS_@_$(VXS_TAP)
#undef VXS_TAP
#undef VXS_READ
#pragma vxs end
    VXS_CALL_BODY_@(cell);
}

// `terms` has room for a chunk's contributions to the reductions.
VXS_INLINE void vxs_step_chunk_@(private vxs_cell_state *cell, vxs_block block, private const vxs_row_@ *row,
                                 int i, private void *terms, VXS_PARAMS)
{
    // The hardware does not prefetch across pages, or far enough in many rows at once. To spread
    // the prefetches evenly, each member takes some of the fields, and each step a part of the row.
    const uint share = (uint)(row->step * (block.x1 - block.x0) + VXS_MAX(i, 0)) / VXS_DEPTH;
#pragma vxs each field
#if $ % VXS_MEMBERS == @ && !VXS_IS_IMAGE_$
#pragma unroll
    for (int n = 0; n * VXS_DEPTH < VXS_CHUNK * VXS_STRIDE_$; n += 64 / sizeof(VXS_RAW_$))
        VXS_PREFETCH(row->ahead.of_$ + (size_t)share * VXS_STRIDE_$ + n);
#endif
#pragma vxs end

#pragma vxs each output
    VXS_ELEMENT_$ stored_$[VXS_CHUNK * VXS_CHANNELS_$] VXS_ALIGNED(VXS_ELEMENT_BYTES_$);
    VXS_HELD_$ kept_$[VXS_CHUNK * VXS_LAYERS_$] VXS_ALIGNED(VXS_ELEMENT_BYTES_$);
#pragma vxs end
#if VXS_VECTORISES
#pragma clang loop vectorize_width(VXS_LANES_@) interleave_count(1) unroll(disable)
#endif
    for (int j = 0; j < VXS_CHUNK; j++) {
        vxs_step_voxel_@(cell, block, row, i, j, VXS_ARGS);
#pragma vxs each output
        VXS_UNPACK_$(stored_$ + j * VXS_CHANNELS_$, cell->value_$);
#if VXS_RINGS_$
        VXS_LAY_$(kept_$ + j, VXS_CHUNK, cell->value_$);
#endif
#pragma vxs end
#if VXS_REDUCES
        ((private vxs_totals *)terms)[j] = vxs_take_terms(cell);
#endif
    }

    const bool is_own = !VXS_IS_FUSED || !block.splits_rows || (uint)i < (uint)(block.x1 - block.x0);
#pragma vxs each output
#if VXS_RINGS_$
    if (row->is_kept_$)
        vxs_put_chunk_$(row->kept_$ + i, kept_$, true);
#endif
    if (row->is_stored_$ && is_own)
        vxs_store_chunk_$(vxs_target_$, cell->view_$, block.x0 + i, row->y, row->z, stored_$);
#pragma vxs end
}

// The same for `count` voxels that do not fill a chunk.
VXS_INLINE void vxs_step_part_@(private vxs_cell_state *cell, vxs_block block, private const vxs_row_@ *row,
                                int i, int count, private void *terms, VXS_PARAMS)
{
#pragma vxs each output
    VXS_ELEMENT_$ stored_$[VXS_CHUNK * VXS_CHANNELS_$];
#pragma vxs end
#pragma clang loop vectorize(disable) unroll(disable)
    for (int j = 0; j < count; j++) {
        vxs_step_voxel_@(cell, block, row, i, j, VXS_ARGS);
#pragma vxs each output
        VXS_UNPACK_$(stored_$ + j * VXS_CHANNELS_$, cell->value_$);
        if (VXS_RINGS_$ && row->is_kept_$)
            vxs_put_$(row->kept_$ + i + j, vxs_round_$(cell->value_$));
#pragma vxs end
#if VXS_REDUCES
        ((private vxs_totals *)terms)[j] = vxs_take_terms(cell);
#endif
    }
#pragma vxs each output
    if (row->is_stored_$ && (uint)i < (uint)(block.x1 - block.x0))
        vxs_store_part_$(vxs_target_$, cell->view_$, block.x0 + i, count, row->y, row->z, stored_$);
#pragma vxs end
}

VXS_INLINE void vxs_step_row_@(private vxs_cell_state *cell, vxs_block block, private const vxs_row_@ *row,
                               VXS_PARAMS)
{
    cell->y = VXS_IS_FUSED ? vxs_fold(VXS_WRAP, row->y, cell->ny) : row->y;
    cell->z = VXS_IS_FUSED ? vxs_fold(VXS_WRAP, row->z, cell->nz) : row->z;
    vxs_cell_set_level(cell, vxs_time, row->step);
#if VXS_REDUCES // Reductions are never fused, so the row starts at 0.
    vxs_totals segment[VXS_SEGMENT];
#define VXS_TERMS (segment + (uint)i % VXS_SEGMENT)
#else
#define VXS_TERMS 0
#endif

    // Voxels before the first whole chunk occur only in a halo. No chunk straddles the end of the
    // block's own voxels, since only those are stored.
    const int width = block.x1 - block.x0;
    int i = row->begin;
    do {
        const int end = VXS_IS_FUSED && i < width && width % VXS_CHUNK ? width : row->end;
        const int last = VXS_IS_FUSED && i % VXS_CHUNK ? i - 1 : end - VXS_CHUNK;
#pragma unroll 1
        for (; i <= last; i += VXS_CHUNK) {
            vxs_step_chunk_@(cell, block, row, i, VXS_TERMS, VXS_ARGS);
#if VXS_REDUCES
            if ((i + VXS_CHUNK) % VXS_SEGMENT == 0)
                vxs_store_partial(cell, block.x0 + i, row->y, row->z, vxs_merge_segment(segment), VXS_ARGS);
#endif
        }
        if (VXS_HAS_PARTS && i < end) {
            const int count = VXS_MIN(end, (i | (VXS_CHUNK - 1)) + 1) - i;
            vxs_step_part_@(cell, block, row, i, count, VXS_TERMS, VXS_ARGS);
            i += count;
        }
    } while (VXS_HAS_PARTS && VXS_IS_FUSED && i < row->end);
#undef VXS_TERMS

#if VXS_REDUCES
    if (width % VXS_SEGMENT) {
        for (i = width % VXS_SEGMENT; i < VXS_SEGMENT; i++)
            segment[i] = vxs_identity();
        vxs_store_partial(cell, block.x1 - 1, row->y, row->z, vxs_merge_segment(segment), VXS_ARGS);
    }
#endif
}
#pragma vxs end
