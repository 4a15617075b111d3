// A volume: its layout, its memory on the device, and the state of its host copy.
#pragma once

#include "device/memory.h"
#include "runtime/context.h"
#include "runtime/host_copy.h"
#include "runtime/overlap.h"

// The slices that one allocation holds. Every volume is one slab.
typedef struct vxs_slab {
    vxs_layout layout;
    cl_mem front; // The current values. NULL until first use, and then they are all zero.
    cl_mem back;  // Where a step writes when it cannot write in place. NULL until one does.
    cl_mem
        home; // The caller's memory, if it is wrapped: one of those two, and `front` between runs.
} vxs_slab;

struct vxs_volume {
    vxs_context *ctx;
    vxs_volume *next;
    vxs_volume_info info;
    char *label;
    vxs_slab slab;
    vxs_host_copy host;
    vxs_overlap overlap;
    vxs_volume *dense_twin; // Stands in for it when a plain kernel needs a dense buffer.
    bool is_booked;         // Its front copy counts in the budget.
    bool is_being_written;  // By work that has not been seen to finish.
    bool is_undefined;
    bool is_read_only; // For kernels.
};

static inline const uint32_t *vxs_volume_size(const vxs_volume *vol)
{
    return vol->slab.layout.size;
}

static inline void vxs_slab_swap(vxs_slab *slab)
{
    cl_mem written = slab->back;
    slab->back = slab->front;
    slab->front = written;
}

// The volume is neither booked nor in the context's list.
vxs_status vxs_volume_new(vxs_context *ctx, const vxs_layout *layout, const char *label,
                          vxs_volume **out);

vxs_layout_request vxs_volume_request(const vxs_volume_desc *desc);

// Checks the rest of `desc`, and makes a volume that is booked and listed.
vxs_status vxs_volume_add(vxs_context *ctx, const vxs_volume_desc *desc, const vxs_layout *layout,
                          vxs_volume **out);

// Puts the label, unless that is NULL, before a failure's message.
vxs_status vxs_volume_blame(const char *label, vxs_status status);

void vxs_volume_free(vxs_volume *vol);

// These book what is not booked yet; the caller has checked that there is room.
void vxs_volume_book(vxs_volume *vol);
vxs_status vxs_volume_allocate(vxs_volume *vol);
vxs_status vxs_volume_allocate_back(vxs_volume *vol);

// Allocates for a transfer that replaces every voxel, or else leaves the volume undefined.
vxs_status vxs_volume_allocate_to_fill(vxs_volume *vol);

// Refuses to read a volume that a failure left undefined.
vxs_status vxs_volume_check_defined(const vxs_volume *vol);

// Notes that a kernel is about to write it.
void vxs_volume_begin_write(vxs_volume *vol);
