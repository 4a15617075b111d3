// Keeps each device's budget in line with the memory that it really has. A GPU's budget starts a
// reserve short of its memory, and falls to what is free when the driver refuses an allocation.
#pragma once

#include "runtime/volume/volume.h"

// Plans from the budgets, and allocates. It waits for no other rank, and its failure loses nothing.
typedef vxs_status vxs_attempt(void *user);

// Repeats an attempt that fails: with smaller budgets if the driver refused memory, and with the
// reserves if the budgets refused. If none succeeds, the budgets stay as they were.
vxs_status vxs_within_memory(vxs_context *ctx, vxs_attempt *attempt, void *user);

// For an attempt that allocates only later: fails as the driver would, if `bytes` more are not
// free.
vxs_status vxs_shortage_check(vxs_context *ctx, uint64_t bytes);
