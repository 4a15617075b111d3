#include "support/convert.h"

#include <fenv.h>
#include <inttypes.h>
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
        uint32_t bits = (exponent + 127 - 15) << 23 | fraction << 13;
        if (exponent == 31) // A signalling NaN becomes a quiet one, as in every other conversion.
            bits |= fraction ? 0x7fc00000 : 0x7f800000;
        memcpy(&magnitude, &bits, sizeof bits);
    }
    return copysignf(magnitude, (float)(0x7fff - half)); // The top bit is the sign.
}

static inline uint16_t half_from_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t sign = bits >> 48 & 0x8000;
    const uint64_t rebased = (bits & INT64_MAX) - ((UINT64_C(1023) - 15) << 52);
    // Normal halves have the exponents 1 to 30. Rounding may carry into it, up to infinity.
    if ((rebased >> 52) - 1 < 30)
        return (uint16_t)(sign | (rebased + (UINT64_C(1) << 41) - 1 + (rebased >> 42 & 1)) >> 42);
    if (isnan(value)) // It keeps what fits of its payload.
        return (uint16_t)(sign | 0x7e00 | (bits >> 42 & 0x3ff));
    return (uint16_t)(sign | (fabs(value) > 1 ? 0x7c00 : (uint64_t)rint(fabs(value) * 0x1p24)));
}

// Rounds to an integer from `least` to `most`, and adds to `lost` unless that is NULL.
static inline double saturate(double value, double least, double most, vxs_losses *lost)
{
    const double whole = lost ? rint(value) : 0;
    if (lost && whole >= least && whole < most + 1) {
        lost->rounded += whole != value;
        return whole;
    }
    if (lost)
        lost->out_of_range++;
    value = isnan(value) ? 0 : value;
    value = value > least ? value : least;
    return rint(value < most ? value : most);
}

// These clamp, since the greatest 64-bit integers round up to doubles outside their type's range.
static inline uint64_t to_uint64(double whole)
{
    return whole >= 0x1p64 ? UINT64_MAX : (uint64_t)whole;
}

static inline int64_t to_int64(double whole)
{
    return whole >= 0x1p63 ? INT64_MAX : (int64_t)whole;
}

// Counts what was lost when `value` became the real number `result`.
static inline void count_real(vxs_losses *lost, double value, double result)
{
    if (result != value && !isnan(result)) {
        lost->rounded += !isinf(result);
        lost->out_of_range += isinf(result) != 0;
    }
}

// Sets each value of `to` to RESULT, which is computed from the `value` of `from`. If losses are
// wanted, COUNT adds to `lost`, and sees the `result` too.
#define MAP_COUNTING(FROM, TO, RESULT, COUNT)                                                      \
    for (size_t i = 0; i < count; i++) {                                                           \
        FROM value;                                                                                \
        memcpy(&value, (const char *)from + i * sizeof value, sizeof value);                       \
        const TO result = (TO)(RESULT);                                                            \
        if (lost)                                                                                  \
            (COUNT);                                                                               \
        memcpy((char *)to + i * sizeof result, &result, sizeof result);                            \
    }                                                                                              \
    return

#define MAP(FROM, TO, RESULT) MAP_COUNTING(FROM, TO, RESULT, (void)0)

// END is the first number past the range of FROM, from which a cast back would be undefined.
#define LOAD_INTEGER(FROM, TO, END)                                                                \
    MAP_COUNTING(FROM, TO, value, lost->rounded += !(result < (END) && (FROM)result == value))

// clang-format off
#define DEFINE_LOAD(NAME, TO)                                                                      \
    static void NAME(void *restrict to, const void *restrict from, uint32_t type, size_t count,    \
                     vxs_losses *restrict lost)                                                    \
    {                                                                                              \
        switch (type) {                                                                            \
        case VXS_BOOL:    MAP(uint8_t, TO, value != 0);                                            \
        case VXS_UINT8:   MAP(uint8_t, TO, value);                                                 \
        case VXS_INT8:    MAP(int8_t, TO, value);                                                  \
        case VXS_UINT16:  MAP(uint16_t, TO, value);                                                \
        case VXS_INT16:   MAP(int16_t, TO, value);                                                 \
        case VXS_UINT32:  LOAD_INTEGER(uint32_t, TO, 0x1p32);                                      \
        case VXS_INT32:   LOAD_INTEGER(int32_t, TO, 0x1p31);                                       \
        case VXS_UINT64:  LOAD_INTEGER(uint64_t, TO, 0x1p64);                                      \
        case VXS_INT64:   LOAD_INTEGER(int64_t, TO, 0x1p63);                                       \
        case VXS_FLOAT16: MAP(uint16_t, TO, float_from_half(value));                               \
        case VXS_FLOAT32: MAP(float, TO, value);                                                   \
        default:          MAP_COUNTING(double, TO, value, count_real(lost, value, result));        \
        }                                                                                          \
    }

