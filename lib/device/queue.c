#include "device/queue.h"

vxs_status vxs_queue_open(cl_context context, cl_device_id device, vxs_queue *queue)
{
    cl_int error;
    *queue = (vxs_queue){.handle = clCreateCommandQueue(context, device, 0, &error)};
    return vxs_cl_check(error, "creating a command queue");
}

static void retire(vxs_queue *queue, cl_event *event)
{
    if (!*event)
        return;
    cl_int state = CL_COMPLETE;
    const cl_int waited = clWaitForEvents(1, event);
    const cl_int asked =
        clGetEventInfo(*event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (queue->failure == CL_SUCCESS)
        queue->failure = state < 0 ? state : waited != CL_SUCCESS ? waited : asked;
    clReleaseEvent(*event);
    *event = NULL;
}

// Returns the first failure since the last call.
static cl_int wait_for_all(vxs_queue *queue)
{
    const cl_int finished = clFinish(queue->handle);
    for (size_t i = 0; i < VXS_WATCHED_EVENTS; i++)
        retire(queue, &queue->watched[(queue->next + i) % VXS_WATCHED_EVENTS]);
    const cl_int failure = queue->failure != CL_SUCCESS ? queue->failure : finished;
    queue->failure = CL_SUCCESS;
    return failure;
}

void vxs_queue_drain(vxs_queue *queue)
{
    if (queue->handle)
        wait_for_all(queue);
}

void vxs_queue_close(vxs_queue *queue)
{
    vxs_queue_drain(queue);
    if (queue->handle)
        clReleaseCommandQueue(queue->handle);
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
    queue->is_lost = clEnqueueMarkerWithWaitList(queue->handle, 0, NULL, NULL) != CL_SUCCESS ||
                     clFinish(queue->handle) != CL_SUCCESS;
    if (queue->is_lost)
        return vxs_fail(VXS_ERR_DEVICE_LOST, "%s. The device is lost; create a new context",
                        vxs_last_error());
    return status;
}

vxs_status vxs_queue_track(vxs_queue *queue, cl_int error, cl_event event, const char *doing)
{
    if (error != CL_SUCCESS)
        return report(queue, error, doing);
    if (event) {
        retire(queue, &queue->watched[queue->next]);
        queue->watched[queue->next] = event;
        queue->next = (queue->next + 1) % VXS_WATCHED_EVENTS;
    }
    return VXS_OK;
}

void vxs_queue_flush(vxs_queue *queue)
{
    const cl_int error = clFlush(queue->handle);
    if (queue->failure == CL_SUCCESS)
        queue->failure = error;
}

vxs_status vxs_queue_finish(vxs_queue *queue)
{
    const cl_int failure = wait_for_all(queue);
    VXS_TRY(vxs_queue_check(queue));
    return failure == CL_SUCCESS ? VXS_OK : report(queue, failure, "running a kernel or transfer");
}
