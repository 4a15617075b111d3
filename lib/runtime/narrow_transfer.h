// Transfers in which the caller's narrower type crosses the bus, and the device converts it.
#pragma once

#include "runtime/volume/volume.h"

// Like vxs_transfer(), on which it falls back where converting on the device would not be faster.
vxs_status vxs_narrow_transfer(vxs_volume *vol, const vxs_region *box, vxs_array array,
                               vxs_direction direction);
