// The edges of a work-item's patch in the tiles schedule: traded with its neighbours through local
// memory, and mended where they lie beyond a face of the volume.
//
// A patch is VXS_RUN by VXS_BLOCK_Y voxels of one slice, held with a halo as wide as the reach.

#define VXS_ITEMS (VXS_TILE_X * VXS_TILE_Y)
#define VXS_UNROLLED _Pragma("unroll") for

typedef struct vxs_item {
    int x, y;             // Its patch's first voxel, which may be outside the volume.
    int id;               // In the group.
    int left, right;      // What to add to `id` for a neighbour; 0 at the tile's rim.
    int above, below;
    bool is_near_x, is_near_y; // The tile touches a face that does not wrap.
} vxs_item;

#pragma vxs each field
#define VXS_WIDTH_$ (VXS_RUN + 2 * VXS_REACH_X_$)
#define VXS_HEIGHT_$ (VXS_BLOCK_Y + 2 * VXS_REACH_Y_$)
#define VXS_AT_$(patch, i, j) (patch)[(VXS_REACH_Y_$ + (j)) * VXS_WIDTH_$ + VXS_REACH_X_$ + (i)]
#define VXS_PATCH_$ (VXS_WIDTH_$ * VXS_HEIGHT_$)

// Each item's first and last rows, and then its first and last columns.
#define VXS_ROW_EDGES_$ (2 * VXS_REACH_Y_$ * VXS_RUN * VXS_ITEMS)
#define VXS_EDGES_$ (VXS_ROW_EDGES_$ + 2 * VXS_REACH_X_$ * VXS_BLOCK_Y * VXS_ITEMS)
#define VXS_ROW_EDGE_$(n, id, i) edges[((n) * VXS_ITEMS + (id)) * VXS_RUN + (i)]
#define VXS_COLUMN_EDGE_$(n, id, j) edges[VXS_ROW_EDGES_$ + ((n) * VXS_BLOCK_Y + (j)) * VXS_ITEMS + (id)]

VXS_INLINE void vxs_offer_$(vxs_item item, private const VXS_VOXEL_$ *patch, local VXS_VOXEL_$ *edges)
{
    VXS_UNROLLED (int n = 0; n < 2 * VXS_REACH_Y_$; n++) {
        const int j = n < VXS_REACH_Y_$ ? n : VXS_BLOCK_Y - 2 * VXS_REACH_Y_$ + n;
        VXS_UNROLLED (int i = 0; i < VXS_RUN; i++)
            VXS_ROW_EDGE_$(n, item.id, i) = VXS_AT_$(patch, i, j);
    }
    VXS_UNROLLED (int n = 0; n < 2 * VXS_REACH_X_$; n++) {
        const int i = n < VXS_REACH_X_$ ? n : VXS_RUN - 2 * VXS_REACH_X_$ + n;
        VXS_UNROLLED (int j = 0; j < VXS_BLOCK_Y; j++)
            VXS_COLUMN_EDGE_$(n, item.id, j) = VXS_AT_$(patch, i, j);
    }
}

// Fills the whole halo. The compiler drops the parts that no tap reads.
VXS_INLINE void vxs_accept_$(vxs_item item, private VXS_VOXEL_$ *patch, local const VXS_VOXEL_$ *edges)
{
    VXS_UNROLLED (int j = -VXS_REACH_Y_$; j < VXS_BLOCK_Y + VXS_REACH_Y_$; j++) {
        const int owner = item.id + (j < 0 ? item.above : j >= VXS_BLOCK_Y ? item.below : 0);
        const int own_j = (j + VXS_BLOCK_Y) % VXS_BLOCK_Y;
        VXS_UNROLLED (int i = -VXS_REACH_X_$; i < VXS_RUN + VXS_REACH_X_$; i++) {
            if (i < 0)
                VXS_AT_$(patch, i, j) = VXS_COLUMN_EDGE_$(2 * VXS_REACH_X_$ + i, owner + item.left, own_j);
            else if (i >= VXS_RUN)
                VXS_AT_$(patch, i, j) = VXS_COLUMN_EDGE_$(i - VXS_RUN, owner + item.right, own_j);
            else if (j != own_j)
                VXS_AT_$(patch, i, j) = VXS_ROW_EDGE_$(j < 0 ? 2 * VXS_REACH_Y_$ + j : own_j, owner, i);
        }
    }
}

