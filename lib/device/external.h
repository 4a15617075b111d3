// Buffers in another API's memory, by cl_khr_external_memory.
#pragma once

#include "device/device.h"

typedef cl_int(CL_API_CALL *vxs_hand_over_fn)(cl_command_queue, cl_uint, const cl_mem *, cl_uint,
                                              const cl_event *, cl_event *);

typedef struct vxs_imported {
    cl_mem buffer;
    vxs_hand_over_fn acquire, release;
} vxs_imported;

// On success the driver owns `fd`.
vxs_status vxs_imported_create(vxs_device *device, int fd, size_t bytes, vxs_imported *out);

// Commands may use the buffer only between these two. Both only enqueue.
vxs_status vxs_imported_acquire(vxs_device *device, const vxs_imported *memory);
vxs_status vxs_imported_release(vxs_device *device, const vxs_imported *memory);
