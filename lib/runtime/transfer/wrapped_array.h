// Volumes that lie in the caller's own array, on a device that shares the host's memory.
#pragma once

#include "runtime/volume/volume.h"

// Whether `array` starts in the memory that the volume wraps, if it wraps any.
bool vxs_wrapped_array_holds(const vxs_volume *vol, vxs_array array);

// The transfer for such an array. It hands the memory to the host or the device without a copy.
vxs_status vxs_wrapped_array_hand_over(vxs_volume *vol, const vxs_region *box, vxs_array array,
                                       vxs_direction direction);
