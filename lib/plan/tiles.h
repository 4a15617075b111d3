// Shapes for cl/schedules/tiles.cl, which fuses steps on a GPU.
#pragma once

#include "plan/ranking.h"

// Offers the best shape of each kind for one depth. NULL, or why there is none. `is_asked` says
// that the depth was requested.
const char *vxs_tiles_offer(const vxs_limits *limits, const vxs_work *work, uint32_t depth,
                            bool is_asked, vxs_candidates *candidates);
