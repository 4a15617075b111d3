// Plain kernels see volumes as dense buffers. An image gets a dense twin, which takes its place for
// the whole of such a run. A padded buffer becomes its twin, and stays dense.
#pragma once

#include "runtime/volume.h"

// The volume that is to stand for `vol`. A new twin takes no memory until it is allocated.
vxs_status vxs_twin_describe(vxs_volume *vol, vxs_volume **working);

// Gives a buffer the layout and memory of its twin, which holds its values, and frees the twin.
void vxs_twin_adopt(vxs_volume *vol);

// Copies every voxel between a volume and its twin, on the device.
vxs_status vxs_twin_copy(vxs_volume *from, vxs_volume *to);
