// Fills the windows through which a split run reads its lookups.
#pragma once

#include "runtime/planner/plan.h"

// Fetches from the other ranks the slices that this rank will look up. Only the first call in a run
// does anything.
vxs_status vxs_lookups_fetch(vxs_plan *plan);

// Launches the node. If a window cannot hold all the slices that the launch reads, the launch is
// cut into parts.
vxs_status vxs_lookups_launch(vxs_plan *plan, vxs_node *node, vxs_launch launch);
