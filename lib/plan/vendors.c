#include "plan/vendors.h"

#include <string.h>

#include "support/checked.h"
#include "support/error.h"
#include "support/text.h"

enum { REGISTER_GRANULE = 8 };

static const vxs_vendor vendors[VXS_VENDORS] = {
    // A unit is a streaming multiprocessor. Its caches make spills cheap: median:5 has 720 bytes.
    [VXS_VENDOR_NVIDIA] = {.warp = 32,
                           .simd_width = 32,
                           .unit_simds = 4,
                           .unit_warps = 64,
                           .unit_parts = 1,
                           .unit_cache = 224 << 10,
                           .simd_registers = 512,
                           .item_registers = 255,
                           .cheap_spill_bytes = 1024},
    // A unit is a workgroup processor, which is also what AMD's driver counts.
    [VXS_VENDOR_AMD_RDNA] = {.warp = 32,
                             .simd_width = 32,
                             .unit_simds = 4,
                             .unit_warps = 64,
                             .unit_parts = 1,
                             .unit_cache = 512 << 10,
                             .simd_registers = 1024,
                             .item_registers = 256,
                             .budget = 208},
    // CDNA has twice these registers, but only its matrix instructions compute with the second
    // half.
    [VXS_VENDOR_AMD_GCN] = {.warp = 64,
                            .simd_width = 16,
                            .unit_simds = 4,
                            .unit_warps = 32,
                            .unit_parts = 1,
                            .unit_cache = 64 << 10,
                            .simd_registers = 256,
                            .item_registers = 256,
                            .budget = 208},
    // A unit is an Xe core, and the driver counts its vector engines. A thread has 128 registers of
    // 32 bytes. The compiler gives it 8 work-items, unless those of 16 or 32 fit.
    [VXS_VENDOR_INTEL] = {.warp = 8,
                          .simd_width = 8,
                          .unit_simds = 16,
                          .unit_warps = 128,
                          .unit_parts = 16,
                          .unit_cache = 256 << 10,
                          .simd_registers = 1024,
                          .item_registers = 128,
                          .budget = 108},
    [VXS_VENDOR_OTHER] = {.warp = 32,
                          .simd_width = 32,
                          .unit_simds = 4,
                          .unit_warps = 32,
                          .unit_parts = 1,
                          .unit_cache = 64 << 10,
                          .simd_registers = 256,
                          .item_registers = 128,
                          .budget = 108},
};

// Matches names, since Apple's drivers give CL_DEVICE_VENDOR_ID values of their own. AMD's driver
// names a device after its instruction set, and Mesa after its chip. Apple's name has neither, so
// it gets GCN's row, which assumes fewer registers. The first match counts.
static const struct {
    const char *vendor_start, *name_part;
    uint32_t vendor;
} signs[] = {
    {"NVIDIA", "", VXS_VENDOR_NVIDIA},
    {"Intel", "", VXS_VENDOR_INTEL},
    {"Advanced Micro Devices", "gfx1", VXS_VENDOR_AMD_RDNA},
    {"Advanced Micro Devices", "", VXS_VENDOR_AMD_GCN},
    {"AMD", "gfx1", VXS_VENDOR_AMD_RDNA},
    {"AMD", "navi", VXS_VENDOR_AMD_RDNA},
    {"AMD", "vangogh", VXS_VENDOR_AMD_RDNA},
    {"AMD", "rembrandt", VXS_VENDOR_AMD_RDNA},
    {"AMD", "raphael", VXS_VENDOR_AMD_RDNA},
    {"AMD", "phoenix", VXS_VENDOR_AMD_RDNA},
    {"AMD", "", VXS_VENDOR_AMD_GCN},
};

uint32_t vxs_vendor_find(const char *vendor, const char *name)
{
    for (size_t i = 0; i < VXS_LENGTH(signs); i++)
        if (vxs_starts_with(vendor, signs[i].vendor_start) && strstr(name, signs[i].name_part))
            return signs[i].vendor;
    return VXS_VENDOR_OTHER;
}

// A CPU runs the GPU schedules on request. It gets NVIDIA's row, which has no register budget.
const vxs_vendor *vxs_vendor_of(const vxs_limits *limits)
{
    return &vendors[limits->is_cpu ? VXS_VENDOR_NVIDIA : limits->vendor];
}

uint64_t vxs_registers_within(const vxs_limits *limits, uint64_t items)
{
    const vxs_vendor *vendor = vxs_vendor_of(limits);
    const uint64_t warps = vxs_div_up(items, (uint64_t)vendor->warp * vendor->unit_simds);
    return vxs_min(vendor->simd_registers / warps / REGISTER_GRANULE * REGISTER_GRANULE,
                   vendor->item_registers);
}

uint64_t vxs_register_budget(const vxs_limits *limits, uint64_t items)
{
    const vxs_vendor *vendor = vxs_vendor_of(limits);
    const uint64_t budget = vendor->budget ? vendor->budget * vxs_registers_within(limits, items) /
                                                 vendor->item_registers
                                           : UINT64_MAX;
    return limits->max_registers ? vxs_min(budget, limits->max_registers) : budget;
}
