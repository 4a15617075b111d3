#include "runtime/convert.h"

#include <string.h>
#include <voxslab/voxslab.h>

// In integers throughout, since the host's rounding mode is the application's to choose.

static uint32_t shift_to_nearest_even(uint32_t value, uint32_t shift)
{
    if (shift > 31)
        return 0;
    return (value + (1U << (shift - 1)) - 1 + (value >> shift & 1)) >> shift;
}

static uint16_t half_from_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint32_t sign = bits >> 16 & 0x8000, magnitude = bits & 0x7fffffff;
    const uint32_t exponent = magnitude >> 23;
    uint32_t half;
    if (magnitude > 0x7f800000) // A NaN keeps what fits of its payload.
        half = 0x7e00 | (magnitude >> 13 & 0x3ff);
    else if (exponent >= 127 + 16)
        half = 0x7c00;
    else if (exponent >= 127 - 14) // A carry moves into the exponent, up to infinity.
        half = shift_to_nearest_even(magnitude - ((127U - 15) << 23), 13);
    else
        half = shift_to_nearest_even((magnitude & 0x7fffff) | 0x800000, 126 - exponent);
    return (uint16_t)(sign | half);
}

static float float_from_half(uint16_t half)
{
    const uint32_t exponent = half >> 10 & 31, fraction = half & 0x3ffU;
    float magnitude = (float)fraction * 0x1p-24f;
    if (exponent != 0) {
        const uint32_t bits = (exponent == 31 ? 255 : exponent + 127 - 15) << 23 | fraction << 13;
        memcpy(&magnitude, &bits, sizeof bits);
    }
    return half & 0x8000 ? -magnitude : magnitude;
}

static int32_t integer_from_float(float value, float lowest, float highest)
{
    value = value == value ? value : 0.0f;
    value = value < lowest ? lowest : value > highest ? highest : value;
    const int32_t whole = (int32_t)value;
    const float rest = value - (float)whole; // Exact.
    const int32_t odd = whole & 1;
    return whole + (rest > 0.5f) + ((rest == 0.5f) & odd) - (rest < -0.5f) -
           ((rest == -0.5f) & odd);
}

#define ENCODE_ALL(stored, conversion)                                                             \
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++) {                                             \
        const float value = from[i * from_stride];                                                 \
        ((stored *)to)[i * to_stride] = (stored)(conversion);                                      \
    }

void vxs_encode(uint32_t type, const float *from, ptrdiff_t from_stride, void *to,
                ptrdiff_t to_stride, size_t count)
{
    if (type == VXS_FLOAT16)
        ENCODE_ALL(uint16_t, half_from_float(value))
    else if (type == VXS_UINT8)
        ENCODE_ALL(uint8_t, integer_from_float(value, 0, UINT8_MAX))
    else if (type == VXS_UINT16)
        ENCODE_ALL(uint16_t, integer_from_float(value, 0, UINT16_MAX))
    else if (type == VXS_INT16)
        ENCODE_ALL(int16_t, integer_from_float(value, INT16_MIN, INT16_MAX))
    else
        ENCODE_ALL(float, value)
}

#define DECODE_ALL(stored, conversion)                                                             \
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++) {                                             \
        const stored raw = ((const stored *)from)[i * from_stride];                                \
        to[i * to_stride] = (conversion);                                                          \
    }

void vxs_decode(uint32_t type, const void *from, ptrdiff_t from_stride, float *to,
                ptrdiff_t to_stride, size_t count)
{
    if (type == VXS_FLOAT16)
        DECODE_ALL(uint16_t, float_from_half(raw))
    else if (type == VXS_UINT8)
        DECODE_ALL(uint8_t, (float)raw)
    else if (type == VXS_UINT16)
        DECODE_ALL(uint16_t, (float)raw)
    else if (type == VXS_INT16)
        DECODE_ALL(int16_t, (float)raw)
    else
        DECODE_ALL(float, raw)
}

float vxs_round_to(uint32_t type, float value)
{
    union {
        float as_float;
        uint16_t as_uint16;
        int16_t as_int16;
        uint8_t as_uint8;
    } stored;
    vxs_encode(type, &value, 1, &stored, 1, 1);
    vxs_decode(type, &stored, 1, &value, 1, 1);
    return value;
}
