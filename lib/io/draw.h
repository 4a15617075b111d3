// Turns the middle planes of a volume into pixels. Uses no device and no file.
#pragma once

#include "support.h"

typedef struct vxs_planes {
    uint32_t size[3], channels; // The volume's.
    // values[a] is the plane across axis a, as a dense volume whose size along a is 1. A volume of
    // one or two dimensions has just one plane; the others are NULL.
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

// Both return false when out of memory. The caller frees the pixels.
bool vxs_planes_window(const vxs_planes *planes, float window[2]);
bool vxs_planes_draw(const vxs_planes *planes, const vxs_geometry *geometry, const float window[2],
                     vxs_canvas *canvas);
