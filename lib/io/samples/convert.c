#include "io/samples/convert.h"

#include <math.h>
#include <string.h>

#include "support/checked.h"
#include "support/convert.h"

enum { CHUNK = 1024 };

// As a double, the greatest 64-bit integer looks like this number, which its type cannot hold.
static double past_range(const vxs_type_info *type)
{
    return type->number == VXS_INT64 ? 0x1p63 : type->number == VXS_UINT64 ? 0x1p64 : NAN;
}

static size_t count_unequal(const void *a, const void *b, size_t count)
{
    size_t unequal = 0;
    for (size_t at = 0; at < count * sizeof(uint64_t); at += sizeof(uint64_t))
        unequal += memcmp((const char *)a + at, (const char *)b + at, sizeof(uint64_t)) != 0;
    return unequal;
}

// How many 64-bit integers were rounded on their way to `values`.
static size_t count_past_double(const vxs_type_info *type, const void *samples,
                                const double *values, size_t count)
{
    uint64_t back[CHUNK];
    vxs_convert_values(back, type->number, values, VXS_FLOAT64, count);
    const double end = past_range(type);
    for (size_t i = 0; i < count; i++)
        back[i] = values[i] == end ? 0 : back[i];
    return count_unequal(samples, back, count);
}

static vxs_sample_losses count_losses(const double *values, const vxs_type_info *type,
                                      const void *converted, size_t count)
{
    double stored[CHUNK];
    vxs_convert_values(stored, VXS_FLOAT64, converted, type->number, count);
    const double end = past_range(type);
    vxs_sample_losses losses = {0};
    for (size_t i = 0; i < count; i++) {
        if ((stored[i] == values[i] && values[i] != end) || isnan(stored[i]))
            continue;
        const bool is_outside = type->kind == 'f'
                                    ? isinf(stored[i]) != 0
                                    : rint(values[i]) != stored[i] || values[i] == end;
        losses.out_of_range += is_outside;
        losses.rounded += !is_outside;
    }
    return losses;
}

// Returns how many of the samples have more digits than a float.
static size_t scale(const vxs_type_info *from, vxs_scaling scaling, size_t count, double *values)
{
    size_t past_float = 0;
    for (size_t i = 0; from->bytes >= 4 && i < count; i++)
        past_float += (float)values[i] != values[i] && !isnan(values[i]);
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] * scaling.slope + scaling.intercept;
    return past_float;
}

static void store(uint8_t *to, uint32_t to_type, const void *from, uint32_t from_type, size_t count)
{
    vxs_convert_values(to, to_type == VXS_BOOL ? VXS_UINT8 : to_type, from, from_type, count);
    for (size_t i = 0; to_type == VXS_BOOL && i < count; i++)
        to[i] = to[i] != 0;
}

static void convert_chunk(const vxs_type_info *from, const void *samples, size_t count,
                          vxs_scaling scaling, const vxs_type_info *to, void *converted,
                          vxs_sample_losses *losses)
{
    double values[CHUNK];
    vxs_convert_values(values, VXS_FLOAT64, samples, from->number, count);
    const bool is_scaled = vxs_scaling_is_set(scaling);
    const bool is_long = vxs_type_is_long_integer(from->number);
    const size_t past_double = is_long ? count_past_double(from, samples, values, count) : 0;
    const size_t past_float = is_scaled ? scale(from, scaling, count, values) : 0;
    if (is_long && !is_scaled)
        store(converted, to->number, samples, from->number, count);
    else
        store(converted, to->number, values, VXS_FLOAT64, count);

    vxs_sample_losses lost = count_losses(values, to, converted, count);
    if (is_long && !is_scaled && vxs_type_is_long_integer(to->number))
        lost = (vxs_sample_losses){.out_of_range = count_unequal(samples, converted, count)};
    if (is_scaled && to->number == VXS_FLOAT32)
        lost.rounded = past_float;
    if (to->kind == 'f' && to->bytes >= 4)
        lost.rounded = vxs_max(lost.rounded, past_double);
    losses->rounded += lost.rounded;
    losses->out_of_range += lost.out_of_range;
}

static bool holds_all(uint32_t to, uint32_t from)
{
    return to == from || (to == VXS_FLOAT32 && vxs_type_fits_float(from)) ||
           (to == VXS_FLOAT64 && !vxs_type_is_long_integer(from));
}

void vxs_samples_convert(const vxs_type_info *from, const void *samples, size_t count,
                         vxs_scaling scaling, const vxs_type_info *to, void *converted,
                         vxs_sample_losses *losses)
{
    if (!vxs_scaling_is_set(scaling) && holds_all(to->number, from->number)) {
        vxs_convert_values(converted, to->number, samples, from->number, count);
        return;
    }
    for (size_t at = 0; at < count; at += CHUNK)
        convert_chunk(from, (const char *)samples + at * from->bytes, vxs_min(count - at, CHUNK),
                      scaling, to, (char *)converted + at * to->bytes, losses);
}
