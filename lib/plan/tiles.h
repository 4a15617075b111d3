// Shapes for cl/schedules/tiles.cl, which fuses steps on a GPU.
#pragma once

#include "plan/ranking.h"

// Offers the best shape of each kind for one depth. NULL, or why there is none.
const char *vxs_tiles_offer(const vxs_limits *limits, const vxs_work *work, uint32_t depth,
                            vxs_candidates *candidates);
