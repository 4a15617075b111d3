// Moves parts of rows between a volume and elements in local or private memory, for CPUs.
// A part starts at a multiple of VXS_CHUNK voxels.

#define VXS_CHUNK 16
#define VXS_ALIGNED(element_bytes) __attribute__((aligned(VXS_CHUNK * (element_bytes))))

#ifdef __has_builtin
#if __has_builtin(__builtin_prefetch) && __has_builtin(__builtin_nontemporal_store)
#if defined(__x86_64__) || defined(__aarch64__)
#define VXS_PREFETCH(address) __builtin_prefetch((private const void *)(size_t)(address), 0, 2)
#define VXS_STREAM(value, address) __builtin_nontemporal_store(value, address)
// PoCL's vload16() and vstore16() move four values at a time, and are slow to compile.
#define VXS_UNALIGNED(type, address) ((global struct __attribute__((packed)) { type all; } *)(address))->all
#define VXS_LOAD16(type, address) VXS_UNALIGNED(type, address)
#define VXS_STORE16(type, value, address) (VXS_UNALIGNED(type, address) = (value))
#endif
#endif
#endif
#ifndef VXS_PREFETCH
#define VXS_PREFETCH(address) prefetch(address, 1)
#define VXS_STREAM(value, address) (*(address) = (value))
#define VXS_LOAD16(type, address) vload16(0, address)
#define VXS_STORE16(type, value, address) vstore16(value, 0, address)
#endif

#pragma vxs each source
VXS_INLINE void vxs_load_row_$(VXS_SOURCE_$ source, vxs_view view, int x, int count, int y, int z,
                               local VXS_VOXEL_$ *row)
{
    int done = 0;
#if !VXS_IS_IMAGE_$
    VXS_SOURCE_$ from = source + vxs_row_start_$(view, y, z) + x * VXS_STRIDE_$;
    for (; done + VXS_CHUNK <= count; done += VXS_CHUNK) {
#define VXS_TAKE(i) VXS_DECODE_$(16, VXS_LOAD16(VXS_RAWS_$(16), from + done * VXS_STRIDE_$ + 16 * (i)))
        local VXS_ELEMENTS_$(16) *to = (local VXS_ELEMENTS_$(16) *)(row + done);
#if VXS_CHANNELS_$ == 3
        const VXS_ELEMENTS_$(16) a = VXS_TAKE(0), b = VXS_TAKE(1), c = VXS_TAKE(2);
        to[0] = a.s0122345567889abb;
        to[1] = (VXS_ELEMENTS_$(16))(a.scdee, a.sf, b.s011, b.s23445677);
        to[2] = (VXS_ELEMENTS_$(16))(b.s89aabcdd, b.sef, c.s00, c.s1233);
        to[3] = c.s45667899abccdeff;
#else
#pragma unroll
        for (int i = 0; i < VXS_STRIDE_$; i++)
            to[i] = VXS_TAKE(i);
#endif
#undef VXS_TAKE
    }
    for (; done < count; done++)
        row[done] = vxs_load_$(source, view, x + done, y, z);
#else
    for (; done < count; done += VXS_RUN) {
        VXS_VOXEL_$ run[VXS_RUN];
        vxs_load_run_$(source, view, x + done, y, z, run);
#pragma unroll
        for (int i = 0; i < VXS_RUN; i++)
            row[done + i] = run[i];
    }
#endif
}
#pragma vxs end

#pragma vxs each target
// Stores the first `count` voxels of a chunk, whose channels follow each other without a gap.
VXS_INLINE void vxs_store_part_$(VXS_TARGET_$ target, vxs_view view, int x, int count, int y, int z,
                                 private const VXS_ELEMENT_$ *chunk)
{
#if !VXS_IS_IMAGE_$
    for (int i = 0; i < count; i++)
        vxs_store_$(target, view, x + i, y, z, VXS_PACK_$(chunk + i * VXS_CHANNELS_$));
#else
    for (int done = 0; done < count; done += VXS_RUN) {
        VXS_VOXEL_$ run[VXS_RUN];
#pragma unroll
        for (int i = 0; i < VXS_RUN; i++)
            run[i] = VXS_PACK_$(chunk + VXS_MIN(done + i, count - 1) * VXS_CHANNELS_$);
        vxs_store_run_$(target, view, x + done, y, z, run);
    }
#endif
}

// `chunk` must be VXS_ALIGNED.
VXS_INLINE void vxs_store_chunk_$(VXS_TARGET_$ target, vxs_view view, int x, int y, int z,
                                  private const VXS_ELEMENT_$ *chunk)
{
#if !VXS_IS_IMAGE_$
    VXS_TARGET_$ to = target + vxs_row_start_$(view, y, z) + x * VXS_STRIDE_$;
#pragma unroll
    for (int i = 0; i < VXS_CHANNELS_$; i++) {
        const VXS_RAWS_$(16) raw = VXS_ENCODE_$(16, ((private const VXS_ELEMENTS_$(16) *)chunk)[i]);
#if VXS_STREAMS_$ // Bypasses the cache, which saves reading lines that are about to be overwritten.
        VXS_STREAM(raw, (global VXS_RAWS_$(16) *)to + i);
#else
        VXS_STORE16(VXS_RAWS_$(16), raw, to + 16 * i);
#endif
    }
#else
    vxs_store_part_$(target, view, x, VXS_CHUNK, y, z, chunk);
#endif
}

VXS_INLINE void vxs_store_row_$(VXS_TARGET_$ target, vxs_view view, int x, int count, int y, int z,
                                local const VXS_VOXEL_$ *row)
{
    VXS_ELEMENT_$ chunk[VXS_CHUNK * VXS_CHANNELS_$];
    for (int done = 0; done < count;) {
        for (; !VXS_IS_IMAGE_$ && VXS_CHANNELS_$ != 3 && done + VXS_CHUNK <= count; done += VXS_CHUNK) {
            VXS_ELEMENTS_$(16) whole[VXS_CHANNELS_$];
#pragma unroll
            for (int i = 0; i < VXS_CHANNELS_$; i++)
                whole[i] = ((local const VXS_ELEMENTS_$(16) *)(row + done))[i];
            vxs_store_chunk_$(target, view, x + done, y, z, (private const VXS_ELEMENT_$ *)whole);
        }
        const int rest = VXS_MIN(count - done, VXS_CHUNK);
        for (int i = 0; i < rest; i++)
            VXS_UNPACK_$(chunk + i * VXS_CHANNELS_$, row[done + i]);
        vxs_store_part_$(target, view, x + done, rest, y, z, chunk);
        done += rest;
    }
}
#pragma vxs end
