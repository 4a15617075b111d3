// A chain is divided into file passes, with a scratch file between one and the next. A pass either
// takes the volume through its steps, whole or in chunks, or is one global step that runs from file
// to file.
#pragma once

#include "ops/core/operation.h"
#include "support/checked.h"
#include "support/convert.h"
#include "support/file.h"

// The slices of the whole that a chunk holds. Under the wrap rule they may extend past either end.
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
    vxs_op op; // First, so that next_volume() can cast it to the step.
    vxs_chain *chain;
    vxs_held held;            // The slices of its result in the current chunk.
    vxs_held valid;           // Those of them that are correct, and that later steps need.
    vxs_tally loaded, stored; // Of its input's values, and of those that it computes.
    vxs_tally named;          // Of the values of its further inputs.
    bool is_implied;          // It rounds a global step's result to the chain's fixed type.
} vxs_step;

// A leg: one pass of the volume from a file or callback to the next.
typedef struct vxs_file_pass {
    const vxs_op_shape *in, *out;
    vxs_step *steps;
    size_t count;       // 0 for a pass that only copies the volume.
    bool is_first;      // It reads the chain's input.
    bool is_global;     // Its step runs from file to file, without volumes.
    uint32_t thickness; // The result's slices per chunk; 0 if the volume is processed whole.
    vxs_held held;      // The slices of the input in the current chunk.
    uint64_t bytes;     // The planned peak memory of its steps. Spare volumes must fit in it.
    vxs_file file;      // Its result, while a later pass of the run needs it.
} vxs_file_pass;

typedef vxs_status (*vxs_read_fn)(void *user, uint32_t cursor, uint32_t z, uint32_t count,
                                  void *values);

// A named volume: a further input, or a result that "as:" has named.
//
// A named result is kept in one of two ways. If all steps that use it hold the same slices, it is
// copied on the device. Otherwise it ends a pass, and that pass's scratch file is kept. A step
// loads the slices that it needs of any name that is not such a copy.
typedef struct vxs_named {
    vxs_op_input input; // `is_used` says whether any step uses it.
    vxs_read_fn read;   // NULL for "as:".
    void *user;
    vxs_volume *given;         // What `read` reads, or NULL.
    size_t position, last_use; // The first step after its definition, and the last that uses it.
    vxs_chain_op_info info;
    const vxs_file *file;
    vxs_file copy;      // A scratch copy of a further input, for a global pass.
    vxs_volume *volume; // It exists while a step uses it, or while it is a copy that is needed.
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
    uint64_t budget;    // The bytes that are free on the devices.
    uint64_t allowance; // The caller's wish for the most device memory. It is not a hard limit.
    vxs_file_pass *passes, *pass; // All passes, and the one that is running.
    // volumes[0] has the latest result. The others are spare, with the least recently used last.
    vxs_chain_volume volumes[VXS_CHAIN_VOLUMES];
    vxs_tally read, written;
    uint32_t frames_counted; // How many runs, one per frame, the tallies cover so far.
};

#define FOR_EACH_NAME(name, chain)                                                                 \
    for (vxs_named * (name) = (chain)->names;                                                      \
         (name) && (name) < (chain)->names + (chain)->name_count; (name)++)

// Checks a shape that the caller gave, fills in its defaults, and copies the strings of its
// geometry.
vxs_status vxs_chain_take_shape(vxs_chain *chain, const vxs_geometry *geometry,
                                vxs_op_shape *shape);

// Names -------------------------------------------------------------------------------------------

// Carries out the operation "as".
vxs_status vxs_chain_name_result(vxs_chain *chain, vxs_op *op);

// Call the first before an operation is planned, and the second once it has been added to the
// chain.
vxs_status vxs_chain_offer_names(vxs_chain *chain, vxs_op *op);
void vxs_chain_note_uses(vxs_chain *chain, const vxs_step *step);

void vxs_chain_warn_of_unused_names(const vxs_chain *chain);

bool vxs_step_uses(const vxs_step *step, const vxs_named *name);

// Gives the step that name's voxels.
void vxs_step_bind(vxs_step *step, const vxs_named *name, vxs_operand operand);

// Whether this pass keeps the name as a copy on the device. It does for an "as:" before its last
// step.
bool vxs_file_pass_copies(const vxs_chain *chain, const vxs_file_pass *pass, const vxs_named *name);

// Whether the name has a volume while that step of the pass runs.
bool vxs_file_pass_holds(const vxs_chain *chain, const vxs_file_pass *pass, const vxs_step *step,
                         const vxs_named *name);

// Passes ------------------------------------------------------------------------------------------

// Sets the passes, or refuses a chain that cannot run. Keeps no memory on the device.
vxs_status vxs_chain_divide(vxs_chain *chain);

// Plans every step on volumes without values, so that any refusal comes before a slice is read.
vxs_status vxs_chain_rehearse(vxs_chain *chain);

// Sets each `held` for the chunk whose result starts at slice `z`. The counts are the same for all
// chunks, so that they share programs. No `first` decreases as `z` increases.
void vxs_file_pass_place(vxs_file_pass *pass, uint32_t z);

// The slices of that step's input. Passing the end of the steps gives those of the pass's result.
static inline vxs_held vxs_file_pass_given(const vxs_file_pass *pass, const vxs_step *step)
{
    return step > pass->steps ? step[-1].held : pass->held;
}

// Volumes -----------------------------------------------------------------------------------------

// Makes volumes[0] a volume for those slices of the running pass's input.
vxs_status vxs_chain_begin_volume(vxs_chain *chain, vxs_held held);

// Call these around a step. The first gives it its source, its result and its named volumes, and
// makes the copies for "as:". The second frees the named volumes that no later step needs.
vxs_status vxs_chain_provide(vxs_chain *chain, vxs_step *step, size_t index);
void vxs_chain_release(vxs_chain *chain, size_t index);

// Sets up the step of a global pass to run between those files. Frees all the chain's volumes,
// because the step needs their memory.
void vxs_chain_provide_files(vxs_chain *chain, vxs_step *step, const vxs_file *from,
                             const vxs_file *to);
void vxs_chain_drop_volumes(vxs_chain *chain);

// Losses ------------------------------------------------------------------------------------------

// Warns of a drawn value or a boundary value that a planned step's result does not hold.
void vxs_chain_check_given(const vxs_op *op);

// A run calls these in order: it begins the counts, counts before each step runs, counts the output
// after the last step, and then warns.
void vxs_chain_begin_counts(vxs_chain *chain, bool keeps_counts);
vxs_status vxs_chain_count_step(vxs_chain *chain, vxs_step *step);
vxs_status vxs_chain_count_output(vxs_chain *chain);
void vxs_chain_warn_of_losses(const vxs_chain *chain);

static inline uint64_t vxs_slice_bytes(const vxs_op_shape *shape, uint32_t type)
{
    return vxs_mul((uint64_t)shape->size[0] * shape->size[1],
                   shape->channels * vxs_type_bytes(type));
}
