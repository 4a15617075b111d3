#include "runtime/transfer.h"

#include <stdlib.h>

#include "base/checked.h"
#include "runtime/convert.h"
#include "runtime/volume.h"

enum { STAGING_BYTES = 8 << 20 };

void vxs_floats_assign(vxs_floats to, vxs_floats from, const uint32_t size[3], uint32_t channels,
                       uint32_t type)
{
    for (size_t z = 0; z < size[2]; z++)
        for (size_t y = 0; y < size[1]; y++)
            for (size_t x = 0; x < size[0]; x++)
                for (ptrdiff_t c = 0; c < (ptrdiff_t)channels; c++) {
                    const float value =
                        from.first ? vxs_floats_at(from, x, y, z)[c * from.channel_stride] : 0.0f;
                    vxs_floats_at(to, x, y, z)[c * to.channel_stride] =
                        type == VXS_FLOAT32 ? value : vxs_round_to(type, value);
                }
}

// An image is copied in whole texels.
static vxs_region widen(const vxs_layout *layout, vxs_region region)
{
    const uint32_t unit = vxs_layout_is_image(layout) ? VXS_TEXEL_VALUES / layout->stride : 1;
    const uint32_t end = (uint32_t)vxs_round_up(region.origin[0] + region.size[0], unit);
    region.origin[0] -= region.origin[0] % unit;
    region.size[0] = end - region.origin[0];
    return region;
}

static bool rows_are_flat(const vxs_layout *layout, vxs_floats floats)
{
    return layout->stride == layout->channels && floats.stride[0] == (ptrdiff_t)layout->channels &&
           (layout->channels == 1 || floats.channel_stride == 1);
}

// Whether the driver can copy straight from or to the caller's floats.
static bool is_direct(const vxs_layout *layout, const vxs_region *region, vxs_floats floats)
{
    return layout->type == VXS_FLOAT32 && rows_are_flat(layout, floats) &&
           widen(layout, *region).size[0] == region->size[0] && floats.stride[2] > 0 &&
           floats.stride[1] >= floats.stride[0] * (ptrdiff_t)region->size[0];
}

static vxs_status copy_and_wait(vxs_volume *vol, const vxs_region *region, vxs_host_rows host,
                                vxs_direction direction)
{
    vxs_device *device = &vol->ctx->device;
    vol->is_being_written |= direction == VXS_TO_DEVICE;
    return vxs_context_settle_after(
        vol->ctx, vxs_memory_transfer(device, &device->queue, vol->slab.front, &vol->slab.layout,
                                      region, host, direction));
}

static void convert_row(const vxs_layout *layout, char *stored, vxs_floats floats, size_t count,
                        vxs_direction direction)
{
    const bool flat = rows_are_flat(layout, floats);
    for (ptrdiff_t c = 0; c < (flat ? 1 : (ptrdiff_t)layout->channels); c++) {
        float *values = floats.first + c * floats.channel_stride;
        char *raw = stored + c * vxs_type_bytes(layout->type);
        const ptrdiff_t value_stride = flat ? 1 : floats.stride[0];
        const ptrdiff_t raw_stride = flat ? 1 : layout->stride;
        const size_t length = flat ? count * layout->channels : count;
        if (direction == VXS_TO_DEVICE)
            vxs_encode(layout->type, values, value_stride, raw, raw_stride, length);
        else
            vxs_decode(layout->type, raw, raw_stride, values, value_stride, length);
    }
}

static vxs_status copy_through(vxs_volume *vol, const vxs_region *region, vxs_floats floats,
                               vxs_host_rows staging, vxs_direction direction)
{
    const vxs_layout *layout = &vol->slab.layout;
    const vxs_region wide = widen(layout, *region);
    const size_t skipped = region->origin[0] - wide.origin[0];
    const bool shares_texels =
        vxs_min(wide.origin[0] + wide.size[0], layout->size[0]) - wide.origin[0] != region->size[0];
    if (direction == VXS_TO_HOST || shares_texels)
        VXS_TRY(copy_and_wait(vol, &wide, staging, VXS_TO_HOST));

    char *first = (char *)staging.first + skipped * layout->stride * vxs_type_bytes(layout->type);
    for (size_t z = 0; z < region->size[2]; z++)
        for (size_t y = 0; y < region->size[1]; y++) {
            vxs_floats row = floats;
            row.first = vxs_floats_at(floats, 0, y, z);
            convert_row(layout, first + z * staging.slice_bytes + y * staging.row_bytes, row,
                        region->size[0], direction);
        }
    return direction == VXS_TO_DEVICE ? copy_and_wait(vol, &wide, staging, direction) : VXS_OK;
}

// Converts a few slices at a time.
static vxs_status copy_staged(vxs_volume *vol, const vxs_region *region, vxs_floats floats,
                              vxs_direction direction)
{
    const vxs_layout *layout = &vol->slab.layout;
    vxs_host_rows staging = {.row_bytes = (size_t)widen(layout, *region).size[0] * layout->stride *
                                          vxs_type_bytes(layout->type)};
    staging.slice_bytes = staging.row_bytes * region->size[1];
    const size_t batch = vxs_min(vxs_div_up(STAGING_BYTES, staging.slice_bytes), region->size[2]);
    staging.first = calloc(batch, staging.slice_bytes);
    vxs_status status = staging.first ? VXS_OK : vxs_fail_memory();
    for (size_t z = 0; z < region->size[2] && status == VXS_OK; z += batch) {
        vxs_region part = *region;
        part.origin[2] += (uint32_t)z;
        part.size[2] = (uint32_t)vxs_min(batch, region->size[2] - z);
        vxs_floats rest = floats;
        rest.first = vxs_floats_at(floats, 0, 0, z);
        status = copy_through(vol, &part, rest, staging, direction);
    }
    free(staging.first);
    return status;
}

vxs_status vxs_transfer(vxs_volume *vol, const vxs_region *region, vxs_floats floats,
                        vxs_direction direction)
{
    const vxs_layout *layout = &vol->slab.layout;
    const bool replaces_all =
        direction == VXS_TO_DEVICE && vxs_product(region->size) == vxs_product(layout->size);
    VXS_TRY(replaces_all ? vxs_queue_check(&vol->ctx->device.queue)
                         : vxs_volume_check_defined(vol));
    if (direction == VXS_TO_HOST && !vol->slab.front) {
        vxs_floats_assign(floats, (vxs_floats){0}, region->size, layout->channels, VXS_FLOAT32);
        return VXS_OK;
    }

    VXS_TRY(vxs_volume_allocate(vol));
    const vxs_host_rows rows = {floats.first, (size_t)floats.stride[1] * sizeof(float),
                                (size_t)floats.stride[2] * sizeof(float)};
    const vxs_status status = is_direct(layout, region, floats)
                                  ? copy_and_wait(vol, region, rows, direction)
                                  : copy_staged(vol, region, floats, direction);
    if (status == VXS_OK && replaces_all)
        vol->is_undefined = false;
    return status;
}
