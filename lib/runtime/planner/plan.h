// A plan: where a run's volumes are, and a node for each stage on each device. A kernel keeps its
// plan until its volumes, its options or the context's memory change. Whole volumes are the case of
// one slab without a halo.
#pragma once

#include "runtime/launch/node.h"

// The most steps that are enqueued before the host checks whether the condition has stopped the
// run.
enum { VXS_STEPS_AHEAD = 32 };

// A volume's temporary slabs on one device, for one call: a lookup's window, the slots for
// streaming, or the buffers in which halos arrive.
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
    uint32_t copies, unfused_copies; // How many it needs on a device, with fusion and without.

    // A lookup is a read-only volume that may be read at any position, so slabs with halos do not
    // work for it. Each device gets a window instead: a copy of all of it, or of as many slices as
    // the plan's footprint needs at a time.
    bool is_lookup;
    bool is_direct; // The lookup is whole on the first device, which so needs no window.
    uint32_t window_slices;

    // These describe the current round.
    bool is_loaded, is_stored;
    uint32_t halo;       // The halo that the round needs.
    uint32_t fresh_halo; // The part of the halo that is still up to date.
    vxs_span unloaded;   // The slices that the slab being streamed in still lacks.

    // The first slab's front copy after each step that was enqueued ahead. If the condition stops
    // the run early, this tells which copy has the result.
    cl_mem fronts[VXS_STEPS_AHEAD];

    vxs_slab as_whole;        // Never allocated. Stages are first planned on these.
    vxs_run_buffers *buffers; // For each device.
} vxs_run_volume;

// How a stage uses a parameter.
typedef struct vxs_use {
    vxs_run_volume *volume; // NULL for a scalar or a table.
    uint32_t reach;         // Along z; UINT32_MAX if it is unknown.
    bool is_read, is_written;
    bool writes_front; // When it is not fused, it writes the front copy in place.
} vxs_use;

// The facts about a stage that are the same on all devices and ranks.
typedef struct vxs_plan_stage {
    uint32_t repeat, runs; // Its consecutive runs, and all its runs in a step.
    uint32_t nz;
    uint32_t first_of_function; // The first stage with this function. Its counter gives `vxs_run`.
    uint32_t reach;             // The slices of halo that a run uses up.
    uint32_t depth;             // The most runs in a pass, if the run is split.
    uint64_t intermediates;     // See vxs_plan_intermediates().
    bool prints, reduces, is_once;
    size_t use_count;
    vxs_use uses[VXS_MAX_PARAMS];
} vxs_plan_stage;

// The binding of an argument at the time of planning.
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
    uint32_t round_reach; // The limit on the sum of the reaches of a round's runs.
    uint64_t step_reach;  // Of all the runs of a step together.

    // The state for which the plan was made. If that changes, the kernel plans again.
    bool is_prepared;
    uint64_t revision, steps;
    vxs_kernel_desc options;
    vxs_plan_binding *bindings;

    // These last for one call.
    cl_event halos_read[VXS_MAX_DEVICES]; // Completes when the device has read the latest messages.
    uint32_t last_step;                   // The last step that is being enqueued.
    bool has_fetched_lookups;
    bool has_new_scalars; // The other devices and ranks have not received them yet.
} vxs_plan;

#define VXS_EACH_VOLUME(run_volume, plan)                                                          \
    for (vxs_run_volume * (run_volume) = (plan)->volumes;                                          \
         (run_volume) < (plan)->volumes + (plan)->volume_count; (run_volume)++)

#define VXS_EACH_NODE(node, plan)                                                                  \
    for (vxs_node * (node) = (plan)->nodes;                                                        \
         (node) < (plan)->nodes + (plan)->ctx->device_count * (plan)->stage_count; (node)++)       \
        if ((plan)->partition.shares[(node)->device->index].slabs)

// Allocates a plan in `arena`, with room for that many volumes and stages. Returns NULL if memory
// runs out.
vxs_plan *vxs_plan_create(vxs_arena *arena, vxs_context *ctx, size_t volumes, size_t stages);

// The entry for `vol`, which is added if need be.
vxs_run_volume *vxs_plan_add_volume(vxs_plan *plan, vxs_volume *vol);

// Points a device's nodes at the slabs that own slice z, or for streamed volumes at those of
// `slot`.
void vxs_plan_bind(vxs_plan *plan, size_t device, uint32_t z, size_t slot);

// Allocates the volumes' slabs, and the buffers of one call.
vxs_status vxs_plan_allocate(vxs_plan *plan);

// Ends a call, whether or not it succeeded. The plan then owns only its arena.
void vxs_plan_release(vxs_plan *plan);

// Marks the written volumes as being written. Every wait for the device clears that mark, so call
// this again after one.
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

// Whether any slices are on another device than the first, or on another rank.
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

// A streamed volume that is updated in place needs a second copy on the host, because later slabs
// take their halos from the old values.
static inline uint32_t vxs_host_copies(const vxs_plan *plan, const vxs_run_volume *v)
{
    return 1 + (v->is_read && v->is_written && plan->partition.halo > 0);
}
