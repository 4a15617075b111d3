// Fills the windows through which a split run reads its lookups.
#pragma once

#include "runtime/planner/plan.h"

// Gets from other ranks, once in a call, the slices that this rank will look up.
vxs_status vxs_lookups_fetch(vxs_plan *plan);

// Launches the node, in as many parts as its device's windows need.
vxs_status vxs_lookups_launch(vxs_plan *plan, vxs_node *node, vxs_launch launch);
