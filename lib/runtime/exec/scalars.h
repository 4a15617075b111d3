// Updates a kernel's computed scalars between two rounds. One device computes them: rank 0's first
// device that has slabs.
#pragma once

#include "runtime/exec/round.h"

// Runs the `once` function at the cursor, and moves on.
vxs_status vxs_run_once(vxs_plan *plan, vxs_cursor *cursor);

// Sets the scalars of a stage's reductions, once it has run on every slab.
vxs_status vxs_finish_reductions(vxs_plan *plan, size_t stage);

// Brings the scalars to the other devices and ranks, if they have changed.
vxs_status vxs_spread_scalars(vxs_plan *plan);
