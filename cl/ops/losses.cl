// Counts the values of all channels that a conversion would change. `words` holds two counts of two
// words: the values that are rounded, and those out of range. The preamble gives the range.
// The type is exact up to VXS_DIGITS binary digits, which is 0 if rounding does not count.

#if VXS_FROM_BYTES == 8 // The embedded profile may lack these.
typedef long vxs_signed;
typedef ulong vxs_unsigned;
#else
typedef int vxs_signed;
typedef uint vxs_unsigned;
#endif

VXS_INLINE bool vxs_is_in_range(VXS_ELEMENT_0 value)
{
#if VXS_FROM_REAL
    return RANGE_KEY(value) >= RANGE_LEAST && RANGE_KEY(value) < RANGE_END;
#else
    return value < 0 ? (vxs_signed)value >= RANGE_LEAST : (vxs_unsigned)value <= RANGE_MOST;
#endif
}

// For a whole number. Its digits reach from the highest bit that is set to the lowest.
VXS_INLINE bool vxs_is_rounded(VXS_ELEMENT_0 value)
{
#if VXS_FROM_REAL
    const vxs_unsigned magnitude = abs((vxs_signed)value);
#else
    const vxs_unsigned magnitude = abs(value);
#endif
    return magnitude >> VXS_DIGITS > (magnitude & -magnitude) - 1;
}

kernel void vxs_main(VXS_SOURCE_0 source, int4 layout, VXS_SCAN_PARAMS)
{
    const vxs_view view = {extent.x, extent.y, extent.z, layout.x, layout.y};
    uint rounded = 0, out_of_range = 0;
    vxs_walk walk = vxs_walk_begin(extent, share);
    for (int done = 0; done < share.z && walk.y < extent.y; done++, vxs_walk_on(&walk)) {
        VXS_VOXEL_0 run[4];
        vxs_load_run_0(source, view, 4 * walk.run, walk.y, walk.z - layout.z, run);
#pragma unroll
        for (int i = 0; i < 4; i++) {
            VXS_ELEMENT_0 channels[VXS_CHANNELS_0];
            VXS_UNPACK_0(channels, run[i]);
#pragma unroll
            for (int c = 0; c < VXS_CHANNELS_0; c++) {
                const VXS_ELEMENT_0 value = i < vxs_walk_left(extent, walk) ? channels[c] : 0;
                const bool is_in_range = vxs_is_in_range(value);
                out_of_range += !is_in_range;
#ifdef VXS_COUNTS_FRACTIONS
                rounded += is_in_range && rint(value) != value;
#else
                rounded += VXS_DIGITS && is_in_range && vxs_is_rounded(value);
#endif
            }
        }
    }
    vxs_add_with_carry(words, rounded);
    vxs_add_with_carry(words + 2, out_of_range);
}
