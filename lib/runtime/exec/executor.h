// The one executor. It cuts steps into rounds, and runs each round on every slab.
#pragma once

#include "runtime/planner/plan.h"

// Does `steps` from `step` on, with a plan that is allocated. The device may still be at work
// afterwards, but no longer on host memory.
vxs_status vxs_execute(vxs_plan *plan, uint32_t step, uint64_t steps);

// Fewer steps at a time than this would waste a round or a fused pass.
uint64_t vxs_plan_batch_steps(const vxs_plan *plan);
