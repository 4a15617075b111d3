// Counts the values, of all channels, that a conversion would change. `words` holds two 64-bit
// counts: values that are rounded, and values out of range. `numbers` has the range, as losses.c
// describes it, and then whether fractions count as rounded. `extent.w` is the significant bits of
// the target type, or 0 if whole numbers are never counted as rounded.

#if VXS_ELEMENT_BYTES_0 == 8 // The embedded profile may lack these.
typedef long vxs_signed;
typedef ulong vxs_unsigned;
#else
typedef int vxs_signed;
typedef uint vxs_unsigned;
#endif

VXS_INLINE bool vxs_is_in_range(VXS_ELEMENT_0 value, vxs_real4 range)
{
#if VXS_FROM_REAL
    value = range.z != 0 ? rint(value) : isfinite(value) ? fabs(value) : 0;
    return value >= range.x && value < range.y;
#else
    // A limit at or beyond the end of the element's own range excludes nothing.
    if (value < 0)
        return range.x <= (float)VXS_LOWEST(vxs_signed) || (vxs_signed)value >= (vxs_signed)range.x;
    return range.y >= (float)VXS_HIGHEST(vxs_unsigned) || (vxs_unsigned)value < (vxs_unsigned)range.y;
#endif
}

// Whether a whole number has more than `digits` bits from its highest set bit to its lowest.
VXS_INLINE bool vxs_is_rounded(VXS_ELEMENT_0 value, int digits)
{
#if VXS_FROM_REAL
    const vxs_unsigned magnitude = abs((vxs_signed)value);
#else
    const vxs_unsigned magnitude = abs(value);
#endif
    return magnitude >> digits > (magnitude & -magnitude) - 1;
}

kernel void vxs_main(VXS_SOURCE_0 source, int4 layout, VXS_SCAN_PARAMS)
{
    const vxs_view view = {extent.x, extent.y, extent.z, layout.x, layout.y};
    uint rounded = 0, out_of_range = 0;
    vxs_walk walk = vxs_walk_begin(extent, share);
    for (int done = 0; done < share.z && walk.y < extent.y; done++, vxs_walk_on(&walk)) {
        VXS_VOXEL_0 run[4];
        vxs_walk_run_0(source, view, 4 * walk.run, walk.y, walk.z - layout.z, run);
#pragma unroll
        for (int i = 0; i < 4; i++) {
            VXS_ELEMENT_0 channels[VXS_CHANNELS_0];
            VXS_UNPACK_0(channels, run[i]);
#pragma unroll
            for (int c = 0; c < VXS_CHANNELS_0; c++) {
                const VXS_ELEMENT_0 value = i < vxs_walk_left(extent, walk) ? channels[c] : 0;
                const bool is_in_range = vxs_is_in_range(value, numbers);
                out_of_range += !is_in_range;
                if (extent.w)
                    rounded += is_in_range && vxs_is_rounded(value, extent.w);
#if VXS_FROM_REAL
                else if (numbers.w != 0)
                    rounded += is_in_range && rint(value) != value;
#endif
            }
        }
    }
    vxs_add_with_carry(words, rounded);
    vxs_add_with_carry(words + 2, out_of_range);
}
