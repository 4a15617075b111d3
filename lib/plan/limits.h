// All that planning knows of a device.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct vxs_limits {
    uint64_t max_memory, max_alloc;
    uint64_t image_width, image_height; // 0 without images.
    uint64_t max_group, max_group_axis[3];
    uint64_t local_memory, cache_size;
    uint64_t loop_limit; // Iterations that all of a work-item's loops may add up to; 0 for any.
    uint32_t compute_units;
    uint32_t vendor;        // Of a GPU; see plan/vendors.h.
    uint32_t max_registers; // By the planner's estimate, once a kernel has spilt; else 0.
    bool is_cpu, lacks_fp64, lacks_int64;
    bool takes_load_hints; // Inline PTX can ask the cache to fetch more than a load needs.
} vxs_limits;
