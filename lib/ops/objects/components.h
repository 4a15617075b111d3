// Connected components of a volume of any size.
#pragma once

#include "ops/core/operation.h"

// Either labels, or the mask of the components that reach a seed.
typedef struct vxs_components {
    uint32_t structure;      // See cl/ops/components.cl.
    const vxs_operand *mask; // Its voxels that are not zero take part.
    bool inverts;            // Those that are zero do, and the resulting mask is inverted again.
    bool is_seeded;
    const vxs_operand *seeds; // May be NULL. They take part even where the mask is zero.
    uint32_t seeded_axes;     // A bit for each axis whose faces are seeds.
    uint64_t most_labels;     // That the result's type holds.
} vxs_components;

// Writes `op->to`, and sets the number of labels.
vxs_status vxs_components_write(vxs_op *op, const vxs_components *wanted, uint64_t *count);

// Up to which label a type holds them all.
uint64_t vxs_most_labels(uint32_t type);
