// Launch grids: whole work-groups that cover the work, within a device's and a kernel's limits.
#pragma once

#include "plan/limits.h"
#include "support/error.h"

typedef struct vxs_grid {
    uint32_t group[3];  // Work-items in a group.
    uint32_t groups[3]; // Rounded up, so there may be surplus items.
} vxs_grid;

vxs_grid vxs_grid_cover(const uint32_t items[3], const uint32_t group[3]);

// Chooses a group of about `wanted` work-items, at most `widest` along x, for a launch of `items`.
void vxs_group_choose(const vxs_limits *limits, const uint32_t items[3], uint32_t wanted,
                      uint32_t widest, uint32_t group[3]);

// Fails if a group size that the caller has asked for exceeds the limits.
vxs_status vxs_group_check(const vxs_limits *limits, const uint32_t group[3]);
