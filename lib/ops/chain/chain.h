// A chain is cut into file passes. Each takes the volume through its steps, whole or in chunks.
#pragma once

#include "ops/core/operation.h"
#include "support/checked.h"
#include "support/file.h"

// The part of the whole that a volume holds. Under the wrap rule it may overhang an end.
typedef struct vxs_held {
    int32_t first;
    uint32_t count;
} vxs_held;

typedef struct vxs_step {
    vxs_op op; // First, so that its callback finds the step.
    vxs_chain *chain;
    vxs_held held; // Of its result, in the chunk at hand.
} vxs_step;

// Between passes the volume is in a scratch file.
typedef struct vxs_file_pass {
    const vxs_op_shape *in, *out;
    vxs_step *steps;
    size_t count;       // 0 in one that only loads the result.
    uint32_t thickness; // The slices of the result that a chunk yields; 0 for the whole.
    vxs_held held;      // Of the input, in the chunk at hand.
    uint64_t bytes;     // The most that a step's volumes are planned to take. It limits spare ones.
} vxs_file_pass;

typedef struct vxs_chain_volume {
    vxs_volume *volume; // NULL in an empty slot.
    vxs_layout_request request;
} vxs_chain_volume;

enum { VXS_CHAIN_VOLUMES = 4 };

struct vxs_chain {
    vxs_chain_desc options;
    vxs_chain_info info;
    vxs_op_shape in, out;
    vxs_step *steps;
    size_t count;
    vxs_arena memory;

    vxs_context *ctx; // NULL until it is prepared.
    vxs_stream_desc stream;
    uint64_t budget;              // The bytes that are free on the devices.
    vxs_file_pass *passes, *pass; // The second is the one that runs.
    vxs_file scratch[2];          // The passes write them in turn.
    // The first has the latest result. The others are spare, and the last has been so longest.
    vxs_chain_volume volumes[VXS_CHAIN_VOLUMES];
};

// Sets the passes, or refuses a chain that cannot run. Allocates nothing on the device.
vxs_status vxs_chain_divide(vxs_chain *chain);

// Sets each `held` for the chunk that yields slice `z` and those after it. Their counts are the
// same for all chunks, which so share programs, and no `first` falls as `z` rises.
void vxs_file_pass_place(vxs_file_pass *pass, uint32_t z);

static inline uint64_t vxs_slice_bytes(const vxs_op_shape *shape, uint32_t type)
{
    return vxs_mul((uint64_t)shape->size[0] * shape->size[1],
                   shape->channels * vxs_type_bytes(type));
}
