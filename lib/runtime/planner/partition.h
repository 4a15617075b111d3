// Decides where a run's volumes are to be when they do not simply fit where they are, and moves
// them there.
#pragma once

#include "runtime/planner/plan.h"

// Needs the stages planned as if the volumes were whole. `bytes` gets the device memory that the
// context would then hold. Unless `may_move_values`, a move that might copy values is only planned,
// and `is_placed` is false.
vxs_status vxs_plan_partition(vxs_plan *plan, const char *name, uint64_t steps,
                              bool may_move_values, uint64_t *bytes, bool *is_placed);

// With fewer steps than this, a partition depends on their number.
uint64_t vxs_partition_steady_steps(const vxs_plan *plan);
