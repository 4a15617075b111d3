#include "device/host_memory.h"

#include <stdlib.h>
#include <string.h>

#include <CL/cl_ext.h>

#include "device/device.h"
#include "support/checked.h"
#include "support/os.h"

#ifndef CL_MEM_FORCE_HOST_MEMORY_INTEL
#define CL_MEM_FORCE_HOST_MEMORY_INTEL (1 << 20)
#endif
#ifndef CL_MEM_LOCATION_HOST_NV
#define CL_MEM_LOCATION_HOST_NV (1 << 0)
#endif

enum { HUGE_PAGES_BYTES = 4 << 20 };

// Mapping on a queue that is in use would wait for its kernels.
static cl_command_queue open_idle_queue(const vxs_device *device)
{
    return vxs_cl.clCreateCommandQueue(device->context, device->facts.device, 0, NULL);
}

// CL_MEM_ALLOC_HOST_PTR alone takes as much video memory on NVIDIA's and Intel's discrete GPUs.
static cl_mem create_host_buffer(const vxs_device *device, size_t bytes)
{
    const char *extensions = device->facts.info.extensions;
    cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR;
    if (strstr(extensions, "cl_intel_mem_force_host_memory"))
        flags |= CL_MEM_FORCE_HOST_MEMORY_INTEL;
    union {
        void *address;
        cl_mem(CL_API_CALL *call)(cl_context, cl_mem_flags, cl_bitfield, size_t, void *, cl_int *);
    } nvidia = {NULL};
    if (strstr(extensions, "cl_nv_create_buffer"))
        nvidia.address = vxs_cl.clGetExtensionFunctionAddressForPlatform(device->facts.platform,
                                                                         "clCreateBufferNV");
    if (nvidia.address)
        return nvidia.call(device->context, flags, CL_MEM_LOCATION_HOST_NV, bytes, NULL,
                           &(cl_int){0});
    return vxs_cl.clCreateBuffer(device->context, flags, bytes, NULL, NULL);
}

// OpenCL has no call for pinned memory. The vendors' guides all get it by mapping a host buffer.
static void pin(const vxs_device *device, vxs_host_memory *memory)
{
    cl_command_queue queue = open_idle_queue(device);
    if (!queue)
        return;
    cl_mem buffer = create_host_buffer(device, memory->bytes);
    if (buffer)
        memory->data = vxs_cl.clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                                 0, memory->bytes, 0, NULL, NULL, NULL);
    if (memory->data)
        memory->pinned = buffer;
    else if (buffer)
        vxs_cl.clReleaseMemObject(buffer);
    vxs_cl.clReleaseCommandQueue(queue);
}

static bool unmap(cl_command_queue queue, const vxs_host_memory *memory)
{
    const cl_int error =
        vxs_cl.clEnqueueUnmapMemObject(queue, memory->pinned, memory->data, 0, NULL, NULL);
    vxs_cl.clFinish(queue);
    return error == CL_SUCCESS;
}

// A buffer that stays mapped is never freed, and keeps its context alive.
static void unpin(const vxs_device *device, const vxs_host_memory *memory)
{
    cl_command_queue idle = open_idle_queue(device);
    if (!idle || !unmap(idle, memory))
        unmap(device->queue.handle, memory);
    vxs_cl.clReleaseMemObject(memory->pinned);
    if (idle)
        vxs_cl.clReleaseCommandQueue(idle);
}

bool vxs_host_memory_reserve(const vxs_device *device, uint64_t bytes, vxs_host_memory *memory)
{
    if (memory->data && memory->bytes >= bytes)
        return true;
    vxs_host_memory_free(device, memory);
    if (bytes > SIZE_MAX / 2)
        return false;
    memory->bytes = vxs_max(bytes, 1);
    if (!device->facts.shares_host_memory && bytes <= device->limits.max_alloc)
        pin(device, memory);
    if (!memory->data)
        memory->data =
            bytes >= HUGE_PAGES_BYTES ? vxs_pages_allocate(bytes) : calloc(memory->bytes, 1);
    if (!memory->data)
        memory->bytes = 0;
    return memory->data != NULL;
}

void vxs_host_memory_free(const vxs_device *device, vxs_host_memory *memory)
{
    if (memory->pinned)
        unpin(device, memory);
    else if (memory->bytes >= HUGE_PAGES_BYTES)
        vxs_pages_free(memory->data);
    else
        free(memory->data);
    *memory = (vxs_host_memory){0};
}
