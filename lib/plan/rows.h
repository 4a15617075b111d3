// Sizes the blocks of cl/schedules/rows.cl.
#pragma once

#include "plan/schedule.h"

// NULL, or why the schedule cannot run; `*out` is then untouched.
const char *vxs_rows_plan(const vxs_limits *limits, const vxs_work *work, vxs_schedule *out);
