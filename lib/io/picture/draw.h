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

typedef struct vxs_planes_style {
    vxs_geometry geometry;
    float window[2];
    uint32_t colours;       // A VXS_COLOURS_*.
    uint32_t width, height; // Zeros: what suits the planes.
} vxs_planes_style;

// Gives the length and direction of each voxel axis, unless there is no transform or a flat one.
bool vxs_measure_axes(const vxs_geometry *geometry, double lengths[3], double cosines[3][3]);

// The size of the canvas that drawing gives.
void vxs_planes_measure(const vxs_planes *planes, const vxs_planes_style *style, uint32_t *width,
                        uint32_t *height);

// These return false when out of memory. The caller frees the pixels.
bool vxs_planes_window(const vxs_planes *planes, float window[2]);
bool vxs_planes_draw(const vxs_planes *planes, const vxs_planes_style *style, vxs_canvas *canvas);
bool vxs_scene_draw(const float *rgba, uint32_t width, uint32_t height, vxs_canvas *canvas);
