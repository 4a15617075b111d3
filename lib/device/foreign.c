#include "device/foreign.h"

#include <inttypes.h>

#include "device/formats.h"
#include "support/checked.h"

enum { VECTOR_BYTES = 64 }; // Plain kernels may load and store a float16.

#define ASK(function, object, param, answer)                                                       \
    check_answer(vxs_cl.function(object, param, sizeof(*(answer)), answer, NULL), #param)

static vxs_status check_answer(cl_int error, const char *param)
{
    if (error == CL_SUCCESS)
        return VXS_OK;
    const bool is_callers_fault = error == CL_INVALID_COMMAND_QUEUE ||
                                  error == CL_INVALID_MEM_OBJECT || error == CL_INVALID_EVENT;
    return vxs_fail(is_callers_fault ? VXS_ERR_INVALID : vxs_cl_status(error),
                    "asking for %s of the caller's object failed: %s (%d)", param,
                    vxs_cl_error_name(error), error);
}

static vxs_status check_context(const vxs_device *device, cl_context owner, const char *what)
{
    if (owner == device->context)
        return VXS_OK;
    return vxs_fail(VXS_ERR_INVALID,
                    "the %s belongs to another cl_context; make it in vxs_opencl_context(), or "
                    "give its context to vxs_opencl_adopt()",
                    what);
}

// NOLINTBEGIN(bugprone-sizeof-expression): OpenCL's handles are pointers.

vxs_status vxs_foreign_queue_read(cl_command_queue queue, vxs_foreign_queue *out)
{
    cl_command_queue_properties properties;
    VXS_TRY(ASK(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, &properties));
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "the queue is out of order; give an in-order queue of the same cl_context, "
                        "and order the two with events");
    out->has_profiling = properties & CL_QUEUE_PROFILING_ENABLE;
    VXS_TRY(ASK(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, &out->context));
    VXS_TRY(ASK(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, &out->device));
    return ASK(clGetDeviceInfo, out->device, CL_DEVICE_PLATFORM, &out->platform);
}

static vxs_status fit_buffer(const vxs_limits *limits, cl_mem memory, vxs_layout_request request,
                             vxs_layout *layout)
{
    if (request.storage == VXS_STORAGE_IMAGE || request.storage == VXS_STORAGE_STRIP)
        return vxs_fail(VXS_ERR_INVALID, "storage asks for an image, and the memory is a buffer");
    request.dense = true;
    VXS_TRY(vxs_layout_plan(limits, &request, layout));
    size_t bytes;
    void *host;
    VXS_TRY(ASK(clGetMemObjectInfo, memory, CL_MEM_SIZE, &bytes));
    VXS_TRY(ASK(clGetMemObjectInfo, memory, CL_MEM_HOST_PTR, &host));
    if (bytes < layout->bytes)
        return vxs_fail(VXS_ERR_INVALID, "%s needs %" PRIu64 " bytes, and the buffer has %zu",
                        vxs_layout_name(layout).text, layout->bytes, bytes);
    if ((uintptr_t)host % VECTOR_BYTES != 0)
        return vxs_fail(VXS_ERR_INVALID, "the buffer's host pointer must be aligned to %d bytes",
                        VECTOR_BYTES);
    layout->misalignment = (uintptr_t)host % VXS_WIDEST_VECTOR_BYTES;
    return VXS_OK;
}

static vxs_status check_format(cl_mem memory, uint32_t type)
{
    const cl_image_format wanted = vxs_image_format_of(type);
    cl_image_format format;
    VXS_TRY(ASK(clGetImageInfo, memory, CL_IMAGE_FORMAT, &format));
    if (format.image_channel_order == wanted.image_channel_order &&
        format.image_channel_data_type == wanted.image_channel_data_type)
        return VXS_OK;
    vxs_text has = {0}, needs = {0};
    vxs_image_format_add_name(format, &has);
    vxs_image_format_add_name(wanted, &needs);
    const vxs_status status =
        vxs_fail(VXS_ERR_INVALID, "the image is %s, and %s is kept in %s", vxs_text_string(&has),
                 vxs_type_name(type), vxs_text_string(&needs));
    vxs_text_free(&has);
    vxs_text_free(&needs);
    return status;
}