DEFINE_LOAD(load_floats, float)
DEFINE_LOAD(load_doubles, double)

static void store_doubles(void *restrict to, uint32_t type, const void *restrict from, size_t count,
                          vxs_losses *restrict lost)
{
    switch (type) {
    case VXS_BOOL:   MAP(double, uint8_t, saturate(value, 0, 1, lost));
    case VXS_UINT8:  MAP(double, uint8_t, saturate(value, 0, UINT8_MAX, lost));
    case VXS_INT8:   MAP(double, int8_t, saturate(value, INT8_MIN, INT8_MAX, lost));
    case VXS_UINT16: MAP(double, uint16_t, saturate(value, 0, UINT16_MAX, lost));
    case VXS_INT16:  MAP(double, int16_t, saturate(value, INT16_MIN, INT16_MAX, lost));
    case VXS_UINT32: MAP(double, uint32_t, saturate(value, 0, UINT32_MAX, lost));
    case VXS_INT32:  MAP(double, int32_t, saturate(value, INT32_MIN, INT32_MAX, lost));
    case VXS_UINT64: MAP(double, uint64_t, to_uint64(saturate(value, 0, 0x1p64, lost)));
    case VXS_INT64:  MAP(double, int64_t, to_int64(saturate(value, -0x1p63, 0x1p63, lost)));
    default:         MAP_COUNTING(double, uint16_t, half_from_double(value),
                                  count_real(lost, value, float_from_half(result)));
    }
}
// clang-format on

// From float to integers of up to 16 bits, which is the common case, in a form that compilers
// vectorise. Adding 1.5 * 2^23 rounds a float, and leaves the integer in the sum's low bits.
static void store_floats(uint8_t *restrict to, const vxs_type_info *type, const char *restrict from,
                         size_t count, vxs_losses *lost)
{
    enum { ZERO = 0x4b400000 }; // The bits of 1.5 * 2^23.
    const int32_t most = type->kind == 'b' ? 1 : (1 << (8 * type->bytes - (type->kind == 'i'))) - 1;
    const int32_t least = type->kind == 'i' ? -most - 1 : 0;
    uint16_t results[CHUNK];
    uint32_t rounded = 0, out_of_range = 0;
    for (size_t i = 0; i < count; i++) {
        float value;
        int32_t bits;
        memcpy(&value, from + i * sizeof value, sizeof value);
        memcpy(&bits, &(float){value + 0x1.8p23f}, sizeof bits);
        const int32_t raised = bits > ZERO + least ? bits : ZERO + least;
        const int32_t held = raised < ZERO + most ? raised : ZERO + most;
        results[i] = (uint16_t)(held & -(int32_t)!isnan(value));
        rounded += (held == bits) & ((float)(held - ZERO) != value);
        out_of_range += held != bits;
    }
    for (size_t i = 0; type->bytes == 1 && i < count; i++)
        to[i] = (uint8_t)results[i];
    if (type->bytes == 2)
        memcpy(to, results, count * sizeof *results);
    if (lost)
        *lost = (vxs_losses){lost->rounded + rounded, lost->out_of_range + out_of_range};
}

// Between int64 and uint64, which share the values whose top bit is clear.
static void change_sign(void *restrict to, uint32_t type, const void *restrict from, size_t count,
                        vxs_losses *restrict lost)
{
    const uint64_t limit = type == VXS_INT64 ? INT64_MAX : 0;
    MAP_COUNTING(uint64_t, uint64_t, value >> 63 ? limit : value,
                 lost->out_of_range += value >> 63);
}

