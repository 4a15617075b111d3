// Shapes for cl/schedules/tiles.cl, which fuses steps on a GPU.
#pragma once

#include "plan/ranking.h"

// Adds the best shapes for one depth to the candidates. Returns NULL, or why there is none.
// `is_asked` says that the user requested this depth.
const char *vxs_tiles_offer(const vxs_limits *limits, const vxs_work *work, uint32_t depth,
                            bool is_asked, vxs_candidates *candidates);