static vxs_status fit_image(const vxs_limits *limits, cl_mem memory, vxs_layout_request request,
                            vxs_layout *layout)
{
    if (request.storage == VXS_STORAGE_BUFFER)
        return vxs_fail(VXS_ERR_INVALID, "storage asks for a buffer, and the memory is an image");
    if (request.storage == VXS_STORAGE_AUTO)
        request.storage = VXS_STORAGE_IMAGE;
    VXS_TRY(vxs_layout_plan(limits, &request, layout));
    VXS_TRY(check_format(memory, request.type));
    size_t width, height;
    VXS_TRY(ASK(clGetImageInfo, memory, CL_IMAGE_WIDTH, &width));
    VXS_TRY(ASK(clGetImageInfo, memory, CL_IMAGE_HEIGHT, &height));

    const uint32_t nz = layout->size[2];
    const uint64_t columns = vxs_max(vxs_min(width / layout->pitch, nz), 1);
    vxs_layout_set_columns(layout, request.storage == VXS_STORAGE_STRIP ? nz : (uint32_t)columns);
    if (width == layout->image_width && height == layout->image_height)
        return VXS_OK;
    return vxs_fail(VXS_ERR_INVALID,
                    "%s with %u tiles side by side is %ux%u texels, and the image is %zux%zu",
                    vxs_layout_name(layout).text, layout->columns, layout->image_width,
                    layout->image_height, width, height);
}

vxs_status vxs_foreign_memory_read(const vxs_device *device, cl_mem memory,
                                   vxs_layout_request request, vxs_foreign_memory *out)
{
    cl_context owner;
    cl_mem_flags flags;
    cl_mem_object_type kind;
    VXS_TRY(ASK(clGetMemObjectInfo, memory, CL_MEM_CONTEXT, &owner));
    VXS_TRY(check_context(device, owner, "memory"));
    VXS_TRY(ASK(clGetMemObjectInfo, memory, CL_MEM_FLAGS, &flags));
    if (flags & (CL_MEM_WRITE_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY |
                 CL_MEM_HOST_NO_ACCESS))
        return vxs_fail(VXS_ERR_INVALID, "the memory is write-only or limits the host's access; "
                                         "create it as CL_MEM_READ_WRITE or CL_MEM_READ_ONLY");
    out->is_read_only = flags & CL_MEM_READ_ONLY;
    VXS_TRY(ASK(clGetMemObjectInfo, memory, CL_MEM_TYPE, &kind));
    if (kind == CL_MEM_OBJECT_BUFFER)
        return fit_buffer(&device->limits, memory, request, &out->layout);
    if (kind == CL_MEM_OBJECT_IMAGE2D)
        return fit_image(&device->limits, memory, request, &out->layout);
    return vxs_fail(VXS_ERR_INVALID, "the memory is neither a buffer nor a 2D image");
}

// Follows sub-buffers, and images made from buffers, to the object that owns the storage.
static cl_mem find_root(cl_mem memory, uint64_t *offset)
{
    for (*offset = 0;;) {
        cl_mem parent = NULL;
        size_t origin = 0;
        vxs_cl.clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent,
                                  NULL);
        if (!parent || parent == memory)
            return memory;
        vxs_cl.clGetMemObjectInfo(memory, CL_MEM_OFFSET, sizeof origin, &origin, NULL);
        *offset += origin;
        memory = parent;
    }
}

bool vxs_memory_overlaps(cl_mem a, uint64_t a_bytes, cl_mem b, uint64_t b_bytes)
{
    uint64_t a_start, b_start;
    return find_root(a, &a_start) == find_root(b, &b_start) && a_start < b_start + b_bytes &&
           b_start < a_start + a_bytes;
}

vxs_status vxs_foreign_event_read(const vxs_device *device, cl_event event, cl_int *state)
{
    cl_context owner;
    cl_command_queue queue;
    VXS_TRY(ASK(clGetEventInfo, event, CL_EVENT_CONTEXT, &owner));
    VXS_TRY(check_context(device, owner, "event"));
    VXS_TRY(ASK(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, state));
    if (*state != CL_QUEUED)
        return VXS_OK;
    // Another queue may wait only for a command that has been flushed.
    VXS_TRY(ASK(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE, &queue));
    return queue ? vxs_cl_check(vxs_cl.clFlush(queue), "flushing the event's queue") : VXS_OK;
}

// NOLINTEND(bugprone-sizeof-expression)