// Most conversions go through double, which holds every value but the 64-bit integers past 2^53.
// The types that those reach through double saturate far below 2^53, so nothing is rounded twice.
static void convert_chunk(void *to, uint32_t to_type, const void *from, uint32_t from_type,
                          size_t count, vxs_losses *lost)
{
    const vxs_type_info *type = vxs_type_find(to_type);
    if (to_type == VXS_FLOAT32) {
        load_floats(to, from, from_type, count, lost);
    } else if (to_type == VXS_FLOAT64) {
        load_doubles(to, from, from_type, count, vxs_type_is_long_integer(from_type) ? lost : NULL);
    } else if (vxs_type_is_long_integer(to_type) && vxs_type_is_long_integer(from_type)) {
        change_sign(to, to_type, from, count, lost);
    } else if (from_type == VXS_FLOAT32 && type->bytes <= 2 && type->kind != 'f') {
        store_floats(to, type, from, count, lost);
    } else {
        double values[CHUNK];
        load_doubles(values, from, from_type, count, NULL);
        store_doubles(to, to_type, values, count, lost);
    }
}

void vxs_convert_counting(void *to, uint32_t to_type, const void *from, uint32_t from_type,
                          size_t count, vxs_losses *lost)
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
                      from_type, vxs_min(CHUNK, count - at), lost);
    if (mode != FE_TONEAREST)
        fesetround(mode);
}

bool vxs_type_holds(uint32_t type, uint32_t from_type)
{
    const vxs_type_info *to = vxs_type_find(type), *from = vxs_type_find(from_type);
    if (to->kind == from->kind || from->kind == 'b')
        return to->bytes >= from->bytes;
    return to->bytes > from->bytes && (to->kind == 'f' || from->kind == 'u');
}

void vxs_count_losses(uint32_t type, const void *from, uint32_t from_type, size_t count,
                      vxs_losses *lost)
{
    if (vxs_type_holds(type, from_type))
        return;
    vxs_losses all = {0};
    uint64_t converted[CHUNK];
    for (size_t at = 0; at < count; at += CHUNK)
        vxs_convert_counting(converted, type, (const char *)from + at * vxs_type_bytes(from_type),
                             from_type, vxs_min(CHUNK, count - at), &all);
    lost->rounded += vxs_type_find(from_type)->kind == 'f' ? 0 : all.rounded;
    lost->out_of_range += all.out_of_range;
}

void vxs_losses_warn(const vxs_logger *log, vxs_losses lost, uint32_t type)
{
    const vxs_type_info *row = vxs_type_find(type);
    const bool is_one = lost.out_of_range == 1;
    const char *clipped = is_one ? "was clipped (NaN to 0)" : "were clipped (NaN to 0)";
    if (lost.out_of_range)
        vxs_log(log, VXS_LOG_WARNING, "%" PRIu64 " %s not fit %s, and %s", lost.out_of_range,
                is_one ? "value does" : "values do", row->name,
                row->kind == 'f' ? "became infinite" : clipped);
    if (lost.rounded)
        vxs_log(log, VXS_LOG_WARNING, "%" PRIu64 " %s rounded to %s", lost.rounded,
                lost.rounded == 1 ? "value was" : "values were", row->name);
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

// Strided values are copied through a dense buffer, so that only dense conversions are needed.
void vxs_convert_via(vxs_strided to, vxs_strided from, size_t count, uint32_t via)
{
    const bool is_direct = via == to.type || via == from.type;
    if (is_direct && is_dense(to) && is_dense(from)) {
        vxs_convert_values(to.first, to.type, from.first, from.type, count);
        return;
    }
    if (is_direct && to.type == from.type) {
        copy_strided(to, from, count);
        return;
    }
    uint64_t gathered[CHUNK], held[CHUNK], converted[CHUNK];
    for (size_t at = 0; at < count; at += CHUNK) {
        const size_t length = vxs_min(CHUNK, count - at);
        vxs_strided source = is_dense(from) ? skip(from, at) : dense(gathered, from.type);
        const vxs_strided target = is_dense(to) ? skip(to, at) : dense(converted, to.type);
        if (!is_dense(from))
            copy_strided(source, skip(from, at), length);
        if (!is_direct) {
            vxs_convert_values(held, via, source.first, from.type, length);
            source = dense(held, via);
        }
        vxs_convert_values(target.first, to.type, source.first, source.type, length);
        if (!is_dense(to))
            copy_strided(skip(to, at), target, length);
    }
}
