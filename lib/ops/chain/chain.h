// A chain is cut into file passes. Each takes the volume through its steps, whole or in chunks.
#pragma once

#include "ops/core/operation.h"
#include "support/checked.h"
#include "support/convert.h"
#include "support/file.h"

// The part of the whole that a volume holds. Under the wrap rule it may overhang an end.
typedef struct vxs_held {
    int32_t first;
    uint32_t count;
} vxs_held;

// What one conversion has lost.
typedef struct vxs_tally {
    vxs_losses lost;
    int64_t next_slice; // Chunks overlap, and the slices before this one have been counted.
} vxs_tally;

typedef struct vxs_step {
    vxs_op op; // First, so that its callback finds the step.
    vxs_chain *chain;
    vxs_held held;  // Of its result, in the chunk at hand.
    vxs_held valid; // The part of that which the later steps need, and no halo has spoilt.
    vxs_tally loaded, stored; // Of its input's values, and of those that it computes.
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
    bool has_assumed_mm;

    vxs_context *ctx; // NULL until it is prepared.
    vxs_stream_desc stream;
    uint64_t budget;              // The bytes that are free on the devices.
    vxs_file_pass *passes, *pass; // The second is the one that runs.
    vxs_file scratch[2];          // The passes write them in turn.
    // The first has the latest result. The others are spare, and the last has been so longest.
    vxs_chain_volume volumes[VXS_CHAIN_VOLUMES];
    vxs_tally read, written;
    uint32_t frames_counted; // The runs whose losses the tallies hold.
};

// Sets the passes, or refuses a chain that cannot run. Keeps no memory on the device.
vxs_status vxs_chain_divide(vxs_chain *chain);

// Has the runtime plan every step on volumes without values, so that what it would refuse in a run
// is refused before any slice is read.
vxs_status vxs_chain_rehearse(vxs_chain *chain);

// Sets each `held` for the chunk that yields slice `z` and those after it. Their counts are the
// same for all chunks, which so share programs, and no `first` falls as `z` rises.
void vxs_file_pass_place(vxs_file_pass *pass, uint32_t z);

// Warns of a drawn value or a boundary value that a planned step's result does not hold.
void vxs_chain_check_given(const vxs_op *op);

// A run begins its counts, counts before each step has written its volumes and after the last, and
// may then warn.
void vxs_chain_begin_counts(vxs_chain *chain, bool keeps_counts);
vxs_status vxs_chain_count_step(vxs_chain *chain, vxs_step *step);
vxs_status vxs_chain_count_output(vxs_chain *chain);
void vxs_chain_warn_of_losses(const vxs_chain *chain);

static inline uint64_t vxs_slice_bytes(const vxs_op_shape *shape, uint32_t type)
{
    return vxs_mul((uint64_t)shape->size[0] * shape->size[1],
                   shape->channels * vxs_type_bytes(type));
}
