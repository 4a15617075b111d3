// The calls that read, write and transfer a volume's host copy.
#pragma once

#include "runtime/volume/volume.h"

// Uploads the slices that were set, and has later commands follow an upload in flight.
vxs_status vxs_host_copy_flush(vxs_volume *vol);

// Brings the host side in line with a region that has just been written from `array`.
void vxs_host_copy_follow(vxs_volume *vol, const vxs_region *region, vxs_array array);
