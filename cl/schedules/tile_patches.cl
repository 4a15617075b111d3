// A work-item's share of a tile in the tiles schedule. Its *patch* is VXS_RUN by VXS_BLOCK_Y voxels
// of one slice. For each input of each level it keeps a *window*: the patches within reach along z,
// each with a halo as wide as the reach along x and y.

#define VXS_ITEMS (VXS_TILE_X * VXS_TILE_Y)
#define VXS_VOXELS (VXS_RUN * VXS_BLOCK_Y)
#define VXS_UNROLLED _Pragma("unroll") for

typedef struct vxs_item {
    int x, y;                  // Its patch's first voxel, which may be outside the volume.
    int id, column;            // In the group, and in its row of the tile.
    bool is_near_x, is_near_y; // The tile touches a face that does not wrap.
    bool loads_runs;           // The same for the whole group, so that its work-items do not diverge.
    int xs[VXS_RUN], ys[VXS_BLOCK_Y]; // The folded coordinates of the patch's columns and rows.
} vxs_item;

// Folds an index into the volume. Beyond a face that does not wrap, any voxel will do.
VXS_INLINE int vxs_position(bool wraps, int i, int n)
{
    return wraps ? vxs_fold_any(VXS_WRAP, i, n) : vxs_fold_once(VXS_NEAREST, i, n);
}

// The same for a slice, which is never far outside.
VXS_INLINE int vxs_slice(int z, int nz)
{
    return vxs_fold(VXS_WRAPS_Z ? VXS_WRAP : VXS_NEAREST, z, nz);
}

VXS_INLINE void vxs_find_patch(private const vxs_cell_state *cell, private vxs_item *item)
{
    const int x0 = (int)get_group_id(0) * VXS_MIDDLE_X - VXS_RIM_X, x1 = x0 + VXS_TILE_X * VXS_RUN;
    const int y0 = (int)get_group_id(1) * VXS_MIDDLE_Y - VXS_RIM_Y;
    const int y1 = y0 + VXS_TILE_Y * VXS_BLOCK_Y;
    const uint id = get_local_id(0);
    item->id = id;
    item->column = id % VXS_TILE_X;
    item->x = x0 + VXS_RUN * item->column;
    item->y = y0 + VXS_BLOCK_Y * (int)(id / VXS_TILE_X);
    item->is_near_x = !VXS_WRAPS_X && (x0 <= 0 || x1 >= cell->nx);
    item->is_near_y = !VXS_WRAPS_Y && (y0 <= 0 || y1 >= cell->ny);
    item->loads_runs = VXS_DIVIDES_X || (x0 >= 0 && x1 <= cell->nx);
    VXS_UNROLLED (int i = 0; i < VXS_RUN; i++)
        item->xs[i] = vxs_position(VXS_WRAPS_X, item->x + i, cell->nx);
    VXS_UNROLLED (int j = 0; j < VXS_BLOCK_Y; j++)
        item->ys[j] = vxs_position(VXS_WRAPS_Y, item->y + j, cell->ny);
}

VXS_INLINE bool vxs_stores_row(private const vxs_cell_state *cell, private const vxs_item *item, int j)
{
    const uint x = item->x - (int)get_group_id(0) * VXS_MIDDLE_X;
    const uint y = item->y + j - (int)get_group_id(1) * VXS_MIDDLE_Y;
    return x < VXS_MIDDLE_X && y < VXS_MIDDLE_Y && item->x < cell->nx && item->y + j < cell->ny;
}

#pragma vxs each field
VXS_INLINE void vxs_load_patch_$(VXS_SOURCE_$ source, vxs_view view, private const vxs_item *item,
                                 int z, private VXS_VOXEL_$ *voxels)
{
    z = vxs_slice(z, view.nz);
    if (item->loads_runs) {
        VXS_UNROLLED (int j = 0; j < VXS_BLOCK_Y; j++)
            vxs_load_run_$(source, view, (uint)item->xs[0] / VXS_RUN * VXS_RUN, item->ys[j], z,
                           voxels + j * VXS_RUN);
    } else {
        VXS_UNROLLED (int n = 0; n < VXS_VOXELS; n++)
            voxels[n] = vxs_load_$(source, view, item->xs[n % VXS_RUN], item->ys[n / VXS_RUN], z);
    }
}
#pragma vxs end

#pragma vxs each volume
// Shifts a patch into the history of the latest slices, where the newest comes first.
VXS_INLINE void vxs_record_$(private const VXS_VOXEL_$ *voxels, private VXS_VOXEL_$ *history)
{
    VXS_UNROLLED (int n = VXS_HISTORY_$ * VXS_VOXELS - 1; n >= 0; n--)
        history[n] = n < VXS_VOXELS ? voxels[n] : history[n - VXS_VOXELS];
}
#pragma vxs end

#pragma vxs each member
#pragma vxs each input
#define VXS_WIDTH_@_$ (VXS_LOW_X_@_$ + VXS_RUN + VXS_HIGH_X_@_$)
#define VXS_PATCH_@_$ (VXS_WIDTH_@_$ * (VXS_LOW_Y_@_$ + VXS_BLOCK_Y + VXS_HIGH_Y_@_$))
#define VXS_WINDOW_@_$ (VXS_PATCH_@_$ * (VXS_LOW_Z_@_$ + 1 + VXS_HIGH_Z_@_$))
#define VXS_AT_@_$(i, j, k)                                                                        \
    window[(VXS_LOW_Z_@_$ + (k)) * VXS_PATCH_@_$ + (VXS_LOW_Y_@_$ + (j)) * VXS_WIDTH_@_$ + VXS_LOW_X_@_$ + (i)]

