// A command queue that notices failures. Some drivers report a failed command only through its
// event, so events are kept and checked; waiting for the oldest also bounds the queue's depth.
#pragma once

#include <stdbool.h>

#include "device/cl.h"

enum { VXS_WATCHED_EVENTS = 32 };

typedef struct vxs_queue {
    cl_command_queue handle;
    cl_event watched[VXS_WATCHED_EVENTS]; // A ring; empty places are NULL.
    size_t next;
    cl_int failure; // Of a command since the last vxs_queue_finish().
    bool is_lost;
    uint64_t launches;
} vxs_queue;

vxs_status vxs_queue_open(cl_context context, cl_device_id device, vxs_queue *queue);
void vxs_queue_close(vxs_queue *queue);

// Takes the result of an enqueue call and owns its event, which may be NULL.
vxs_status vxs_queue_track(vxs_queue *queue, cl_int error, cl_event event, const char *doing);

// Lets the device begin.
void vxs_queue_flush(vxs_queue *queue);

// Waits for every command. Reports a failure once, and a lost device for ever.
vxs_status vxs_queue_finish(vxs_queue *queue);

// Waits for every command and forgets failures, for callers that are already giving up.
void vxs_queue_drain(vxs_queue *queue);

// Fails if the device is lost.
vxs_status vxs_queue_check(const vxs_queue *queue);
