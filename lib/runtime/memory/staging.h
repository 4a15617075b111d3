// Brings a caller's array into the form in which a device stores its voxels, and back. A region's y
// counts the layout's rows, so in an array volume it has a row for each of the array's channels.
#pragma once

#include "device/memory.h"
#include "support/array.h"

// Whether the driver can copy straight from or to the array, as vxs_array_rows().
bool vxs_array_is_direct(const vxs_layout *layout, const vxs_region *region, vxs_array array);
vxs_host_rows vxs_array_rows(vxs_array array);

// An image is copied in whole texels.
vxs_region vxs_widen_region(const vxs_layout *layout, vxs_region region);

// Other arrays are staged: the widened region lies dense in the stored type. The caller sets
// `first`. Converting leaves the values between and around the region's voxels alone.
vxs_host_rows vxs_staging_rows(const vxs_layout *layout, const vxs_region *region);
void vxs_staging_clear_padding(const vxs_layout *layout, const vxs_region *region,
                               vxs_host_rows staging);
void vxs_staging_convert(const vxs_layout *layout, const vxs_region *region, vxs_array array,
                         vxs_host_rows staging, vxs_direction direction);

static inline vxs_region vxs_whole_region(const vxs_layout *layout)
{
    return (vxs_region){{0}, {layout->size[0], layout->size[1], layout->size[2]}};
}
