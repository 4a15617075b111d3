// Sizes the blocks of cl/schedules/rows.cl.
#pragma once

#include "plan/ranking.h"
#include "plan/rings.h"

// The same for all the fields of one volume, of which `planes` is the first.
vxs_row_source vxs_rows_source(const vxs_work *work, const vxs_schedule *schedule,
                               const vxs_field *planes);

// Blocks of at most `rows` rows. NULL, or why the schedule cannot run; `*out` is then untouched.
const char *vxs_rows_plan(const vxs_limits *limits, const vxs_work *work, uint32_t depth,
                          uint32_t rows, vxs_schedule *out);

// Offers a few shapes for one depth. NULL, or why there is none.
const char *vxs_rows_offer(const vxs_limits *limits, const vxs_work *work, uint32_t depth,
                           vxs_candidates *candidates);

// The expected time of a voxel's step, in units of its own.
double vxs_rows_cost(const vxs_limits *limits, const vxs_work *work, const vxs_schedule *schedule);

enum { VXS_MAX_BLOCK_ROWS = 512 };
