// The calls that read, write and transfer a volume's host copy.
#pragma once

#include "runtime/volume/volume.h"

// Uploads the slices that vxs_volume_set() has changed, and makes later commands wait for a pending
// upload.
vxs_status vxs_host_copy_flush(vxs_volume *vol);

// Updates the host copy after `region` of the volume has been written from `array`.
void vxs_host_copy_follow(vxs_volume *vol, const vxs_region *region, vxs_array array);
