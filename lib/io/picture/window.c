// Chooses the values that a picture shows at the ends of its colour map.
#include <math.h>
#include <stdlib.h>

#include "io/picture/draw.h"

enum { MAX_RANKED = 1 << 18, OUTLIER_SHARE = 500 }; // One value in 500 is clipped at each end.

typedef struct value_sample {
    float *ranked; // A uniform sample of the finite values.
    uint64_t seen, random;
    float min, max;
} value_sample;

// Reservoir sampling: a fixed stride could fall in step with the rows or the channels.
static void observe(value_sample *s, float value)
{
    if (!isfinite(value))
        return;
    s->min = fminf(s->min, value);
    s->max = fmaxf(s->max, value);
    s->random = s->random * UINT64_C(6364136223846793005) + 1;
    const uint64_t slot = s->seen < MAX_RANKED ? s->seen : (s->random >> 24) % (s->seen + 1);
    if (slot < MAX_RANKED)
        s->ranked[slot] = value;
    s->seen++;
}

static int compare_floats(const void *a, const void *b)
{
    const float first = *(const float *)a, second = *(const float *)b;
    return (first > second) - (first < second);
}

static bool try_window(float low, float high, float window[2])
{
    window[0] = low;
    window[1] = high;
    return low < high;
}

static void choose_window(const value_sample *s, float window[2])
{
    const size_t count = vxs_min(s->seen, MAX_RANKED), outliers = count / OUTLIER_SHARE;
    qsort(s->ranked, count, sizeof *s->ranked, compare_floats);
    if (count > 0 && (try_window(s->ranked[outliers], s->ranked[count - 1 - outliers], window) ||
                      try_window(s->min, s->max, window) || // A few spots on a flat ground.
                      try_window(fminf(s->min, 0), fmaxf(s->max, 0), window))) // One value.
        return;
    try_window(0, 1, window);
}

bool vxs_planes_window(const vxs_planes *planes, float window[2])
{
    value_sample s = {
        .ranked = malloc(MAX_RANKED * sizeof(float)), .min = INFINITY, .max = -INFINITY};
    if (!s.ranked)
        return false;
    for (int across = 0; across < 3; across++) {
        const size_t voxels = planes->values[across] ? vxs_plane_voxels(planes, across) : 0;
        for (size_t i = 0; i < voxels; i++) {
            for (uint32_t c = 0; c < vxs_planes_shown_channels(planes); c++)
                observe(&s, planes->values[across][i * planes->channels + c]);
        }
    }
    choose_window(&s, window);
    free(s.ranked);
    return true;
}
