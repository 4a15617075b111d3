// Converts between float and the stored types, `n` values at a time. Drivers disagree on how an
// image rounds and what a NaN converts to, so neither is left to them.

#define VXS_PASTE_(a, b) a##b
#define VXS_PASTE(a, b) VXS_PASTE_(a, b)

#define VXS_FLOAT_CODEC(n)                                                                         \
    VXS_INLINE float##n vxs_decode##n##_float(float##n raw)                                        \
    {                                                                                              \
        return raw;                                                                                \
    }                                                                                              \
    VXS_INLINE float##n vxs_encode##n##_float(float##n value)                                      \
    {                                                                                              \
        return value;                                                                              \
    }

#define VXS_HALF_CODEC(n)                                                                          \
    VXS_INLINE float##n vxs_decode##n##_half(ushort##n raw)                                        \
    {                                                                                              \
        return vload_half##n(0, (private const half *)&raw);                                       \
    }                                                                                              \
    VXS_INLINE ushort##n vxs_encode##n##_half(float##n value)                                      \
    {                                                                                              \
        ushort##n raw;                                                                             \
        vstore_half##n##_rte(value, 0, (private half *)&raw);                                      \
        return raw;                                                                                \
    }

#define VXS_INTEGER_CODEC(n, type, lowest, highest)                                                \
    VXS_INLINE float##n vxs_decode##n##_##type(type##n raw)                                        \
    {                                                                                              \
        return convert_float##n(raw);                                                              \
    }                                                                                              \
    VXS_INLINE type##n vxs_encode##n##_##type(float##n value)                                      \
    {                                                                                              \
        value = value == value ? value : 0.0f;                                                     \
        value = value < lowest ? lowest : value;                                                   \
        value = value > highest ? highest : value;                                                 \
        return convert_##type##n(convert_int##n(rint(value)));                                     \
    }

#define VXS_CODECS(n)                                                                              \
    VXS_FLOAT_CODEC(n)                                                                             \
    VXS_HALF_CODEC(n)                                                                              \
    VXS_INTEGER_CODEC(n, uchar, 0.0f, 255.0f)                                                      \
    VXS_INTEGER_CODEC(n, ushort, 0.0f, 65535.0f)                                                   \
    VXS_INTEGER_CODEC(n, short, -32768.0f, 32767.0f)

VXS_CODECS()
VXS_CODECS(4)
VXS_CODECS(16)
