// A context owns a device, and the modules, volumes and kernels made on it.
#pragma once

#include "device/host_memory.h"
#include "device/memory.h"
#include "plan/slabs.h"
#include "runtime/ranks.h"
#include "support/os.h"

typedef struct vxs_scratch {
    vxs_volume *volume;
    uint32_t scope; // The depth of the scope that has taken it; 0 while it is idle.
} vxs_scratch;

struct vxs_context {
    vxs_mutex *mutex;
    vxs_device device;
    vxs_context *lanes[VXS_MAX_DEVICES], *owner; // See lanes.h. The first lane owns itself.
    size_t lane_count;
    double speed; // Beside the other lanes'.
    vxs_ranks ranks;
    bool keeps_whole;
    vxs_context_info info;
    struct vxs_module *modules; // In the order of loading.
    struct vxs_builtin *builtins;
    vxs_scratch scratch[16];
    uint32_t scratch_scope;
    vxs_volume *volumes;
    vxs_kernel *kernels;
    vxs_queue transfer_queues[2]; // For each vxs_direction, opened at first use.
    vxs_host_memory staging;      // For the transfers that convert and are waited for at once.
    vxs_host_memory results;      // For those of the device's mailbox.
    struct vxs_profile_entry *profile;
    uint64_t host_bytes, launches;
    double tuning_seconds;
    uint64_t snapshot_bytes; // Device memory beyond what is booked; see overlap.h.
    uint64_t last_holder;    // See vxs_built.
};

// Wraps the body of a public function: `return VXS_LOCKED(ctx, work(...));`.
#define VXS_LOCKED(ctx, call) (vxs_mutex_lock((ctx)->mutex), vxs_context_leave(ctx, call))

static inline vxs_status vxs_context_leave(vxs_context *ctx, vxs_status status)
{
    vxs_mutex_unlock(ctx->mutex);
    return status;
}

// Waits for the kernels' queue of each lane. If one failed, the volumes being written become
// undefined.
vxs_status vxs_context_settle(vxs_context *ctx);

// The same after a failure cut a job short, whose message it keeps. Earlier work that succeeded
// stays valid, so the caller marks what the job left half written.
void vxs_context_abandon(vxs_context *ctx);

vxs_status vxs_context_transfer_queue(vxs_context *ctx, vxs_direction direction, vxs_queue **out);

// Waits for that queue of each lane.
vxs_status vxs_context_finish_transfers(vxs_context *ctx, vxs_direction direction);
