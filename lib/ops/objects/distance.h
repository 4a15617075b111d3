// What the plan of a distance hands to its sweeps.
#pragma once

#include "ops/core/operation.h"

// How the kernels of cl/ops/distance.cl hold sites and costs.
typedef struct vxs_distance_plan {
    uint32_t x_shift, y_shift;
    bool is_wide;      // 64 bits, and not 32.
    bool has_weights;  // The spacings differ, so costs are reals.
    double weights[4]; // For x, y and z, and then the length of a cost of 1.
} vxs_distance_plan;

// `op->state` is the plan. The result is distances in the working type, or with three channels
// places.
vxs_status vxs_distance_run(vxs_op *op);
