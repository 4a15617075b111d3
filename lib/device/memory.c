#include "device/memory.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "device/formats.h"
#include "device/free_memory.h"
#include "support/checked.h"
#include "support/os.h"

enum { OWN_PAGES_BYTES = 4 << 20 };

static vxs_status create_memory(vxs_device *device, const vxs_layout *layout, void *content,
                                cl_mem *out)
{
    const cl_mem_flags flags = CL_MEM_READ_WRITE | (content ? CL_MEM_COPY_HOST_PTR : 0);
    cl_int error;
    if (vxs_layout_is_image(layout)) {
        const cl_image_format format = vxs_image_format_of(layout->type);
        const cl_image_desc image = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                                     .image_width = layout->image_width,
                                     .image_height = layout->image_height};
        *out = vxs_cl.clCreateImage(device->context, flags, &format, &image, content, &error);
    } else {
        *out = vxs_cl.clCreateBuffer(device->context, flags, layout->bytes, content, &error);
    }
    return vxs_cl_check(vxs_free_memory_claim(device, layout, error, out), "allocating a volume");
}

static vxs_status clear(vxs_queue *queue, const vxs_layout *layout, cl_mem memory)
{
    static const cl_uint4 zero;
    cl_event event = NULL;
    cl_int error;
    if (vxs_layout_is_image(layout)) {
        const size_t origin[3] = {0}, size[3] = {layout->image_width, layout->image_height, 1};
        error =
            vxs_cl.clEnqueueFillImage(queue->handle, memory, &zero, origin, size, 0, NULL, &event);
    } else {
        size_t pattern = sizeof zero;
        while (layout->bytes % pattern != 0)
            pattern /= 2;
        error = vxs_cl.clEnqueueFillBuffer(queue->handle, memory, &zero, pattern, 0, layout->bytes,
                                           0, NULL, &event);
    }
    return vxs_queue_track(queue, error, event, "clearing a new volume");
}

static void CL_CALLBACK free_pages(cl_mem memory, void *pages)
{
    (void)memory;
    vxs_pages_free(pages);
}

// If all volumes started at the same offset in a page, their matching rows would compete for a few
// cache sets. So each volume's offset is one page and six cache lines more than the previous one's.
static size_t next_stagger(void)
{
    static atomic_uint made;
    return (size_t)(atomic_fetch_add(&made, 1) * (4096U + 3 * VXS_WIDEST_VECTOR_BYTES) % 65536);
}

// For CPUs, which run faster on huge pages. Such pages need no clearing, and a lack of memory is an
// error here, whereas PoCL would abort later.
static vxs_status create_in_own_pages(vxs_device *device, const vxs_layout *layout, cl_mem *out)
{
    const size_t bytes = layout->bytes, stagger = next_stagger();
    char *pages = vxs_pages_allocate(bytes + stagger);
    if (!pages)
        return vxs_fail(VXS_ERR_NO_MEMORY, "out of host memory for a volume of %s",
                        vxs_bytes_text(bytes).text);
    cl_int error;
    *out = vxs_cl.clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes,
                                 pages + stagger, &error);
    if (error == CL_SUCCESS)
        error = vxs_cl.clSetMemObjectDestructorCallback(*out, free_pages, pages);
    if (error != CL_SUCCESS) {
        vxs_memory_release(out);
        vxs_pages_free(pages);
    }
    if (error == CL_INVALID_OPERATION) { // Wine's OpenCL.dll has no callbacks.
        device->refuses_own_pages = true;
        return vxs_memory_create(device, layout, out);
    }
    return vxs_cl_check(error, "allocating a volume");
}

static bool takes_own_pages(const vxs_device *device, const vxs_layout *layout)
{
    return device->limits.is_cpu && !device->refuses_own_pages && !vxs_layout_is_image(layout) &&
           layout->bytes >= OWN_PAGES_BYTES;
}

vxs_status vxs_memory_create_uncleared(vxs_device *device, const vxs_layout *layout, cl_mem *out)
{
    return takes_own_pages(device, layout) ? create_in_own_pages(device, layout, out)
                                           : create_memory(device, layout, NULL, out);
}

vxs_status vxs_memory_create(vxs_device *device, const vxs_layout *layout, cl_mem *out)
{
    if (takes_own_pages(device, layout))
        return create_in_own_pages(device, layout, out);
    if (device->facts.quirks.untracked_fill) {
        void *zeros = calloc(layout->bytes, 1);
        const vxs_status status =
            zeros ? create_memory(device, layout, zeros, out) : vxs_fail_memory();
        free(zeros);
        return status;
    }
    VXS_TRY(create_memory(device, layout, NULL, out));
    const vxs_status status = clear(&device->queue, layout, *out);
    if (status != VXS_OK)
        vxs_memory_release(out);
    return status;
}

vxs_status vxs_memory_create_from(vxs_device *device, const void *values, size_t bytes, cl_mem *out)
{
    cl_int error;
    *out = vxs_cl.clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes,
                                 (void *)values, &error);
    VXS_TRY(vxs_cl_check(error, "allocating a table"));
    device->uploaded_bytes += bytes;
    return VXS_OK;
}

