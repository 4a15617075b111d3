// A node: one stage of a plan on one device, with its programs and the slabs of its next launch.
#pragma once

#include "runtime/kernel/kernel.h"
#include "runtime/program/tuning_record.h"

// The position of a launch in a run: its `vxs_step`, and how many of the stage's consecutive runs
// are already done.
typedef struct vxs_step_index {
    uint32_t step, runs_done;
    uint32_t first_run; // `vxs_run` when `runs_done` was 0.
} vxs_step_index;

// A compiled schedule with its grid. One pass over the volume does `schedule.depth` runs.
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

// One launch of a pass, over some slices. A pass may take several, and only the one with
// `is_counted` adds its runs to the profile.
typedef struct vxs_launch {
    const vxs_pass *pass;
    vxs_step_index index;
    vxs_range slices;
    vxs_range bands; // The rows of tiles, if a staged pass is cut within one slice; else empty.
    vxs_purpose purpose;
    bool is_counted;
    uint64_t skipped; // A bit for each volume of a compound that need not be stored.
} vxs_launch;

typedef struct vxs_node vxs_node;
struct vxs_node {
    vxs_status (*launch)(vxs_node *node, vxs_launch launch);
    vxs_device *device;
    vxs_kernel *kernel; // A node has either this and `stage`, or `reduction`.
    vxs_stage *stage;
    const struct vxs_reduction *reduction;
    vxs_slab *slabs[VXS_MAX_PARAMS]; // For each parameter that is a volume.

    uint32_t split_slices; // In a split run, the most slices that one launch covers; else 0.
    uint32_t max_depth;
    vxs_pass pass, rest; // `rest` is unfused, for the remainder of the runs by the depth of `pass`.
    vxs_profile_info *profile;
    bool needs_merging; // This compound spills, so the plan must decide again what to merge.

    // These last for one call.
    uint64_t untuned_runs; // Upcoming runs that have not yet been added to the tuning budget.
    uint64_t run_number;   // See vxs_compiled_kernel.
    cl_mem report;         // In checked mode, a vxs_check_report.
};

// Checks the stage's arguments against each other, and chooses the schedule and grid. It reads only
// the slabs' layouts, and does not use the device.
vxs_status vxs_node_plan(vxs_node *node);

// Compiles, and fits the group to the kernel's own limit.
vxs_status vxs_node_compile(vxs_node *node);

// Call these around a run, during which the arguments must not change. `runs` is the number of
// consecutive runs of the stage.
vxs_status vxs_node_begin(vxs_node *node, uint64_t runs);
void vxs_node_end(vxs_node *node);

static inline bool vxs_node_is_checked(const vxs_node *node)
{
    const vxs_function *function = node->stage->function;
    return node->kernel->options.checked && (function->has_promise || function->has_tables);
}

// Call after a checked run. Fails if a read went past the promised reach, or outside a table.
vxs_status vxs_node_check_reads(vxs_node *node);

// Returns the pass to launch next when `runs` are left, and compiles it if necessary.
vxs_status vxs_node_next_pass(vxs_node *node, uint64_t runs, const vxs_pass **out);

// Swaps the front and back copies. Call after the last launch of a pass on the node's slabs.
static inline void vxs_node_swap_copies(const vxs_node *node, const vxs_pass *pass)
{
    for (uint64_t left = pass->swapped, p = 0; left; left >>= 1, p++)
        if (left & 1)
            vxs_slab_swap(node->slabs[p]);
}
