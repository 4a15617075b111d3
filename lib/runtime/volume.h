// A volume: its layout, its memory on the device, and the state of its host copy.
#pragma once

#include "device/memory.h"
#include "runtime/context.h"
#include "runtime/host_copy.h"
#include "runtime/mail.h"
#include "runtime/overlap.h"

// The slices that one allocation holds. In a volume that is not whole only the layout is in use.
typedef struct vxs_slab {
    vxs_layout layout;
    uint32_t first; // Of a slab: the volume's slice with which it begins.
    cl_mem front;   // The current values. NULL until first use, and then they are all zero.
    cl_mem back;    // Where a step writes when it cannot write in place. NULL until one does.
    cl_mem home;    // The caller's memory if it is wrapped: one of those two, `front` between runs.
} vxs_slab;

typedef struct vxs_boundary {
    uint32_t rules[3];
    double value;
} vxs_boundary;

struct vxs_volume {
    vxs_context *ctx;
    vxs_volume *next;
    vxs_volume_info info;
    char *label;
    vxs_boundary boundary; // `info` repeats it.
    vxs_slab slab;
    vxs_parts parts;
    vxs_mail mail;
    vxs_host_copy host;
    vxs_overlap overlap;
    vxs_volume *dense_twin; // Stands in for it when a plain kernel needs a dense buffer.
    int32_t chunk_first;    // These two are from vxs_op_set_chunk().
    uint32_t chunk_of_nz;
    bool is_booked;        // Its front copy counts in the budget.
    bool is_being_written; // By work that has not been seen to finish.
    bool is_undefined;
    bool is_read_only; // For kernels.
    bool is_slab;      // Of another volume; see parts.h.
    bool is_anchored;  // A strip, or wrapped memory: it stays whole.
    bool is_lent;      // So it does while the caller has its memory.
    bool is_claimed;   // See place.h.
};

static inline bool vxs_volume_is_whole(const vxs_volume *vol)
{
    return vol->info.placement == VXS_PLACEMENT_WHOLE;
}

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
                          bool is_anchored, vxs_volume **out);

// Refuses an unknown rule.
vxs_status vxs_boundary_check(const uint32_t rules[3]);
void vxs_volume_assign_boundary(vxs_volume *vol, const vxs_boundary *boundary);

// Puts the label, unless that is NULL, before a failure's message.
vxs_status vxs_volume_blame(const char *label, vxs_status status);

// Accepts NULL.
void vxs_volume_free(vxs_volume *vol);

// Both unbook what they free. The spares are the second copy and the dense twin.
void vxs_volume_release_memory(vxs_volume *vol);
void vxs_volume_release_spares(vxs_volume *vol);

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
