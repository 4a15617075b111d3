// A volume: a list of slabs, and the state of its host copy and transfers.
#pragma once

#include "runtime/context/context.h"
#include "runtime/memory/slab.h"
#include "runtime/volume/boundary.h"
#include "runtime/volume/description.h"
#include "runtime/volume/host_copy.h"
#include "runtime/volume/pending.h"

// Slices on their way between devices or ranks; see exchange/exchange.h.
typedef struct vxs_exchange {
    struct vxs_halo_message *messages;
    vxs_message *transport;
    size_t count;
    vxs_host_memory memory;
} vxs_exchange;

struct vxs_volume {
    vxs_context *ctx;
    vxs_volume *next;
    vxs_volume_info info;
    vxs_description description;
    char *label;
    uint32_t size[3]; // In voxels. `info` has public copies of this and of `boundary`.
    vxs_boundary boundary;

    vxs_layout layout; // The layout that it would have as one allocation.
    vxs_partition partition;
    vxs_slab *slabs; // This rank's, in order. A whole volume has one.
    size_t slab_count;
    vxs_slab dense_copy; // Stands in for an image when a plain kernel needs a dense buffer.
    char *wrapped_array; // The caller's, from vxs_volume_wrap().

    vxs_exchange exchange;
    vxs_host_copy host;
    vxs_async_transfer async;
    int32_t chunk_first; // These two are from vxs_op_set_chunk().
    uint32_t chunk_of_nz;
    bool is_being_written; // Enqueued commands write it, and have not yet been waited for.
    bool is_undefined;
    bool is_read_only; // For kernels, and if it is a wrapped array for the host too.
    bool is_anchored;  // It must always stay whole, being a strip or wrapped memory.
    bool is_lent;      // It must stay whole until vxs_opencl_end_access().
    bool is_needed;    // See placement.h.
};

static inline bool vxs_volume_is_whole(const vxs_volume *vol)
{
    return vol->partition.placement == VXS_PLACEMENT_WHOLE;
}

// What this rank's share takes in host memory.
static inline uint64_t vxs_volume_host_bytes(const vxs_volume *vol)
{
    return vxs_mul(vxs_range_length(vxs_own_share(&vol->ctx->ranks, vol->info.nz)),
                   vxs_layout_slice_bytes(&vol->layout));
}

static inline const uint32_t *vxs_volume_size(const vxs_volume *vol)
{
    return vol->size;
}

// Fails if `bytes` more would exceed the process's memory limit, such as a container's. The system
// would grant the allocation, and then kill the process when it touched the pages.
vxs_status vxs_volume_check_host_limit(const vxs_volume *vol, uint64_t bytes);

// Refuses to read a volume that a failure left undefined.
vxs_status vxs_volume_check_defined(const vxs_volume *vol);

// Refuses a write from the host into a wrapped array that is read-only.
vxs_status vxs_volume_check_writable(const vxs_volume *vol);

// Notes that a kernel is about to write it.
void vxs_volume_begin_write(vxs_volume *vol);

// If `status` is a failure and `label` is not NULL, puts "volume 'LABEL': " before the message.
vxs_status vxs_volume_prefix_error(const char *label, vxs_status status);

// Waits for the kernels' queue of each device. If one failed, the volumes being written become
// undefined.
vxs_status vxs_context_wait_all(vxs_context *ctx);

// Waits for all queues after a failure, without changing the error message. Commands that succeeded
// leave their volumes valid, so the caller must mark any volume that it left half written.
void vxs_context_drain(vxs_context *ctx);
