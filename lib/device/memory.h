// Buffers and images, and copies to and from them.
#pragma once

#include "device/device.h"
#include "plan/layout.h"

typedef struct vxs_region {
    uint32_t origin[3], size[3]; // In voxels.
} vxs_region;

// A region in host memory, in the layout's stored type and stride.
typedef struct vxs_host_rows {
    void *first;
    size_t row_bytes, slice_bytes; // The distance from one to the next.
} vxs_host_rows;

// The memory holds zeros. Reserving it in the budget is the caller's job.
vxs_status vxs_memory_create(vxs_device *device, const vxs_layout *layout, cl_mem *out);

// For memory that is written whole before it is read.
vxs_status vxs_memory_create_uncleared(vxs_device *device, const vxs_layout *layout, cl_mem *out);

// Starts a copy between two allocations of one layout.
vxs_status vxs_memory_copy(vxs_device *device, const vxs_layout *layout, cl_mem from, cl_mem to);

// Some slices of an allocation.
typedef struct vxs_slices {
    cl_mem memory;
    const vxs_layout *layout;
    uint32_t first;
} vxs_slices;

// Starts a copy between two buffers, or two images, whose rows have the same layout.
vxs_status vxs_memory_copy_slices(vxs_queue *queue, vxs_slices from, vxs_slices to, uint32_t count);

// A small buffer that starts as a copy of `values`.
vxs_status vxs_memory_create_from(vxs_device *device, const void *values, size_t bytes,
                                  cl_mem *out);

// Starts to copy `values` into the device's buffer for results. That buffer is reused, since making
// one takes longer than many kernels. Finish the queue before touching `values`, also after a
// failure.
vxs_status vxs_result_buffer_fill(vxs_device *device, const void *values, size_t bytes);

// Both wait for the copy.
vxs_status vxs_memory_move_bytes(vxs_device *device, cl_mem memory, size_t offset, size_t bytes,
                                 void *values, vxs_direction direction);
static inline vxs_status vxs_memory_read_back(vxs_device *device, cl_mem memory, size_t bytes,
                                              void *values)
{
    return vxs_memory_move_bytes(device, memory, 0, bytes, values, VXS_TO_HOST);
}

// Wraps the host's `data` in a buffer, without a copy.
vxs_status vxs_memory_share(vxs_device *device, void *data, size_t bytes, bool is_read_only,
                            cl_mem *out);

vxs_status vxs_memory_retain(cl_mem memory);

// Releases `*memory` unless it is NULL, and sets it to NULL.
void vxs_memory_release(cl_mem *memory);

// Only starts the copy: finish the queue before touching `host`, also after a failure. In an image
// the region's rows must be whole texels. Afterwards, vxs_queue_latest() is the copy's last event.
// The bytes are added to the counters of `device`, unless that is NULL.
vxs_status vxs_memory_transfer(vxs_device *device, vxs_queue *queue, cl_mem memory,
                               const vxs_layout *layout, const vxs_region *region,
                               vxs_host_rows host, vxs_direction direction);
