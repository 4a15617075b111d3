// A slab: consecutive slices of a volume, in one allocation on a device or in host memory. Slices
// are always numbered as in the volume. On the host, rows lie as they do in a device's buffer.
#pragma once

#include "plan/range.h"
#include "runtime/memory/budget.h"

typedef struct vxs_slab {
    vxs_device *device; // NULL on the host.
    vxs_layout layout;  // Of the allocation, with its halos. On the host, the volume's.
    vxs_range slices;   // Those that it owns.
    uint32_t volume_nz;
    uint32_t first;  // The slice with which the allocation begins.
    bool is_partial; // Kernels are told which slices it holds.

    // On a device.
    bool is_reserved; // Its front copy counts in the budget.
    cl_mem front;     // The current values. NULL until first use, and then they are all zero.
    cl_mem back;      // Where a step writes when it cannot write in place. NULL until one does.
    cl_mem wrapped;   // The caller's memory, if any: one of those two, and `front` between runs.
    uint32_t plane, host_planes; // From vxs_slab_hold_plane(); else 0.

    // On the host.
    char *rows;                // NULL until first use, and then they are all zero.
    vxs_host_memory blocks[2]; // The first holds `rows`. Streaming may write the second.
} vxs_slab;

// These three only describe a slab. A partial one has room for `capacity` slices of the volume.
vxs_slab vxs_slab_whole(vxs_device *device, const vxs_layout *layout);
vxs_slab vxs_slab_partial(vxs_device *device, const vxs_layout *layout, uint32_t capacity);
vxs_slab vxs_slab_on_host(const vxs_layout *layout, vxs_range slices);

// These reserve what is not reserved yet; the caller has checked that there is room.
void vxs_slab_reserve(vxs_slab *slab);
vxs_status vxs_slab_allocate(vxs_slab *slab, uint32_t copies);

// Both free device memory, and return it to the budget.
void vxs_slab_release(vxs_slab *slab);
void vxs_slab_release_back(vxs_slab *slab);

// Says which slices the allocation is to hold from now on.
void vxs_slab_position(vxs_slab *slab, vxs_span slices);

// Has an allocated slab of an array volume hold only one component from now on, as a volume of one
// channel would. It can then be filled only from the host.
void vxs_slab_hold_plane(vxs_slab *slab, uint32_t plane);

// These only start a copy. In the second, both slabs are on the queue's device.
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

// The rest of what it has reserved is only promised.
static inline uint64_t vxs_slab_allocated_bytes(const vxs_slab *slab)
{
    return slab->layout.bytes * ((slab->front != NULL) + (slab->back != NULL));
}

static inline bool vxs_slab_has_values(const vxs_slab *slab)
{
    return slab->front || slab->rows;
}

// Where the allocation holds slice z.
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
