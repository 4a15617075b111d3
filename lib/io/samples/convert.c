#include "io/samples/convert.h"

#include <math.h>
#include <string.h>

enum { CHUNK = 1024 };

static float from_half(uint16_t half)
{
    const uint32_t exponent = half >> 10 & 31, fraction = half & 1023;
    float magnitude = (float)fraction * 0x1p-24f;
    if (exponent != 0) {
        const uint32_t bits = (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13;
        memcpy(&magnitude, &bits, sizeof bits);
    }
    return half & 0x8000 ? -magnitude : magnitude;
}

static uint16_t to_half(double value)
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
    const uint64_t rebased = (bits & INT64_MAX) - (UINT64_C(1008) << 52);
    return (uint16_t)(sign | (rebased + (UINT64_C(1) << 41) - 1 + (rebased >> 42 & 1)) >> 42);
}

// Runs BODY with `sample` as each of the samples in turn.
#define FOR_SAMPLES(TYPE, BODY)                                                                    \
    for (size_t i = 0; i < count; i++) {                                                           \
        const TYPE sample = ((const TYPE *)samples)[i];                                            \
        BODY;                                                                                      \
    }

// The common case of loading a scan, in one pass. False for types that floats may not hold.
static bool widen_to_floats(uint32_t type, const void *restrict samples, size_t count,
                            float *restrict values)
{
    if (type == VXS_UINT8)
        FOR_SAMPLES(uint8_t, values[i] = sample)
    else if (type == VXS_UINT16)
        FOR_SAMPLES(uint16_t, values[i] = sample)
    else if (type == VXS_INT16)
        FOR_SAMPLES(int16_t, values[i] = sample)
    else
        return false;
    return true;
}

// END is the first number past the type's range, from which a cast back would be undefined.
#define LOAD_WIDE(TYPE, END)                                                                       \
    FOR_SAMPLES(TYPE, values[i] = (double)sample;                                                  \
                inexact += !(values[i] < (END) && (TYPE)values[i] == sample))

// Returns how many were rounded.
static size_t load(uint32_t type, const void *restrict samples, size_t count,
                   double *restrict values)
{
    size_t inexact = 0;
    if (type == VXS_BOOL)
        FOR_SAMPLES(uint8_t, values[i] = sample != 0)
    else if (type == VXS_UINT8)
        FOR_SAMPLES(uint8_t, values[i] = sample)
    else if (type == VXS_INT8)
        FOR_SAMPLES(int8_t, values[i] = sample)
    else if (type == VXS_UINT16)
        FOR_SAMPLES(uint16_t, values[i] = sample)
    else if (type == VXS_INT16)
        FOR_SAMPLES(int16_t, values[i] = sample)
    else if (type == VXS_UINT32)
        FOR_SAMPLES(uint32_t, values[i] = sample)
    else if (type == VXS_INT32)
        FOR_SAMPLES(int32_t, values[i] = sample)
    else if (type == VXS_UINT64)
        LOAD_WIDE(uint64_t, 0x1p64)
    else if (type == VXS_INT64)
        LOAD_WIDE(int64_t, 0x1p63)
    else if (type == VXS_FLOAT16)
        FOR_SAMPLES(uint16_t, values[i] = from_half(sample))
    else if (type == VXS_FLOAT32)
        FOR_SAMPLES(float, values[i] = sample)
    else
        FOR_SAMPLES(double, values[i] = sample)
    return inexact;
}

// MAX + 1 is a power of two, so a double holds it even where it cannot hold MAX.
#define STORE_INTEGER(TYPE, MIN, MAX)                                                              \
    for (size_t i = 0; i < count; i++) {                                                           \
        const double whole = rint(values[i]);                                                      \
        if (whole >= (double)(MIN) && whole < (double)(MAX) + 1) {                                 \
            ((TYPE *)samples)[i] = (TYPE)whole;                                                    \
            losses.rounded += whole != values[i];                                                  \
        } else {                                                                                   \
            ((TYPE *)samples)[i] = isnan(whole) ? 0 : whole < 0 ? (MIN) : (MAX);                   \
            losses.out_of_range++;                                                                 \
        }                                                                                          \
    }

