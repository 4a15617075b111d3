#include "device/external.h"

#include <string.h>

// The headers hide these from a program for OpenCL 1.2.
enum { HANDLE_OPAQUE_FD = 0x2060, DEVICE_HANDLE_LIST = 0x2051, LIST_END = 0 };
typedef cl_mem(CL_API_CALL *create_fn)(cl_context, const cl_ulong *properties, cl_mem_flags, size_t,
                                       void *, cl_int *);

static vxs_hand_over_fn find_extension(const vxs_device *device, const char *name)
{
    void *address = vxs_cl.clGetExtensionFunctionAddressForPlatform(device->facts.platform, name);
    vxs_hand_over_fn function;
    memcpy(&function, &address, sizeof function);
    return function;
}

vxs_status vxs_imported_create(vxs_device *device, int fd, size_t bytes, vxs_imported *out)
{
    if (!strstr(device->facts.info.external_memory, "opaque_fd"))
        return vxs_fail(VXS_ERR_UNSUPPORTED, "%s lacks cl_khr_external_memory_opaque_fd",
                        device->facts.info.name);
    const create_fn create = (create_fn)vxs_opencl_function("clCreateBufferWithProperties");
    if (!create)
        return vxs_fail(VXS_ERR_UNSUPPORTED, "importing memory needs an ICD loader for OpenCL 3.0");
    out->acquire = find_extension(device, "clEnqueueAcquireExternalMemObjectsKHR");
    out->release = find_extension(device, "clEnqueueReleaseExternalMemObjectsKHR");
    if (!out->acquire || !out->release)
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "the OpenCL driver lacks the functions of cl_khr_external_memory");
    // An adopted cl_context may have other devices, which need not reach the memory.
    const cl_ulong properties[] = {
        HANDLE_OPAQUE_FD, (cl_ulong)fd, DEVICE_HANDLE_LIST, (uintptr_t)device->facts.device,
        LIST_END,         LIST_END,
    };
    cl_int error;
    out->buffer = create(device->context, properties, CL_MEM_READ_WRITE, bytes, NULL, &error);
    return vxs_cl_check(error, "importing memory");
}

static vxs_status hand_over(vxs_device *device, vxs_hand_over_fn function, cl_mem buffer,
                            const char *doing)
{
    cl_event event = NULL;
    const cl_int error = function(device->queue.handle, 1, &buffer, 0, NULL, &event);
    return vxs_queue_track(&device->queue, error, event, doing);
}

vxs_status vxs_imported_acquire(vxs_device *device, const vxs_imported *memory)
{
    return hand_over(device, memory->acquire, memory->buffer, "acquiring external memory");
}

vxs_status vxs_imported_release(vxs_device *device, const vxs_imported *memory)
{
    return hand_over(device, memory->release, memory->buffer, "releasing external memory");
}
