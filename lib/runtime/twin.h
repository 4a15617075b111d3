// Plain kernels see volumes as dense buffers. A volume that is padded or an image gets a dense
// twin, which takes its place for the whole of such a run.
#pragma once

#include "runtime/volume.h"

// Makes sure that `vol->dense_twin` exists. It takes no memory until it is allocated.
vxs_status vxs_twin_describe(vxs_volume *vol);

// Copies every voxel between a volume and its twin, on the device.
vxs_status vxs_twin_copy(vxs_volume *from, vxs_volume *to);
