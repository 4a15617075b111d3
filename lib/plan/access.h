// What one stencil among several that are fused does with one field.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { VXS_MAX_MEMBERS = 8 };

typedef struct vxs_access {
    uint32_t reach[3][2]; // Of its taps along each axis: below, and above.
    uint32_t tap_count, lead;
    bool is_read, is_written; // Reads at computed places do not count.
} vxs_access;
