// Turns planes of a volume, or a ray-cast, into pixels. Uses no device and no file.
#pragma once

#include "io/picture/canvas.h"
#include "io/picture/layout.h"

typedef struct vxs_planes {
    uint32_t size[3], channels; // The volume's.
    // values[a] is the plane across axis a, as a dense volume whose size along a is 1. There are
    // three, or just one, and the others are NULL.
    float *values[3];
    uint64_t *labels[3];   // In place of `values`, for VXS_COLOURS_LABELS.
    uint64_t *outlined[3]; // The labels whose outlines are drawn on top; or NULL.
} vxs_planes;

static inline size_t vxs_plane_voxels(const vxs_planes *planes, int across)
{
    return (size_t)planes->size[(across + 1) % 3] * planes->size[(across + 2) % 3];
}

// The fourth channel is alpha by custom, and is not shown.
static inline uint32_t vxs_planes_shown_channels(const vxs_planes *planes)
{
    return planes->channels < 3 ? planes->channels : 3;
}

static inline bool vxs_is_window(const float ends[2])
{
    return ends[0] != ends[1];
}

// The display windows that were chosen from the values of some planes.
typedef struct vxs_windows {
    // One for all channels, and one for each. `own` is zeros for a single channel.
    float shared[2], own[3][2];
    bool has_padding; // The planes hold a padding value, which the windows leave out.
} vxs_windows;

// Sets `info->window`. If a channel would be too dim in that window, every channel without a window
// gets its own, and `info->window` then spans those.
void vxs_windows_apply(const vxs_windows *windows, vxs_picture_info *info);

static inline const float *vxs_channel_window(const vxs_picture_info *info, uint32_t channel)
{
    return vxs_is_window(info->channel_windows[channel]) ? info->channel_windows[channel]
                                                         : info->window;
}

typedef struct vxs_planes_style {
    vxs_sheet sheet;
    float windows[3][2]; // For each channel.
    uint32_t colours;    // A VXS_COLOURS_*.
    double label_fill;
} vxs_planes_style;

// These return false when out of memory. The caller frees the pixels.
bool vxs_planes_windows(const vxs_planes *planes, vxs_windows *out);
bool vxs_planes_draw(const vxs_planes *planes, const vxs_planes_style *style, vxs_canvas *canvas);
bool vxs_scene_draw(const float *rgba, uint32_t width, uint32_t height, vxs_canvas *canvas);
