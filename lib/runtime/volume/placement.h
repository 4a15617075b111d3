// Finds memory for volumes on a context's devices, if necessary by evicting others to the host.
#pragma once

#include "runtime/volume/slab_list.h"

// Whether incoming halos are uploaded into buffers of their own. On a device that shares the host's
// memory, that would only add a copy.
static inline bool vxs_has_halo_buffers(const vxs_context *ctx, const vxs_device *device)
{
    return !vxs_context_is_alone(ctx) && !device->facts.shares_host_memory;
}

static inline bool vxs_volume_may_move(const vxs_volume *vol)
{
    return !vol->ctx->info.keep_whole && !vol->is_anchored && !vol->is_lent;
}

// The halo that a new volume gets if it is split. Most runs need no more, and so do not have to
// move the volume.
static inline uint32_t vxs_placement_first_halo(uint32_t slices)
{
    enum { DEEPEST = 8, SLICES_FOR_EACH = 32 };
    return (uint32_t)vxs_min(DEEPEST, vxs_div_up(slices, SLICES_FOR_EACH));
}

// Below, "needed" volumes are those that the current call uses and has marked `is_needed`. All the
// rest are "the others".

// Starts a request for a partition, and leaves its `needs` for the caller to fill in. Its budgets
// assume that every other volume that can be evicted is evicted.
vxs_partition_request vxs_placement_request(const vxs_context *ctx, uint32_t nz);

// Finds a partition that keeps all slices on the devices, and prefers a whole volume to a split
// one. Returns false if there is none.
bool vxs_placement_resident(const vxs_context *ctx, const vxs_partition_request *request,
                            vxs_partition *out);

// Fails if the host cannot hold `bytes` for the needed volumes. If the device shares the host's
// memory, the streaming slots must fit there too, and may be made thinner in `streamed`.
vxs_status vxs_placement_fit_host(const vxs_context *ctx, uint64_t bytes,
                                  const vxs_partition_request *request, vxs_partition *streamed);

// What the others have reserved on a device.
uint64_t vxs_placement_others_bytes(const vxs_context *ctx, size_t device);

// Evicts other volumes until `bytes` are free for the needed ones on that device, or none is left
// to evict.
vxs_status vxs_placement_make_room(vxs_context *ctx, size_t device, uint64_t bytes);

// Gives a new volume its slabs.
vxs_status vxs_placement_new(vxs_volume *vol);

// Makes the volume whole on the first device and allocates it, for use by the caller's own OpenCL
// code.
vxs_status vxs_placement_whole(vxs_volume *vol);

// Allocates this rank's slabs that hold `slices`. If the device turns out to lack the memory, this
// volume or others move to the host. For `will_fill`, see vxs_slabs_allocate_to_fill().
vxs_status vxs_placement_allocate(vxs_volume *vol, vxs_range slices, bool will_fill);

// How many slices a temporary slab may have while taking only a small part of each device's free
// memory. May be 0.
uint32_t vxs_placement_spare_slices(const vxs_layout *layout, const vxs_partition_request *request);

// Collective: the minimum of that number over all ranks.
vxs_status vxs_placement_common_spare_slices(vxs_context *ctx, const vxs_layout *layout,
                                             uint32_t *slices);
