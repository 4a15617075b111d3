// Copies between a whole slab and an image of floats in a buffer, with cl/pixels.cl.
#pragma once

#include <voxslab/external.h>

#include "device/entry.h"
#include "runtime/volume/volume.h"

// Compiles the kernel for that direction, unless the context has it.
vxs_status vxs_pixels_prepare(vxs_volume *vol, bool writes_volume, vxs_entry **entry);

// Enqueues the copy without waiting. The volume must be allocated, and the defaults in `pixels`
// filled in.
vxs_status vxs_pixels_launch(vxs_volume *vol, vxs_entry *entry, const vxs_pixels_desc *pixels,
                             cl_mem buffer);
