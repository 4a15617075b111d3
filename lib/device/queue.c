#include "device/queue.h"

cl_event vxs_event_retain(cl_event event)
{
    if (event)
        vxs_cl.clRetainEvent(event);
    return event;
}

void vxs_event_release(cl_event *event)
{
    if (*event)
        vxs_cl.clReleaseEvent(*event);
    *event = NULL;
}

static cl_int wait_for(cl_event event)
{
    cl_int state = CL_COMPLETE;
    const cl_int waited = vxs_cl.clWaitForEvents(1, &event);
    const cl_int asked =
        vxs_cl.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state < 0 ? state : waited != CL_SUCCESS ? waited : asked;
}

cl_int vxs_event_finish(cl_event *event)
{
    const cl_int failure = *event ? wait_for(*event) : CL_SUCCESS;
    vxs_event_release(event);
    return failure;
}

static bool read_clock(cl_event event, cl_profiling_info when, cl_ulong *nanoseconds)
{
    return vxs_cl.clGetEventProfilingInfo(event, when, sizeof *nanoseconds, nanoseconds, NULL) ==
           CL_SUCCESS;
}

static double seconds_of(cl_event event)
{
    cl_ulong start, end;
    const bool known = read_clock(event, CL_PROFILING_COMMAND_START, &start) &&
                       read_clock(event, CL_PROFILING_COMMAND_END, &end) && end > start;
    return known ? 1e-9 * (double)(end - start) : 0;
}

vxs_status vxs_queue_open(cl_context context, cl_device_id device, bool is_timed, vxs_queue *queue)
{
    cl_int error;
    const cl_command_queue_properties properties = is_timed ? CL_QUEUE_PROFILING_ENABLE : 0;
    *queue = (vxs_queue){.handle = vxs_cl.clCreateCommandQueue(context, device, properties, &error),
                         .is_timed = is_timed};
    return vxs_cl_check(error, "creating a command queue");
}

vxs_status vxs_queue_adopt(cl_command_queue handle, bool is_timed, vxs_queue *queue)
{
    VXS_TRY(vxs_cl_check(vxs_cl.clRetainCommandQueue(handle), "retaining the queue"));
    *queue = (vxs_queue){.handle = handle, .is_timed = is_timed};
    return VXS_OK;
}

static void note(vxs_queue *queue, cl_int failure)
{
    if (queue->failure == CL_SUCCESS)
        queue->failure = failure;
}

static void retire(vxs_queue *queue, size_t place)
{
    cl_event *event = &queue->watched[place];
    if (!*event)
        return;
    note(queue, wait_for(*event));
    if (queue->meters[place])
        *queue->meters[place] += seconds_of(*event);
    vxs_event_release(event);
}

bool vxs_queue_wait_until(vxs_queue *queue, size_t pending)
{
    for (size_t i = 0; i + pending < VXS_WATCHED_EVENTS; i++)
        retire(queue, (queue->next + i) % VXS_WATCHED_EVENTS);
    return queue->failure == CL_SUCCESS;
}

void vxs_queue_wait(vxs_queue *queue)
{
    const cl_int finished = vxs_cl.clFinish(queue->handle);
    vxs_queue_wait_until(queue, 0);
    note(queue, finished);
    queue->waits++;
}

// Returns the first failure since the last call.
static cl_int wait_for_all(vxs_queue *queue)
{
    vxs_queue_wait(queue);
    const cl_int failure = queue->failure;
    queue->failure = CL_SUCCESS;
    return failure;
}

bool vxs_queue_drain(vxs_queue *queue)
{
    return !queue->handle || wait_for_all(queue) == CL_SUCCESS;
}

void vxs_queue_close(vxs_queue *queue)
{
    vxs_queue_drain(queue);
    if (queue->handle)
        vxs_cl.clReleaseCommandQueue(queue->handle);
}

vxs_status vxs_queue_check(const vxs_queue *queue)
{
    if (queue->is_lost)
        return vxs_fail(VXS_ERR_DEVICE_LOST, "the device is lost; create a new context");
    return VXS_OK;
}

// OpenCL has no code for a lost device, so one that cannot even run a marker counts as lost.
static vxs_status report(vxs_queue *queue, cl_int error, const char *doing)
{
    const vxs_status status = vxs_cl_check(error, doing);
    queue->is_lost =
        vxs_cl.clEnqueueMarkerWithWaitList(queue->handle, 0, NULL, NULL) != CL_SUCCESS ||
        vxs_cl.clFinish(queue->handle) != CL_SUCCESS;
    if (queue->is_lost)
        return vxs_fail(VXS_ERR_DEVICE_LOST, "%s. The device is lost; create a new context",
                        vxs_last_error());
    return status;
}

void vxs_queue_watch(vxs_queue *queue, cl_event event, double *meter)
{
    retire(queue, queue->next);
    queue->watched[queue->next] = event;
    queue->meters[queue->next] = meter;
    queue->next = (queue->next + 1) % VXS_WATCHED_EVENTS;
}

cl_event vxs_queue_latest(const vxs_queue *queue)
{
    return queue->watched[(queue->next + VXS_WATCHED_EVENTS - 1) % VXS_WATCHED_EVENTS];
}

vxs_status vxs_queue_track(vxs_queue *queue, cl_int error, cl_event event, const char *doing)
{
    if (error != CL_SUCCESS)
        return report(queue, error, doing);
    if (event)
        vxs_queue_watch(queue, event, NULL);
    return VXS_OK;
}

void vxs_queue_flush(vxs_queue *queue)
{
    note(queue, vxs_cl.clFlush(queue->handle));
}

vxs_status vxs_queue_submit(vxs_queue *queue, const char *doing)
{
    return vxs_cl_check(vxs_cl.clFlush(queue->handle), doing);
}

vxs_status vxs_queue_mark(vxs_queue *queue, cl_event *marker)
{
    *marker = NULL;
    cl_int error = vxs_cl.clEnqueueMarkerWithWaitList(queue->handle, 0, NULL, marker);
    if (error == CL_SUCCESS)
        error = vxs_cl.clFlush(queue->handle);
    if (error != CL_SUCCESS)
        vxs_event_release(marker);
    return vxs_queue_track(queue, error, NULL, "marking a place in the queue");
}

void vxs_queue_follow(vxs_queue *queue, cl_event event)
{
    // Waiting for a failed event would fail later commands, long after its failure was reported.
    cl_int state = CL_QUEUED;
    vxs_cl.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (state < 0)
        return;
    // Querying the status does not synchronise, so even a complete event needs a wait for its
    // writes to be visible.
    if (state == CL_COMPLETE ||
        vxs_cl.clEnqueueBarrierWithWaitList(queue->handle, 1, &event, NULL) != CL_SUCCESS)
        vxs_cl.clWaitForEvents(1, &event);
}

vxs_status vxs_queue_follow_queue(vxs_queue *queue, vxs_queue *leader)
{
    cl_event marker;
    VXS_TRY(vxs_queue_mark(leader, &marker));
    vxs_queue_follow(queue, marker);
    vxs_event_release(&marker);
    return VXS_OK;
}

vxs_status vxs_queue_finish(vxs_queue *queue)
{
    const cl_int failure = wait_for_all(queue);
    VXS_TRY(vxs_queue_check(queue));
    return failure == CL_SUCCESS ? VXS_OK : report(queue, failure, "running a kernel or transfer");
}
