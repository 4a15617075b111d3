// A node: one stage of a plan on one device, with its programs and the slabs of its next launch.
#pragma once

#include "runtime/kernel/kernel.h"
#include "runtime/program/tuning_record.h"

// When a launch happens: its `vxs_step`, and how often the stage has just run in a row.
typedef struct vxs_step_index {
    uint32_t step, runs_done;
    uint32_t first_run; // `vxs_run` when `runs_done` was 0.
} vxs_step_index;

// One way to launch a node. It does `schedule.depth` runs.
typedef struct vxs_pass {
    vxs_tuning_record *record; // Only for a stencil.
    vxs_schedule schedule;
    vxs_grid grid;
    vxs_compiled_kernel *compiled;
    uint64_t swapped; // A bit for each parameter whose result goes to its second copy.
} vxs_pass;

typedef enum vxs_purpose {
    VXS_FOR_REAL,
    VXS_FOR_WARM_UP, // Computes nothing. Some drivers finish compiling at the first launch.
    VXS_FOR_TIMING,  // Leaves `inout` volumes as they are, and writes their second copies.
} vxs_purpose;

// A pass over some slices. The launches of one pass are counted as one in the profile.
typedef struct vxs_launch {
    const vxs_pass *pass;
    vxs_step_index index;
    vxs_range slices;
    vxs_range bands; // The rows of tiles, if a staged pass is cut within a slice; else empty.
    vxs_purpose purpose;
    bool is_counted;
    uint64_t skipped; // A bit for each of a compound's volumes whose results nobody will see.
} vxs_launch;

typedef struct vxs_node vxs_node;
struct vxs_node {
    vxs_status (*launch)(vxs_node *node, vxs_launch launch);
    vxs_device *device;
    vxs_kernel *kernel; // With `stage`, or else `reduction`.
    vxs_stage *stage;
    const struct vxs_reduction *reduction;
    vxs_slab *slabs[VXS_MAX_PARAMS]; // For each parameter that is a volume.

    uint32_t split_slices; // The most that a launch covers if the run is split; else 0.
    uint32_t max_depth;
    vxs_pass pass, rest; // `rest` does the runs that the depth of `pass` leaves over.
    vxs_profile_info *profile;
    bool needs_merging; // A compound has spilt, and what is left of its candidates may not pay.

    // In one call.
    uint64_t untuned_runs; // Those that have not yet earned time for tuning.
    uint64_t run_number;   // See vxs_compiled_kernel.
    cl_mem report;         // In checked mode.
};

// Checks the stage's arguments together, and chooses the schedule and grid. Of the slabs it needs
// only the layouts, and it touches no device.
vxs_status vxs_node_plan(vxs_node *node);

// Compiles, and fits the group to the kernel's own limit.
vxs_status vxs_node_compile(vxs_node *node);

// Between these two the arguments keep their values. `runs` follow one another at a time.
vxs_status vxs_node_begin(vxs_node *node, uint64_t runs);
void vxs_node_end(vxs_node *node);

static inline bool vxs_node_is_checked(const vxs_node *node)
{
    const vxs_function *function = node->stage->function;
    return node->kernel->options.checked && (function->has_promise || function->has_tables);
}

// After a checked run: fails if a read broke a promise, or was outside a table.
vxs_status vxs_node_check_reads(vxs_node *node);

// The pass to launch next when so many runs are left, compiled if need be.
vxs_status vxs_node_next_pass(vxs_node *node, uint64_t runs, const vxs_pass **out);

// Once all of a pass has been launched on the node's slabs.
static inline void vxs_node_swap_copies(const vxs_node *node, const vxs_pass *pass)
{
    for (uint64_t left = pass->swapped, p = 0; left; left >>= 1, p++)
        if (left & 1)
            vxs_slab_swap(node->slabs[p]);
}
