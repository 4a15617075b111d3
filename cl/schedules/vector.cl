// The vector schedule, for GPUs. A work-item takes a run of x by VXS_BLOCK_Y rows by VXS_BLOCK_Z
// slices. It first loads all that they need into a window of registers, mostly a texel at a time,
// so that many wide loads are in flight and neighbours are shared.
//
// Large slices are swept in bands of rows, each through all of z, so that the slices which two
// blocks share are still in the cache for the second.

kernel void vxs_main(VXS_PARAMS)
{
    vxs_cell_state cell;
    vxs_cell_begin(&cell, VXS_ARGS);
    vxs_range.y = vxs_end_slice(VXS_ARGS);
    const int x = VXS_RUN * get_global_id(0);
    const uint layer = get_global_id(2), layers = vxs_range.w;
    const uint band = VXS_HAS_BANDS ? layer / layers : 0;
    const int y = VXS_BLOCK_Y * (get_global_id(1) + band * get_global_size(1));
    const int z = vxs_range.x + VXS_BLOCK_Z * (layer - band * layers);
#if VXS_REDUCES
    local vxs_totals traded[VXS_TRADED];
    vxs_totals runs[VXS_ROWS], terms[VXS_RUN];
#pragma unroll
    for (int row = 0; row < VXS_ROWS; row++)
        runs[row] = vxs_identity();
#endif
    if (x >= cell.nx || y >= cell.ny || z >= vxs_range.y)
        goto finish;

#pragma vxs each field
    VXS_VOXEL_$ window_$[VXS_BLOCK_Z + 2 * VXS_REACH_Z_$][VXS_BLOCK_Y + 2 * VXS_REACH_Y_$]
                        [VXS_RUN + 2 * VXS_REACH_X_$];
#define VXS_WINDOW_$(i, j, k) window_$[VXS_REACH_Z_$ + k][VXS_REACH_Y_$ + j][VXS_REACH_X_$ + i]
#define VXS_FILL(j, k, left, right)                                                                \
    vxs_fetch_span_$(vxs_source_$, cell.view_$, x, y + j, z + k, left, right,                      \
                     &VXS_WINDOW_$(0, j, k));
    VXS_SPANS_$(VXS_FILL)
#undef VXS_FILL
#pragma vxs end

    // Padding is separate from loading, so that blocks inside the volume skip it. A block that is
    // one voxel wide has so little to pad that the branch would cost more.
#pragma vxs each field
#if VXS_PADS_ROWS_$
    if (VXS_RUN == 1 || y < VXS_REACH_Y_$ || y + VXS_BLOCK_Y + VXS_REACH_Y_$ > cell.ny ||
        z < VXS_REACH_Z_$ || z + VXS_BLOCK_Z + VXS_REACH_Z_$ > cell.nz) {
#define VXS_PAD(j, k, left, right) vxs_pad_span_$(cell.view_$, y + j, z + k, left, right, &VXS_WINDOW_$(0, j, k));
        VXS_SPANS_$(VXS_PAD)
#undef VXS_PAD
    }
#endif
#pragma vxs end

#pragma unroll
    for (int row = 0; row < VXS_BLOCK_Y * VXS_BLOCK_Z; row++) {
        const int j = row % VXS_BLOCK_Y, k = row / VXS_BLOCK_Y;
        cell.y = y + j;
        cell.z = z + k;
        // Tested only if needed, since a branch would delay the loads after it.
        if ((!VXS_DIVIDES_Y && cell.y >= cell.ny) || (!VXS_DIVIDES_Z && cell.z >= vxs_range.y))
            continue;

#pragma vxs each target
        VXS_VOXEL_$ result_$[VXS_RUN];
#pragma vxs end
#pragma unroll
        for (int i = 0; i < VXS_RUN; i++) {
            cell.x = x + i;
#pragma vxs each volume
            cell.value_$ = 0;
#pragma vxs end
#pragma vxs each field
            cell.value_$ = VXS_WINDOW_$(i, j, k);
#define VXS_TAKE(n, dx, dy, dz) cell.taps_$[n] = VXS_WINDOW_$(i + dx, j + dy, k + dz);
            VXS_TAPS_$(VXS_TAKE)
#undef VXS_TAKE
#pragma vxs end
            if (VXS_DIVIDES_X || cell.x < cell.nx)
                VXS_CALL_BODY(&cell);
#pragma vxs each target
            result_$[i] = cell.value_$;
#pragma vxs end
#if VXS_REDUCES
            terms[i] = vxs_take_terms(&cell);
#endif
        }
#pragma vxs each target
        vxs_store_run_$(vxs_target_$, cell.view_$, x, cell.y, cell.z, result_$);
#pragma vxs end
#if VXS_REDUCES
        runs[row] = vxs_merge_run(terms);
#endif
    }

finish:;
#if VXS_REDUCES
    vxs_store_partials(&cell, x, y, z, runs, traded, VXS_ARGS);
#endif
}
