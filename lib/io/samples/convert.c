#include "io/samples/convert.h"

#include <math.h>

#include "support/checked.h"

enum { CHUNK = 1024 };

static void scale_chunk(const vxs_type_info *from, const void *samples, size_t count,
                        vxs_scaling scaling, const vxs_type_info *to, void *converted,
                        vxs_losses *losses)
{
    double values[CHUNK];
    vxs_losses loading = {0}, storing = {0};
    vxs_convert_counting(values, VXS_FLOAT64, samples, from->number, count, &loading);
    size_t past_float = 0;
    for (size_t i = 0; !vxs_type_fits_float(from->number) && i < count; i++)
        past_float += (float)values[i] != values[i] && !isnan(values[i]);
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] * scaling.slope + scaling.intercept;
    vxs_convert_counting(converted, to->number, values, VXS_FLOAT64, count, &storing);
    losses->rounded += to->number == VXS_FLOAT32   ? vxs_max(past_float, loading.rounded)
                       : to->number == VXS_FLOAT64 ? loading.rounded
                                                   : storing.rounded;
    losses->out_of_range += storing.out_of_range;
}

void vxs_samples_convert(const vxs_type_info *from, const void *samples, size_t count,
                         vxs_scaling scaling, const vxs_type_info *to, void *converted,
                         vxs_losses *losses)
{
    if (!vxs_scaling_is_set(scaling)) {
        vxs_convert_counting(converted, to->number, samples, from->number, count, losses);
        return;
    }
    for (size_t at = 0; at < count; at += CHUNK)
        scale_chunk(from, (const char *)samples + at * from->bytes, vxs_min(count - at, CHUNK),
                    scaling, to, (char *)converted + at * to->bytes, losses);
}
