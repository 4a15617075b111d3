// The plan of a distance transform, which distance.c makes and distance_sweeps.c runs.
#pragma once

#include "ops/core/operation.h"

// How the kernels of cl/ops/distance.cl represent sites, which are the packed coordinates of the
// nearest zero so far, and costs.
typedef struct vxs_distance_plan {
    uint32_t x_shift, y_shift;
    bool is_wide;      // 64 bits, and not 32.
    bool has_weights;  // The spacings differ, so costs are reals.
    double weights[4]; // For x, y and z, and then the length of a cost of 1.
} vxs_distance_plan;

// `op->state` is the plan. The result is the distances in the working type, or if it has three
// channels, the coordinates of the nearest zeros.
vxs_status vxs_distance_run(vxs_op *op);
