// Asks what the caller's own OpenCL objects are, and refuses those that cannot be used.
#pragma once

#include "device/device.h"
#include "plan/layout.h"

typedef struct vxs_foreign_queue {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    bool has_profiling;
} vxs_foreign_queue;

vxs_status vxs_foreign_queue_read(cl_command_queue queue, vxs_foreign_queue *out);

typedef struct vxs_foreign_memory {
    vxs_layout layout;
    bool is_read_only;
} vxs_foreign_memory;

// Finds the layout of the requested volume in the caller's `memory`, or says why it does not fit.
vxs_status vxs_foreign_memory_read(const vxs_device *device, cl_mem memory,
                                   vxs_layout_request request, vxs_foreign_memory *out);

// Whether the first `a_bytes` of `a` and the first `b_bytes` of `b` share any storage.
bool vxs_memory_overlaps(cl_mem a, uint64_t a_bytes, cl_mem b, uint64_t b_bytes);

// Checks the caller's event, and flushes its queue so that ours can wait for it. `*state` gets its
// execution status.
vxs_status vxs_foreign_event_read(const vxs_device *device, cl_event event, cl_int *state);