vxs_status vxs_memory_copy(vxs_device *device, const vxs_layout *layout, cl_mem from, cl_mem to)
{
    cl_command_queue queue = device->queue.handle;
    const size_t origin[3] = {0}, size[3] = {layout->image_width, layout->image_height, 1};
    cl_event event = NULL;
    const cl_int error =
        vxs_layout_is_image(layout)
            ? vxs_cl.clEnqueueCopyImage(queue, from, to, origin, origin, size, 0, NULL, &event)
            : vxs_cl.clEnqueueCopyBuffer(queue, from, to, 0, 0, layout->bytes, 0, NULL, &event);
    return vxs_queue_track(&device->queue, error, event, "copying a volume");
}

static cl_int copy_tiles(cl_command_queue queue, vxs_slices from, vxs_slices to, uint32_t count,
                         cl_event *event)
{
    const size_t pitch = from.layout->pitch, ny = from.layout->size[1];
    const size_t a_columns = from.layout->columns, b_columns = to.layout->columns;
    cl_int error = CL_SUCCESS;
    for (size_t done = 0, tiles; done < count && error == CL_SUCCESS; done += tiles) {
        const size_t a = from.first + done, b = to.first + done;
        tiles =
            vxs_min(count - done, vxs_min(a_columns - a % a_columns, b_columns - b % b_columns));
        const size_t source[3] = {a % a_columns * pitch, a / a_columns * ny, 0};
        const size_t target[3] = {b % b_columns * pitch, b / b_columns * ny, 0};
        const size_t box[3] = {tiles * pitch, ny, 1};
        error = vxs_cl.clEnqueueCopyImage(queue, from.memory, to.memory, source, target, box, 0,
                                          NULL, done + tiles == count ? event : NULL);
    }
    return error;
}

vxs_status vxs_memory_copy_slices(vxs_queue *queue, vxs_slices from, vxs_slices to, uint32_t count)
{
    const size_t bytes = vxs_layout_slice_bytes(from.layout);
    cl_event event = NULL;
    const cl_int error =
        vxs_layout_is_image(from.layout)
            ? copy_tiles(queue->handle, from, to, count, &event)
            : vxs_cl.clEnqueueCopyBuffer(queue->handle, from.memory, to.memory, from.first * bytes,
                                         to.first * bytes, count * bytes, 0, NULL, &event);
    return vxs_queue_track(queue, error, event, "copying slices");
}

vxs_status vxs_result_buffer_fill(vxs_device *device, const void *values, size_t bytes)
{
    cl_int error;
    if (!device->result_buffer || device->result_bytes < bytes) {
        vxs_memory_release(&device->result_buffer);
        device->result_buffer =
            vxs_cl.clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, NULL, &error);
        VXS_TRY(vxs_cl_check(error, "allocating room for a result"));
        device->result_bytes = bytes;
    }
    cl_event event = NULL;
    error = vxs_cl.clEnqueueWriteBuffer(device->queue.handle, device->result_buffer, CL_FALSE, 0,
                                        bytes, values, 0, NULL, &event);
    device->uploaded_bytes += bytes;
    return vxs_queue_track(&device->queue, error, event, "clearing a result");
}

vxs_status vxs_memory_move_bytes(vxs_device *device, cl_mem memory, size_t offset, size_t bytes,
                                 void *values, vxs_direction direction)
{
    cl_command_queue queue = device->queue.handle;
    const bool reads = direction == VXS_TO_HOST;
    if (!bytes)
        return VXS_OK;
    const cl_int error = reads ? vxs_cl.clEnqueueReadBuffer(queue, memory, CL_TRUE, offset, bytes,
                                                            values, 0, NULL, NULL)
                               : vxs_cl.clEnqueueWriteBuffer(queue, memory, CL_TRUE, offset, bytes,
                                                             values, 0, NULL, NULL);
    VXS_TRY(vxs_queue_track(&device->queue, error, NULL,
                            reads ? "reading a result" : "writing a buffer"));
    *(reads ? &device->downloaded_bytes : &device->uploaded_bytes) += bytes;
    return VXS_OK;
}

vxs_status vxs_memory_share(vxs_device *device, void *data, size_t bytes, bool is_read_only,
                            cl_mem *out)
{
    const cl_mem_flags access = is_read_only ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
    cl_int error;
    *out =
        vxs_cl.clCreateBuffer(device->context, access | CL_MEM_USE_HOST_PTR, bytes, data, &error);
    return vxs_cl_check(error, "sharing an array");
}

vxs_status vxs_memory_retain(cl_mem memory)
{
    return vxs_cl_check(vxs_cl.clRetainMemObject(memory), "retaining the memory");
}

void vxs_memory_release(cl_mem *memory)
{
    if (*memory)
        vxs_cl.clReleaseMemObject(*memory);
    *memory = NULL;
}
