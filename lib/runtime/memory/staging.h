// Converts between a caller's array and the layout in which a device stores the voxels.
//
// A region's y counts rows of that layout. An array volume has one such row for each of its
// components, so its y runs to ny times their number.
#pragma once

#include "device/memory.h"
#include "support/array.h"

// Whether the driver can copy straight from or to the array. If so, vxs_array_rows() describes it.
bool vxs_array_is_direct(const vxs_layout *layout, const vxs_region *region, vxs_array array);
vxs_host_rows vxs_array_rows(vxs_array array);

// Widens a region along x to whole texels, which are the unit in which an image is copied.
vxs_region vxs_widen_region(const vxs_layout *layout, vxs_region region);

// Any other array passes through a staging buffer, which holds the widened region densely in the
// stored type. The caller of vxs_staging_rows() sets `first` to that buffer. vxs_staging_convert()
// does not touch the padding between and around the region's voxels.
vxs_host_rows vxs_staging_rows(const vxs_layout *layout, const vxs_region *region);
void vxs_staging_clear_padding(const vxs_layout *layout, const vxs_region *region,
                               vxs_host_rows staging);
void vxs_staging_convert(const vxs_layout *layout, const vxs_region *region, vxs_array array,
                         vxs_host_rows staging, vxs_direction direction);

static inline vxs_region vxs_whole_region(const vxs_layout *layout)
{
    return (vxs_region){{0}, {layout->size[0], layout->size[1], layout->size[2]}};
}
