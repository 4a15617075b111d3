// Moves parts of rows between a volume and elements in local memory, for the rows schedule.
// A part starts at a multiple of 16 voxels.

#ifdef __has_builtin
#if __has_builtin(__builtin_prefetch) && __has_builtin(__builtin_nontemporal_store)
#if defined(__x86_64__) || defined(__aarch64__)
#define VXS_PREFETCH(address) __builtin_prefetch((private const void *)(size_t)(address), 0, 2)
#define VXS_STREAM(value, address) __builtin_nontemporal_store(value, address)
#endif
#endif
#endif
#ifndef VXS_PREFETCH
#define VXS_PREFETCH(address) prefetch(address, 16)
#define VXS_STREAM(value, address) (*(address) = (value))
#endif

#pragma vxs each volume
// Whether a row has the same values in the same order in both places.
#define VXS_IS_FLAT_$ (!VXS_IS_IMAGE_$ && VXS_CHANNELS_$ != 3)
#pragma vxs end

#pragma vxs each field
// Asks for part of a row ahead of time, as the hardware does not look across pages.
VXS_INLINE void vxs_prefetch_row_$(VXS_SOURCE_$ source, vxs_view view, int x, int count, int y, int z)
{
#if !VXS_IS_IMAGE_$
    source += vxs_row_start_$(view, y, z) + x * VXS_STRIDE_$;
    for (int i = 0; i < count * VXS_STRIDE_$; i += 64 / sizeof *source)
        VXS_PREFETCH(source + i);
#endif
}

VXS_INLINE void vxs_load_row_$(VXS_SOURCE_$ source, vxs_view view, int x, int count, int y, int z,
                               local VXS_VOXEL_$ *row)
{
    int done = 0;
#if VXS_IS_FLAT_$
    VXS_SOURCE_$ from = source + vxs_row_start_$(view, y, z) + x * VXS_STRIDE_$;
    const int blocks = count * VXS_STRIDE_$ / 16;
    for (int i = 0; i < blocks; i++)
        ((local VXS_ELEMENTS_$(16) *)row)[i] = VXS_DECODE_$(16, vload16(i, from));
    done = blocks * 16 / VXS_STRIDE_$;
#endif
    for (; done < count; done += VXS_RUN) {
        VXS_VOXEL_$ run[VXS_RUN];
        vxs_load_run_$(source, view, x + done, y, z, run);
#pragma unroll
        for (int i = 0; i < VXS_RUN; i++)
            row[done + i] = run[i];
    }
}
#pragma vxs end

#pragma vxs each target
VXS_INLINE void vxs_store_row_$(VXS_TARGET_$ target, vxs_view view, int x, int count, int y, int z,
                                local const VXS_VOXEL_$ *row)
{
    int done = 0;
#if VXS_IS_FLAT_$
    VXS_TARGET_$ to = target + vxs_row_start_$(view, y, z) + x * VXS_STRIDE_$;
    const int blocks = count * VXS_STRIDE_$ / 16;
    for (int i = 0; i < blocks; i++) {
        const VXS_RAWS_$(16) raw = VXS_ENCODE_$(16, ((local const VXS_ELEMENTS_$(16) *)row)[i]);
        // Past the cache, which saves reading lines that are about to be overwritten.
        if (VXS_STREAMS_$)
            VXS_STREAM(raw, (global VXS_RAWS_$(16) *)to + i);
        else
            vstore16(raw, i, to);
    }
    done = blocks * 16 / VXS_STRIDE_$;
#endif
    for (; done < count; done += VXS_RUN) {
        VXS_VOXEL_$ run[VXS_RUN];
#pragma unroll
        for (int i = 0; i < VXS_RUN; i++)
            run[i] = row[VXS_MIN(done + i, count - 1)];
        vxs_store_run_$(target, view, x + done, y, z, run);
    }
}
#pragma vxs end
