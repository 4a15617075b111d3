#include "runtime/memory/staging.h"

#include <string.h>

vxs_region vxs_widen_region(const vxs_layout *layout, vxs_region region)
{
    const uint32_t unit = vxs_layout_is_image(layout) ? VXS_TEXEL_VALUES / layout->stride : 1;
    const uint32_t end = (uint32_t)vxs_round_up(region.origin[0] + region.size[0], unit);
    region.origin[0] -= region.origin[0] % unit;
    region.size[0] = end - region.origin[0];
    return region;
}

vxs_host_rows vxs_array_rows(vxs_array array)
{
    return (vxs_host_rows){array.first, (size_t)array.stride[1], (size_t)array.stride[2]};
}

bool vxs_array_is_direct(const vxs_layout *layout, const vxs_region *region, vxs_array array)
{
    // Drivers may count a pitch in values or texels, and may copy with aligned instructions.
    const ptrdiff_t bytes = vxs_type_bytes(layout->type);
    const ptrdiff_t unit = vxs_layout_is_image(layout) ? bytes * VXS_TEXEL_VALUES : bytes;
    const bool is_aligned = (uintptr_t)array.first % (size_t)bytes == 0 &&
                            array.stride[1] % unit == 0 && array.stride[2] % bytes == 0;
    return array.type == layout->type && is_aligned && layout->stride == layout->channels &&
           layout->planes <= 1 && vxs_array_has_dense_rows(array, layout->channels) &&
           vxs_widen_region(layout, *region).size[0] == region->size[0] && array.stride[2] > 0 &&
           array.stride[1] >= array.stride[0] * (ptrdiff_t)region->size[0];
}

vxs_host_rows vxs_staging_rows(const vxs_layout *layout, const vxs_region *region)
{
    const size_t row_bytes = (size_t)vxs_widen_region(layout, *region).size[0] * layout->stride *
                             vxs_type_bytes(layout->type);
    return (vxs_host_rows){NULL, row_bytes, row_bytes * region->size[1]};
}

void vxs_staging_clear_padding(const vxs_layout *layout, const vxs_region *region,
                               vxs_host_rows staging)
{
    if (layout->stride != layout->channels ||
        vxs_widen_region(layout, *region).size[0] != region->size[0])
        memset(staging.first, 0, staging.slice_bytes * region->size[2]);
}

void vxs_staging_convert(const vxs_layout *layout, const vxs_region *region, vxs_array array,
                         vxs_host_rows staging, vxs_direction direction)
{
    const size_t skipped = region->origin[0] - vxs_widen_region(layout, *region).origin[0];
    const ptrdiff_t bytes = vxs_type_bytes(layout->type);
    vxs_array stored = {
        staging.first,
        layout->type,
        bytes,
        {bytes * layout->stride, (ptrdiff_t)staging.row_bytes, (ptrdiff_t)staging.slice_bytes}};
    const uint32_t planes = vxs_layout_planes(layout);
    const uint32_t size[3] = {region->size[0], region->size[1] / planes, region->size[2]};
    if (planes > 1) {
        stored.channel_stride = stored.stride[1];
        stored.stride[1] *= planes;
    }
    stored = vxs_array_at(stored, skipped, 0, 0);
    if (direction == VXS_TO_DEVICE)
        vxs_array_copy(stored, array, size, layout->channels * planes);
    else
        vxs_array_copy(array, stored, size, layout->channels * planes);
}
