// Counts values in bins. `words` holds a 64-bit count for each bin, and then each bin's lower edge.
// `numbers` is the range's low and high end, a power of two that keeps its width finite, and the
// bins for each unit after that scaling.
//
// A group counts in local memory if there are at most VXS_LOCAL_BINS.

#define VXS_LOCAL_BINS 4096

VXS_INLINE int vxs_bin(vxs_real value, vxs_real4 numbers, int bins, global const vxs_real *edges)
{
    const vxs_real place = (value * numbers.z - numbers.x * numbers.z) * numbers.w;
    int bin = VXS_MIN((int)place, bins - 1);
    const vxs_real part = place - bin, doubt = bins * 0x1p-20f;
    if (part < doubt || part > 1.0f - doubt) {
        if (value < edges[bin])
            bin--;
        else if (bin < bins - 1 && value >= edges[bin + 1])
            bin++;
    }
    return bin;
}

kernel void vxs_main(VXS_SOURCE_0 source, int4 layout, VXS_SCAN_PARAMS)
{
    local uint counts[VXS_LOCAL_BINS];
    const int bins = extent.w, id = get_local_id(0), items = get_local_size(0);
    const bool is_local = bins <= VXS_LOCAL_BINS;
    global const vxs_real *edges = (global const vxs_real *)(words + 2 * bins);
    for (int bin = id; is_local && bin < bins; bin += items)
        counts[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    vxs_walk walk = vxs_walk_begin(extent, share);
    for (int done = 0; done < share.z && walk.y < extent.y; done += VXS_AT_ONCE) {
        vxs_real4 runs[VXS_AT_ONCE];
        int left[VXS_AT_ONCE];
#pragma unroll
        for (int n = 0; n < VXS_AT_ONCE; n++) {
            runs[n] = vxs_walk_load_0(source, extent, layout, walk, share.w);
            left[n] = vxs_walk_left(extent, walk);
            vxs_walk_on(&walk);
        }
        vxs_blank_spare(left, runs);
        vxs_real values[4 * VXS_AT_ONCE];
#pragma unroll
        for (int n = 0; n < VXS_AT_ONCE; n++)
            VXS_UNPACK4(values + 4 * n, runs[n]);
#pragma unroll
        for (int n = 0; n < 4 * VXS_AT_ONCE; n++) {
            if (!(values[n] >= numbers.x && values[n] <= numbers.y))
                continue;
            const int bin = vxs_bin(values[n], numbers, bins, edges);
            if (!is_local)
                vxs_add_with_carry(words + 2 * bin, 1);
            else if (items == 1)
                counts[bin]++;
            else
                atomic_inc(counts + bin);
        }
    }

    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bin = id; is_local && bin < bins; bin += items)
        vxs_add_with_carry(words + 2 * bin, counts[bin]);
}
