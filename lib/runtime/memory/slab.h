// A slab holds consecutive z-slices of a volume, in one allocation on a device or in host memory.
// Slice numbers always count from the start of the whole volume. Host memory has the same row
// layout as a device buffer.
#pragma once

#include "plan/range.h"
#include "runtime/memory/budget.h"

typedef struct vxs_slab {
    vxs_device *device; // NULL on the host.
    vxs_layout layout;  // Of the allocation, halos included. On the host, of the whole volume.
    vxs_range slices;   // The slices that it owns, which excludes its halos.
    uint32_t volume_nz;
    uint32_t first;  // The first slice in the allocation.
    bool is_partial; // It may hold only part of the volume, so kernels are told which part.

    // On a device.
    bool is_reserved; // The budget already counts the front copy.
    cl_mem front;     // The current values. NULL before first use, which means all zeros.
    cl_mem back;      // Where a step writes when it cannot write in place. NULL until one does.
    // The caller's memory, or NULL. It is `front` or `back`, and `front` between runs.
    cl_mem wrapped;
    uint32_t plane, host_planes; // From vxs_slab_hold_plane(); else 0.

    // On the host.
    char *rows;                // NULL before first use, which means all zeros.
    vxs_host_memory blocks[2]; // blocks[0] holds `rows`. Streaming may write results to blocks[1].
} vxs_slab;

// These three allocate nothing. A partial slab has room for `capacity` slices of the volume.
vxs_slab vxs_slab_whole(vxs_device *device, const vxs_layout *layout);
vxs_slab vxs_slab_partial(vxs_device *device, const vxs_layout *layout, uint32_t capacity);
vxs_slab vxs_slab_on_host(const vxs_layout *layout, vxs_range slices);

// Both count the slab in the device's budget, if it is not counted yet. The caller has checked that
// there is room.
void vxs_slab_reserve(vxs_slab *slab);
vxs_status vxs_slab_allocate(vxs_slab *slab, uint32_t copies);

// Both free device memory, and return it to the budget.
void vxs_slab_release(vxs_slab *slab);
void vxs_slab_release_back(vxs_slab *slab);

// Sets which slices the allocation holds from now on. No values are moved.
void vxs_slab_position(vxs_slab *slab, vxs_span slices);

// Makes an allocated slab of an array volume hold just one component, laid out like a volume of one
// channel. The slab can then be filled only from the host.
void vxs_slab_hold_plane(vxs_slab *slab, uint32_t plane);

// Both enqueue a copy without waiting for it. vxs_slab_copy() needs both slabs on the queue's
// device.
vxs_status vxs_slab_transfer(const vxs_slab *slab, vxs_range slices, char *rows, vxs_queue *queue,
                             vxs_direction direction);
vxs_status vxs_slab_copy(const vxs_slab *from, const vxs_slab *to, vxs_range slices,
                         vxs_queue *queue);

// Copies between two devices, through the host, and waits.
vxs_status vxs_slab_copy_across(const vxs_slab *from, const vxs_slab *to, vxs_range slices);

static inline uint32_t vxs_slab_copies(const vxs_slab *slab)
{
    return slab->is_reserved + (slab->back != NULL);
}

// Memory that the driver has really allocated, which may be less than the slab has reserved.
static inline uint64_t vxs_slab_allocated_bytes(const vxs_slab *slab)
{
    return slab->layout.bytes * ((slab->front != NULL) + (slab->back != NULL));
}

static inline bool vxs_slab_has_values(const vxs_slab *slab)
{
    return slab->front || slab->rows;
}

// The index of slice z within the allocation. A halo may wrap around the end of the volume.
static inline uint32_t vxs_slab_index(const vxs_slab *slab, uint32_t z)
{
    return z - slab->first + (z < slab->first ? slab->volume_nz : 0);
}

static inline char *vxs_slab_rows(const vxs_slab *slab, uint32_t z)
{
    return slab->rows + (z - slab->first) * vxs_layout_slice_bytes(&slab->layout);
}

static inline void vxs_slab_swap(vxs_slab *slab)
{
    cl_mem written = slab->back;
    slab->back = slab->front;
    slab->front = written;
}
