// Copies boxes between an array in host memory and a volume's slabs. Knows nothing of the host
// copy.
#pragma once

#include "runtime/volume/volume.h"

static inline vxs_region vxs_whole_box(const vxs_volume *vol)
{
    return (vxs_region){{0}, {vol->info.nx, vol->info.ny, vol->info.nz}};
}

// Refuses an array that lies in the memory which the volume wraps, unless it is all of that.
vxs_status vxs_wrapped_array_check(const vxs_volume *vol, const vxs_region *box, vxs_array array);

// Returns when the copy is done. With ranks, one that wants no values passes an array whose `first`
// is NULL.
vxs_status vxs_transfer(vxs_volume *vol, const vxs_region *box, vxs_array array,
                        vxs_direction direction);

// Copies the part of the box that lies in `slices`, to or from an allocated slab that holds them.
vxs_status vxs_transfer_slab(vxs_volume *vol, vxs_slab *slab, const vxs_region *box,
                             vxs_array array, vxs_range slices, vxs_direction direction);

// Starts an asynchronous transfer of an entire volume, which must be whole and have no transfer
// pending. If the device turns out to lack the memory, the volume moves to the host and the
// transfer is synchronous.
vxs_status vxs_transfer_begin(vxs_volume *vol, vxs_array array, vxs_direction direction);
