// The staged schedule, for built-in filters whose window is an argument. See
// cl/schedules/staged.cl.
#pragma once

#include "plan/schedule.h"

// Users cannot ask for it, so it is not among the public constants.
enum { VXS_SCHEDULE_STAGED = VXS_SCHEDULE_ONCE + 1 };

typedef struct vxs_staging {
    uint32_t size[3];        // Of the window. 0 for a stencil that has another schedule.
    uint32_t taps;           // The most that are folded for a voxel, over all sweeps.
    uint32_t reach;          // Along z: the larger of the two sides.
    uint32_t is_run_extreme; // The filter is a minimum or maximum over a footprint's runs.
    uint32_t is_line;        // The window may be staged in two parts, each in half of local memory.
} vxs_staging;

// Reuses fields of the schedule. block[0] is the lanes of a vector, block[1] the states in a block,
// block[2] the voxels of local memory, and tile[1] the blocks of a work-item. Only these are
// compiled in, and none depends on the window's size. Fails if local memory is too small.
vxs_status vxs_staged_plan(const vxs_limits *limits, const vxs_work *work,
                           const vxs_staging *staging, vxs_schedule *out);
