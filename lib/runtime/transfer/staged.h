// Transfers an array that the driver cannot copy directly, or would copy slowly because it is not
// pinned. The array is cut into pieces, which pass through a ring buffer in pinned staging memory.
// Worker threads convert some pieces, and absorb their page faults, while other pieces cross the
// bus.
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

// Whether staging is faster than the driver's own copy from or to pageable memory.
bool vxs_staged_is_faster(const vxs_slab_part *part);

// False if the host has no room for the ring.
bool vxs_staged_reserve(const vxs_slab_part *part);

// The worker threads have ended when this returns. Finish the device's queue afterwards, even on
// failure: a command that failed on the device stops the copy early, and only the queue reports it.
vxs_status vxs_staged_copy(const vxs_slab_part *part);
