// A list of schedules, sorted by expected cost.
#pragma once

#include "plan/schedule.h"

enum { VXS_MAX_CANDIDATES = 16 };

typedef struct vxs_candidates {
    vxs_schedule schedules[VXS_MAX_CANDIDATES];
    double costs[VXS_MAX_CANDIDATES];
    size_t count;
    const char *why_unfused; // If the first is not fused, though it might have been; else NULL.
} vxs_candidates;

// Keeps the list sorted, without duplicates, and drops the dearest when it is full.
void vxs_candidates_offer(vxs_candidates *candidates, const vxs_schedule *schedule, double cost);
