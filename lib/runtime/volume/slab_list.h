// A volume's slabs: made from a partition, allocated at first use, and moved.
#pragma once

#include "runtime/volume/volume.h"

#define VXS_EACH_SLAB(slab, vol)                                                                   \
    for (vxs_slab * (slab) = (vol)->slabs; (slab) < (vol)->slabs + (vol)->slab_count; (slab)++)

// Gives a volume that is new, or on the host, the slabs of a partition, and reserves their memory.
// All moves pass through the host, so that no device holds a volume twice. One that fails leaves
// the volume where it was.
vxs_status vxs_slabs_place(vxs_volume *vol, const vxs_partition *partition);
vxs_status vxs_slabs_move_out(vxs_volume *vol);
void vxs_slabs_free(vxs_volume *vol);

// Brings the volume's public description in line with its slabs and layout.
void vxs_slabs_describe(vxs_volume *vol);

// The owner of slice `z`, which is in this rank's share.
vxs_slab *vxs_slabs_find(const vxs_volume *vol, uint32_t z);

// False while it has held only zeros.
bool vxs_slabs_have_values(const vxs_volume *vol);

// What it has reserved on a device.
uint64_t vxs_slabs_bytes(const vxs_volume *vol, const vxs_device *device);

// One or two copies of every slab, or of one. The caller has checked that there is room.
vxs_status vxs_slabs_allocate(vxs_volume *vol, uint32_t copies);
vxs_status vxs_slabs_allocate_one(vxs_volume *vol, vxs_slab *slab, uint32_t copies);

// For a transfer that replaces every voxel of a whole volume, or else leaves it undefined.
vxs_status vxs_slabs_allocate_to_fill(vxs_volume *vol);

// Frees the second copies on devices, and the dense copy.
void vxs_slabs_free_spares(vxs_volume *vol);
