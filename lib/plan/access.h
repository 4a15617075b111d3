// What one stencil among several that are fused does with one field.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { VXS_MAX_MEMBERS = 8 };

// The rows that hold a voxel or one of its taps, and those in which a tap lies off the voxel's x.
typedef struct vxs_row_counts {
    uint32_t all, shifted;
} vxs_row_counts;

typedef struct vxs_access {
    uint32_t reach[3][2]; // Of its taps along each axis: below, and above.
    uint32_t tap_count, lead;
    vxs_row_counts rows;
    bool is_read, is_written; // Reads at computed places do not count.
} vxs_access;
