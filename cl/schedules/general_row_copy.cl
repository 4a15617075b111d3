// Replaces row_copy.cl in a general variant.

// This extra level expands `to` before it is pasted.
#define VXS_CONVERSION16(name, way, from, to) VXS_CONVERSION(name, way, 16, from, to)

#pragma vxs each volume
// The voxels at the start of a row that are copied as they are, 16 values at a time.
#define VXS_COPIED_$(view, count)                                                                  \
    (VXS_CHANNELS_$ != 3 && VXS_TYPE_OF(view) == VXS_ELEMENT_TYPE_$ ? count / 16 * 16 : 0)
#pragma vxs end

#pragma vxs each source
#define VXS_CODEC(number, type, held, loading, storing)                                            \
    VXS_CONVERSION16(vxs_from16_$_##number, loading, type, VXS_ELEMENT_$)
VXS_STORED_TYPES_$(VXS_CODEC)
#undef VXS_CODEC

// Loads `count` vectors, if the stored type has 8 or 16 bits as in most scans. Else returns false.
VXS_OUT_OF_LINE bool vxs_widen_row_$(global const uchar *memory, uint type, int first, int count,
                                     local VXS_ELEMENTS_$(16) *row)
{
#define VXS_WIDEN(number, stored, held, loading, storing)                                          \
    if (sizeof(stored) <= 2 && type == number) {                                                   \
        _Pragma("unroll 1") for (int i = 0; i < count; i++)                                        \
            row[i] = vxs_from16_$_##number(vload16(i, (global const stored *)memory + first));     \
        return true;                                                                               \
    }
    VXS_STORED_TYPES_$(VXS_WIDEN)
#undef VXS_WIDEN
    return false;
}

VXS_INLINE void vxs_load_row_$(VXS_SOURCE_$ source, vxs_view view, int x, int count, int y, int z,
                               local VXS_VOXEL_$ *row)
{
    const int copied = VXS_COPIED_$(view, count), first = vxs_row_start_$(view, y, z) + x * VXS_STRIDE_$;
#pragma unroll 1
    for (int i = 0; i < copied / 16 * VXS_STRIDE_$; i++)
        ((local VXS_ELEMENTS_$(16) *)row)[i] = vload16(i, (global const VXS_ELEMENT_$ *)source + first);
    const bool is_widened = VXS_CHANNELS_$ != 3 && vxs_widen_row_$(source, VXS_TYPE_OF(view), first,
                                                                    count / 16 * VXS_STRIDE_$, (local void *)row);
#pragma unroll 1
    for (int i = is_widened ? count / 16 * 16 : copied; i < count; i++)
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
