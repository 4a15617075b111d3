// A round is the runs between two halo exchanges. Each run invalidates as many halo slices as it
// reaches along z. So each run on a slab covers fewer slices than the one before, and the last
// covers just the slab's own. A round also ends where scalars change: after a reduction, and before
// a `once` function.
#pragma once

#include "runtime/planner/plan.h"

enum { VXS_MAX_ROUND_STAGES = 256 };

// Runs of one stage in a row.
typedef struct vxs_stage_runs {
    size_t stage;
    vxs_step_index index;
    uint64_t count;
} vxs_stage_runs;

typedef struct vxs_round {
    vxs_stage_runs runs[VXS_MAX_ROUND_STAGES];
    size_t count;
    uint32_t reach; // Of all its runs together.
    bool has_stale_halos;
} vxs_round;

// The executor's position in a run, and the steps that are left.
typedef struct vxs_cursor {
    uint64_t steps;
    size_t stage;
    vxs_step_index index;
    uint32_t turns[VXS_MAX_GROUPS]; // The repetitions that each group has finished.
    uint32_t runs[VXS_MAX_STAGES];  // Each function's runs in this step, at `first_of_function`.
} vxs_cursor;

// Advances the cursor by consecutive runs of its current stage.
void vxs_cursor_advance(const vxs_plan *plan, uint64_t runs, vxs_cursor *cursor);

// Takes the next round from the cursor, and records in each volume the halo that the round needs.
void vxs_round_take(vxs_plan *plan, vxs_cursor *cursor, vxs_round *round);

// Launches a round on the slabs to which a device's nodes are bound. Those own the slices `own`.
//
// The first pass over the `early` slices can overlap with the halo exchange. With `is_early`, only
// that part is launched. Without it, everything else is.
vxs_status vxs_round_launch(vxs_plan *plan, const vxs_round *round, size_t device, vxs_range own,
                            vxs_range early, bool is_early);

// These fill the halos, and launch the round on every slab. They are in resident.c and stream.c.
vxs_status vxs_round_resident(vxs_plan *plan, const vxs_round *round);
vxs_status vxs_round_stream(vxs_plan *plan, const vxs_round *round);
