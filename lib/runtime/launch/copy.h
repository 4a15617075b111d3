// Copies slices between two slabs of any layouts and types, with a built-in stencil.
#pragma once

#include "runtime/launch/node.h"

// Only starts the copy. Both slabs are allocated, on one device, and hold those slices of `vol`.
vxs_status vxs_launch_copy(vxs_volume *vol, vxs_slab *from, vxs_slab *to, vxs_range slices);
