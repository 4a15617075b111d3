// The ways to run a stencil, in order of expected speed. The first is the default, and tuning
// tries the others in turn.
#pragma once

#include "plan/ranking.h"
#include "plan/unfused.h"

enum { VXS_MAX_DEPTH = 8 }; // cl/schedules/tiles.cl writes out so many steps.

typedef struct vxs_schedule_request {
    uint32_t kind;      // A VXS_SCHEDULE_*.
    uint32_t depth;     // Exactly this many steps a pass, or as many as can be; 0 for any.
    uint32_t max_depth; // The runs that follow one another.
} vxs_schedule_request;

// An estimate of the registers that a work-item of the vector schedule needs, fused or not.
uint64_t vxs_schedule_registers(const vxs_limits *limits, const vxs_work *work,
                                const vxs_schedule *schedule);

// There is always at least one, but for a compound that cannot be fused.
void vxs_candidates_list(const vxs_limits *limits, const vxs_work *work,
                         const vxs_schedule_request *request, vxs_candidates *out);
