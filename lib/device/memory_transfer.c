// Copies regions between a buffer or image and host memory.
#include "device/memory.h"

#include "support/checked.h"

typedef struct transfer {
    vxs_queue *queue;
    cl_mem memory;
    const vxs_layout *layout;
    const vxs_region *region;
    vxs_host_rows host;
    bool to_device;
    size_t voxel_bytes;
} transfer;

static vxs_status track(const transfer *t, cl_int error, cl_event event)
{
    return vxs_queue_track(t->queue, error, event, t->to_device ? "uploading" : "downloading");
}

// Only the command that reaches the last slice gets an event. More events would leave gaps on the
// bus, and the queue would wait for them once its ring is full.
static cl_event *event_if_last(const transfer *t, size_t end, cl_event *event)
{
    return end == t->region->size[2] ? event : NULL;
}

// Copies the region's slices `z` to `z + count`.
static vxs_status copy_buffer_slices(const transfer *t, size_t z, size_t count)
{
    const uint32_t *at = t->region->origin, *size = t->region->size;
    const size_t row_pitch = vxs_layout_row_bytes(t->layout);
    const size_t slice_pitch = row_pitch * t->layout->size[1];
    const size_t origin[3] = {at[0] * t->voxel_bytes, at[1], at[2] + z}, zero[3] = {0};
    const size_t box[3] = {size[0] * t->voxel_bytes, size[1], count};
    const size_t host_slice = count > 1 ? t->host.slice_bytes : 0;
    void *host = (char *)t->host.first + z * t->host.slice_bytes;
    cl_command_queue queue = t->queue->handle;

    const size_t slice_bytes = box[0] * box[1];
    const bool rows_join = box[1] == 1 || (box[0] == row_pitch && box[0] == t->host.row_bytes);
    cl_event event = NULL, *wanted = event_if_last(t, z + count, &event);
    cl_int error;
    if (rows_join && (count == 1 || (slice_bytes == slice_pitch && slice_bytes == host_slice))) {
        const size_t offset = origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch;
        error = t->to_device
                    ? vxs_cl.clEnqueueWriteBuffer(queue, t->memory, CL_FALSE, offset,
                                                  slice_bytes * count, host, 0, NULL, wanted)
                    : vxs_cl.clEnqueueReadBuffer(queue, t->memory, CL_FALSE, offset,
                                                 slice_bytes * count, host, 0, NULL, wanted);
    } else if (t->to_device) {
        error = vxs_cl.clEnqueueWriteBufferRect(queue, t->memory, CL_FALSE, origin, zero, box,
                                                row_pitch, slice_pitch, t->host.row_bytes,
                                                host_slice, host, 0, NULL, wanted);
    } else {
        error = vxs_cl.clEnqueueReadBufferRect(queue, t->memory, CL_FALSE, origin, zero, box,
                                               row_pitch, slice_pitch, t->host.row_bytes,
                                               host_slice, host, 0, NULL, wanted);
    }
    return track(t, error, event);
}

static vxs_status copy_buffer(const transfer *t)
{
    // OpenCL takes several slices at once only if they are whole rows apart and do not interleave.
    const uint32_t *size = t->region->size;
    if (t->host.slice_bytes % t->host.row_bytes == 0 &&
        t->host.slice_bytes / t->host.row_bytes >= size[1])
        return copy_buffer_slices(t, 0, size[2]);
    for (size_t z = 0; z < size[2]; z++)
        VXS_TRY(copy_buffer_slices(t, z, 1));
    return VXS_OK;
}

static vxs_status copy_image(const transfer *t)
{
    const vxs_layout *layout = t->layout;
    const uint32_t *at = t->region->origin, *size = t->region->size;
    const size_t texel_bytes = vxs_layout_row_bytes(layout) / layout->pitch;
    const size_t width = size[0] * t->voxel_bytes / texel_bytes;
    // If the host's rows are laid out like the texture's, one command copies several tiles.
    const bool slices_join = width == layout->pitch &&
                             t->host.slice_bytes == vxs_layout_row_bytes(layout) &&
                             t->host.row_bytes >= t->host.slice_bytes * size[2];

    for (size_t z = 0, count; z < size[2]; z += count) {
        const size_t column = (at[2] + z) % layout->columns, row = (at[2] + z) / layout->columns;
        count = slices_join ? vxs_min(layout->columns - column, size[2] - z) : 1;
        const size_t origin[3] = {column * layout->pitch + at[0] * t->voxel_bytes / texel_bytes,
                                  row * layout->size[1] + at[1], 0};
        const size_t box[3] = {width * count, size[1], 1};
        void *host = (char *)t->host.first + z * t->host.slice_bytes;
        cl_event event = NULL, *wanted = event_if_last(t, z + count, &event);
        const cl_int error =
            t->to_device
                ? vxs_cl.clEnqueueWriteImage(t->queue->handle, t->memory, CL_FALSE, origin, box,
                                             t->host.row_bytes, 0, host, 0, NULL, wanted)
                : vxs_cl.clEnqueueReadImage(t->queue->handle, t->memory, CL_FALSE, origin, box,
                                            t->host.row_bytes, 0, host, 0, NULL, wanted);
        VXS_TRY(track(t, error, event));
    }
    return VXS_OK;
}

vxs_status vxs_memory_transfer(vxs_device *device, vxs_queue *queue, cl_mem memory,
                               const vxs_layout *layout, const vxs_region *region,
                               vxs_host_rows host, vxs_direction direction)
{
    const transfer t = {.queue = queue,
                        .memory = memory,
                        .layout = layout,
                        .region = region,
                        .host = host,
                        .to_device = direction == VXS_TO_DEVICE,
                        .voxel_bytes = (size_t)layout->stride * vxs_type_bytes(layout->type)};
    VXS_TRY(vxs_layout_is_image(layout) ? copy_image(&t) : copy_buffer(&t));
    if (device)
        *(t.to_device ? &device->uploaded_bytes : &device->downloaded_bytes) +=
            vxs_product(region->size) * t.voxel_bytes;
    return VXS_OK;
}
