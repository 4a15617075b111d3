// Enqueueing commands, and waiting for them.
#include "parts.h"

#define ORDER_PARAMS cl_uint wait_count, const cl_event *waits, cl_event *event
#define ORDER_ARGS wait_count, waits, event
#define RECT_PARAMS                                                                                \
    const size_t *at, const size_t *host_at, const size_t *box, size_t row, size_t slice,          \
        size_t host_row, size_t host_slice
#define RECT_ARGS at, host_at, box, row, slice, host_row, host_slice
#define IMAGE_PARAMS const size_t *at, const size_t *box, size_t row, size_t slice

// A row is X(name, memory, parameters, arguments). `memory` is the object that the command may be
// the first to use. The lists leave out the queue, and end in a comma unless they are empty.
// clang-format off
#define COMMANDS(X) \
    X(clEnqueueMarkerWithWaitList, NULL, (), ()) \
    X(clEnqueueBarrierWithWaitList, NULL, (), ()) \
    X(clEnqueueReadBuffer, m, (cl_mem m, cl_bool blocks, size_t at, size_t bytes, void *host,), \
      (m, blocks, at, bytes, host,)) \
    X(clEnqueueWriteBuffer, m, \
      (cl_mem m, cl_bool blocks, size_t at, size_t bytes, const void *host,), \
      (m, blocks, at, bytes, host,)) \
    X(clEnqueueReadBufferRect, m, (cl_mem m, cl_bool blocks, RECT_PARAMS, void *host,), \
      (m, blocks, RECT_ARGS, host,)) \
    X(clEnqueueWriteBufferRect, m, (cl_mem m, cl_bool blocks, RECT_PARAMS, const void *host,), \
      (m, blocks, RECT_ARGS, host,)) \
    X(clEnqueueReadImage, m, (cl_mem m, cl_bool blocks, IMAGE_PARAMS, void *host,), \
      (m, blocks, at, box, pitch(m, row), slice, host,)) \
    X(clEnqueueWriteImage, m, (cl_mem m, cl_bool blocks, IMAGE_PARAMS, const void *host,), \
      (m, blocks, at, box, pitch(m, row), slice, host,)) \
    X(clEnqueueCopyBuffer, to, \
      (cl_mem from, cl_mem to, size_t from_at, size_t to_at, size_t bytes,), \
      (from, to, from_at, to_at, bytes,)) \
    X(clEnqueueCopyBufferRect, to, (cl_mem from, cl_mem to, RECT_PARAMS,), \
      (from, to, RECT_ARGS,)) \
    X(clEnqueueCopyImage, to, \
      (cl_mem from, cl_mem to, const size_t *from_at, const size_t *to_at, const size_t *box,), \
      (from, to, from_at, to_at, box,)) \
    X(clEnqueueFillBuffer, m, \
      (cl_mem m, const void *fill, size_t length, size_t at, size_t bytes,), \
      (m, fill, length, at, bytes,)) \
    X(clEnqueueFillImage, m, (cl_mem m, const void *fill, const size_t *at, const size_t *box,), \
      (m, fill, at, box,)) \
    X(clEnqueueUnmapMemObject, m, (cl_mem m, void *host,), (m, host,))
// clang-format on

static cl_int end_command(cl_int error, const cl_event *event, bool fails_later)
{
    if (!error)
        add_command(event ? *event : NULL, fails_later);
    return error;
}

static size_t pitch(cl_mem image, size_t row)
{
    size_t texel = 1;
    if (layer.habits.cuts_pitches)
        next->clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof texel, &texel, NULL);
    return row - row % texel;
}

#define COMMAND_HOOK(name, memory, params, args)                                                   \
    static cl_int CL_API_CALL hook_##name(cl_command_queue queue, EXPAND params ORDER_PARAMS)      \
    {                                                                                              \
        cl_int error = begin_command(#name);                                                       \
        error = error ? error : allocate(memory);                                                  \
        return error ? error                                                                       \
                     : end_command(next->name(queue, EXPAND args ORDER_ARGS), event, false);       \
    }

COMMANDS(COMMAND_HOOK)

static void *CL_API_CALL hook_clEnqueueMapBuffer(cl_command_queue queue, cl_mem memory,
                                                 cl_bool blocks, cl_map_flags flags, size_t at,
                                                 size_t bytes, ORDER_PARAMS, cl_int *error_ret)
{
    cl_int error = begin_command("clEnqueueMapBuffer");
    if (error || (error = allocate(memory)))
        return refuse(error, error_ret);
    void *host =
        next->clEnqueueMapBuffer(queue, memory, blocks, flags, at, bytes, ORDER_ARGS, error_ret);
    end_command(host ? CL_SUCCESS : CL_MAP_FAILURE, event, false);
    return host;
}

static cl_int CL_API_CALL hook_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel,
                                                      cl_uint axes, const size_t *offset,
                                                      const size_t *global, const size_t *group,
                                                      ORDER_PARAMS)
{
    cl_int error = begin_command("clEnqueueNDRangeKernel");
    if (error || (error = check_launch(kernel, axes, group)))
        return error;
    const bool fails = layer.faults.failing_kernels;
    error = fails ? next->clEnqueueMarkerWithWaitList(queue, ORDER_ARGS)
                  : next->clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, group,
                                                 ORDER_ARGS);
    return end_command(error, event, fails);
}

// A wait that is set to fail still waits, since a real device that has failed no longer touches
// host memory.
static cl_int end_wait(const char *name, cl_int waited)
{
    const cl_int error = begin_call(name);
    return layer.faults.is_lost ? CL_OUT_OF_RESOURCES : error ? error : waited;
}

static cl_int CL_API_CALL hook_clFinish(cl_command_queue queue)
{
    const cl_int waited = next->clFinish(queue);
    note_wait(NULL);
    return end_wait("clFinish", waited);
}

static cl_int CL_API_CALL hook_clWaitForEvents(cl_uint count, const cl_event *events)
{
    cl_int waited = next->clWaitForEvents(count, events);
    for (cl_uint i = 0; events && i < count; i++) {
        note_wait(events[i]);
        if (has_failed(events[i]))
            waited = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    return end_wait("clWaitForEvents", waited);
}

static cl_int CL_API_CALL hook_clGetEventInfo(cl_event event, cl_event_info param, size_t size,
                                              void *value, size_t *size_ret)
{
    cl_int error = begin_call("clGetEventInfo"), state = CL_OUT_OF_RESOURCES;
    if (error || param != CL_EVENT_COMMAND_EXECUTION_STATUS)
        return error ? error : next->clGetEventInfo(event, param, size, value, size_ret);
    if (!has_failed(event) &&
        (error = next->clGetEventInfo(event, param, sizeof state, &state, NULL)))
        return error;
    if (state == CL_COMPLETE)
        note_poll(event);
    return answer(&state, sizeof state, size, value, size_ret);
}

void hook_commands(cl_icd_dispatch *table)
{
    COMMANDS(INSTALL)
    table->clEnqueueMapBuffer = hook_clEnqueueMapBuffer;
    table->clEnqueueNDRangeKernel = hook_clEnqueueNDRangeKernel;
    table->clFinish = hook_clFinish;
    table->clWaitForEvents = hook_clWaitForEvents;
    table->clGetEventInfo = hook_clGetEventInfo;
}
