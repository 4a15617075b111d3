#include "samples.h"

#include <math.h>
#include <string.h>

static const vxs_sample_type types[] = {
    {"float32", VXS_FLOAT32, 'f', 4}, {"float16", VXS_FLOAT16, 'f', 2},
    {"float64", VXS_FLOAT64, 'f', 8}, {"uint8", VXS_UINT8, 'u', 1},
    {"uint16", VXS_UINT16, 'u', 2},   {"uint32", VXS_UINT32, 'u', 4},
    {"uint64", VXS_UINT64, 'u', 8},   {"int8", VXS_INT8, 'i', 1},
    {"int16", VXS_INT16, 'i', 2},     {"int32", VXS_INT32, 'i', 4},
    {"int64", VXS_INT64, 'i', 8},     {"bool", VXS_BOOL, 'b', 1},
};

const vxs_sample_type *vxs_sample_type_find(uint32_t id)
{
    for (size_t i = 0; i < VXS_IO_COUNT(types); i++) {
        if (types[i].id == id)
            return &types[i];
    }
    return NULL;
}

const vxs_sample_type *vxs_sample_type_match(char kind, uint64_t size)
{
    for (size_t i = 0; i < VXS_IO_COUNT(types); i++) {
        if (types[i].kind == kind && types[i].size == size)
            return &types[i];
    }
    return NULL;
}

const char *vxs_sample_type_name(uint32_t type)
{
    const vxs_sample_type *found = vxs_sample_type_find(type);
    return found ? found->name : NULL;
}

vxs_status vxs_sample_type_parse(const char *name, uint32_t *type)
{
    if (!name || !type)
        return vxs_io_fail(VXS_ERR_INVALID, NULL, "parsing a sample type needs name and type");
    for (size_t i = 0; i < VXS_IO_COUNT(types); i++) {
        if (strcmp(types[i].name, name) == 0) {
            *type = types[i].id;
            return VXS_OK;
        }
    }
    return vxs_io_fail(VXS_ERR_INVALID, NULL,
                       "'%.64s' is no sample type; use float16, float32, float64, uint8, uint16, "
                       "uint32, uint64, int8, int16, int32, int64 or bool",
                       name);
}

bool vxs_host_is_big_endian(void)
{
    const uint16_t one = 1;
    return *(const unsigned char *)&one == 0;
}

static inline void swap_each(unsigned char *bytes, size_t size, size_t count)
{
    for (size_t i = 0; i < count; i++, bytes += size) {
        for (size_t low = 0; low < size / 2; low++) {
            const unsigned char kept = bytes[low];
            bytes[low] = bytes[size - 1 - low];
            bytes[size - 1 - low] = kept;
        }
    }
}

// Here and below, constant sizes let the compiler make single moves.
void vxs_samples_swap(void *samples, size_t size, size_t count)
{
    if (size == 2)
        swap_each(samples, 2, count);
    else if (size == 4)
        swap_each(samples, 4, count);
    else if (size == 8)
        swap_each(samples, 8, count);
}

static inline void copy_each(unsigned char *to, size_t to_stride, const unsigned char *from,
                             size_t from_stride, size_t size, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_stride * size, from + i * from_stride * size, size);
}

void vxs_samples_copy(void *to, size_t to_stride, const void *from, size_t from_stride, size_t size,
                      size_t count)
{
    if (size == 1)
        copy_each(to, to_stride, from, from_stride, 1, count);
    else if (size == 2)
        copy_each(to, to_stride, from, from_stride, 2, count);
    else if (size == 4)
        copy_each(to, to_stride, from, from_stride, 4, count);
    else
        copy_each(to, to_stride, from, from_stride, 8, count);
}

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

static uint16_t to_half(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint32_t sign = bits >> 16 & 0x8000;
    const float magnitude = fabsf(value);
    if (isnan(value))
        return (uint16_t)(sign | 0x7e00);
    if (magnitude >= 65520.0f) // Halfway from the largest half to the next power of two.
        return (uint16_t)(sign | 0x7c00);
    if (magnitude < 0x1p-14f)
        return (uint16_t)(sign | (uint32_t)rintf(magnitude * 0x1p24f));
    const uint32_t rebased = (bits & 0x7fffffff) - (112u << 23);
    return (uint16_t)(sign | (rebased + 0xfff + (rebased >> 13 & 1)) >> 13);
}

// Runs BODY with `sample` as each of the samples in turn.
#define FOR_SAMPLES(TYPE, BODY)                                                                    \
    for (size_t i = 0; i < count; i++) {                                                           \
        const TYPE sample = ((const TYPE *)samples)[i];                                            \
        BODY;                                                                                      \
    }

// END is the first float past the type's range, from which a cast back would be undefined.
#define DECODE_WIDE(TYPE, END)                                                                     \
    FOR_SAMPLES(TYPE, values[i] = (float)sample;                                                   \
                exact &= values[i] < (END) && (TYPE)values[i] == sample)

