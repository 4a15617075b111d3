// An open device: its OpenCL context and queue, its memory budget and its counters.
#pragma once

#include "device/cache.h"
#include "device/facts.h"
#include "device/queue.h"
#include "support/log.h"

typedef struct vxs_device {
    vxs_facts facts;
    vxs_limits limits;
    vxs_logger logger;
    cl_context context;
    vxs_queue queue;
    vxs_cache cache;
    cl_mem mailbox; // See vxs_mailbox_send().
    size_t mailbox_bytes;
    bool fast_math;
    bool holds_device;         // It has retained the caller's, which may be a sub-device.
    double max_launch_seconds; // 0 if launches are never cut.
    uint64_t booked_bytes, uploaded_bytes, downloaded_bytes, compilations;
} vxs_device;

// `queue` is the caller's, or NULL. Call vxs_device_close() whether or not it succeeds.
vxs_status vxs_device_open(const vxs_context_desc *desc, cl_command_queue queue,
                           vxs_device *device);
void vxs_device_close(vxs_device *device);

// Refuses if `bytes` more would exceed the budget. `what` begins the message.
vxs_status vxs_device_check_room(const vxs_device *device, uint64_t bytes, const char *what);
