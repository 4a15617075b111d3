// Launch grids: whole work-groups that cover the work, within a device's and a kernel's limits.
#pragma once

#include "plan/limits.h"
#include "support/error.h"

typedef struct vxs_grid {
    uint32_t group[3];  // Work-items in a group.
    uint32_t groups[3]; // Rounded up, so there may be surplus items.
} vxs_grid;

vxs_grid vxs_grid_cover(const uint32_t items[3], const uint32_t group[3]);

// A group of about `wanted` items, at most `widest` of them along x, that suits `items`.
void vxs_group_choose(const vxs_limits *limits, const uint32_t items[3], uint32_t wanted,
                      uint32_t widest, uint32_t group[3]);

// Refuses a group that the caller insists on and the limits forbid.
vxs_status vxs_group_check(const vxs_limits *limits, const uint32_t group[3]);
