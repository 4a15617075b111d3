// A command queue that notices failures. Some drivers report a failed command only through its
// event, so events are kept and checked; waiting for the oldest also bounds the queue's depth.
#pragma once

#include <stdbool.h>

#include "device/cl.h"

enum { VXS_WATCHED_EVENTS = 32 };

typedef struct vxs_queue {
    cl_command_queue handle;
    cl_event watched[VXS_WATCHED_EVENTS]; // A ring; empty places are NULL.
    double *meters[VXS_WATCHED_EVENTS];   // Where each event's time is added, or NULL.
    size_t next;
    cl_int failure; // The first since the last vxs_queue_finish().
    bool is_lost, is_timed;
    uint64_t launches, waits;
} vxs_queue;

vxs_status vxs_queue_open(cl_context context, cl_device_id device, bool is_timed, vxs_queue *queue);
vxs_status vxs_queue_adopt(cl_command_queue handle, bool is_timed, vxs_queue *queue);
void vxs_queue_close(vxs_queue *queue);

// Takes over the event. When it has ended, its seconds are added to `meter`, unless that is NULL.
void vxs_queue_watch(vxs_queue *queue, cl_event event, double *meter);

// The event that was watched last, not retained.
cl_event vxs_queue_latest(const vxs_queue *queue);

// An event that ends after every command so far, and that another queue may follow.
vxs_status vxs_queue_mark(vxs_queue *queue, cl_event *marker);

// Makes later commands wait for `event`. Its queue must have been flushed.
void vxs_queue_follow(vxs_queue *queue, cl_event event);

// Makes later commands wait for all that `leader`, another queue of the device, holds so far.
vxs_status vxs_queue_follow_queue(vxs_queue *queue, vxs_queue *leader);

// Call this with the result of each enqueue call. It takes over the event, which may be NULL.
vxs_status vxs_queue_track(vxs_queue *queue, cl_int error, cl_event event, const char *doing);

// Lets the device start on the commands. A failure is left for vxs_queue_finish() to report.
void vxs_queue_flush(vxs_queue *queue);

// The same, but a failure is returned at once.
vxs_status vxs_queue_submit(vxs_queue *queue, const char *doing);

// Waits until at most `pending` of the watched commands are left. False if one has failed, which is
// left for vxs_queue_finish() to report.
bool vxs_queue_wait_until(vxs_queue *queue, size_t pending);

// Waits for every command, and leaves a failure for vxs_queue_finish() to report.
void vxs_queue_wait(vxs_queue *queue);

// Waits for every command. Reports a failed command once, and a lost device at every call.
vxs_status vxs_queue_finish(vxs_queue *queue);

// Waits for every command and discards any failure, for callers that are already giving up. Returns
// true if nothing failed.
bool vxs_queue_drain(vxs_queue *queue);

// Fails if the device is lost.
vxs_status vxs_queue_check(const vxs_queue *queue);

// These accept NULL, and the last two set `*event` to NULL. vxs_event_finish() waits, and returns
// the command's error.
cl_event vxs_event_retain(cl_event event);
void vxs_event_release(cl_event *event);
cl_int vxs_event_finish(cl_event *event);
