// Decides where the panels of slices or projections and their annotations go. Needs no voxels.
#pragma once

#include "io/bytes/messages.h"

enum { VXS_SHEET_GAP = 8 }; // Pixels between and around the panels.

// A voxel axis as it runs along a row or down a column of pixels.
typedef struct vxs_direction {
    int axis;
    bool is_reversed;
} vxs_direction;

typedef struct vxs_panel {
    int across;
    vxs_direction right, down;
    const char *letters; // The subject's sides at its left, right, top and bottom; or NULL.
    uint32_t left, top, width, height;
} vxs_panel;

typedef struct vxs_scale_bar {
    uint32_t length; // In `unit`; 0 for no bar.
    const char *unit;
    char text[16];
    uint32_t right, middle, width; // In pixels. The text stands to its left.
} vxs_scale_bar;

typedef struct vxs_sheet {
    vxs_panel panels[3];
    uint32_t count;
    bool is_graph; // The only panel's plane is a line, which is drawn as a graph.
    uint32_t width, height;
    uint32_t text_height, outline; // Both grow with the panels.
    vxs_scale_bar bar;
} vxs_sheet;

// Whether a picture with that VXS_ACROSS_* shows the plane across an axis.
bool vxs_is_plane_shown(const uint32_t size[3], uint32_t axis, int across);

// Gives the length and direction of each voxel axis. Returns false if the geometry has no
// transform, or a singular one.
bool vxs_measure_axes(const vxs_geometry *geometry, double lengths[3], double cosines[3][3]);

// Refuses annotations that the geometry cannot give, or that do not fit. `path` is for messages.
vxs_status vxs_sheet_lay_out(const char *path, const vxs_picture_desc *desc, const uint32_t size[3],
                             vxs_sheet *sheet);
