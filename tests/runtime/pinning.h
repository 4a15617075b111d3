// Lets a CPU stand in for a device with its own memory, which gets pinned host copies and
// snapshots.
#pragma once

#include "runtime/volume.h"

static inline vxs_context *with_own_memory(vxs_context *ctx)
{
    ctx->device.facts.shares_host_memory = false;
    return ctx;
}
