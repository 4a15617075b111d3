// Finds room for volumes on a context's devices, if need be by moving others to host memory.
#pragma once

#include "runtime/volume.h"

// Whether it has one device and no other ranks.
static inline bool vxs_context_is_alone(const vxs_context *ctx)
{
    return ctx->lane_count == 1 && !vxs_has_ranks(&ctx->ranks);
}

// Where a device shares the host's memory, an inbox would only add a copy.
static inline bool vxs_lane_has_inbox(const vxs_context *lane)
{
    return !vxs_context_is_alone(lane->owner) && !lane->device.facts.shares_host_memory;
}

static inline bool vxs_volume_may_move(const vxs_volume *vol)
{
    return !vol->ctx->keeps_whole && !vol->is_anchored && !vol->is_lent;
}

// The volumes that the work in hand needs are marked `is_claimed`. The rest are "the others".

// A demand without claims. Its rooms are what is left if the others move out, as far as they may.
vxs_demand vxs_place_demand(const vxs_context *ctx, uint32_t nz);

// Whole if that is all that splitting would give.
bool vxs_place_resident(const vxs_context *ctx, const vxs_demand *demand, vxs_partition *out);

// Refuses if the host's memory cannot hold so much for the claimed volumes.
vxs_status vxs_place_check_host(const vxs_context *ctx, uint64_t bytes);

// What the others have booked on a lane.
uint64_t vxs_place_others_bytes(const vxs_context *ctx, size_t lane);

// Moves others out until the claimed volumes can have `bytes` on that lane.
vxs_status vxs_place_make_room(vxs_context *ctx, size_t lane, uint64_t bytes);

// Gives a new volume its parts.
vxs_status vxs_place_new(vxs_volume *vol);

// For a volume that the caller's own code is to use.
vxs_status vxs_place_whole(vxs_volume *vol);

// How many slices a short-lived slab may have without crowding a lane. Perhaps none.
uint32_t vxs_place_spare_slices(const vxs_layout *layout, const vxs_room *room);

// The least of that over all devices and ranks, which it waits for.
vxs_status vxs_place_common_spare_slices(vxs_context *ctx, const vxs_layout *layout,
                                         uint32_t *slices);
