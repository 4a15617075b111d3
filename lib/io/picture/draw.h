// Turns planes of a volume, or a ray-cast, into pixels. Uses no device and no file.
#pragma once

#include "io/bytes/messages.h"

typedef struct vxs_planes {
    uint32_t size[3], channels; // The volume's.
    // values[a] is the plane across axis a, as a dense volume whose size along a is 1. There are
    // three, or just one, and the others are NULL.
    float *values[3];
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

typedef struct vxs_canvas {
    uint32_t width, height, colours; // 1 for grey, 3 for RGB.
    uint8_t *pixels;
} vxs_canvas;

static inline bool vxs_is_window(const float ends[2])
{
    return ends[0] != ends[1];
}

// What suits the values of some planes.
typedef struct vxs_windows {
    float shared[2], own[3][2]; // The second is for each of several channels, else zeros.
    bool has_padding;           // A value below them that stands for no measurement.
} vxs_windows;

// Sets the window, and those of the channels that lack one and need it. The first then spans those.
void vxs_windows_apply(const vxs_windows *windows, vxs_picture_info *info);

static inline const float *vxs_channel_window(const vxs_picture_info *info, uint32_t channel)
{
    return vxs_is_window(info->channel_windows[channel]) ? info->channel_windows[channel]
                                                         : info->window;
}

typedef struct vxs_planes_style {
    vxs_geometry geometry;
    float windows[3][2];    // For each channel.
    uint32_t colours;       // A VXS_COLOURS_*.
    uint32_t width, height; // Zeros: what suits the planes.
} vxs_planes_style;

// Gives the length and direction of each voxel axis, unless there is no transform or a flat one.
bool vxs_measure_axes(const vxs_geometry *geometry, double lengths[3], double cosines[3][3]);

// The size of the canvas that drawing gives.
void vxs_planes_measure(const vxs_planes *planes, const vxs_planes_style *style, uint32_t *width,
                        uint32_t *height);

// These return false when out of memory. The caller frees the pixels.
bool vxs_planes_windows(const vxs_planes *planes, vxs_windows *out);
bool vxs_planes_draw(const vxs_planes *planes, const vxs_planes_style *style, vxs_canvas *canvas);
bool vxs_scene_draw(const float *rgba, uint32_t width, uint32_t height, vxs_canvas *canvas);
