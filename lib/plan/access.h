// How one member of a fused pass reads and writes one field. plan/levels.h explains members.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { VXS_MAX_MEMBERS = 8 };

// Counts rows along x: `all` hold the voxel or one of its taps, and `shifted` hold a tap whose dx
// is not 0.
typedef struct vxs_row_counts {
    uint32_t all, shifted;
} vxs_row_counts;

typedef struct vxs_access {
    uint32_t reach[3][2]; // How far its taps go along each axis: below, then above.
    uint32_t tap_count, lead;
    vxs_row_counts rows;
    bool is_read, is_written; // Reads at computed places do not count.
} vxs_access;
