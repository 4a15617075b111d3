// A round is the runs between two exchanges of halos. Each run uses up one more reach of the halo,
// so on a slab each covers fewer slices than the one before, and the last just the slab's own.
// Without halos, nothing but the length of its list ends a round.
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

// What is left of a run.
typedef struct vxs_cursor {
    uint64_t steps;
    size_t stage;
    vxs_step_index index;
} vxs_cursor;

// Takes the next round, and notes in each volume what it needs for that.
void vxs_round_take(vxs_plan *plan, vxs_cursor *cursor, vxs_round *round);

// Launches a round on the slabs to which a device's nodes are bound, which own `own`. The first
// pass over the `early` slices is left out, or if `is_early` is all that is launched.
vxs_status vxs_round_launch(vxs_plan *plan, const vxs_round *round, size_t device, vxs_range own,
                            vxs_range early, bool is_early);

// These fill the halos, and launch the round on every slab. They are in resident.c and stream.c.
vxs_status vxs_round_resident(vxs_plan *plan, const vxs_round *round);
vxs_status vxs_round_stream(vxs_plan *plan, const vxs_round *round);
