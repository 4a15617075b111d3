// The staged schedule, for built-in filters whose window is an argument. See
// cl/schedules/staged.cl.
#pragma once

#include "plan/schedule.h"

// Users cannot ask for it, so it is not among the public constants.
enum { VXS_SCHEDULE_STAGED = VXS_SCHEDULE_ONCE + 1 };

typedef struct vxs_staging {
    uint32_t size[3];        // Of the window. 0 for a stencil that has another schedule.
    uint32_t taps;           // The most that are folded for a voxel, over all sweeps.
    uint32_t reach;          // Along z, on its farther side.
    uint32_t is_run_extreme; // The least or greatest value over a footprint's runs.
    uint32_t is_line;        // It may be staged in two parts, each in half of the local memory.
} vxs_staging;

// The schedule's `block` is the lanes of a vector, a block's states, and the voxels of local
// memory. `tile[1]` is a work-item's blocks. None of these depend on the window's size, and the
// rest is not compiled in. Fails if local memory is too small.
vxs_status vxs_staged_plan(const vxs_limits *limits, const vxs_work *work,
                           const vxs_staging *staging, vxs_schedule *out);