// Voxels beyond a face are never evolved, which would be wrong for a lopsided stencil. They are
// made again from those inside, at every level. `step` is -1 for the low face and 1 for the high.
VXS_INLINE void vxs_mend_x_$(vxs_item item, vxs_view view, int step, private VXS_VOXEL_$ *patch)
{
    VXS_UNROLLED (int k = 0; k < VXS_RUN + VXS_REACH_X_$ - 1; k++) {
        const int face = step > 0 ? k : VXS_RUN - 1 - k;
        if (item.x + face != (step > 0 ? view.nx - 1 : 0))
            continue;
        VXS_UNROLLED (int n = 1; n <= VXS_REACH_X_$; n++)
            VXS_UNROLLED (int j = -VXS_REACH_Y_$; j < VXS_BLOCK_Y + VXS_REACH_Y_$; j++)
                if (k + n < VXS_RUN + VXS_REACH_X_$)
                    VXS_AT_$(patch, face + step * n, j) = vxs_beyond_$(
                        view, 0, step > 0, VXS_AT_$(patch, face - step * VXS_INSIDE(VXS_RULE_X_$, step > 0, n), j));
    }
}

VXS_INLINE void vxs_mend_y_$(vxs_item item, vxs_view view, int step, private VXS_VOXEL_$ *patch)
{
    VXS_UNROLLED (int k = 0; k < VXS_BLOCK_Y + VXS_REACH_Y_$ - 1; k++) {
        const int face = step > 0 ? k : VXS_BLOCK_Y - 1 - k;
        if (item.y + face != (step > 0 ? view.ny - 1 : 0))
            continue;
        VXS_UNROLLED (int n = 1; n <= VXS_REACH_Y_$; n++)
            VXS_UNROLLED (int i = -VXS_REACH_X_$; i < VXS_RUN + VXS_REACH_X_$; i++)
                if (k + n < VXS_BLOCK_Y + VXS_REACH_Y_$)
                    VXS_AT_$(patch, i, face + step * n) = vxs_beyond_$(
                        view, 1, step > 0, VXS_AT_$(patch, i, face - step * VXS_INSIDE(VXS_RULE_Y_$, step > 0, n)));
    }
}

VXS_INLINE void vxs_mend_$(vxs_item item, vxs_view view, private VXS_VOXEL_$ *patch)
{
    if (item.is_near_x) {
        vxs_mend_x_$(item, view, -1, patch);
        vxs_mend_x_$(item, view, 1, patch);
    }
    if (item.is_near_y) {
        vxs_mend_y_$(item, view, -1, patch);
        vxs_mend_y_$(item, view, 1, patch);
    }
}

// Makes slice `to` of a window, which lies `n` beyond a face.
VXS_INLINE void vxs_mend_slice_$(vxs_view view, int side, int n, int to, private VXS_VOXEL_$ *middle)
{
    const int from = to + (side ? -1 : 1) * (n + VXS_INSIDE(VXS_RULE_Z_$, side, n));
    VXS_UNROLLED (int i = 0; i < VXS_PATCH_$; i++)
        middle[to * VXS_PATCH_$ + i] = vxs_beyond_$(view, 2, side, middle[from * VXS_PATCH_$ + i]);
}

// The same along z, for a window of patches around slice z. A slice beyond the high face is made
// as it enters the window; those beyond the low face, when slice 0 is in the middle.
VXS_INLINE void vxs_mend_z_$(vxs_view view, int z, private VXS_VOXEL_$ *middle)
{
    VXS_UNROLLED (int n = 1; n <= (VXS_WRAPS_Z ? 0 : VXS_REACH_Z_$); n++) {
        if (z == 0)
            vxs_mend_slice_$(view, 0, n, -n, middle);
        if (z + VXS_REACH_Z == view.nz - 1 + n)
            vxs_mend_slice_$(view, 1, n, VXS_REACH_Z, middle);
        // The rules of x and y have just been applied to this slice, but that of z must come last.
        if (!VXS_HAS_PLAIN_FACES_$ && n <= VXS_LEAD_$ && VXS_LEAD_$ < VXS_REACH_Z &&
            z + VXS_LEAD_$ == view.nz - 1 + n)
            vxs_mend_slice_$(view, 1, n, VXS_LEAD_$, middle);
    }
}
#pragma vxs end
