// Where a volume's slices are: in the volume's own memory, in slabs, or in blocks of host memory.
// A slab is a volume itself, of a few slices, and belongs to the lane of its device. On the host,
// rows lie as they do in a buffer on the device.
#pragma once

#include "plan/slabs.h"
#include "runtime/context.h"
#include "runtime/transfer.h"

typedef struct vxs_part {
    vxs_range slices;          // Its own.
    vxs_volume *slab;          // NULL on the host.
    char *rows;                // On the host. NULL until first use, and then they are all zero.
    vxs_host_memory blocks[2]; // The first holds `rows`. A sweep that needs them writes the second.
    vxs_slab_info info;
} vxs_part;

typedef struct vxs_parts {
    vxs_partition partition;
    vxs_part *list; // In order. For a whole volume it is `whole`.
    size_t count;
    vxs_part whole;
} vxs_parts;

// Gives a volume without parts its first, and books their memory.
vxs_status vxs_parts_create(vxs_volume *vol, const vxs_partition *partition);
void vxs_parts_free(vxs_volume *vol);

// Brings the volume's public description in line with its parts and layout.
void vxs_parts_describe(vxs_volume *vol);

// Slice `z` is in this rank's share.
vxs_part *vxs_parts_find(const vxs_volume *vol, uint32_t z);

// False while it has held only zeros.
bool vxs_parts_have_values(const vxs_volume *vol);

// What it has booked on a lane.
uint64_t vxs_parts_bytes(const vxs_volume *vol, const vxs_context *lane);

// The caller has checked that there is room.
vxs_status vxs_parts_allocate(vxs_volume *vol, bool with_second_copy);
vxs_status vxs_part_allocate_block(vxs_volume *vol, vxs_part *part, size_t block);
void vxs_parts_free_second_copy(vxs_volume *vol);

// vxs_transfer(), for a volume that is not whole. A rank that reads nothing has no `array.first`.
vxs_status vxs_parts_transfer(vxs_volume *vol, const vxs_region *box, vxs_array array,
                              vxs_direction direction);

// All moves pass through host memory, so that no device holds a volume twice. One that fails leaves
// the volume where it was.
vxs_status vxs_parts_move_out(vxs_volume *vol);
vxs_status vxs_parts_move_in(vxs_volume *vol, const vxs_partition *partition);
