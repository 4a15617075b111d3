// Adjusts each device's budget to the memory that is really free. A GPU's budget starts at its
// memory size less a safety reserve. When the driver refuses an allocation, for example because
// another program holds the memory, the budget drops to what is free.
#pragma once

#include "runtime/volume/volume.h"

// Plans within the current budgets, and allocates. It must not wait for other ranks, and must be
// safe to repeat after a failure.
typedef vxs_status vxs_attempt(void *user);

// Calls `attempt` until it succeeds. If the driver refused memory, the next try has lower budgets.
// If a budget was exceeded, the next try may use the safety reserve. If all tries fail, the budgets
// are restored.
vxs_status vxs_within_memory(vxs_context *ctx, vxs_attempt *attempt, void *user);

// For an attempt that plans now and allocates later. Fails as an allocation would if the driver
// does not have `bytes` more free.
vxs_status vxs_shortage_check(vxs_context *ctx, uint64_t bytes);
