// The planner only estimates registers, so a schedule may turn out to spill once it is built.
#pragma once

#include "runtime/launch/node.h"

// If the pass's program spills and something smaller may run instead, this lists the candidates of
// its record again, and sets `*has_shrunk`. A compound's main pass may be left with none.
vxs_status vxs_spills_avoid(const vxs_node *node, const vxs_pass *pass, bool *has_shrunk);
