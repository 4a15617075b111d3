// What a plan must know of a GPU's architecture, and OpenCL cannot ask for.
#pragma once

#include "plan/limits.h"

// The values of vxs_limits.vendor.
enum {
    VXS_VENDOR_OTHER,
    VXS_VENDOR_NVIDIA,
    VXS_VENDOR_AMD_RDNA,
    VXS_VENDOR_AMD_GCN, // And CDNA.
    VXS_VENDOR_INTEL,
    VXS_VENDORS
};

// A *unit* runs whole groups. It has some *SIMDs*, each of which holds several *warps* of
// work-items and issues the instructions of one at a time. Registers have 32 bits.
typedef struct vxs_vendor {
    uint32_t warp;       // Work-items.
    uint32_t simd_width; // Those that an instruction serves in a cycle.
    uint32_t unit_simds;
    uint32_t unit_warps;     // The most.
    uint32_t unit_parts;     // What the driver counts as compute units, in one of these.
    uint32_t unit_cache;     // Its share of the last cache, in bytes. Drivers report other caches.
    uint32_t simd_registers; // For each work-item of a warp. Its warps share them.
    uint32_t item_registers; // The most that the compiler gives one work-item.
    // What the estimate of a schedule's registers may come to. With 0 the cost model weighs spills.
    uint32_t budget;
    uint32_t cheap_spill_bytes; // A built kernel may spill so much, and still beat a smaller one.
} vxs_vendor;

// From CL_DEVICE_VENDOR and CL_DEVICE_NAME of a GPU.
uint32_t vxs_vendor_find(const char *vendor, const char *name);

const vxs_vendor *vxs_vendor_of(const vxs_limits *limits);

// The registers that an item of such a group can have.
uint64_t vxs_registers_within(const vxs_limits *limits, uint64_t items);

// The most that the estimate for an item of such a group may be. UINT64_MAX if there is no limit.
uint64_t vxs_register_budget(const vxs_limits *limits, uint64_t items);
