#include "runtime/transfer.h"

#include <string.h>

#include "runtime/volume.h"
#include "support/checked.h"

enum { STAGING_BYTES = 8 << 20, KEPT_STAGING_BYTES = 64 << 20 };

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
           vxs_array_has_dense_rows(array, layout->channels) &&
           vxs_widen_region(layout, *region).size[0] == region->size[0] && array.stride[2] > 0 &&
           array.stride[1] >= array.stride[0] * (ptrdiff_t)region->size[0];
}

static vxs_status copy_and_wait(vxs_volume *vol, const vxs_region *region, vxs_host_rows host,
                                vxs_direction direction)
{
    vxs_device *device = &vol->ctx->device;
    vol->is_being_written |= direction == VXS_TO_DEVICE;
    const vxs_status status = vxs_memory_transfer(device, &device->queue, vol->slab.front,
                                                  &vol->slab.layout, region, host, direction);
    if (status == VXS_OK)
        return vxs_context_settle(vol->ctx);
    vxs_context_abandon(vol->ctx);
    vol->is_undefined |= direction == VXS_TO_DEVICE;
    return status;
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
    stored = vxs_array_at(stored, skipped, 0, 0);
    if (direction == VXS_TO_DEVICE)
        vxs_array_copy(stored, array, region->size, layout->channels);
    else
        vxs_array_copy(array, stored, region->size, layout->channels);
}

static vxs_status copy_through(vxs_volume *vol, const vxs_region *region, vxs_array array,
                               vxs_host_rows staging, vxs_direction direction)
{
    const vxs_layout *layout = &vol->slab.layout;
    const vxs_region wide = vxs_widen_region(layout, *region);
    const bool shares_texels =
        vxs_min(wide.origin[0] + wide.size[0], layout->size[0]) - wide.origin[0] != region->size[0];
    if (direction == VXS_TO_HOST || shares_texels)
        VXS_TRY(copy_and_wait(vol, &wide, staging, VXS_TO_HOST));
    else
        vxs_staging_clear_padding(layout, region, staging);
    vxs_staging_convert(layout, region, array, staging, direction);
    return direction == VXS_TO_DEVICE ? copy_and_wait(vol, &wide, staging, direction) : VXS_OK;
}

// Converts a few slices at a time.
static vxs_status copy_staged(vxs_volume *vol, const vxs_region *region, vxs_array array,
                              vxs_direction direction)
{
    vxs_context *ctx = vol->ctx;
    vxs_host_rows staging = vxs_staging_rows(&vol->slab.layout, region);
    const size_t batch = vxs_min(vxs_div_up(STAGING_BYTES, staging.slice_bytes), region->size[2]);
    if (!vxs_host_memory_reserve(&ctx->device, batch * staging.slice_bytes, &ctx->staging))
        return vxs_fail_memory();
    staging.first = ctx->staging.data;
    vxs_status status = VXS_OK;
    for (size_t z = 0; z < region->size[2] && status == VXS_OK; z += batch) {
        vxs_region part = *region;
        part.origin[2] += (uint32_t)z;
        part.size[2] = (uint32_t)vxs_min(batch, region->size[2] - z);
        status = copy_through(vol, &part, vxs_array_at(array, 0, 0, z), staging, direction);
    }
    if (ctx->staging.bytes > KEPT_STAGING_BYTES)
        vxs_host_memory_free(&ctx->device, &ctx->staging);
    return status;
}

static vxs_status copy_whole(vxs_volume *vol, const vxs_region *region, vxs_array array,
                             bool replaces_all, vxs_direction direction)
{
    const vxs_layout *layout = &vol->slab.layout;
    if (direction == VXS_TO_HOST && !vol->slab.front) {
        vxs_array_clear(array, region->size, layout->channels);
        return VXS_OK;
    }
    const bool is_direct = vxs_array_is_direct(layout, region, array);
    VXS_TRY(replaces_all && is_direct ? vxs_volume_allocate_to_fill(vol)
                                      : vxs_volume_allocate(vol));
    return is_direct ? copy_and_wait(vol, region, vxs_array_rows(array), direction)
                     : copy_staged(vol, region, array, direction);
}

vxs_status vxs_transfer(vxs_volume *vol, const vxs_region *region, vxs_array array,
                        vxs_direction direction)
{
    const bool replaces_all = direction == VXS_TO_DEVICE &&
                              vxs_product(region->size) == vxs_product(vxs_volume_size(vol));
    VXS_TRY(replaces_all ? vxs_queue_check(&vol->ctx->device.queue)
                         : vxs_volume_check_defined(vol));
    VXS_TRY(vxs_volume_is_whole(vol) ? copy_whole(vol, region, array, replaces_all, direction)
                                     : vxs_parts_transfer(vol, region, array, direction));
    vol->is_undefined &= !replaces_all;
    return VXS_OK;
}
