// In a general variant a volume's stored type and boundary rules are run-time values, so that one
// program serves them all. Such a volume is always a buffer, so its view's `columns` is free to
// hold vxs_general_format() of lib/plan/rule.h.
//
// Only the usual case is inlined: a voxel inside the volume, stored in the declared type. That
// keeps the program short, however many reads it has.

#define VXS_OUT_OF_LINE VXS_STATIC __attribute__((noinline))
#define VXS_TYPE_OF(view) ((uint)(view).columns >> 24)
#define VXS_RULE_OF(view, axis) ((view).columns >> 8 * (axis) & 255 | 256) // Each face has its own value.

// Whether the position is outside the volume and some face is constant or odd. Those rules share a
// bit.
#define VXS_MAY_PAD(view, x, y, z)                                                                 \
    (((view).columns & VXS_CONSTANT * 0x111111) &&                                                 \
     ((uint)(x) >= (uint)(view).nx || (uint)(y) >= (uint)(view).ny || (uint)(z) >= (uint)(view).nz))

VXS_OUT_OF_LINE int vxs_fold_beyond(int rule, int i, int n)
{
    return VXS_FACE(rule, 0) == VXS_WRAP ? vxs_fold_any_plain(VXS_WRAP, i, n) : vxs_fold_any_faces(rule, i, n);
}

VXS_INLINE int vxs_fold_general(int rule, int i, int n)
{
    return (uint)i < (uint)n ? i : vxs_fold_beyond(rule, i, n);
}

#undef vxs_fold_any
#define vxs_fold_any vxs_fold_general

// VXS_STORED_TYPES_$ lists each type's number, its name, how it is held, and its two conversions.
#define VXS_GET_PLAIN(type, memory, i) ((global const type *)memory)[i]
#define VXS_PUT_PLAIN(type, memory, i, value) (((global type *)memory)[i] = value)
#define VXS_GET_HALF(type, memory, i) vload_half(i, (global const half *)memory)
#define VXS_PUT_HALF(type, memory, i, value) vstore_half_rte(value, i, (global half *)memory)

#ifdef cl_khr_fp64
#define VXS_IF_FP64(text) text
#else
#define VXS_IF_FP64(text)
#endif
#if !defined(__EMBEDDED_PROFILE__) || defined(cles_khr_int64)
#define VXS_IF_INT64(text) text
#else
#define VXS_IF_INT64(text)
#endif

#pragma vxs each volume
#undef VXS_RULE_X_$
#undef VXS_RULE_Y_$
#undef VXS_RULE_Z_$
#define VXS_RULE_X_$ VXS_RULE_OF(view, 0)
#define VXS_RULE_Y_$ VXS_RULE_OF(view, 1)
#define VXS_RULE_Z_$ VXS_RULE_OF(view, 2)

#define VXS_CODEC(number, type, held, loading, storing)                                            \
    VXS_CONVERSION(vxs_from_$_##number, loading, , type, VXS_ELEMENT_$)                            \
    VXS_CONVERSION(vxs_to_$_##number, storing, , VXS_ELEMENT_$, type)
VXS_STORED_TYPES_$(VXS_CODEC)
#undef VXS_CODEC

VXS_OUT_OF_LINE VXS_ELEMENT_$ vxs_get_other_$(global const uchar *memory, uint type, VXS_INDEX_$ i)
{
    switch (type) {
#define VXS_CASE(number, type, held, loading, storing)                                             \
    case number:                                                                                   \
        return vxs_from_$_##number(VXS_GET_##held(type, memory, i));
        VXS_STORED_TYPES_$(VXS_CASE)
#undef VXS_CASE
    }
    return 0;
}

VXS_OUT_OF_LINE void vxs_put_other_$(global uchar *memory, uint type, VXS_INDEX_$ i, VXS_ELEMENT_$ value)
{
    switch (type) {
#define VXS_CASE(number, type, held, loading, storing)                                             \
    case number:                                                                                   \
        VXS_PUT_##held(type, memory, i, vxs_to_$_##number(value));                                 \
        break;
        VXS_STORED_TYPES_$(VXS_CASE)
#undef VXS_CASE
    }
}

#define VXS_GET_$(source, view, first, c)                                                          \
    (VXS_TYPE_OF(view) == VXS_ELEMENT_TYPE_$ ? VXS_GET_PLAIN(VXS_ELEMENT_$, source, first + c)     \
                                             : vxs_get_other_$(source, VXS_TYPE_OF(view), first + c))
#define VXS_PUT_$(target, view, first, c, value)                                                   \
    (VXS_TYPE_OF(view) == VXS_ELEMENT_TYPE_$ ? (void)VXS_PUT_PLAIN(VXS_ELEMENT_$, target, first + c, value) \
                                             : vxs_put_other_$(target, VXS_TYPE_OF(view), first + c, value))
#pragma vxs end
