// The work-items of a tile fill the halos of their patches by exchanging edges through local
// memory. Channels are stored one by one, so that a float3 does not take the room of a float4.

// For one axis of a patch of `n`: how many rows or columns its neighbours read, whether number `i`
// is one of them, and its index among them.
#define VXS_EDGE_COUNT(n, low, high) VXS_MIN(n, (low) + (high))
#define VXS_IS_EDGE(i, n, low, high) ((i) < (high) || (i) >= (n) - (low))
#define VXS_SLOT(i, n, low, high) ((i) < (high) ? (i) : (i) - (n) + VXS_EDGE_COUNT(n, low, high))

// For index i of a halo: how many patches away it lies, and its index in that patch.
#define VXS_PATCHES_AWAY(i, n) (((i) + 8 * (n)) / (n) - 8)
#define VXS_OWN_INDEX(i, n) (((i) + 8 * (n)) % (n))

// The work-item that is `columns` and `rows` away. The tile counts as a torus, which is right if it
// spans an axis that wraps. Otherwise any work-item will do at the rim, and the next avoids bank
// conflicts.
VXS_INLINE int vxs_neighbour(private const vxs_item *item, int columns, int rows)
{
    if (VXS_WRAPS_X && VXS_MIDDLE_X == VXS_TILE_X * VXS_RUN && columns)
        columns = (uint)(item->column + columns + 8 * VXS_TILE_X) % VXS_TILE_X - item->column;
    return (uint)(item->id + columns + (rows + 8 * VXS_TILE_Y) * VXS_TILE_X) % VXS_ITEMS;
}

#pragma vxs each volume
#if VXS_RUN == 1
#define VXS_ROW_$ VXS_ELEMENT_$
#else
#define VXS_ROW_$ VXS_ELEMENTS_$(VXS_RUN)
#endif
#pragma vxs end

#pragma vxs each member
#pragma vxs each input
#define VXS_COLUMNS_@_$ VXS_EDGE_COUNT(VXS_RUN, VXS_LOW_X_@_$, VXS_HIGH_X_@_$)
// Rows are exchanged as vectors, unless the columns already cover the whole patch.
#define VXS_ROWS_@_$ (VXS_COLUMNS_@_$ < VXS_RUN ? VXS_EDGE_COUNT(VXS_BLOCK_Y, VXS_LOW_Y_@_$, VXS_HIGH_Y_@_$) : 0)
#define VXS_EDGES_@_$ ((VXS_ROWS_@_$ * VXS_RUN + VXS_COLUMNS_@_$ * VXS_BLOCK_Y) * VXS_CHANNELS_$ * VXS_ITEMS)
#define VXS_ROW_EDGE_@_$(id, j, c)                                                                 \
    ((local VXS_ROW_$ *)edges)[(VXS_SLOT(j, VXS_BLOCK_Y, VXS_LOW_Y_@_$, VXS_HIGH_Y_@_$) * VXS_CHANNELS_$ + (c)) * VXS_ITEMS + (id)]
#define VXS_COLUMN_EDGE_@_$(id, i, j, c)                                                           \
    edges[((VXS_ROWS_@_$ * VXS_RUN + VXS_SLOT(i, VXS_RUN, VXS_LOW_X_@_$, VXS_HIGH_X_@_$) * VXS_BLOCK_Y + (j)) * VXS_CHANNELS_$ + (c)) * VXS_ITEMS + (id)]

// Writes the edges of slice k of the window to local memory.
VXS_INLINE void vxs_offer_@_$(private const vxs_item *item, private const VXS_VOXEL_$ *window, int k,
                              local VXS_ELEMENT_$ *edges)
{
    VXS_UNROLLED (int n = 0; n < VXS_BLOCK_Y * VXS_CHANNELS_$; n++) {
        const int j = n / VXS_CHANNELS_$, c = n % VXS_CHANNELS_$;
        VXS_ELEMENT_$ row[VXS_RUN], values[VXS_CHANNELS_$];
        VXS_UNROLLED (int i = 0; i < VXS_RUN; i++) {
            VXS_UNPACK_$(values, VXS_AT_@_$(i, j, k));
            row[i] = values[c];
            if (VXS_IS_EDGE(i, VXS_RUN, VXS_LOW_X_@_$, VXS_HIGH_X_@_$))
                VXS_COLUMN_EDGE_@_$(item->id, i, j, c) = row[i];
        }
        if (VXS_ROWS_@_$ && VXS_IS_EDGE(j, VXS_BLOCK_Y, VXS_LOW_Y_@_$, VXS_HIGH_Y_@_$))
            VXS_ROW_EDGE_@_$(item->id, j, c) = VXS_PASTE(VXS_PACK, VXS_RUN)(VXS_ROW_$, row);
    }
}

// Fills the whole halo from the neighbours' edges. The compiler drops the parts that no tap reads.
VXS_INLINE void vxs_accept_@_$(private const vxs_item *item, private VXS_VOXEL_$ *window,
                               local VXS_ELEMENT_$ *edges)
{
    VXS_UNROLLED (int n = 0; n < VXS_PATCH_@_$; n++) {
        const int i = n % VXS_WIDTH_@_$ - VXS_LOW_X_@_$, j = n / VXS_WIDTH_@_$ - VXS_LOW_Y_@_$;
        const int columns = VXS_PATCHES_AWAY(i, VXS_RUN), own_i = VXS_OWN_INDEX(i, VXS_RUN);
        const int rows = VXS_PATCHES_AWAY(j, VXS_BLOCK_Y), own_j = VXS_OWN_INDEX(j, VXS_BLOCK_Y);
        if (!columns && !rows)
            continue;
        const int owner = vxs_neighbour(item, columns, rows);
        VXS_ELEMENT_$ row[VXS_RUN], values[VXS_CHANNELS_$];
        VXS_UNROLLED (int c = 0; c < VXS_CHANNELS_$; c++) {
            if (columns || !VXS_ROWS_@_$) {
                values[c] = VXS_COLUMN_EDGE_@_$(owner, own_i, own_j, c);
            } else {
                const VXS_ROW_$ vector = VXS_ROW_EDGE_@_$(owner, own_j, c);
                VXS_PASTE(VXS_UNPACK, VXS_RUN)(row, vector);
                values[c] = row[own_i];
            }
        }
        VXS_AT_@_$(i, j, VXS_LEAD_@_$) = VXS_PACK_$(values);
    }
}
#pragma vxs end
#pragma vxs end

// The edges that one level exchanges.
typedef union vxs_edges {
#pragma vxs each member
    struct {
#pragma vxs each input
#if VXS_EDGES_@_$
        VXS_ELEMENT_$ of_$[VXS_EDGES_@_$] __attribute__((aligned(VXS_RUN * VXS_ELEMENT_BYTES_$)));
#define VXS_EDGES_OF_@_$(set) (set)->member_@.of_$
#else
#define VXS_EDGES_OF_@_$(set) 0
#endif
#pragma vxs end
        char end;
    } member_@;
#pragma vxs end
} vxs_edges;
