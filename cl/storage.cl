// Loads and stores voxels, whatever the storage and the stored type.
//
// The lines between `each` and `end` are repeated for every volume, with $ as its number.
// lib/lang/emit/variant_facts.c defines the facts about it, such as VXS_CHANNELS_$. Each plane of
// an array volume counts as a volume, whose row y is row y * VXS_PLANES_$ + VXS_PLANE_$ in memory.
//
// A row is a list of stored values, VXS_STRIDE_$ to a voxel. A texel is four of them, in a buffer
// too. An image holds four 64-bit values in two of its own texels, and VXS_SPAN_$ is then 2.
// A run is VXS_RUN voxels that start at a multiple of VXS_RUN.

typedef struct vxs_view {
    int nx, ny, nz;
    int pitch;     // Voxels in a buffer's row, or texels in a tile's.
    int columns;   // Tiles side by side. cl/general.cl has another use for it.
    int2 outside;  // The bits of the element beyond a constant boundary.
    int first, held; // A slab's first slice and its count. They may wrap past the volume's end.
#if VXS_HAS_OWN_AXES
    int4 own_x, own_y, own_z; // Replace `outside` on an axis that has its own values: low, then high.
#endif
} vxs_view;

// The index of slice z in a slab. Schedules also load slices that they ignore, so it is clamped.
VXS_INLINE int vxs_held_slice(bool is_slab, vxs_view view, int z)
{
    const int place = z - view.first + (z < view.first ? view.nz : 0);
    return is_slab ? VXS_MIN(place, view.held - 1) : z;
}

#if VXS_HAS_IMAGES
constant sampler_t vxs_raw = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

#define VXS_READ_float(image, at) read_imagef(image, vxs_raw, at)
#define VXS_READ_uint(image, at) read_imageui(image, vxs_raw, at)
#define VXS_READ_int(image, at) read_imagei(image, vxs_raw, at)
#define VXS_READ_ushort(image, at) convert_ushort4(VXS_READ_uint(image, at))
#define VXS_READ_short(image, at) convert_short4(VXS_READ_int(image, at))
#define VXS_READ_uchar(image, at) convert_uchar4(VXS_READ_uint(image, at))
#define VXS_READ_char(image, at) convert_char4(VXS_READ_int(image, at))
#define VXS_WRITE_float(image, at, raw) write_imagef(image, at, raw)
#define VXS_WRITE_uint(image, at, raw) write_imageui(image, at, convert_uint4(raw))
#define VXS_WRITE_int(image, at, raw) write_imagei(image, at, convert_int4(raw))
#define VXS_WRITE_ushort VXS_WRITE_uint
#define VXS_WRITE_short VXS_WRITE_int
#define VXS_WRITE_uchar VXS_WRITE_uint
#define VXS_WRITE_char VXS_WRITE_int
#endif

