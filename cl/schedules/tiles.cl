// Fused steps for GPUs. A group takes a tile of x and y and streams along z. Each work-item keeps
// its patch of the latest slices of every time level in registers, and trades only the edges
// (tile_edges.cl). A slice that one level finishes enters the window of the next.
//
// Each step spoils one more reach of the tile's rim, so tiles overlap and store only their middle.

#define VXS_RIM_X ((VXS_DEPTH * VXS_REACH_X + VXS_RUN - 1) / VXS_RUN * VXS_RUN)
#define VXS_RIM_Y (VXS_DEPTH * VXS_REACH_Y)
#define VXS_MIDDLE_X (VXS_TILE_X * VXS_RUN - 2 * VXS_RIM_X)
#define VXS_MIDDLE_Y (VXS_TILE_Y * VXS_BLOCK_Y - 2 * VXS_RIM_Y)
#define VXS_SLICES (2 * VXS_REACH_Z + 1)

// The voxel that an index stands for. Beyond a face that does not wrap, any real one will do.
VXS_INLINE int vxs_position(bool wraps, int i, int n)
{
    return wraps ? vxs_fold_any(VXS_WRAP, i, n) : vxs_fold_once(VXS_NEAREST, i, n);
}

// The same for a slice, which is never far outside.
VXS_INLINE int vxs_slice(int z, int nz)
{
    return vxs_fold(VXS_WRAPS_Z ? VXS_WRAP : VXS_NEAREST, z, nz);
}

typedef struct vxs_place {
    int x[VXS_RUN], y[VXS_BLOCK_Y];
    bool loads_runs; // Alike for the whole group, so that no item waits for another's path.
} vxs_place;

#pragma vxs each field
VXS_INLINE void vxs_load_patch_$(VXS_SOURCE_$ source, vxs_view view, private const vxs_place *place,
                                 int z, private VXS_VOXEL_$ *voxels)
{
    if (place->loads_runs) {
        VXS_UNROLLED (int j = 0; j < VXS_BLOCK_Y; j++)
            vxs_load_run_$(source, view, place->x[0] / VXS_RUN * VXS_RUN, place->y[j], z,
                           voxels + j * VXS_RUN);
    } else {
        VXS_UNROLLED (int n = 0; n < VXS_BLOCK_Y * VXS_RUN; n++)
            voxels[n] = vxs_load_$(source, view, place->x[n % VXS_RUN], place->y[n / VXS_RUN], z);
    }
}

// Moves the window on by one slice.
VXS_INLINE void vxs_push_$(private const VXS_VOXEL_$ *voxels, private VXS_VOXEL_$ *window)
{
    private VXS_VOXEL_$ *newest = window + (VXS_SLICES - 1) * VXS_PATCH_$;
    VXS_UNROLLED (int n = 0; n < (VXS_SLICES - 1) * VXS_PATCH_$; n++)
        window[n] = window[n + VXS_PATCH_$];
    VXS_UNROLLED (int n = 0; n < VXS_BLOCK_Y * VXS_RUN; n++)
        VXS_AT_$(newest, n % VXS_RUN, n / VXS_RUN) = voxels[n];
}
#pragma vxs end

VXS_INLINE void vxs_find_patch(private const vxs_cell_state *cell, private vxs_item *item,
                               private vxs_place *place)
{
    const int x0 = (int)get_group_id(0) * VXS_MIDDLE_X - VXS_RIM_X, x1 = x0 + VXS_TILE_X * VXS_RUN;
    const int y0 = (int)get_group_id(1) * VXS_MIDDLE_Y - VXS_RIM_Y;
    const int y1 = y0 + VXS_TILE_Y * VXS_BLOCK_Y;
    const uint id = get_local_id(0), column = id % VXS_TILE_X, row = id / VXS_TILE_X;
    item->id = id;
    item->x = x0 + VXS_RUN * (int)column;
    item->y = y0 + VXS_BLOCK_Y * (int)row;
    item->left = column > 0 ? -1 : 0;
    item->right = column < VXS_TILE_X - 1 ? 1 : 0;
    item->above = row > 0 ? -VXS_TILE_X : 0;
    item->below = row < VXS_TILE_Y - 1 ? VXS_TILE_X : 0;
    item->is_near_x = !VXS_WRAPS_X && (x0 <= 0 || x1 >= cell->nx);
    item->is_near_y = !VXS_WRAPS_Y && (y0 <= 0 || y1 >= cell->ny);

    place->loads_runs = VXS_DIVIDES_X || (x0 >= 0 && x1 <= cell->nx);
    VXS_UNROLLED (int i = 0; i < VXS_RUN; i++)
        place->x[i] = vxs_position(VXS_WRAPS_X, item->x + i, cell->nx);
    VXS_UNROLLED (int j = 0; j < VXS_BLOCK_Y; j++)
        place->y[j] = vxs_position(VXS_WRAPS_Y, item->y + j, cell->ny);
}

VXS_INLINE bool vxs_stores_row(private const vxs_cell_state *cell, vxs_item item, int j)
{
    const uint x = item.x - (int)get_group_id(0) * VXS_MIDDLE_X;
    const uint y = item.y + j - (int)get_group_id(1) * VXS_MIDDLE_Y;
    return x < VXS_MIDDLE_X && y < VXS_MIDDLE_Y && item.x < cell->nx && item.y + j < cell->ny;
}

