// Tuning: times a stencil's candidates on the slabs that it is about to step.
#pragma once

#include "runtime/planner/plan.h"

// Times other candidate schedules on the launch's slices, if the tuning budget allows, and keeps
// the fastest. It overwrites `out` volumes, so call it just before the node runs.
vxs_status vxs_tune(vxs_plan *plan, vxs_node *node, vxs_launch launch);

// Announces that `steps` are about to run. Each node's next launch adds a share of their time to
// its tuning budget.
void vxs_tune_credit(vxs_plan *plan, uint64_t steps);
