// Chooses the values that a picture shows at the ends of its colour map.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/picture/draw.h"

enum { MAX_RANKED = 1 << 18, OUTLIER_SHARE = 500 }; // One value in 500 is clipped at each end.

typedef struct value_sample {
    float *ranked; // A uniform sample of the finite values.
    uint64_t seen, random;
    float min, max;
    float corner; // The least value in a corner of a plane.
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

// Counts the values at the start of `ranked` that are padding. A CT scanner fills the corners
// outside its field of view with one negative value, far below that of air. Two other cases must
// not count. The background of a mask or a phantom has no noisy second background above it. The
// minimum of a signed field covers few voxels, or lies away from the corners.
static size_t count_padding(const float *ranked, size_t count, float corner)
{
    enum { LEAST_LEVELS = 32, PART = 8, RIM_SHARE = 32 };
    size_t padding = 0, levels = 0;
    while (padding < count && ranked[padding] == corner && corner < 0)
        padding++;
    for (size_t i = padding + 1; i < count; i++)
        levels += ranked[i] != ranked[i - 1];
    if (padding <= count / OUTLIER_SHARE || levels < LEAST_LEVELS)
        return 0;
    const size_t rest = count - padding;
    const double air = ranked[padding + rest / RIM_SHARE];
    const double part = (ranked[count - 1 - rest / OUTLIER_SHARE] - air) / PART;
    const bool has_background = ranked[padding + rest / PART] - air < part;
    if (!has_background || air - corner <= part)
        return 0;
    // Resampling blends padding and air at the rim of the field of view.
    while (ranked[padding] < air - part / 4)
        padding++;
    return padding;
}

// Returns whether padding was left out.
static bool choose_window(const value_sample *s, float window[2])
{
    const size_t all = vxs_min(s->seen, MAX_RANKED);
    qsort(s->ranked, all, sizeof *s->ranked, compare_floats);
    const size_t padding = count_padding(s->ranked, all, s->corner),
                 outliers = (all - padding) / OUTLIER_SHARE;
    if (all == 0 ||
        !(try_window(s->ranked[padding + outliers], s->ranked[all - 1 - outliers], window) ||
          try_window(s->min, s->max, window) || // A few spots on a constant background.
          try_window(fminf(s->min, 0), fmaxf(s->max, 0), window))) // One value.
        try_window(0, 1, window);
    return padding > 0;
}

static value_sample take_sample(const vxs_planes *planes, uint32_t first_channel, uint32_t channels,
                                float *ranked)
{
    value_sample s = {.min = INFINITY, .max = -INFINITY, .corner = INFINITY};
    s.ranked = ranked;
    for (int across = 0; across < 3; across++) {
        const size_t voxels = planes->values[across] ? vxs_plane_voxels(planes, across) : 0;
        const size_t row = planes->size[across == 0 ? 1 : 0];
        for (size_t i = 0; i < voxels; i++) {
            const float *voxel = planes->values[across] + i * planes->channels;
            const bool is_corner = i == 0 || i == row - 1 || i == voxels - row || i == voxels - 1;
            for (uint32_t c = first_channel; c < first_channel + channels; c++) {
                observe(&s, voxel[c]);
                s.corner = is_corner ? fminf(s.corner, voxel[c]) : s.corner;
            }
        }
    }
    return s;
}

bool vxs_planes_windows(const vxs_planes *planes, vxs_windows *out)
{
    float *ranked = malloc(MAX_RANKED * sizeof *ranked);
    if (!ranked)
        return false;
    const uint32_t channels = vxs_planes_shown_channels(planes);
    value_sample s = take_sample(planes, 0, channels, ranked);
    *out = (vxs_windows){0};
    out->has_padding = choose_window(&s, out->shared);
    for (uint32_t c = 0; channels > 1 && c < channels; c++) {
        s = take_sample(planes, c, 1, ranked);
        if (s.min < s.max)
            choose_window(&s, out->own[c]);
        else
            memcpy(out->own[c], out->shared, sizeof out->shared);
    }
    free(ranked);
    return true;
}

// A shared window is preferred, because it keeps the colours of a photograph and the proportions of
// a vector.
void vxs_windows_apply(const vxs_windows *windows, vxs_picture_info *info)
{
    memcpy(info->window, windows->shared, sizeof info->window);
    bool has_dim_channel = false;
    for (int c = 0; c < 3; c++) {
        const double width = (double)windows->own[c][1] - windows->own[c][0];
        has_dim_channel |= width > 0 && 2 * width < (double)windows->shared[1] - windows->shared[0];
    }
    for (int c = 0; has_dim_channel && c < 3 && vxs_is_window(windows->own[c]); c++) {
        float *own = info->channel_windows[c];
        if (!vxs_is_window(own))
            memcpy(own, windows->own[c], sizeof windows->own[c]);
        info->window[0] = c ? fminf(info->window[0], own[0]) : own[0];
        info->window[1] = c ? fmaxf(info->window[1], own[1]) : own[1];
    }
}
