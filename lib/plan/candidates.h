// The ways to run a stencil, in order of expected speed. The first is the default, and tuning
// tries the others in turn.
#pragma once

#include "plan/schedule.h"

enum { VXS_MAX_DEPTH = 8, VXS_MAX_CANDIDATES = 16 };

typedef struct vxs_wish {
    uint32_t kind;      // A VXS_SCHEDULE_*.
    uint32_t depth;     // Exactly this many steps a pass, or as many as can be; 0 for any.
    uint32_t max_depth; // The runs that follow one another.
} vxs_wish;

typedef struct vxs_candidates {
    vxs_schedule schedules[VXS_MAX_CANDIDATES];
    double costs[VXS_MAX_CANDIDATES];
    size_t count;
    const char *why_unfused; // If the first is not fused, though it might have been; else NULL.
} vxs_candidates;

// There is always at least one.
void vxs_candidates_list(const vxs_limits *limits, const vxs_work *work, const vxs_wish *wish,
                         vxs_candidates *out);

// Keeps the list sorted, without duplicates, and drops the dearest when it is full.
void vxs_candidates_offer(vxs_candidates *candidates, const vxs_schedule *schedule, double cost);
