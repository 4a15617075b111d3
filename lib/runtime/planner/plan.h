// A plan: where a run's volumes are, and a node for each stage on each device. A kernel keeps its
// plan until its volumes, its options or the context's memory change. Whole volumes are the case of
// one slab without a halo.
#pragma once

#include "runtime/launch/node.h"

// The steps that are enqueued before the host looks at a condition.
enum { VXS_STEPS_AHEAD = 32 };

// What a volume has on one device for the length of a call: a lookup's window, streaming's slots,
// or the buffers in which halos arrive.
typedef struct vxs_run_buffers {
    vxs_slab slabs[2];
    bool is_window_full;
} vxs_run_buffers;

// One of the run's distinct volumes.
typedef struct vxs_run_volume {
    vxs_volume *volume;
    bool is_read, is_written; // By any stage.
    bool is_pointer, is_texture;
    uint32_t z_rule;
    uint32_t copies, unfused_copies; // On a device.

    // A lookup is only read, and anywhere, so slabs and halos do not serve. Each device gets a
    // window on it: all of it, or as much as the plan's footprint needs at a time.
    bool is_lookup;
    bool is_direct; // The first device needs none, as the volume is whole there.
    uint32_t window_slices;

    // In this round.
    bool is_loaded, is_stored;
    uint32_t halo;       // What it needs.
    uint32_t fresh_halo; // What its slabs already have.
    vxs_span unloaded;   // Of the slab that is being streamed in.

    cl_mem fronts[VXS_STEPS_AHEAD]; // Its first slab's front copy after each of those steps.

    vxs_slab as_whole;        // Never allocated. Stages are first planned on these.
    vxs_run_buffers *buffers; // For each device.
} vxs_run_volume;

// How a stage uses a parameter.
typedef struct vxs_use {
    vxs_run_volume *volume; // NULL for a scalar or a table.
    uint32_t reach;         // Along z; UINT32_MAX if it is unknown.
    bool is_read, is_written;
    bool writes_front; // Unless it is fused.
} vxs_use;

// What all devices and ranks agree on.
typedef struct vxs_plan_stage {
    uint32_t repeat, runs; // In a row, and in a whole step.
    uint32_t nz;
    uint32_t first_of_function; // The first stage with the same function, which counts `vxs_run`.
    uint32_t reach;             // The slices of halo that a run uses up.
    uint32_t depth;             // The most runs in a pass, if the run is split.
    uint64_t intermediates;     // See vxs_plan_intermediates().
    bool prints, reduces, is_once;
    size_t use_count;
    vxs_use uses[VXS_MAX_PARAMS];
} vxs_plan_stage;

// What a plan was made for, of each argument.
typedef struct vxs_plan_binding {
    const vxs_volume *volume;
    uint32_t rules[3];
} vxs_plan_binding;

typedef struct vxs_plan {
    vxs_context *ctx;
    vxs_run_volume *volumes;
    vxs_plan_stage *stages;
    vxs_group *groups;
    size_t volume_count, stage_count, group_count;
    vxs_node *nodes;        // See vxs_plan_node().
    vxs_memory_need *needs; // Room for one for each volume.
    vxs_footprint footprint;
    vxs_staging staging;

    // A kernel's step as it is written. The plan's own stages may be compounds of these.
    vxs_kernel *kernel;
    vxs_stage **written, **merged;
    size_t written_count;
    vxs_stage *compounds;
    bool has_compounds;
    bool stays_apart; // Compounds have failed to compile or kept spilling, under these options.

    uint32_t nz;
    bool wraps, has_plain_kernels;
    bool is_split; // Else all its volumes are whole, and on the first device.
    vxs_partition partition;
    uint32_t round_reach; // The most that a round's reaches add up to.
    uint64_t step_reach;  // Of all the runs of a step together.

    // What a kernel's plan was made for.
    bool is_prepared;
    uint64_t revision, steps;
    vxs_kernel_desc options;
    vxs_plan_binding *bindings;

    // In one call.
    cl_event halos_read[VXS_MAX_DEVICES]; // Ends when a device no longer reads the last messages.
    uint32_t last_step;                   // Of those that are being enqueued.
    bool has_fetched_lookups;
    bool has_new_scalars; // That the other devices and ranks lack.
} vxs_plan;

#define VXS_EACH_VOLUME(run_volume, plan)                                                          \
    for (vxs_run_volume * (run_volume) = (plan)->volumes;                                          \
         (run_volume) < (plan)->volumes + (plan)->volume_count; (run_volume)++)

#define VXS_EACH_NODE(node, plan)                                                                  \
    for (vxs_node * (node) = (plan)->nodes;                                                        \
         (node) < (plan)->nodes + (plan)->ctx->device_count * (plan)->stage_count; (node)++)       \
        if ((plan)->partition.shares[(node)->device->index].slabs)

// With room for so many volumes. All of it is in `arena`. NULL if memory runs out.
vxs_plan *vxs_plan_create(vxs_arena *arena, vxs_context *ctx, size_t volumes, size_t stages);

// The entry for `vol`, which is added if need be.
vxs_run_volume *vxs_plan_add_volume(vxs_plan *plan, vxs_volume *vol);

// Has a device's nodes use the slabs that own slice z, or those of a slot if they are streamed.
void vxs_plan_bind(vxs_plan *plan, size_t device, uint32_t z, size_t slot);

// Allocates the volumes' slabs, and the buffers of one call.
vxs_status vxs_plan_allocate(vxs_plan *plan);

// Ends a call, whether or not it succeeded. The plan then owns only its arena.
void vxs_plan_release(vxs_plan *plan);

// Notes that the written volumes are about to change. Each wait for the device undoes that.
void vxs_plan_begin_writes(const vxs_plan *plan);

static inline vxs_node *vxs_plan_node(const vxs_plan *plan, size_t device, size_t stage)
{
    return &plan->nodes[device * plan->stage_count + stage];
}

// The runs of a stage with no other stage between them, so that they may be fused.
static inline uint64_t vxs_runs_in_a_row(const vxs_plan *plan, size_t s, uint64_t steps)
{
    return vxs_mul(plan->stage_count == 1 ? steps : 1, plan->stages[s].repeat);
}

// Whether other devices or ranks than the first have slices of it.
static inline bool vxs_plan_is_shared_out(const vxs_plan *plan)
{
    return vxs_has_ranks(&plan->ctx->ranks) ||
           vxs_range_length(plan->partition.shares[0].slices) < plan->nz;
}

static inline bool vxs_has_window(const vxs_run_volume *v, size_t device)
{
    return v->is_lookup && !(v->is_direct && device == 0);
}

// Plain kernels see volumes as dense buffers.
static inline bool vxs_needs_dense_copy(const vxs_run_volume *v)
{
    return v->is_pointer && !vxs_layout_is_dense(&v->volume->layout);
}

// Streaming must leave the old slices on the host where later slabs need them for their halos.
static inline uint32_t vxs_host_copies(const vxs_plan *plan, const vxs_run_volume *v)
{
    return 1 + (v->is_read && v->is_written && plan->partition.halo > 0);
}
