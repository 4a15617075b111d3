// Finds out how much device memory is free. OpenCL reports only the total, of which a display or
// another program may hold any part. What is free shows only by allocating, and some drivers
// allocate only at the first use.
#pragma once

#include "device/device.h"
#include "plan/layout.h"

// The part of `bytes` that plans may fill. The rest is left for the driver and a display.
uint64_t vxs_less_reserve(const vxs_device *device, uint64_t bytes);

// Call this with the `error` from creating `*memory`. It makes a lazy driver allocate now, while a
// failure loses no data. After a failure `*memory` is NULL, and a lack of memory is recorded in the
// device's `shortage`.
cl_int vxs_free_memory_claim(vxs_device *device, const vxs_layout *layout, cl_int error,
                             cl_mem *memory);

// How much of `wanted` the driver would give now. It finds out by allocating and freeing.
uint64_t vxs_free_memory_probe(vxs_device *device, uint64_t wanted);
