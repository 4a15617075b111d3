// A volume's list of slabs. Slabs are created from a partition, and allocated at first use.
#pragma once

#include "runtime/volume/volume.h"

#define VXS_EACH_SLAB(slab, vol)                                                                   \
    for (vxs_slab * (slab) = (vol)->slabs; (slab) < (vol)->slabs + (vol)->slab_count; (slab)++)

// vxs_slabs_place() gives a new volume, or one on the host, the slabs of a partition and reserves
// their memory. vxs_slabs_move_out() evicts a volume to the host. Every move goes through the host,
// so that no device holds a volume twice. A failed move leaves the volume where it was.
vxs_status vxs_slabs_place(vxs_volume *vol, const vxs_partition *partition);
vxs_status vxs_slabs_move_out(vxs_volume *vol);
void vxs_slabs_free(vxs_volume *vol);

// Brings the volume's public description in line with its slabs and layout.
void vxs_slabs_describe(vxs_volume *vol);

// The slab that owns slice `z`, which must be in this rank's share.
vxs_slab *vxs_slabs_find(const vxs_volume *vol, uint32_t z);

// False until the first slab is allocated. Until then all voxels are zero.
bool vxs_slabs_have_values(const vxs_volume *vol);

// The memory that the volume has reserved on a device.
uint64_t vxs_slabs_bytes(const vxs_volume *vol, const vxs_device *device);

// Allocate one or two copies of every slab, or of one slab. The caller has checked that there is
// room.
vxs_status vxs_slabs_allocate(vxs_volume *vol, uint32_t copies);
vxs_status vxs_slabs_allocate_one(vxs_volume *vol, vxs_slab *slab, uint32_t copies);

// Allocates a whole volume without clearing it. The caller must then write every voxel, or mark the
// volume as undefined.
vxs_status vxs_slabs_allocate_to_fill(vxs_volume *vol);

// Frees the second copies on devices, and the dense copy.
void vxs_slabs_free_spares(vxs_volume *vol);
