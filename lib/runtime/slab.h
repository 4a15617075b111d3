// Slabs of a volume, and copies of whole slices between them and the volume's parts. Slices are
// always numbered as in the volume. Copies only start, unless they pass between two devices.
#pragma once

#include "runtime/volume.h"

// It is booked on the lane, and not yet allocated. The caller has checked that there is room.
vxs_status vxs_slab_create(const vxs_volume *vol, vxs_context *lane, uint32_t capacity,
                           vxs_volume **out);

// Says which slices it is to hold from now on.
void vxs_slab_aim(const vxs_volume *vol, vxs_volume *slab, vxs_span slices);

// Where it holds slice z.
static inline uint32_t vxs_slab_place(const vxs_volume *vol, const vxs_volume *slab, uint32_t z)
{
    return z - slab->slab.first + (z < slab->slab.first ? vol->info.nz : 0);
}

static inline char *vxs_part_rows(const vxs_volume *vol, const vxs_part *part, uint32_t z)
{
    return part->rows + (z - part->slices.begin) * vxs_layout_slice_bytes(&vol->slab.layout);
}

vxs_status vxs_slab_transfer(const vxs_volume *vol, vxs_volume *slab, vxs_range slices, char *rows,
                             vxs_queue *queue, vxs_direction direction);

// Both are on the queue's device.
vxs_status vxs_slab_copy(const vxs_volume *vol, const vxs_volume *from, vxs_volume *to,
                         vxs_range slices, vxs_queue *queue);

// From the volume's parts, which are allocated, or its mail.
vxs_status vxs_slab_fill(const vxs_volume *vol, vxs_volume *slab, vxs_range slices,
                         vxs_queue *queue);

// Aims it and fills it.
vxs_status vxs_slab_load(const vxs_volume *vol, vxs_volume *slab, vxs_span slices,
                         vxs_queue *queue);

// To one of the two blocks of a streamed volume's parts.
vxs_status vxs_slab_store(const vxs_volume *vol, vxs_volume *slab, vxs_range slices, size_t block,
                          vxs_queue *queue);
