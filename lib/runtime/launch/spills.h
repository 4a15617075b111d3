// Handles register spills. The planner only estimates a schedule's registers, so spills show only
// once it is compiled.
#pragma once

#include "runtime/launch/node.h"

// If the pass's program spills and a smaller schedule is allowed, this lists the candidates of its
// tuning record again with fewer registers, and sets `*has_shrunk`. That may leave a compound's
// main pass without any candidate.
vxs_status vxs_spills_avoid(const vxs_node *node, const vxs_pass *pass, bool *has_shrunk);
