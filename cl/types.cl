// Converts between a volume's stored type and its element, the type in which the kernel sees it.
// Drivers disagree on how an image rounds, on NaN and on the ends of a range, so none of these is
// left to them.

#define VXS_PASTE_(a, b) a##b
#define VXS_PASTE(a, b) VXS_PASTE_(a, b)

// In the type's own arithmetic, as a device of the embedded profile may lack 64-bit integers.
#define VXS_HIGHEST(type) ((type)((type)-1 < 1 ? (((type)1 << (8 * sizeof(type) - 2)) - 1) * 2 + 1 : (type)-1))
#define VXS_LOWEST(type) ((type)~VXS_HIGHEST(type))

// The ways to convert the `n` numbers in `value`. lib/lang chooses one for each pair of types.

#define VXS_KEEP(n, from, to) return value;
#define VXS_CAST(n, from, to) return convert_##to##n(value);
#define VXS_SATURATE(n, from, to) return convert_##to##n##_sat(value);

// To and from bool, which is stored as 0 or 1. 0.5 rounds to 0, and NaN gives 0.
#define VXS_ROUND_BOOL(n, from, to) return convert_##to##n(value > (from)0.5f ? (from##n)1 : (from##n)0);
// Not with ?:, for which Oclgrind gives 255.
#define VXS_SATURATE_BOOL(n, from, to) return convert_##to##n(min(convert_uchar##n##_sat(value), (uchar##n)1));

// PoCL's rint() takes many instructions where the processor has one.
#if defined(__has_builtin) && (defined(__SSE4_1__) || defined(__aarch64__))
#if __has_builtin(__builtin_elementwise_roundeven)
#define VXS_RINT __builtin_elementwise_roundeven
#endif
#endif
#ifndef VXS_RINT
#define VXS_RINT rint
#endif

// Rounds a real to an integer and saturates. For 32 and 64 bits, `highest` may round up past the
// range.
#define VXS_ROUND(n, from, to)                                                                     \
    const from lowest = (from)VXS_LOWEST(to), highest = (from)VXS_HIGHEST(to);                     \
    value = value == value ? value : (from)0;                                                      \
    value = value < lowest ? lowest : value;                                                       \
    if (sizeof(to) < sizeof(int))                                                                  \
        return convert_##to##n(convert_int##n(VXS_RINT(value > highest ? highest : value)));       \
    const to##n is_over = convert_##to##n(value >= highest ? (from##n)1 : (from##n)0);             \
    return convert_##to##n(VXS_RINT(value >= highest ? (from)0 : value)) + is_over * VXS_HIGHEST(to);

// Rounds a double to odd as a float, on its way to a half. That avoids double rounding.
#define VXS_ROUND_TO_ODD(n, from, to)                                                              \
    const ulong##n bits = as_ulong##n(value), rest = 0x1ffffffful;                                 \
    return convert_float##n(as_double##n((bits | ((bits & rest) + rest)) & ~rest));

#define VXS_HALF_CODEC(n)                                                                          \
    VXS_INLINE float##n vxs_from_half##n(ushort##n raw)                                            \
    {                                                                                              \
        return vload_half##n(0, (private const half *)&raw);                                       \
    }                                                                                              \
    VXS_INLINE ushort##n vxs_to_half##n(float##n value)                                            \
    {                                                                                              \
        ushort##n raw;                                                                             \
        vstore_half##n##_rte(value, 0, (private half *)&raw);                                      \
        return raw;                                                                                \
    }
VXS_HALF_CODEC()
VXS_HALF_CODEC(4)
VXS_HALF_CODEC(16)

#define VXS_CONVERSION(name, way, n, from, to)                                                     \
    VXS_INLINE to##n name(from##n value)                                                           \
    {                                                                                              \
        way(n, from, to)                                                                           \
    }
#define VXS_CONVERSIONS(name, way, from, to)                                                       \
    VXS_CONVERSION(name, way, , from, to)                                                          \
    VXS_CONVERSION(name##4, way, 4, from, to)                                                     \
    VXS_CONVERSION(name##16, way, 16, from, to)

// VXS_DECODE_$(n, raw) converts n stored values to elements, and VXS_ENCODE_$(n, value) does the
// reverse. For a single value, n is empty.
#pragma vxs each volume
#if VXS_IS_HALF_$
VXS_CONVERSIONS(vxs_decode_$_, VXS_LOADING_$, float, VXS_ELEMENT_$)
VXS_CONVERSIONS(vxs_encode_$_, VXS_STORING_$, VXS_ELEMENT_$, float)
#define VXS_DECODE_$(n, raw) vxs_decode_$_##n(vxs_from_half##n(raw))
#define VXS_ENCODE_$(n, value) vxs_to_half##n(vxs_encode_$_##n(value))
#else
VXS_CONVERSIONS(vxs_decode_$_, VXS_LOADING_$, VXS_RAW_$, VXS_ELEMENT_$)
VXS_CONVERSIONS(vxs_encode_$_, VXS_STORING_$, VXS_ELEMENT_$, VXS_RAW_$)
#define VXS_DECODE_$(n, raw) vxs_decode_$_##n(raw)
#define VXS_ENCODE_$(n, value) vxs_encode_$_##n(value)
#endif
#pragma vxs end
