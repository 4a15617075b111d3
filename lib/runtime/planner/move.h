// Moves a run's volumes to the plan's partition, and evicts others to make room. `bytes` is the
// memory that the run needs on each device.
#pragma once

#include "runtime/planner/plan.h"

bool vxs_plan_moves_values(const vxs_plan *plan, const uint64_t *bytes);
vxs_status vxs_plan_move(const vxs_plan *plan, const char *name, const uint64_t *bytes);
