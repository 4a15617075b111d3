// The direct schedule: each tap is a load of its own. A work-item takes one voxel, or as many as
// fill a texel of an image that it writes.

kernel void vxs_main(VXS_PARAMS)
{
    vxs_cell_state cell;
    vxs_cell_begin(&cell, VXS_ARGS);
    vxs_range.y = vxs_end_slice(VXS_ARGS);
    const int x = VXS_RUN * get_global_id(0);
    cell.y = get_global_id(1);
    cell.z = vxs_range.x + get_global_id(2);
#if VXS_REDUCES
    local vxs_totals traded[VXS_TRADED];
    vxs_totals terms[VXS_RUN];
#pragma unroll
    for (int i = 0; i < VXS_RUN; i++)
        terms[i] = vxs_identity();
#endif
    if (x >= cell.nx || cell.y >= cell.ny || cell.z >= vxs_range.y)
        goto finish;

#pragma vxs each target
    VXS_VOXEL_$ result_$[VXS_RUN] = {0};
#pragma vxs end

#pragma unroll
    for (int i = 0; i < VXS_RUN; i++) {
        cell.x = x + i;
        if (cell.x >= cell.nx)
            continue;
#pragma vxs each volume
        cell.value_$ = 0;
#pragma vxs end
#pragma vxs each field
        cell.value_$ = vxs_load_$(vxs_source_$, cell.view_$, cell.x, cell.y, cell.z);
#define VXS_TAKE(n, dx, dy, dz)                                                                    \
    cell.taps_$[n] = vxs_fetch_$(vxs_source_$, cell.view_$, cell.x + dx, cell.y + dy, cell.z + dz);
        VXS_TAPS_$(VXS_TAKE)
#undef VXS_TAKE
#pragma vxs end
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

finish:;
#if VXS_REDUCES
    // An array, since rusticl crashes where the address of a lone struct is indexed.
    const vxs_totals runs[1] = {vxs_merge_run(terms)};
    vxs_store_partials(&cell, x, cell.y, cell.z, runs, traded, VXS_ARGS);
#endif
}
