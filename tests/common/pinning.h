// Lets a CPU stand in for a device with its own memory, which gets pinned host copies and
// snapshots.
#pragma once

#include "runtime/volume/volume.h"

static inline vxs_context *with_own_memory(vxs_context *ctx)
{
    for (size_t i = 0; i < ctx->device_count; i++)
        ctx->devices[i]->facts.shares_host_memory = false;
    return ctx;
}
