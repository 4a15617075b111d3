// Merges the voxels' contributions to a stencil's reductions into partial totals: one for each
// segment of a row of the launch's slices.

// The contributions of the voxel that the body has just seen.
VXS_INLINE vxs_totals vxs_take_terms(private vxs_cell_state *cell)
{
    vxs_totals terms;
#pragma vxs each reduction
    terms.of_$ = cell->scalar_$;
    cell->scalar_$ = VXS_START_$;
#pragma vxs end
    return terms;
}

VXS_INLINE void vxs_store_partial(private const vxs_cell_state *cell, int x, int y, int z,
                                  vxs_totals total, VXS_PARAMS)
{
    const uint segments = ((uint)cell->nx + VXS_SEGMENT - 1) / VXS_SEGMENT;
    if (x < cell->nx && y < cell->ny && z < vxs_range.y)
        vxs_partials[((size_t)(z - vxs_range.x) * cell->ny + y) * segments + (uint)x / VXS_SEGMENT] = total;
}

#define vxs_merge_run(terms) VXS_TREE(VXS_RUN, terms)
#define vxs_merge_segment(terms) VXS_TREE(VXS_SEGMENT, terms)

#if VXS_TEAM
// A team is the work-items, side by side in a group, whose runs make up a segment.
#define VXS_ROWS (VXS_BLOCK_Y * VXS_BLOCK_Z)
#define VXS_TEAM_ROW (VXS_TEAM + 1) // Spreads the rows over the banks of local memory.
#define VXS_TRADED (VXS_TEAM > 1 ? VXS_GROUP_ITEMS / VXS_TEAM * VXS_ROWS * VXS_TEAM_ROW : 1)

// Every work-item calls this, with a total for each row of its block at (x, y, z).
VXS_INLINE void vxs_store_partials(private const vxs_cell_state *cell, int x, int y, int z,
                                   private const vxs_totals *runs, local vxs_totals *traded, VXS_PARAMS)
{
#if VXS_TEAM > 1
    const uint id =
        (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    const int member = id % VXS_TEAM;
    traded += id / VXS_TEAM * VXS_ROWS * VXS_TEAM_ROW;
#pragma unroll
    for (int row = 0; row < VXS_ROWS; row++)
        traded[row * VXS_TEAM_ROW + member] = runs[row];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int row = member; row < VXS_ROWS; row += VXS_TEAM)
        vxs_store_partial(cell, x - member * VXS_RUN, y + row % VXS_BLOCK_Y, z + row / VXS_BLOCK_Y,
                          VXS_TREE(VXS_TEAM, traded + row * VXS_TEAM_ROW), VXS_ARGS);
#else
#pragma unroll
    for (int row = 0; row < VXS_ROWS; row++)
        vxs_store_partial(cell, x, y + row % VXS_BLOCK_Y, z + row / VXS_BLOCK_Y, runs[row], VXS_ARGS);
#endif
}
#endif
