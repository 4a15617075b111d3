// Tuning: times a stencil's candidates on the slabs that it is about to step.
#pragma once

#include "runtime/planner/plan.h"

// Times other candidates over the launch's slices, if the work so far and to come repays it, and
// keeps the fastest. Call it just before the node runs, since it overwrites `out` volumes.
vxs_status vxs_tune(vxs_plan *plan, vxs_node *node, vxs_launch launch);

// Says that so many steps are about to run, which each node's next launch may spend on tuning.
void vxs_tune_credit(vxs_plan *plan, uint64_t steps);
