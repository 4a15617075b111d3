#include "support/convert.h"

#include <fenv.h>
#include <math.h>
#include <string.h>

#include "support/checked.h"
#include "support/types.h"

enum { CHUNK = 1024 }; // Values that are converted at once, so that they stay in the cache.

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

static uint16_t half_from_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t sign = bits >> 48 & 0x8000;
    const double magnitude = fabs(value);
    if (isnan(value)) // It keeps what fits of its payload.
        return (uint16_t)(sign | 0x7e00 | (bits >> 42 & 0x3ff));
    if (magnitude >= 65520) // Halfway from the largest half to the next power of two.
        return (uint16_t)(sign | 0x7c00);
    if (magnitude < 0x1p-14)
        return (uint16_t)(sign | (uint64_t)rint(magnitude * 0x1p24));
    const uint64_t rebased = (bits & INT64_MAX) - ((UINT64_C(1023) - 15) << 52);
    return (uint16_t)(sign | (rebased + (UINT64_C(1) << 41) - 1 + (rebased >> 42 & 1)) >> 42);
}

static inline double saturate(double value, double least, double most)
{
    value = isnan(value) ? 0 : value;
    value = value > least ? value : least;
    return rint(value < most ? value : most);
}

// Sets each value of `to` to RESULT, which is computed from the `value` of `from`.
#define MAP(FROM, TO, RESULT)                                                                      \
    for (size_t i = 0; i < count; i++) {                                                           \
        FROM value;                                                                                \
        memcpy(&value, (const char *)from + i * sizeof value, sizeof value);                       \
        const TO result = (TO)(RESULT);                                                            \
        memcpy((char *)to + i * sizeof result, &result, sizeof result);                            \
    }                                                                                              \
    break

// clang-format off
#define DEFINE_LOAD(NAME, TO)                                                                      \
    static void NAME(void *restrict to, const void *restrict from, uint32_t type, size_t count)    \
    {                                                                                              \
        switch (type) {                                                                            \
        case VXS_BOOL:    MAP(uint8_t, TO, value != 0);                                            \
        case VXS_UINT8:   MAP(uint8_t, TO, value);                                                 \
        case VXS_INT8:    MAP(int8_t, TO, value);                                                  \
        case VXS_UINT16:  MAP(uint16_t, TO, value);                                                \
        case VXS_INT16:   MAP(int16_t, TO, value);                                                 \
        case VXS_UINT32:  MAP(uint32_t, TO, value);                                                \
        case VXS_INT32:   MAP(int32_t, TO, value);                                                 \
        case VXS_UINT64:  MAP(uint64_t, TO, value);                                                \
        case VXS_INT64:   MAP(int64_t, TO, value);                                                 \
        case VXS_FLOAT16: MAP(uint16_t, TO, float_from_half(value));                               \
        case VXS_FLOAT32: MAP(float, TO, value);                                                   \
        default:          MAP(double, TO, value);                                                  \
        }                                                                                          \
    }

DEFINE_LOAD(load_floats, float)
DEFINE_LOAD(load_doubles, double)

static void store_doubles(void *restrict to, uint32_t type, const void *restrict from, size_t count)
{
    switch (type) {
    case VXS_BOOL:   MAP(double, uint8_t, value != 0);
    case VXS_UINT8:  MAP(double, uint8_t, saturate(value, 0, UINT8_MAX));
    case VXS_INT8:   MAP(double, int8_t, saturate(value, INT8_MIN, INT8_MAX));
    case VXS_UINT16: MAP(double, uint16_t, saturate(value, 0, UINT16_MAX));
    case VXS_INT16:  MAP(double, int16_t, saturate(value, INT16_MIN, INT16_MAX));
    case VXS_UINT32: MAP(double, uint32_t, saturate(value, 0, UINT32_MAX));
    case VXS_INT32:  MAP(double, int32_t, saturate(value, INT32_MIN, INT32_MAX));
    // A double cannot hold the greatest value of these two.
    case VXS_UINT64: MAP(double, uint64_t,
                         value >= 0x1p64 ? UINT64_MAX : (uint64_t)saturate(value, 0, 0x1p64));
    case VXS_INT64:  MAP(double, int64_t,
                         value >= 0x1p63 ? INT64_MAX : (int64_t)saturate(value, -0x1p63, 0x1p63));
    default:         MAP(double, uint16_t, half_from_double(value));
    }
}

