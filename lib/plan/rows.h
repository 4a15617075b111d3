// Sizes the blocks of cl/schedules/rows.cl.
#pragma once

#include "plan/ranking.h"
#include "plan/rings.h"

// Chooses one source for all the fields of a volume. `planes` points at the first of them.
vxs_row_source vxs_rows_source(const vxs_work *work, const vxs_schedule *schedule,
                               const vxs_field *planes);

// Plans blocks of at most `rows` rows. Returns NULL, or why the schedule cannot run, in which case
// `*out` is unchanged.
const char *vxs_rows_plan(const vxs_limits *limits, const vxs_work *work, uint32_t depth,
                          uint32_t rows, vxs_schedule *out);

// Adds a few block shapes for one depth to the candidates. Returns NULL, or why there is none.
const char *vxs_rows_offer(const vxs_limits *limits, const vxs_work *work, uint32_t depth,
                           vxs_candidates *candidates);

// The expected time for one step of one voxel. It can be compared only with other such costs.
double vxs_rows_cost(const vxs_limits *limits, const vxs_work *work, const vxs_schedule *schedule);

enum { VXS_MAX_BLOCK_ROWS = 512 };
