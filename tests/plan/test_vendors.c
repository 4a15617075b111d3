// The table of GPU vendors.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "plan/vendors.h"
#include "support/checked.h"
#include "support/error.h"

static void a_row_is_found_by_the_drivers_names(void **state)
{
    (void)state;
    static const struct {
        const char *vendor, *name;
        uint32_t row;
    } devices[] = {
        {"NVIDIA Corporation", "NVIDIA H100 80GB HBM3", VXS_VENDOR_NVIDIA},
        {"NVIDIA", "GeForce GT 750M", VXS_VENDOR_NVIDIA},
        {"Advanced Micro Devices, Inc.", "gfx1030", VXS_VENDOR_AMD_RDNA},
        {"Advanced Micro Devices, Inc.", "gfx1010:xnack-", VXS_VENDOR_AMD_RDNA},
        {"Advanced Micro Devices, Inc.", "gfx90a:sramecc+:xnack-", VXS_VENDOR_AMD_GCN},
        {"Advanced Micro Devices, Inc.", "Ellesmere", VXS_VENDOR_AMD_GCN},
        {"AMD", "AMD Radeon RX 6800 (radeonsi, navi21, LLVM 15.0.6)", VXS_VENDOR_AMD_RDNA},
        {"AMD", "AMD Radeon 680M (radeonsi, rembrandt, LLVM 20.1.2)", VXS_VENDOR_AMD_RDNA},
        {"AMD", "AMD Radeon 780M (radeonsi, phoenix, ACO, DRM 3.61)", VXS_VENDOR_AMD_RDNA},
        {"AMD", "AMD Radeon Pro 560 Compute Engine", VXS_VENDOR_AMD_GCN},
        {"Intel(R) Corporation", "Intel(R) Arc(TM) A770 Graphics", VXS_VENDOR_INTEL},
        {"Intel Inc.", "Intel(R) UHD Graphics 630", VXS_VENDOR_INTEL},
        {"Apple", "Apple M1", VXS_VENDOR_OTHER},
        {"ARM", "Mali-G78", VXS_VENDOR_OTHER},
        {"", "", VXS_VENDOR_OTHER},
    };
    for (size_t i = 0; i < VXS_LENGTH(devices); i++)
        assert_int_equal(vxs_vendor_find(devices[i].vendor, devices[i].name), devices[i].row);
}

static uint64_t registers(uint32_t vendor, uint64_t items)
{
    return vxs_registers_within(&(vxs_limits){.vendor = vendor}, items);
}

static void a_groups_items_share_the_register_file(void **state)
{
    (void)state;
    assert_int_equal(registers(VXS_VENDOR_NVIDIA, 256), 255);
    assert_int_equal(registers(VXS_VENDOR_NVIDIA, 384), 168);
    assert_int_equal(registers(VXS_VENDOR_NVIDIA, 512), 128);
    assert_int_equal(registers(VXS_VENDOR_AMD_RDNA, 512), 256);
    assert_int_equal(registers(VXS_VENDOR_AMD_RDNA, 1024), 128);
    assert_int_equal(registers(VXS_VENDOR_AMD_GCN, 256), 256);
    assert_int_equal(registers(VXS_VENDOR_AMD_GCN, 512), 128);
    assert_int_equal(registers(VXS_VENDOR_INTEL, 8), 128);
    assert_int_equal(registers(VXS_VENDOR_INTEL, 512), 128);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_is_found_by_the_drivers_names),
        cmocka_unit_test(a_groups_items_share_the_register_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
