// Chooses a schedule that takes one step in each pass.
#pragma once

#include "plan/schedule.h"

// Returns the `wanted` schedule and sets `*obstacle` to NULL. If that schedule cannot run, returns
// the direct one, and `*obstacle` says why.
vxs_schedule vxs_schedule_choose(const vxs_limits *limits, const vxs_work *work, uint32_t wanted,
                                 const char **obstacle);

// An estimate of the registers that a work-item of the vector schedule needs for such a block.
uint64_t vxs_block_registers(const vxs_work *work, const uint32_t block[3]);

// Gives other shapes of the unfused schedule `base` for tuning, numbered from 0. False past the
// last.
bool vxs_schedule_vary(const vxs_limits *limits, const vxs_work *work, const vxs_schedule *base,
                       size_t number, vxs_schedule *out);