// Between int64 and uint64, which share the values whose top bit is clear.
static void change_sign(void *restrict to, uint32_t type, const void *restrict from, size_t count)
{
    switch (type) {
    case VXS_INT64: MAP(uint64_t, int64_t, vxs_min(value, INT64_MAX));
    default:        MAP(int64_t, uint64_t, value < 0 ? 0 : value);
    }
}
// clang-format on

// A double holds every value but the 64-bit integers past 2^53. The types that are reached through
// double saturate far below that, so nothing is rounded twice.
static void convert_chunk(void *to, uint32_t to_type, const void *from, uint32_t from_type,
                          size_t count)
{
    if (to_type == VXS_FLOAT32) {
        load_floats(to, from, from_type, count);
    } else if (to_type == VXS_FLOAT64) {
        load_doubles(to, from, from_type, count);
    } else if (vxs_type_is_long_integer(to_type) && vxs_type_is_long_integer(from_type)) {
        change_sign(to, to_type, from, count);
    } else {
        double values[CHUNK];
        load_doubles(values, from, from_type, count);
        store_doubles(to, to_type, values, count);
    }
}

void vxs_convert_values(void *to, uint32_t to_type, const void *from, uint32_t from_type,
                        size_t count)
{
    const size_t to_bytes = vxs_type_bytes(to_type), from_bytes = vxs_type_bytes(from_type);
    if (to_type == from_type) {
        memmove(to, from, count * to_bytes);
        return;
    }
    const int mode = fegetround();
    if (mode != FE_TONEAREST)
        fesetround(FE_TONEAREST);
    for (size_t at = 0; at < count; at += CHUNK)
        convert_chunk((char *)to + at * to_bytes, to_type, (const char *)from + at * from_bytes,
                      from_type, vxs_min(CHUNK, count - at));
    if (mode != FE_TONEAREST)
        fesetround(mode);
}

static inline void copy_each(vxs_strided to, vxs_strided from, size_t count, size_t bytes)
{
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
        memmove(to.first + i * to.stride, from.first + i * from.stride, bytes);
}

// Constant sizes let the compiler make single moves.
static void copy_strided(vxs_strided to, vxs_strided from, size_t count)
{
    const size_t bytes = vxs_type_bytes(to.type);
    if (bytes == 1)
        copy_each(to, from, count, 1);
    else if (bytes == 2)
        copy_each(to, from, count, 2);
    else if (bytes == 4)
        copy_each(to, from, count, 4);
    else
        copy_each(to, from, count, 8);
}

static vxs_strided dense(void *first, uint32_t type)
{
    return (vxs_strided){first, type, vxs_type_bytes(type)};
}

static bool is_dense(vxs_strided values)
{
    return values.stride == (ptrdiff_t)vxs_type_bytes(values.type);
}

static vxs_strided skip(vxs_strided values, size_t count)
{
    values.first += (ptrdiff_t)count * values.stride;
    return values;
}

// A side that is not dense passes through a dense buffer, so that each conversion is written once.
void vxs_convert_strided(vxs_strided to, vxs_strided from, size_t count)
{
    if (is_dense(to) && is_dense(from)) {
        vxs_convert_values(to.first, to.type, from.first, from.type, count);
        return;
    }
    if (to.type == from.type) {
        copy_strided(to, from, count);
        return;
    }
    uint64_t gathered[CHUNK], converted[CHUNK];
    for (size_t at = 0; at < count; at += CHUNK) {
        const size_t length = vxs_min(CHUNK, count - at);
        const vxs_strided source = is_dense(from) ? skip(from, at) : dense(gathered, from.type);
        const vxs_strided target = is_dense(to) ? skip(to, at) : dense(converted, to.type);
        if (!is_dense(from))
            copy_strided(source, skip(from, at), length);
        vxs_convert_values(target.first, to.type, source.first, from.type, length);
        if (!is_dense(to))
            copy_strided(skip(to, at), target, length);
    }
}

void vxs_convert_via(vxs_strided to, vxs_strided from, size_t count, uint32_t via)
{
    if (via == to.type || via == from.type) {
        vxs_convert_strided(to, from, count);
        return;
    }
    uint64_t held[CHUNK];
    for (size_t at = 0; at < count; at += CHUNK) {
        const size_t length = vxs_min(CHUNK, count - at);
        vxs_convert_strided(dense(held, via), skip(from, at), length);
        vxs_convert_strided(skip(to, at), dense(held, via), length);
    }
}
