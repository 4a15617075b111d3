// The executor, which runs every plan. It cuts steps into rounds, and runs each round on every
// slab.
#pragma once

#include "runtime/planner/plan.h"

// Enqueues `steps` steps from `step` on, with an allocated plan. The device may still be working
// when this returns, but no longer reads host memory.
vxs_status vxs_execute(vxs_plan *plan, uint32_t step, uint64_t steps);

// The number of steps that fills one round or one fused pass. Shorter batches waste work.
uint64_t vxs_plan_batch_steps(const vxs_plan *plan);
