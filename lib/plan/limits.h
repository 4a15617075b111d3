// The facts about a device that planning uses. Tests fill them in without a device.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct vxs_limits {
    uint64_t max_memory, max_alloc;
    uint64_t image_width, image_height; // 0 without images.
    uint64_t max_group, max_group_axis[3];
    uint64_t local_memory, cache_size;
    // The most iterations of all of a work-item's loops together; 0 for no limit.
    uint64_t loop_limit;
    uint32_t compute_units;
    uint32_t vendor;        // A VXS_VENDOR_* of plan/vendors.h, for a GPU.
    uint32_t max_registers; // A cap on estimated registers, set after a kernel has spilled; else 0.
    bool is_cpu, lacks_fp64, lacks_int64;
    bool takes_load_hints; // Inline PTX can ask the cache to fetch more than a load needs.
} vxs_limits;

// Whether the device is fastest when one work-item loops over a long run of voxels.
static inline bool vxs_prefers_long_loops(const vxs_limits *limits)
{
    return limits->is_cpu && !limits->loop_limit;
}
