// Copies an array that the driver cannot take as it is, or would take slowly because it is not
// pinned. The array goes in pieces through a ring of places in the device's staging memory. Threads
// convert some pieces, and take their page faults, while others cross the bus.
#pragma once

#include "runtime/memory/slab.h"
#include "support/array.h"

// The part of a transfer that lies in one slab.
typedef struct vxs_slab_part {
    vxs_slab *slab;
    vxs_region region; // In the slab's allocation, so y counts its rows.
    vxs_array array;
    vxs_direction direction;
} vxs_slab_part;

// Whether it beats a driver's own copy from or to pageable memory.
bool vxs_staged_is_faster(const vxs_slab_part *part);

// False if the host has no room for the ring.
bool vxs_staged_reserve(const vxs_slab_part *part);

// Its threads have ended when it returns. Finish the device's queue next, also after a failure:
// that reports a command which failed on the device, and so cut the copy short.
vxs_status vxs_staged_copy(const vxs_slab_part *part);