// Moves the window on by one slice.
VXS_INLINE void vxs_push_@_$(private const VXS_VOXEL_$ *voxels, private VXS_VOXEL_$ *window)
{
    VXS_UNROLLED (int n = 0; n < VXS_WINDOW_@_$ - VXS_PATCH_@_$; n++)
        window[n] = window[n + VXS_PATCH_@_$];
    VXS_UNROLLED (int n = 0; n < VXS_VOXELS; n++)
        VXS_AT_@_$(n % VXS_RUN, n / VXS_RUN, VXS_HIGH_Z_@_$) = voxels[n];
}

// Applies the boundary rule to a window, at every level. Stepping the voxels beyond a face like the
// others would be wrong for an asymmetric stencil.
VXS_INLINE void vxs_mend_x_@_$(int x, vxs_view view, int side, private VXS_VOXEL_$ *window)
{
    const int step = side ? 1 : -1, reach = side ? VXS_HIGH_X_@_$ : VXS_LOW_X_@_$;
    VXS_UNROLLED (int k = 0; k < VXS_RUN + VXS_REACH_X_$ - 1; k++) {
        const int face = side ? k : VXS_RUN - 1 - k;
        if (x + face != (side ? view.nx - 1 : 0))
            continue;
        VXS_UNROLLED (int n = 1; n <= VXS_REACH_X_$; n++)
            VXS_UNROLLED (int j = -VXS_LOW_Y_@_$; j < VXS_BLOCK_Y + VXS_HIGH_Y_@_$; j++)
                if (n <= reach && k + n < VXS_RUN + reach)
                    VXS_AT_@_$(face + step * n, j, VXS_LEAD_@_$) = vxs_beyond_$(
                        view, 0, side, VXS_AT_@_$(face - step * VXS_INSIDE(VXS_RULE_X_$, side, n), j, VXS_LEAD_@_$));
    }
}

VXS_INLINE void vxs_mend_y_@_$(int y, vxs_view view, int side, private VXS_VOXEL_$ *window)
{
    const int step = side ? 1 : -1, reach = side ? VXS_HIGH_Y_@_$ : VXS_LOW_Y_@_$;
    VXS_UNROLLED (int k = 0; k < VXS_BLOCK_Y + VXS_REACH_Y_$ - 1; k++) {
        const int face = side ? k : VXS_BLOCK_Y - 1 - k;
        if (y + face != (side ? view.ny - 1 : 0))
            continue;
        VXS_UNROLLED (int n = 1; n <= VXS_REACH_Y_$; n++)
            VXS_UNROLLED (int i = -VXS_LOW_X_@_$; i < VXS_RUN + VXS_HIGH_X_@_$; i++)
                if (n <= reach && k + n < VXS_BLOCK_Y + reach)
                    VXS_AT_@_$(i, face + step * n, VXS_LEAD_@_$) = vxs_beyond_$(
                        view, 1, side, VXS_AT_@_$(i, face - step * VXS_INSIDE(VXS_RULE_Y_$, side, n), VXS_LEAD_@_$));
    }
}

// Fills slice `to` of a window, which lies `n` beyond a z face.
VXS_INLINE void vxs_mend_slice_@_$(vxs_view view, int side, int n, int to, private VXS_VOXEL_$ *window)
{
    const int from = to + (side ? -1 : 1) * (n + VXS_INSIDE(VXS_RULE_Z_$, side, n));
    window += VXS_LOW_Z_@_$ * VXS_PATCH_@_$;
    VXS_UNROLLED (int i = 0; i < VXS_PATCH_@_$; i++)
        window[to * VXS_PATCH_@_$ + i] = vxs_beyond_$(view, 2, side, window[from * VXS_PATCH_@_$ + i]);
}

// Applies the rules to a window around slice z. A slice beyond the high face is filled as it enters
// the window, and those beyond the low face when z is 0. Slices come last, as they may copy the new
// halo.
VXS_INLINE void vxs_mend_@_$(private const vxs_item *item, vxs_view view, int z, private VXS_VOXEL_$ *window)
{
    if (item->is_near_x) {
        vxs_mend_x_@_$(item->x, view, 0, window);
        vxs_mend_x_@_$(item->x, view, 1, window);
    }
    if (item->is_near_y) {
        vxs_mend_y_@_$(item->y, view, 0, window);
        vxs_mend_y_@_$(item->y, view, 1, window);
    }
    VXS_UNROLLED (int n = 1; n <= (VXS_WRAPS_Z ? 0 : VXS_REACH_Z_$); n++) {
        if (n <= VXS_LOW_Z_@_$ && z == 0)
            vxs_mend_slice_@_$(view, 0, n, -n, window);
        if (n <= VXS_HIGH_Z_@_$ && z + VXS_HIGH_Z_@_$ == view.nz - 1 + n)
            vxs_mend_slice_@_$(view, 1, n, VXS_HIGH_Z_@_$, window);
        // The rules of x and y have just been applied to this slice, but that of z must come last.
        if (!VXS_HAS_PLAIN_FACES_$ && n <= VXS_LEAD_@_$ && VXS_LEAD_@_$ < VXS_HIGH_Z_@_$ &&
            z + VXS_LEAD_@_$ == view.nz - 1 + n)
            vxs_mend_slice_@_$(view, 1, n, VXS_LEAD_@_$, window);
    }
}
#pragma vxs end
#pragma vxs end