bool vxs_samples_decode(uint32_t type, const void *samples, size_t count, float *values)
{
    bool exact = true;
    switch (type) {
    case VXS_BOOL:
        FOR_SAMPLES(uint8_t, values[i] = sample ? 1.0f : 0.0f)
        break;
    case VXS_UINT8:
        FOR_SAMPLES(uint8_t, values[i] = sample)
        break;
    case VXS_INT8:
        FOR_SAMPLES(int8_t, values[i] = sample)
        break;
    case VXS_UINT16:
        FOR_SAMPLES(uint16_t, values[i] = sample)
        break;
    case VXS_INT16:
        FOR_SAMPLES(int16_t, values[i] = sample)
        break;
    case VXS_UINT32:
        DECODE_WIDE(uint32_t, 0x1p32f)
        break;
    case VXS_INT32:
        DECODE_WIDE(int32_t, 0x1p31f)
        break;
    case VXS_UINT64:
        DECODE_WIDE(uint64_t, 0x1p64f)
        break;
    case VXS_INT64:
        DECODE_WIDE(int64_t, 0x1p63f)
        break;
    case VXS_FLOAT16:
        FOR_SAMPLES(uint16_t, values[i] = from_half(sample))
        break;
    case VXS_FLOAT64:
        FOR_SAMPLES(double, values[i] = (float)sample;
                    exact &= values[i] == sample || isnan(sample))
        break;
    default:
        memcpy(values, samples, count * sizeof *values);
    }
    return exact;
}

// The sample with more digits than its float has, which an intercept may bring to the front.
static double precise_sample(uint32_t type, const void *samples, size_t i, float decoded)
{
    switch (type) {
    case VXS_UINT32:
        return ((const uint32_t *)samples)[i];
    case VXS_INT32:
        return ((const int32_t *)samples)[i];
    case VXS_UINT64:
        return (double)((const uint64_t *)samples)[i];
    case VXS_INT64:
        return (double)((const int64_t *)samples)[i];
    case VXS_FLOAT64:
        return ((const double *)samples)[i];
    default:
        return decoded;
    }
}

bool vxs_samples_decode_scaled(uint32_t type, const void *samples, size_t count, double slope,
                               double intercept, float *values)
{
    bool exact = vxs_samples_decode(type, samples, count, values);
    for (size_t i = 0; i < count; i++) {
        const double value = precise_sample(type, samples, i, values[i]) * slope + intercept;
        values[i] = (float)value;
        exact &= !isinf(values[i]) || isinf(value);
    }
    return exact;
}

// MAX + 1 is a power of two, so a float holds it even where it cannot hold MAX.
#define ENCODE_INTEGER(TYPE, MIN, MAX)                                                             \
    for (size_t i = 0; i < count; i++) {                                                           \
        const float whole = rintf(values[i]);                                                      \
        if (whole >= (float)(MIN) && whole < (float)(MAX) + 1.0f) {                                \
            ((TYPE *)samples)[i] = (TYPE)whole;                                                    \
            rounded += whole != values[i];                                                         \
        } else {                                                                                   \
            ((TYPE *)samples)[i] = isnan(whole) ? 0 : whole < 0 ? (MIN) : (MAX);                   \
            out_of_range++;                                                                        \
        }                                                                                          \
    }

static void encode_halves(const float *values, size_t count, uint16_t *halves,
                          vxs_sample_losses *losses)
{
    for (size_t i = 0; i < count; i++) {
        halves[i] = to_half(values[i]);
        const float stored = from_half(halves[i]);
        if (isinf(stored) && !isinf(values[i]))
            losses->out_of_range++;
        else if (stored != values[i] && !isnan(stored))
            losses->rounded++;
    }
}

void vxs_samples_encode(uint32_t type, const float *values, size_t count, void *samples,
                        vxs_sample_losses *losses)
{
    uint64_t rounded = 0, out_of_range = 0;
    switch (type) {
    case VXS_BOOL:
        ENCODE_INTEGER(uint8_t, 0, 1)
        break;
    case VXS_UINT8:
        ENCODE_INTEGER(uint8_t, 0, UINT8_MAX)
        break;
    case VXS_INT8:
        ENCODE_INTEGER(int8_t, INT8_MIN, INT8_MAX)
        break;
    case VXS_UINT16:
        ENCODE_INTEGER(uint16_t, 0, UINT16_MAX)
        break;
    case VXS_INT16:
        ENCODE_INTEGER(int16_t, INT16_MIN, INT16_MAX)
        break;
    case VXS_UINT32:
        ENCODE_INTEGER(uint32_t, 0, UINT32_MAX)
        break;
    case VXS_INT32:
        ENCODE_INTEGER(int32_t, INT32_MIN, INT32_MAX)
        break;
    case VXS_UINT64:
        ENCODE_INTEGER(uint64_t, 0, UINT64_MAX)
        break;
    case VXS_INT64:
        ENCODE_INTEGER(int64_t, INT64_MIN, INT64_MAX)
        break;
    case VXS_FLOAT16:
        encode_halves(values, count, samples, losses);
        break;
    case VXS_FLOAT64:
        for (size_t i = 0; i < count; i++)
            ((double *)samples)[i] = values[i];
        break;
    default:
        memcpy(samples, values, count * sizeof *values);
    }
    losses->rounded += rounded;
    losses->out_of_range += out_of_range;
}
