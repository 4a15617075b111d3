#include "device/free_memory.h"

#include "support/checked.h"

enum { RESERVE_SHARE = 16, SMALL_RESERVE_SHARE = 8, SMALL_RESERVE_BYTES = 256 << 20 };
enum { PROBE_PIECES = 64, PROBE_PRECISION = 64 };

uint64_t vxs_less_reserve(const vxs_device *device, uint64_t bytes)
{
    const uint64_t least = vxs_min(bytes / SMALL_RESERVE_SHARE, SMALL_RESERVE_BYTES);
    return device->limits.is_cpu ? bytes : bytes - vxs_max(bytes / RESERVE_SHARE, least);
}

// Writes one zero, on a queue of its own so that it need not wait for kernels.
static cl_int touch(vxs_device *device, cl_mem memory, bool is_image)
{
    static const cl_uint4 zero;
    cl_int error = CL_SUCCESS;
    if (!device->idle_queue)
        device->idle_queue =
            vxs_cl.clCreateCommandQueue(device->context, device->facts.device, 0, &error);
    if (error != CL_SUCCESS)
        return error;
    const size_t origin[3] = {0}, texel[3] = {1, 1, 1};
    cl_event event = NULL;
    error = is_image ? vxs_cl.clEnqueueWriteImage(device->idle_queue, memory, CL_TRUE, origin,
                                                  texel, 0, 0, &zero, 0, NULL, &event)
                     : vxs_cl.clEnqueueWriteBuffer(device->idle_queue, memory, CL_TRUE, 0, 1, &zero,
                                                   0, NULL, &event);
    return error == CL_SUCCESS ? vxs_event_finish(&event) : error;
}

// Drivers use all three codes for a lack of device memory.
static bool means_shortage(cl_int error)
{
    return error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_RESOURCES ||
           error == CL_OUT_OF_HOST_MEMORY;
}

cl_int vxs_free_memory_claim(vxs_device *device, const vxs_layout *layout, cl_int error,
                             cl_mem *memory)
{
    if (device->limits.is_cpu) // Its memory is the host's, so streaming would not help.
        return error;
    if (error == CL_SUCCESS &&
        (error = touch(device, *memory, vxs_layout_is_image(layout))) != CL_SUCCESS) {
        vxs_cl.clReleaseMemObject(*memory);
        *memory = NULL;
    }
    if (means_shortage(error))
        device->shortage = (vxs_shortage){error, device->reserved_bytes};
    return error;
}

uint64_t vxs_free_memory_probe(vxs_device *device, uint64_t wanted)
{
    cl_mem pieces[PROBE_PIECES];
    size_t count = 0;
    uint64_t found = 0, bytes = device->facts.driver_max_alloc;
    while (found < wanted && bytes > found / PROBE_PRECISION && count < PROBE_PIECES) {
        bytes = vxs_min(bytes, wanted - found);
        cl_mem piece = vxs_cl.clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
        if (piece && touch(device, piece, false) == CL_SUCCESS) {
            pieces[count++] = piece;
            found += bytes;
            continue;
        }
        if (piece)
            vxs_cl.clReleaseMemObject(piece);
        bytes /= 2;
    }
    for (size_t i = 0; i < count; i++)
        vxs_cl.clReleaseMemObject(pieces[i]);
    return found;
}
