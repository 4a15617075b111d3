// A list of schedules, sorted by expected cost.
#pragma once

#include "plan/schedule.h"

enum { VXS_MAX_CANDIDATES = 16 };

typedef struct vxs_candidates {
    vxs_schedule schedules[VXS_MAX_CANDIDATES];
    double costs[VXS_MAX_CANDIDATES];
    size_t count;
    const char *why_unfused; // Why the first is not fused, if fusion was considered; else NULL.
} vxs_candidates;

// Inserts a schedule by its cost, unless the list has it. A full list drops its costliest.
void vxs_candidates_offer(vxs_candidates *candidates, const vxs_schedule *schedule, double cost);
