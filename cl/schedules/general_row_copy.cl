// Stands for row_copy.cl in a general variant.

#pragma vxs each volume
// The voxels at the start of a row that are copied as they are, 16 values at a time.
#define VXS_COPIED_$(view, count)                                                                  \
    (VXS_CHANNELS_$ != 3 && VXS_TYPE_OF(view) == VXS_ELEMENT_TYPE_$ ? count / 16 * 16 : 0)
#pragma vxs end

#pragma vxs each source
VXS_INLINE void vxs_load_row_$(VXS_SOURCE_$ source, vxs_view view, int x, int count, int y, int z,
                               local VXS_VOXEL_$ *row)
{
    const int copied = VXS_COPIED_$(view, count), first = vxs_row_start_$(view, y, z) + x * VXS_STRIDE_$;
#pragma unroll 1
    for (int i = 0; i < copied / 16 * VXS_STRIDE_$; i++)
        ((local VXS_ELEMENTS_$(16) *)row)[i] = vload16(i, (global const VXS_ELEMENT_$ *)source + first);
#pragma unroll 1
    for (int i = copied; i < count; i++)
        row[i] = vxs_load_$(source, view, x + i, y, z);
}
#pragma vxs end

#pragma vxs each target
VXS_INLINE void vxs_store_row_$(VXS_TARGET_$ target, vxs_view view, int x, int count, int y, int z,
                                local const VXS_VOXEL_$ *row)
{
    const int copied = VXS_COPIED_$(view, count), first = vxs_row_start_$(view, y, z) + x * VXS_STRIDE_$;
#pragma unroll 1
    for (int i = 0; i < copied / 16 * VXS_STRIDE_$; i++)
        vstore16(((local const VXS_ELEMENTS_$(16) *)row)[i], i, (global VXS_ELEMENT_$ *)target + first);
#pragma unroll 1
    for (int i = copied; i < count; i++)
        vxs_store_$(target, view, x + i, y, z, row[i]);
}
#pragma vxs end