// Loads 16 bytes from a buffer. Tiles read short pieces of many rows, which is slow from memory. So
// on GPUs that allow it, the load asks the cache to fetch the surrounding 256 bytes.
#if VXS_HINTS_LOADS
VXS_INLINE uint4 vxs_load_hinted(global const void *address)
{
    uint a, b, c, d;
#if VXS_LOADS_EARLY
    __asm__ volatile("ld.global.L2::256B.v4.u32 {%0, %1, %2, %3}, [%4];"
#else
    __asm__ volatile("ld.global.nc.L2::256B.v4.u32 {%0, %1, %2, %3}, [%4];"
#endif
                     : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "l"((ulong)address));
    return (uint4)(a, b, c, d);
}
#define VXS_LOAD_16_BYTES(type, address) VXS_PASTE(as_, type)(vxs_load_hinted(address))
#else
#define VXS_LOAD_16_BYTES(type, address) (*(global const type *)(address))
#endif

// Make a vector of consecutive elements, and the reverse.
#define VXS_PACK1(type, v) ((v)[0])
#define VXS_PACK2(type, v) ((type)((v)[0], (v)[1]))
#define VXS_PACK3(type, v) ((type)((v)[0], (v)[1], (v)[2]))
#define VXS_PACK4(type, v) ((type)((v)[0], (v)[1], (v)[2], (v)[3]))
#define VXS_UNPACK1(v, voxel) ((v)[0] = (voxel))
#define VXS_UNPACK2(v, voxel) ((v)[0] = (voxel).x, (v)[1] = (voxel).y)
#define VXS_UNPACK3(v, voxel) (VXS_UNPACK2(v, voxel), (v)[2] = (voxel).z)
#define VXS_UNPACK4(v, voxel) (VXS_UNPACK3(v, voxel), (v)[3] = (voxel).w)

#pragma vxs each volume
#define VXS_PACK_$(v) VXS_PASTE(VXS_PACK, VXS_CHANNELS_$)(VXS_VOXEL_$, v)
#define VXS_UNPACK_$ VXS_PASTE(VXS_UNPACK, VXS_CHANNELS_$)
#define VXS_ELEMENTS_$(n) VXS_PASTE(VXS_ELEMENT_$, n)
#define VXS_RAWS_$(n) VXS_PASTE(VXS_RAW_$, n)
#define VXS_RUN_TEXELS_$ (VXS_RUN * VXS_STRIDE_$ / 4)
#define VXS_RUN_IS_TEXELS_$ (VXS_IS_ALIGNED_$ && VXS_RUN * VXS_STRIDE_$ % 4 == 0)
#define VXS_RUN_IS_PAIR_$ (VXS_IS_ALIGNED_$ && !VXS_IS_IMAGE_$ && VXS_RUN == 2 && VXS_STRIDE_$ == 1 && VXS_RAW_BYTES_$ == 8)
#if VXS_ELEMENT_BYTES_$ == 8
#define VXS_FROM_BITS_$(bits) ((VXS_VOXEL_$)VXS_PASTE(as_, VXS_ELEMENT_$)(bits))
#else
#define VXS_FROM_BITS_$(bits) ((VXS_VOXEL_$)VXS_PASTE(as_, VXS_ELEMENT_$)((bits).x))
#endif
#define VXS_RULE_$(axis) ((axis) == 0 ? VXS_RULE_X_$ : (axis) == 1 ? VXS_RULE_Y_$ : VXS_RULE_Z_$)
#define VXS_HAS_PLAIN_ROWS_$ (VXS_IS_PLAIN(VXS_RULE_Y_$) && VXS_IS_PLAIN(VXS_RULE_Z_$))
#define VXS_HAS_PLAIN_FACES_$ (VXS_IS_PLAIN(VXS_RULE_X_$) && VXS_HAS_PLAIN_ROWS_$)

#if VXS_IS_IMAGE_$

// Macros, since PoCL gives wrong pixels for a typedef of an image.
#define VXS_SOURCE_$ read_only image2d_t
#define VXS_TARGET_$ write_only image2d_t

VXS_INLINE int2 vxs_texel_at_$(vxs_view view, int texel, int y, int z)
{
    return vxs_tile_texel((int4)(view.pitch, view.ny * VXS_PLANES_$, view.columns, 0),
                          (int3)(texel, y * VXS_PLANES_$ + VXS_PLANE_$, vxs_held_slice(VXS_IS_SLAB_$, view, z)));
}

// Clamps, since the last run of a row can extend past its tile, into another slice.
VXS_INLINE VXS_ELEMENTS_$(4) vxs_load_texel_$(VXS_SOURCE_$ source, vxs_view view, int texel, int y, int z)
{
    texel *= VXS_SPAN_$;
    if (VXS_RUN_TEXELS_$ > 1)
        texel = VXS_MIN(texel, view.pitch - VXS_SPAN_$);
    const int2 at = vxs_texel_at_$(view, texel, y, z);
#if VXS_SPAN_$ == 2
    const uint8 words = (uint8)(VXS_READ_uint(source, at), VXS_READ_uint(source, at + (int2)(1, 0)));
    return VXS_DECODE_$(4, VXS_PASTE(as_, VXS_RAWS_$(4))(words));
#else
    return VXS_DECODE_$(4, VXS_PASTE(VXS_READ_, VXS_RAW_$)(source, at));
#endif
}

VXS_INLINE void vxs_store_texel_$(VXS_TARGET_$ target, vxs_view view, int texel, int y, int z,
                                  VXS_ELEMENTS_$(4) values)
{
    texel *= VXS_SPAN_$;
    const int2 at = vxs_texel_at_$(view, texel, y, z);
    if (VXS_RUN_TEXELS_$ <= 1 || texel < view.pitch) {
#if VXS_SPAN_$ == 2
        const uint8 words = as_uint8(VXS_ENCODE_$(4, values));
        write_imageui(target, at, words.lo);
        write_imageui(target, at + (int2)(1, 0), words.hi);
#else
        VXS_PASTE(VXS_WRITE_, VXS_RAW_$)(target, at, VXS_ENCODE_$(4, values));
#endif
    }
}

VXS_INLINE VXS_VOXEL_$ vxs_load_$(VXS_SOURCE_$ source, vxs_view view, int x, int y, int z)
{
    const VXS_ELEMENTS_$(4) texel = vxs_load_texel_$(source, view, (uint)x / (4 / VXS_STRIDE_$), y, z);
#if VXS_CHANNELS_$ == 1
    return x & 2 ? (x & 1 ? texel.w : texel.z) : (x & 1 ? texel.y : texel.x);
#elif VXS_CHANNELS_$ == 2
    return x & 1 ? texel.zw : texel.xy;
#elif VXS_CHANNELS_$ == 3
    return texel.xyz;
#else
    return texel;
#endif
}

#else

#define VXS_SOURCE_$ global const VXS_RAW_$ *
#define VXS_TARGET_$ global VXS_RAW_$ *

VXS_INLINE VXS_INDEX_$ vxs_row_start_$(vxs_view view, int y, int z)
{
    z = vxs_held_slice(VXS_IS_SLAB_$, view, z);
    return (((VXS_INDEX_$)z * view.ny + y) * VXS_PLANES_$ + VXS_PLANE_$) * view.pitch * VXS_STRIDE_$;
}

VXS_INLINE VXS_ELEMENTS_$(4) vxs_load_texel_$(VXS_SOURCE_$ source, vxs_view view, int texel, int y, int z)
{
    source += vxs_row_start_$(view, y, z) + 4 * texel;
#if VXS_RAW_BYTES_$ == 4
    return VXS_DECODE_$(4, VXS_LOAD_16_BYTES(VXS_RAWS_$(4), source));
#else
    return VXS_DECODE_$(4, *(global const VXS_RAWS_$(4) *)source);
#endif
}

VXS_INLINE void vxs_store_texel_$(VXS_TARGET_$ target, vxs_view view, int texel, int y, int z,
                                  VXS_ELEMENTS_$(4) values)
{
    target += vxs_row_start_$(view, y, z) + 4 * texel;
    *(global VXS_RAWS_$(4) *)target = VXS_ENCODE_$(4, values);
}

#if !VXS_IS_GENERAL
#define VXS_GET_$(source, view, first, c) VXS_DECODE_$(, (source + first)[c])
#define VXS_PUT_$(target, view, first, c, value) ((target + first)[c] = VXS_ENCODE_$(, value))
#endif

VXS_INLINE VXS_VOXEL_$ vxs_load_$(VXS_SOURCE_$ source, vxs_view view, int x, int y, int z)
{
#if VXS_CHANNELS_$ == 4 && !VXS_IS_GENERAL
    return vxs_load_texel_$(source, view, x, y, z);
#else
    VXS_ELEMENT_$ values[VXS_CHANNELS_$];
    const VXS_INDEX_$ first = vxs_row_start_$(view, y, z) + x * VXS_STRIDE_$;
#pragma unroll
    for (int c = 0; c < VXS_CHANNELS_$; c++)
        values[c] = VXS_GET_$(source, view, first, c);
    return VXS_PACK_$(values);
#endif
}

VXS_INLINE void vxs_store_$(VXS_TARGET_$ target, vxs_view view, int x, int y, int z,
                            VXS_VOXEL_$ voxel)
{
    VXS_ELEMENT_$ values[VXS_CHANNELS_$];
    VXS_UNPACK_$(values, voxel);
    const VXS_INDEX_$ first = vxs_row_start_$(view, y, z) + x * VXS_STRIDE_$;
#pragma unroll
    for (int c = 0; c < VXS_CHANNELS_$; c++)
        VXS_PUT_$(target, view, first, c, values[c]);
}

#endif

// Voxels past the row's end get values without meaning.
VXS_INLINE void vxs_load_run_$(VXS_SOURCE_$ source, vxs_view view, int x, int y, int z,
                               private VXS_VOXEL_$ *run)
{
#if VXS_RUN_IS_TEXELS_$
    VXS_ELEMENT_$ values[VXS_RUN * VXS_STRIDE_$];
    const int first = (uint)x / VXS_RUN * VXS_RUN_TEXELS_$;
#pragma unroll
    for (int t = 0; t < VXS_RUN_TEXELS_$; t++) {
        const VXS_ELEMENTS_$(4) texel = vxs_load_texel_$(source, view, first + t, y, z);
        VXS_UNPACK4(values + 4 * t, texel);
    }
#pragma unroll
    for (int i = 0; i < VXS_RUN; i++)
        run[i] = VXS_PACK_$(values + i * VXS_STRIDE_$);
#elif VXS_RUN_IS_PAIR_$
    const VXS_RAWS_$(2) raw = VXS_LOAD_16_BYTES(VXS_RAWS_$(2), source + vxs_row_start_$(view, y, z) + x);
    run[0] = VXS_DECODE_$(, raw.x), run[1] = VXS_DECODE_$(, raw.y);
#else
#pragma unroll
    for (int i = 0; i < VXS_RUN; i++)
        run[i] = vxs_load_$(source, view, VXS_MIN(x + i, view.nx - 1), y, z);
#endif
}

#if VXS_IS_WRITTEN_$
// Voxels past the row's end go to its padding, or nowhere.
VXS_INLINE void vxs_store_run_$(VXS_TARGET_$ target, vxs_view view, int x, int y, int z,
                                private const VXS_VOXEL_$ *run)
{
#if VXS_RUN_IS_TEXELS_$
    VXS_ELEMENT_$ values[VXS_RUN * VXS_STRIDE_$] = {0};
    const int first = (uint)x / VXS_RUN * VXS_RUN_TEXELS_$;
#pragma unroll
    for (int i = 0; i < VXS_RUN; i++)
        VXS_UNPACK_$(values + i * VXS_STRIDE_$, run[i]);
#pragma unroll
    for (int t = 0; t < VXS_RUN_TEXELS_$; t++)
        vxs_store_texel_$(target, view, first + t, y, z, VXS_PACK4(VXS_ELEMENTS_$(4), values + 4 * t));
#elif VXS_RUN_IS_PAIR_$
    *(global VXS_RAWS_$(2) *)(target + vxs_row_start_$(view, y, z) + x) =
        (VXS_RAWS_$(2))(VXS_ENCODE_$(, run[0]), VXS_ENCODE_$(, run[1]));
#else
#pragma unroll
    for (int i = 0; i < VXS_RUN; i++)
        if (x + i < view.nx)
            vxs_store_$(target, view, x + i, y, z, run[i]);
#endif
}
#endif

// Rounds a voxel to the stored type, as a store and a load would.
VXS_INLINE VXS_VOXEL_$ vxs_round_$(VXS_VOXEL_$ voxel)
{
    VXS_ELEMENT_$ values[VXS_CHANNELS_$];
    VXS_UNPACK_$(values, voxel);
#pragma unroll
    for (int c = 0; c < VXS_CHANNELS_$; c++)
        values[c] = VXS_DECODE_$(, VXS_ENCODE_$(, values[c]));
    return VXS_PACK_$(values);
}

VXS_INLINE bool vxs_is_outside_$(vxs_view view, int x, int y, int z)
{
    return vxs_is_constant(VXS_RULE_X_$, x, view.nx) | vxs_is_constant(VXS_RULE_Y_$, y, view.ny) |
           vxs_is_constant(VXS_RULE_Z_$, z, view.nz);
}

// The value beyond a face, at a near index that folds onto `voxel`.
VXS_INLINE VXS_VOXEL_$ vxs_beyond_$(vxs_view view, int axis, int side, VXS_VOXEL_$ voxel)
{
    const int rule = VXS_RULE_$(axis);
    if (VXS_FACE(rule, side) != VXS_CONSTANT)
        return VXS_IS_ODD(rule, side) ? -voxel : voxel;
#if VXS_HAS_OWN_AXES
    const int4 own = axis == 0 ? view.own_x : axis == 1 ? view.own_y : view.own_z;
    if (VXS_HAS_OWN_VALUES(rule))
        return side ? VXS_FROM_BITS_$(own.hi) : VXS_FROM_BITS_$(own.lo);
#endif
    return VXS_FROM_BITS_$(view.outside);
}

// Whether a row beyond a face can differ from the row inside that it folds onto.
#define VXS_PADS_ROWS_$ (VXS_PADS(VXS_RULE_Y_$) || VXS_PADS(VXS_RULE_Z_$))

// vxs_pad_$() gives the value at a position that folds onto `voxel`, under the constant and odd
// rules. Unless `is_far`, each index must be near, as boundary.cl defines it.
#if VXS_IS_GENERAL

#define vxs_pad_$(view, is_far, x, y, z, voxel)                                                    \
    (VXS_MAY_PAD(view, x, y, z) ? vxs_pad_faces_$(view, true, x, y, z, voxel) : (voxel))

#elif VXS_HAS_PLAIN_FACES_$

#define vxs_pad_$(view, is_far, x, y, z, voxel)                                                    \
    (vxs_is_outside_$(view, x, y, z) ? VXS_FROM_BITS_$((view).outside) : (voxel))
#define VXS_PADS_PLAINLY_$

#else

#define vxs_pad_$ vxs_pad_faces_$

#endif
#ifndef VXS_PADS_PLAINLY_$

// The result is the voxel or a constant, perhaps negated. The choice does not depend on the voxel,
// so the voxels of a row share that work.
VXS_BY_RULE VXS_VOXEL_$ vxs_pad_faces_$(vxs_view view, bool is_far, int x, int y, int z, VXS_VOXEL_$ voxel)
{
    bool is_constant = false, negates = false, turn_negates;
    VXS_VOXEL_$ value = 0;
#define VXS_PAD_FACE(axis, side, is_beyond)                                                        \
    if (VXS_FACE(VXS_RULE_$(axis), side) == VXS_CONSTANT) {                                        \
        const VXS_VOXEL_$ own = vxs_beyond_$(view, axis, side, 0);                                 \
        value = ((is_beyond) | !is_constant) ? own : value;                                        \
        is_constant |= (is_beyond);                                                                \
        negates &= !(is_beyond);                                                                   \
    } else if (VXS_IS_ODD(VXS_RULE_$(axis), side)) {                                               \
        negates ^= (is_beyond);                                                                    \
    }
#define VXS_PAD_AXIS(axis, i, n)                                                                   \
    turn_negates = false;                                                                          \
    if ((VXS_REACHES_FAR || VXS_GATHERS_$) && !VXS_IS_PLAIN(VXS_RULE_$(axis)) && is_far)           \
        i = vxs_bring_near(VXS_RULE_$(axis), i, n, &turn_negates);                                 \
    VXS_PAD_FACE(axis, 0, i < 0)                                                                   \
    VXS_PAD_FACE(axis, 1, i >= n)                                                                  \
    negates ^= turn_negates;
    VXS_PAD_AXIS(0, x, view.nx)
    VXS_PAD_AXIS(1, y, view.ny)
    VXS_PAD_AXIS(2, z, view.nz)
#undef VXS_PAD_AXIS
#undef VXS_PAD_FACE
    voxel = is_constant ? value : voxel;
    return negates ? -voxel : voxel;
}

#endif

// A voxel within the schedule's reach of the volume, through the boundary rules.
VXS_INLINE VXS_VOXEL_$ vxs_fetch_$(VXS_SOURCE_$ source, vxs_view view, int x, int y, int z)
{
    const VXS_VOXEL_$ voxel =
        vxs_load_$(source, view, vxs_fold(VXS_RULE_X_$, x, view.nx),
                   vxs_fold(VXS_RULE_Y_$, y, view.ny), vxs_fold(VXS_RULE_Z_$, z, view.nz));
    return vxs_pad_$(view, VXS_REACHES_FAR, x, y, z, voxel);
}

#if !VXS_IS_GENERAL // The schedules of a general variant do not use what follows.

// If rows consist of whole runs, a run beyond a face folds onto one run inside, except under
// mirror.
#define VXS_FETCHES_RUNS_$                                                                         \
    (VXS_REACH_X_$ > 1 && VXS_RUN > 1 && VXS_DIVIDES_X && !VXS_REACHES_FAR &&                      \
     !VXS_MIRRORS(VXS_RULE_X_$, 0) && !VXS_MIRRORS(VXS_RULE_X_$, 1))

// The voxels from `first` to `end` of the run that starts at x, through the rules of x.
VXS_INLINE void vxs_fetch_run_$(VXS_SOURCE_$ source, vxs_view view, int x, int y, int z, int first,
                                int end, private VXS_VOXEL_$ *run)
{
    VXS_VOXEL_$ loaded[VXS_RUN];
    vxs_load_run_$(source, view, (uint)vxs_fold_once(VXS_RULE_X_$, x, view.nx) / VXS_RUN * VXS_RUN,
                   y, z, loaded);
#pragma unroll
    for (int i = 0; i < VXS_RUN; i++) {
#define VXS_IMAGE(side)                                                                            \
    loaded[VXS_REFLECTS(VXS_RULE_X_$, side)              ? VXS_RUN - 1 - i                         \
           : VXS_FACE(VXS_RULE_X_$, side) == VXS_NEAREST ? side * (VXS_RUN - 1)                    \
                                                         : i]
        const VXS_VOXEL_$ beyond = x < 0 ? VXS_IMAGE(0) : VXS_IMAGE(1);
#undef VXS_IMAGE
        if (i >= first && i < end)
            run[i] = vxs_pad_$(view, false, x, 0, 0, (uint)x < (uint)view.nx ? loaded[i] : beyond);
    }
}

// The run at x, which is inside the row, with `left` voxels before it and `right` after it,
// through the rules of x. y and z are only folded, and vxs_pad_span_$() does the rest of their
// rules. `run` points at the run's place in a longer array.
VXS_INLINE void vxs_fetch_span_$(VXS_SOURCE_$ source, vxs_view view, int x, int y, int z, int left,
                                 int right, private VXS_VOXEL_$ *run)
{
    y = vxs_fold(VXS_RULE_Y_$, y, view.ny);
    z = vxs_fold(VXS_RULE_Z_$, z, view.nz);
#if VXS_FETCHES_RUNS_$
#pragma unroll
    for (int n = -(VXS_REACH_X_$ + VXS_RUN - 1) / VXS_RUN; n * VXS_RUN < VXS_RUN + VXS_REACH_X_$; n++)
        if ((n + 1) * VXS_RUN > -left && n * VXS_RUN < VXS_RUN + right)
            vxs_fetch_run_$(source, view, x + n * VXS_RUN, y, z, -left - n * VXS_RUN,
                            VXS_RUN + right - n * VXS_RUN, run + n * VXS_RUN);
#else
    vxs_load_run_$(source, view, x, y, z, run);
#pragma unroll
    for (int i = -VXS_REACH_X_$; i < VXS_RUN + VXS_REACH_X_$; i++) {
        const bool in_run = i >= 0 && i < VXS_RUN;
        if (in_run ? i > 0 && (uint)(x + i - view.nx) < (uint)right
                   : i >= -left && i < VXS_RUN + right) {
            const VXS_VOXEL_$ voxel = vxs_load_$(source, view, vxs_fold(VXS_RULE_X_$, x + i, view.nx), y, z);
            run[i] = vxs_pad_$(view, VXS_REACHES_FAR, x + i, 0, 0, voxel);
        }
    }
#endif
}

VXS_INLINE void vxs_pad_span_$(vxs_view view, int y, int z, int left, int right, private VXS_VOXEL_$ *run)
{
#pragma unroll
    for (int i = -VXS_REACH_X_$; i < VXS_RUN + VXS_REACH_X_$; i++)
        if (i >= -left && i < VXS_RUN + right)
            run[i] = vxs_pad_$(view, VXS_REACHES_FAR, 0, y, z, run[i]);
}

#endif
#pragma vxs end
