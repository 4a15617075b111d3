// Host memory for transfers. A device with memory of its own copies at the full rate of the bus,
// and in the background, only where the pages are pinned.
#pragma once

#include <stdbool.h>

#include "device/cl.h"

typedef struct vxs_device vxs_device;

typedef struct vxs_host_memory {
    void *data;
    size_t bytes;
    cl_mem pinned; // The buffer that `data` maps. If NULL, the memory is ordinary and began zeroed.
} vxs_host_memory;

// Makes `memory` at least `bytes` long, and discards its content. On failure, returns false and
// leaves it empty.
bool vxs_host_memory_reserve(const vxs_device *device, uint64_t bytes, vxs_host_memory *memory);

// No transfer may be using the memory. Accepts an empty one, and leaves it empty.
void vxs_host_memory_free(const vxs_device *device, vxs_host_memory *memory);
