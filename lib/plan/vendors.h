// Facts about GPU architectures that planning needs and OpenCL does not report.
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

// A *unit*, such as NVIDIA's streaming multiprocessor, runs whole work-groups. It has several
// *SIMDs*. Each SIMD holds several *warps* of work-items, and issues the instructions of one warp
// at a time. Registers have 32 bits.
typedef struct vxs_vendor {
    uint32_t warp;       // Work-items in a warp.
    uint32_t simd_width; // Work-items that one instruction serves in a cycle.
    uint32_t unit_simds;
    uint32_t unit_warps;     // The most warps that a unit holds.
    uint32_t unit_parts;     // How many of OpenCL's compute units make one unit.
    uint32_t unit_cache;     // Bytes of the last-level cache for each unit. Drivers report others.
    uint32_t simd_registers; // Registers in each lane of a SIMD, which its warps share.
    uint32_t item_registers; // The most that the compiler gives one work-item.
    // The limit for a schedule's estimated registers. With 0 there is none, and the cost model
    // weighs the spills.
    uint32_t budget;
    uint32_t cheap_spill_bytes; // A kernel that spills this much still beats a smaller one.
} vxs_vendor;

// The VXS_VENDOR_* of a GPU with this CL_DEVICE_VENDOR and CL_DEVICE_NAME.
uint32_t vxs_vendor_find(const char *vendor, const char *name);

const vxs_vendor *vxs_vendor_of(const vxs_limits *limits);

// The registers that each work-item can have in a group of `items`.
uint64_t vxs_registers_within(const vxs_limits *limits, uint64_t items);

// The limit for a work-item's estimated registers in a group of `items`, or UINT64_MAX for none.
uint64_t vxs_register_budget(const vxs_limits *limits, uint64_t items);
