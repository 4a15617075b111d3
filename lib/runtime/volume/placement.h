// Finds room for volumes on a context's devices, if need be by moving others to host memory.
#pragma once

#include "runtime/volume/slab_list.h"

// Where a device shares the host's memory, a buffer for arriving halos would only add a copy.
static inline bool vxs_has_halo_buffers(const vxs_context *ctx, const vxs_device *device)
{
    return !vxs_context_is_alone(ctx) && !device->facts.shares_host_memory;
}

static inline bool vxs_volume_may_move(const vxs_volume *vol)
{
    return !vol->ctx->info.keep_whole && !vol->is_anchored && !vol->is_lent;
}

// The halo of a new volume, if it is split. It suits most runs, which then need not move it.
static inline uint32_t vxs_placement_first_halo(uint32_t slices)
{
    enum { DEEPEST = 8, SLICES_FOR_EACH = 32 };
    return (uint32_t)vxs_min(DEEPEST, vxs_div_up(slices, SLICES_FOR_EACH));
}

// The volumes that the work in hand needs are marked `is_needed`. The rest are "the others".

// A request without needs. Its budgets are what is left if the others move out, as far as they may.
vxs_partition_request vxs_placement_request(const vxs_context *ctx, uint32_t nz);

// Whole if that is all that splitting would give.
bool vxs_placement_resident(const vxs_context *ctx, const vxs_partition_request *request,
                            vxs_partition *out);

// Refuses if the host cannot hold `bytes` for the needed volumes. Where the device shares the
// host's memory, the slots must fit there too, and `streamed` may get thinner ones.
vxs_status vxs_placement_fit_host(const vxs_context *ctx, uint64_t bytes,
                                  const vxs_partition_request *request, vxs_partition *streamed);

// What the others have reserved on a device.
uint64_t vxs_placement_others_bytes(const vxs_context *ctx, size_t device);

// Moves others out until the needed volumes can have `bytes` on that device.
vxs_status vxs_placement_make_room(vxs_context *ctx, size_t device, uint64_t bytes);

// Gives a new volume its slabs.
vxs_status vxs_placement_new(vxs_volume *vol);

// Allocates a volume that the caller's own code is to use.
vxs_status vxs_placement_whole(vxs_volume *vol);

// Allocates this rank's slabs for those slices, and moves the volume or others to the host if the
// device turns out to lack the memory. For `will_fill`, see vxs_slabs_allocate_to_fill().
vxs_status vxs_placement_allocate(vxs_volume *vol, vxs_range slices, bool will_fill);

// How many slices a short-lived slab may have without crowding any device. Perhaps none.
uint32_t vxs_placement_spare_slices(const vxs_layout *layout, const vxs_partition_request *request);

// The least of that over all ranks, which it waits for.
vxs_status vxs_placement_common_spare_slices(vxs_context *ctx, const vxs_layout *layout,
                                             uint32_t *slices);
