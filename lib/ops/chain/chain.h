// A chain is cut into file passes. Each takes the volume through its steps, whole or in chunks, or
// is one global step that runs from file to file.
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
    vxs_tally named;          // Of the values of its further inputs.
    bool is_implied;          // It rounds a global step's result to the chain's fixed type.
} vxs_step;

// Between passes the volume is in a scratch file.
typedef struct vxs_file_pass {
    const vxs_op_shape *in, *out;
    vxs_step *steps;
    size_t count;       // 0 in one that only moves the volume.
    bool is_first;      // It reads the chain's input.
    bool is_global;     // Its step runs from file to file, without volumes.
    uint32_t thickness; // The slices of the result that a chunk yields; 0 for the whole.
    vxs_held held;      // Of the input, in the chunk at hand.
    uint64_t bytes;     // The most that a step's volumes are planned to take. It limits spare ones.
    vxs_file file;      // Its result, while a later pass of the run needs it.
} vxs_file_pass;

typedef vxs_status (*vxs_read_fn)(void *user, uint32_t cursor, uint32_t z, uint32_t count,
                                  void *values);

// A further input, or the volume that "as:" has named. The latter is either copied on the device,
// and then used only by steps that hold the same slices, or it ends a pass, whose file is kept.
// A step loads its slices of any name that is not such a copy.
typedef struct vxs_named {
    vxs_op_input input; // `is_used`: by any step.
    vxs_read_fn read;   // NULL for "as:".
    void *user;
    vxs_volume *given;         // What `read` reads, or NULL.
    size_t position, last_use; // The steps that come first after it, and that use it last.
    vxs_chain_op_info info;
    const vxs_file *file;
    vxs_file copy;      // Of a further input, for a global pass.
    vxs_volume *volume; // While a step uses it, or a copy is still needed.
} vxs_named;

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
    vxs_named *names;
    size_t name_count;
    vxs_arena memory;
    bool has_assumed_mm;

    vxs_context *ctx; // NULL until it is prepared.
    vxs_stream_desc stream;
    uint64_t budget;              // The bytes that are free on the devices.
    uint64_t allowance;           // The most that the caller wants taken there. It refuses nothing.
    vxs_file_pass *passes, *pass; // The second is the one that runs.
    // The first has the latest result. The others are spare, and the last has been so longest.
    vxs_chain_volume volumes[VXS_CHAIN_VOLUMES];
    vxs_tally read, written;
    uint32_t frames_counted; // The runs whose losses the tallies hold.
};

#define FOR_EACH_NAME(name, chain)                                                                 \
    for (vxs_named * (name) = (chain)->names;                                                      \
         (name) && (name) < (chain)->names + (chain)->name_count; (name)++)

// Checks a caller's description of slices, and keeps its geometry's strings.
vxs_status vxs_chain_take_shape(vxs_chain *chain, const vxs_geometry *geometry,
                                vxs_op_shape *shape);

// Names -------------------------------------------------------------------------------------------

// Does what the operation "as" stands for.
vxs_status vxs_chain_name_result(vxs_chain *chain, vxs_op *op);

// Before an operation is planned, and once it is the chain's last step.
vxs_status vxs_chain_offer_names(vxs_chain *chain, vxs_op *op);
void vxs_chain_note_uses(vxs_chain *chain, const vxs_step *step);

void vxs_chain_warn_of_unused_names(const vxs_chain *chain);

bool vxs_step_uses(const vxs_step *step, const vxs_named *name);

// Gives the step that name's voxels.
void vxs_step_bind(vxs_step *step, const vxs_named *name, vxs_operand operand);

// Whether the name is of a volume that this pass makes, or reads from the caller, before its end.
bool vxs_file_pass_copies(const vxs_chain *chain, const vxs_file_pass *pass, const vxs_named *name);

// Whether the name has a volume while that step of the pass runs.
bool vxs_file_pass_holds(const vxs_chain *chain, const vxs_file_pass *pass, const vxs_step *step,
                         const vxs_named *name);

// Passes ------------------------------------------------------------------------------------------

// Sets the passes, or refuses a chain that cannot run. Keeps no memory on the device.
vxs_status vxs_chain_divide(vxs_chain *chain);

// Has the runtime plan every step on volumes without values, so that what it would refuse in a run
// is refused before any slice is read.
vxs_status vxs_chain_rehearse(vxs_chain *chain);

// Sets each `held` for the chunk that yields slice `z` and those after it. Their counts are the
// same for all chunks, which so share programs, and no `first` falls as `z` rises.
void vxs_file_pass_place(vxs_file_pass *pass, uint32_t z);

// The slices of the input of that step, which may be one past the last.
static inline vxs_held vxs_file_pass_given(const vxs_file_pass *pass, const vxs_step *step)
{
    return step > pass->steps ? step[-1].held : pass->held;
}

// Volumes -----------------------------------------------------------------------------------------

// Puts a volume first for those slices of the input of the pass that runs.
vxs_status vxs_chain_begin_volume(vxs_chain *chain, vxs_held held);

// Gives a step its source, its result and its names' volumes, of which it makes the copies. The
// second frees those that no later step needs.
vxs_status vxs_chain_provide(vxs_chain *chain, vxs_step *step, size_t index);
void vxs_chain_release(vxs_chain *chain, size_t index);

// Has the step of a global pass run between those files. It needs the room of all volumes.
void vxs_chain_provide_files(vxs_chain *chain, vxs_step *step, const vxs_file *from,
                             const vxs_file *to);
void vxs_chain_drop_volumes(vxs_chain *chain);

// Losses ------------------------------------------------------------------------------------------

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
