// Decides where a run's volumes are to be when they do not simply fit where they are, and moves
// them there.
#pragma once

#include "runtime/planner/plan.h"

// The stages must have been planned as if the volumes were whole. `bytes` gets the device memory
// that the context would hold after the move. If the move might copy values and `may_move_values`
// is false, it is only planned, and `*is_placed` is false.
vxs_status vxs_plan_partition(vxs_plan *plan, const char *name, uint64_t steps,
                              bool may_move_values, uint64_t *bytes, bool *is_placed);

// The number of steps from which on the partition no longer depends on the number of steps.
uint64_t vxs_partition_steady_steps(const vxs_plan *plan);
