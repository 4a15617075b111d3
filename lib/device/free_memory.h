// OpenCL tells a device's total memory, of which a display or another program may hold any part.
// What is free shows only by allocating, and some drivers allocate only at the first use.
#pragma once

#include "device/device.h"
#include "plan/layout.h"

// What plans may fill of so much memory. The rest is left for the driver and a display.
uint64_t vxs_less_reserve(const vxs_device *device, uint64_t bytes);

// Takes the result of creating `*memory`, and has a driver that put off the allocation make it now,
// while a failure spoils nothing. After one, `*memory` is NULL, and a shortage has been noted.
cl_int vxs_free_memory_claim(vxs_device *device, const vxs_layout *layout, cl_int error,
                             cl_mem *memory);

// How much of `wanted` the driver would give now. It is taken for a moment.
uint64_t vxs_free_memory_probe(vxs_device *device, uint64_t wanted);