#define STORE_FLOAT(TYPE, NARROW, WIDEN)                                                           \
    for (size_t i = 0; i < count; i++) {                                                           \
        const TYPE sample = ((TYPE *)samples)[i] = NARROW(values[i]);                              \
        const double stored = WIDEN(sample);                                                       \
        if (stored != values[i] && !isnan(stored)) {                                               \
            losses.rounded += !isinf(stored);                                                      \
            losses.out_of_range += isinf(stored) != 0;                                             \
        }                                                                                          \
    }

static vxs_sample_losses store(uint32_t type, const double *restrict values, size_t count,
                               void *restrict samples)
{
    vxs_sample_losses losses = {0};
    if (type == VXS_BOOL)
        STORE_INTEGER(uint8_t, 0, 1)
    else if (type == VXS_UINT8)
        STORE_INTEGER(uint8_t, 0, UINT8_MAX)
    else if (type == VXS_INT8)
        STORE_INTEGER(int8_t, INT8_MIN, INT8_MAX)
    else if (type == VXS_UINT16)
        STORE_INTEGER(uint16_t, 0, UINT16_MAX)
    else if (type == VXS_INT16)
        STORE_INTEGER(int16_t, INT16_MIN, INT16_MAX)
    else if (type == VXS_UINT32)
        STORE_INTEGER(uint32_t, 0, UINT32_MAX)
    else if (type == VXS_INT32)
        STORE_INTEGER(int32_t, INT32_MIN, INT32_MAX)
    else if (type == VXS_UINT64)
        STORE_INTEGER(uint64_t, 0, UINT64_MAX)
    else if (type == VXS_INT64)
        STORE_INTEGER(int64_t, INT64_MIN, INT64_MAX)
    else if (type == VXS_FLOAT16)
        STORE_FLOAT(uint16_t, to_half, from_half)
    else if (type == VXS_FLOAT32)
        STORE_FLOAT(float, (float), (double))
    else
        memcpy(samples, values, count * sizeof *values);
    return losses;
}

static bool is_long_integer(const vxs_sample_type *type)
{
    return type->size == 8 && type->kind != 'f';
}

// Between int64 and uint64, which share the values whose top bit is clear.
static void change_sign(const uint64_t *samples, size_t count, uint64_t limit, uint64_t *converted,
                        vxs_sample_losses *losses)
{
    for (size_t i = 0; i < count; i++) {
        converted[i] = samples[i] >> 63 ? limit : samples[i];
        losses->out_of_range += samples[i] >> 63;
    }
}

static size_t scale(const vxs_sample_type *from, vxs_scaling scaling, size_t count, double *values)
{
    size_t past_float = 0;
    for (size_t i = 0; from->size >= 4 && i < count; i++)
        past_float += (float)values[i] != values[i] && !isnan(values[i]);
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] * scaling.slope + scaling.intercept;
    return past_float;
}

static void convert_chunk(const vxs_sample_type *from, const void *samples, size_t count,
                          vxs_scaling scaling, const vxs_sample_type *to, void *converted,
                          vxs_sample_losses *losses)
{
    double values[CHUNK];
    const bool is_scaled = vxs_scaling_is_set(scaling);
    const size_t past_double = load(from->id, samples, count, values);
    const size_t past_float = is_scaled ? scale(from, scaling, count, values) : 0;
    vxs_sample_losses lost = store(to->id, values, count, converted);
    if (is_scaled && to->id == VXS_FLOAT32)
        lost.rounded = past_float;
    if (to->kind == 'f' && to->size >= 4 && past_double > lost.rounded)
        lost.rounded = past_double;
    losses->rounded += lost.rounded;
    losses->out_of_range += lost.out_of_range;
}

void vxs_samples_convert(const vxs_sample_type *from, const void *samples, size_t count,
                         vxs_scaling scaling, const vxs_sample_type *to, void *converted,
                         vxs_sample_losses *losses)
{
    if (!vxs_scaling_is_set(scaling)) {
        if (from == to) {
            memcpy(converted, samples, count * to->size);
            return;
        }
        if (is_long_integer(from) && is_long_integer(to)) {
            change_sign(samples, count, to->id == VXS_INT64 ? INT64_MAX : 0, converted, losses);
            return;
        }
        if (to->id == VXS_FLOAT32 && widen_to_floats(from->id, samples, count, converted))
            return;
    }
    for (size_t at = 0; at < count; at += CHUNK)
        convert_chunk(from, (const unsigned char *)samples + at * from->size,
                      vxs_io_min(count - at, CHUNK), scaling, to,
                      (unsigned char *)converted + at * to->size, losses);
}