__attribute__((reqd_work_group_size(VXS_ITEMS, 1, 1))) kernel void vxs_main(VXS_PARAMS)
{
#pragma vxs each field
    // Two sets, used by turns, so that one barrier a level is enough.
    local VXS_VOXEL_$ edges_$[2][VXS_MAX(VXS_EDGES_$, 1)] __attribute__((aligned(16)));
#pragma vxs end
    vxs_cell_state cell;
    vxs_cell_begin(&cell, VXS_ARGS);
    vxs_range.y = vxs_end_slice(VXS_ARGS);
    vxs_item item;
    vxs_place place;
    vxs_find_patch(&cell, &item, &place);
    // Without taps a volume is stepped in place, where a spare item would load what another stores.
    if (!VXS_REACH_X && !VXS_REACH_Y && (item.x >= cell.nx || item.y >= cell.ny))
        return;
    const int z0 = vxs_range.x + vxs_range.w * get_group_id(2);
    const int z1 = VXS_MIN(z0 + vxs_range.w, vxs_range.y);
    const int first = z0 - VXS_DEPTH * VXS_REACH_Z;
    const int end = z0 < z1 ? z1 + VXS_DEPTH * VXS_REACH_Z : first;

#pragma vxs each field
    VXS_VOXEL_$ loaded_$[VXS_BLOCK_Y * VXS_RUN], windows_$[VXS_DEPTH][VXS_SLICES * VXS_PATCH_$];
    vxs_load_patch_$(vxs_source_$, cell.view_$, &place, vxs_slice(first, cell.nz), loaded_$);
    // Until the windows have filled, the body works on a real value, and for nothing.
    VXS_UNROLLED (int level = 0; level < VXS_DEPTH; level++)
        VXS_UNROLLED (int n = 0; n < VXS_SLICES * VXS_PATCH_$; n++)
            windows_$[level][n] = loaded_$[0];
#pragma vxs end

    // Several slices a turn, so that moving a window on is mostly a renaming of registers.
    for (int turn = first; turn < end; turn += VXS_BLOCK_Z) {
        VXS_UNROLLED (int n = 0; n < VXS_BLOCK_Z; n++) {
            const int front = turn + n;
#pragma vxs each volume
            VXS_VOXEL_$ voxels_$[VXS_BLOCK_Y * VXS_RUN];
#pragma vxs end
#pragma vxs each field
            VXS_UNROLLED (int v = 0; v < VXS_BLOCK_Y * VXS_RUN; v++)
                voxels_$[v] = loaded_$[v];
            vxs_load_patch_$(vxs_source_$, cell.view_$, &place,
                             vxs_slice(VXS_MIN(front + 1, end - 1), cell.nz), loaded_$);
#pragma vxs end

            VXS_UNROLLED (int level = 0; level < VXS_DEPTH; level++) {
                const int z = front - (level + 1) * VXS_REACH_Z;
                const int set = ((turn - first + n) * VXS_DEPTH + level) & 1;
#pragma vxs each field
                private VXS_VOXEL_$ *middle_$ = windows_$[level] + VXS_REACH_Z * VXS_PATCH_$;
                vxs_push_$(voxels_$, windows_$[level]);
                vxs_offer_$(item, middle_$ + VXS_LEAD_$ * VXS_PATCH_$, edges_$[set]);
#pragma vxs end
                if (VXS_REACH_X || VXS_REACH_Y)
                    barrier(CLK_LOCAL_MEM_FENCE);
#pragma vxs each field
                vxs_accept_$(item, middle_$ + VXS_LEAD_$ * VXS_PATCH_$, edges_$[set]);
                vxs_mend_$(item, cell.view_$, middle_$ + VXS_LEAD_$ * VXS_PATCH_$);
                vxs_mend_z_$(cell.view_$, z, middle_$); // Last, as it may copy the new halo.
#pragma vxs end

                cell.z = vxs_slice(z, cell.nz);
                vxs_cell_set_level(&cell, vxs_time, level);
                VXS_UNROLLED (int v = 0; v < VXS_BLOCK_Y * VXS_RUN; v++) {
                    const int i = v % VXS_RUN, j = v / VXS_RUN;
                    cell.x = place.x[i], cell.y = place.y[j];
#pragma vxs each volume
                    cell.value_$ = 0;
#pragma vxs end
#pragma vxs each field
                    cell.value_$ = VXS_AT_$(middle_$, i, j);
#define VXS_TAKE(n, dx, dy, dz) cell.taps_$[n] = VXS_AT_$(middle_$ + dz * VXS_PATCH_$, i + dx, j + dy);
                    VXS_TAPS_$(VXS_TAKE)
#undef VXS_TAKE
#pragma vxs end
                    VXS_CALL_BODY(&cell);
#pragma vxs each volume
                    voxels_$[v] = VXS_IS_WRITTEN_$ && level < VXS_DEPTH - 1
                                      ? vxs_round_$(cell.value_$)
                                      : cell.value_$;
#pragma vxs end
                }
            }

            const int done = front - VXS_DEPTH * VXS_REACH_Z;
            VXS_UNROLLED (int j = 0; j < VXS_BLOCK_Y; j++) {
                if (done < z0 || done >= z1 || !vxs_stores_row(&cell, item, j))
                    continue;
#pragma vxs each target
                vxs_store_run_$(vxs_target_$, cell.view_$, item.x, item.y + j, done,
                                voxels_$ + j * VXS_RUN);
#pragma vxs end
            }
        }
    }
}
