// Lists the schedules that could run a stencil, fastest first by the cost models. The first is the
// default, and tuning times the others.
#pragma once

#include "plan/ranking.h"
#include "plan/unfused.h"

enum { VXS_MAX_DEPTH = 8 }; // cl/schedules/tiles.cl unrolls this many steps by hand.

typedef struct vxs_schedule_request {
    uint32_t kind;      // A VXS_SCHEDULE_*.
    uint32_t depth;     // Steps in a pass, or the most that is possible below that; 0 for any.
    uint32_t max_depth; // How many times in a row the stencil runs.
} vxs_schedule_request;

// An estimate of the registers that a work-item of the vector schedule needs, fused or not.
uint64_t vxs_schedule_registers(const vxs_limits *limits, const vxs_work *work,
                                const vxs_schedule *schedule);

// The list is empty only for a compound that cannot be fused.
void vxs_candidates_list(const vxs_limits *limits, const vxs_work *work,
                         const vxs_schedule_request *request, vxs_candidates *out);
