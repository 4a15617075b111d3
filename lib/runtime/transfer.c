#include "runtime/transfer.h"

#include <string.h>

#include "runtime/convert.h"
#include "runtime/volume.h"
#include "support/checked.h"

enum { STAGING_BYTES = 8 << 20, KEPT_STAGING_BYTES = 64 << 20, ROUNDED_AT_ONCE = 1024 };

static void assign_values(float *to, ptrdiff_t to_stride, const float *from, ptrdiff_t from_stride,
                          size_t count, uint32_t type)
{
    if (type == VXS_FLOAT32 && to_stride == 1 && from_stride == 1) {
        memmove(to, from, count * sizeof *to);
        return;
    }
    union {
        float as_float[ROUNDED_AT_ONCE];
        uint16_t as_uint16[ROUNDED_AT_ONCE];
        int16_t as_int16[ROUNDED_AT_ONCE];
    } stored;
    for (size_t i = 0; i < count; i += ROUNDED_AT_ONCE) {
        const size_t length = vxs_min(ROUNDED_AT_ONCE, count - i);
        vxs_encode(type, from + (ptrdiff_t)i * from_stride, from_stride, &stored, 1, length);
        vxs_decode(type, &stored, 1, to + (ptrdiff_t)i * to_stride, to_stride, length);
    }
}

static bool has_flat_rows(vxs_floats floats, uint32_t channels)
{
    return floats.stride[0] == (ptrdiff_t)channels && (channels == 1 || floats.channel_stride == 1);
}

static void assign_row(vxs_floats to, vxs_floats from, size_t count, uint32_t channels,
                       uint32_t type)
{
    static const float zero;
    if (!from.first && has_flat_rows(to, channels))
        memset(to.first, 0, count * channels * sizeof(float));
    else if (from.first && has_flat_rows(to, channels) && has_flat_rows(from, channels))
        assign_values(to.first, 1, from.first, 1, count * channels, type);
    else
        for (ptrdiff_t c = 0; c < (ptrdiff_t)channels; c++)
            assign_values(to.first + c * to.channel_stride, to.stride[0],
                          from.first ? from.first + c * from.channel_stride : &zero,
                          from.first ? from.stride[0] : 0, count, type);
}

static vxs_floats from_row(vxs_floats floats, size_t y, size_t z)
{
    if (floats.first)
        floats.first = vxs_floats_at(floats, 0, y, z);
    return floats;
}

void vxs_floats_assign(vxs_floats to, vxs_floats from, const uint32_t size[3], uint32_t channels,
                       uint32_t type)
{
    for (size_t z = 0; z < size[2]; z++)
        for (size_t y = 0; y < size[1]; y++)
            assign_row(from_row(to, y, z), from_row(from, y, z), size[0], channels, type);
}

vxs_region vxs_widen_region(const vxs_layout *layout, vxs_region region)
{
    const uint32_t unit = vxs_layout_is_image(layout) ? VXS_TEXEL_VALUES / layout->stride : 1;
    const uint32_t end = (uint32_t)vxs_round_up(region.origin[0] + region.size[0], unit);
    region.origin[0] -= region.origin[0] % unit;
    region.size[0] = end - region.origin[0];
    return region;
}

static bool rows_are_flat(const vxs_layout *layout, vxs_floats floats)
{
    return layout->stride == layout->channels && has_flat_rows(floats, layout->channels);
}

vxs_host_rows vxs_floats_rows(vxs_floats floats)
{
    return (vxs_host_rows){floats.first, (size_t)floats.stride[1] * sizeof(float),
                           (size_t)floats.stride[2] * sizeof(float)};
}

bool vxs_floats_are_direct(const vxs_layout *layout, const vxs_region *region, vxs_floats floats)
{
    return layout->type == VXS_FLOAT32 && rows_are_flat(layout, floats) &&
           vxs_widen_region(layout, *region).size[0] == region->size[0] && floats.stride[2] > 0 &&
           floats.stride[1] >= floats.stride[0] * (ptrdiff_t)region->size[0];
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
        if (flat && layout->type == VXS_FLOAT32)
            memcpy(direction == VXS_TO_DEVICE ? raw : (char *)values,
                   direction == VXS_TO_DEVICE ? (char *)values : raw, length * sizeof(float));
        else if (direction == VXS_TO_DEVICE)
            vxs_encode(layout->type, values, value_stride, raw, raw_stride, length);
        else
            vxs_decode(layout->type, raw, raw_stride, values, value_stride, length);
    }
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

void vxs_staging_convert(const vxs_layout *layout, const vxs_region *region, vxs_floats floats,
                         vxs_host_rows staging, vxs_direction direction)
{
    const size_t skipped = region->origin[0] - vxs_widen_region(layout, *region).origin[0];
    char *first = (char *)staging.first + skipped * layout->stride * vxs_type_bytes(layout->type);
    for (size_t z = 0; z < region->size[2]; z++)
        for (size_t y = 0; y < region->size[1]; y++) {
            vxs_floats row = floats;
            row.first = vxs_floats_at(floats, 0, y, z);
            convert_row(layout, first + z * staging.slice_bytes + y * staging.row_bytes, row,
                        region->size[0], direction);
        }
}

static vxs_status copy_through(vxs_volume *vol, const vxs_region *region, vxs_floats floats,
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
    vxs_staging_convert(layout, region, floats, staging, direction);
    return direction == VXS_TO_DEVICE ? copy_and_wait(vol, &wide, staging, direction) : VXS_OK;
}

// Converts a few slices at a time.
static vxs_status copy_staged(vxs_volume *vol, const vxs_region *region, vxs_floats floats,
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
        vxs_floats rest = floats;
        rest.first = vxs_floats_at(floats, 0, 0, z);
        status = copy_through(vol, &part, rest, staging, direction);
    }
    if (ctx->staging.bytes > KEPT_STAGING_BYTES)
        vxs_host_memory_free(&ctx->device, &ctx->staging);
    return status;
}

static vxs_status copy_whole(vxs_volume *vol, const vxs_region *region, vxs_floats floats,
                             bool replaces_all, vxs_direction direction)
{
    const vxs_layout *layout = &vol->slab.layout;
    if (direction == VXS_TO_HOST && !vol->slab.front) {
        vxs_floats_assign(floats, (vxs_floats){0}, region->size, layout->channels, VXS_FLOAT32);
        return VXS_OK;
    }
    const bool is_direct = vxs_floats_are_direct(layout, region, floats);
    VXS_TRY(replaces_all && is_direct ? vxs_volume_allocate_to_fill(vol)
                                      : vxs_volume_allocate(vol));
    return is_direct ? copy_and_wait(vol, region, vxs_floats_rows(floats), direction)
                     : copy_staged(vol, region, floats, direction);
}

vxs_status vxs_transfer(vxs_volume *vol, const vxs_region *region, vxs_floats floats,
                        vxs_direction direction)
{
    const bool replaces_all = direction == VXS_TO_DEVICE &&
                              vxs_product(region->size) == vxs_product(vxs_volume_size(vol));
    VXS_TRY(replaces_all ? vxs_queue_check(&vol->ctx->device.queue)
                         : vxs_volume_check_defined(vol));
    VXS_TRY(vxs_volume_is_whole(vol) ? copy_whole(vol, region, floats, replaces_all, direction)
                                     : vxs_parts_transfer(vol, region, floats, direction));
    vol->is_undefined &= !replaces_all;
    return VXS_OK;
}
