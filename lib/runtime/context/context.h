// A context owns devices, and the modules, volumes and kernels made on them.
#pragma once

#include "device/entry.h"
#include "device/memory.h"
#include "plan/slabs.h"
#include "runtime/context/ranks.h"
#include "support/os.h"

typedef struct vxs_scratch {
    vxs_volume *volume;
    uint32_t scope; // The depth of the scope that has taken it; 0 while it is idle.
} vxs_scratch;

struct vxs_context {
    vxs_mutex *mutex;
    vxs_device device;                    // The first device, which holds all whole volumes.
    vxs_device *devices[VXS_MAX_DEVICES]; // devices[0] points to `device`.
    size_t device_count;
    vxs_ranks ranks;
    vxs_context_info info;
    struct vxs_module *modules; // In the order of loading.
    struct vxs_builtin *builtins;
    vxs_text builtin_use; // The usage counts of runtime/kernel/general.c, as raw bytes.
    vxs_scratch scratch[16];
    uint32_t scratch_scope;
    struct vxs_op *followed; // The innermost running operation with a progress callback, or NULL.
    vxs_volume *volumes;
    vxs_kernel *kernels;
    struct vxs_external *externals;
    struct vxs_profile_entry *profile;
    uint64_t host_bytes, launches;
    double tuning_seconds;
    uint64_t revision; // Incremented when slabs, memory or tuning change. Cached plans then expire.
    uint64_t run_count; // Numbers the runs, for vxs_compiled_kernel.run_number.
    uint64_t failures;  // How many waits have reported a failed command.
};

// Wraps the body of a public function: `return VXS_LOCKED(ctx, work(...));`.
#define VXS_LOCKED(ctx, call) (vxs_mutex_lock((ctx)->mutex), vxs_context_leave(ctx, call))

static inline vxs_status vxs_context_leave(vxs_context *ctx, vxs_status status)
{
    vxs_mutex_unlock(ctx->mutex);
    return status;
}

// Whether it has one device and no other ranks.
static inline bool vxs_context_is_alone(const vxs_context *ctx)
{
    return ctx->device_count == 1 && !vxs_has_ranks(&ctx->ranks);
}

// Waits for each device's upload queue or download queue.
vxs_status vxs_context_finish_transfers(vxs_context *ctx, vxs_direction direction);

// vxs_entry_launch(), which also counts the launch in the context and in `profile`.
vxs_status vxs_context_launch(vxs_context *ctx, vxs_device *device, const vxs_arguments *arguments,
                              const vxs_grid *grid, bool is_brief, vxs_profile_info *profile);
