// Connected components of a volume of any size.
#pragma once

#include "ops/core/operation.h"

// What to compute: either labels, or if `is_seeded` the mask of the components that contain a seed.
typedef struct vxs_components {
    uint32_t structure;      // See cl/ops/components.cl.
    const vxs_operand *mask; // Its non-zero voxels are the foreground.
    bool inverts; // The zeros are the foreground instead, and the resulting mask is inverted.
    bool is_seeded;
    // May be NULL. Seeds count as foreground, even where the mask is zero.
    const vxs_operand *seeds;
    uint32_t seeded_axes; // A bit for each axis whose faces are seeds.
    uint64_t most_labels; // The most that the result's type can hold.
} vxs_components;

// Writes `op->to`, and sets the number of labels.
vxs_status vxs_components_write(vxs_op *op, const vxs_components *wanted, uint64_t *count);

// The largest number up to which a type holds every label exactly.
uint64_t vxs_most_labels(uint32_t type);
