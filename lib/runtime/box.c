// Reads and writes boxes in the caller's own memory.
#include "runtime/narrow_transfer.h"
#include "runtime/transfer/host_access.h"
#include "runtime/transfer/transfer.h"
#include "support/checked.h"
#include "support/desc.h"

static vxs_status resolve_box(const vxs_volume *vol, const vxs_box_desc *desc, vxs_box_desc *box,
                              vxs_region *region)
{
    VXS_TRY(vxs_desc_copy(desc, "vxs_box_desc", box, sizeof *box));
    if (box->unused)
        return vxs_fail(VXS_ERR_INVALID, "vxs_box_desc.unused must be zero");
    *region = (vxs_region){{box->x, box->y, box->z}, {box->nx, box->ny, box->nz}};
    const uint32_t *limit = vxs_volume_size(vol);
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t start = region->origin[axis];
        if (start >= limit[axis] || region->size[axis] > limit[axis] - start)
            return vxs_fail(VXS_ERR_INVALID,
                            "a box with %c = %u and n%c = %u is outside volume '%s', which is %s",
                            'x' + axis, start, 'x' + axis, region->size[axis], vol->label,
                            vxs_size_name(limit).text);
        if (region->size[axis] == 0)
            region->size[axis] = limit[axis] - start;
    }
    return VXS_OK;
}

static vxs_status copy_region(vxs_volume *vol, const vxs_region *region, vxs_array array,
                              vxs_direction direction)
{
    if (direction == VXS_TO_DEVICE)
        VXS_TRY(vxs_volume_check_writable(vol));
    VXS_TRY(vxs_wrapped_array_check(vol, region, array));
    VXS_TRY(vxs_async_complete(vol));
    if (!vol->is_undefined)
        VXS_TRY(vxs_host_copy_flush(vol));
    VXS_TRY(vxs_narrow_transfer(vol, region, array, direction));
    if (direction == VXS_TO_DEVICE)
        vxs_host_copy_follow(vol, region, array);
    return VXS_OK;
}

static vxs_status copy_array(vxs_volume *vol, const vxs_box_desc *box_desc,
                             const vxs_array_desc *array_desc, vxs_direction direction)
{
    vxs_box_desc box;
    vxs_region region;
    VXS_TRY(resolve_box(vol, box_desc, &box, &region));
    if (box.channel_stride || box.x_stride || box.y_stride || box.z_stride)
        return vxs_fail(VXS_ERR_INVALID, "an array has its own strides, so the box's must be zero");
    vxs_array array = {0};
    if (array_desc)
        VXS_TRY(vxs_array_resolve(array_desc, region.size, vol->info.channels,
                                  direction == VXS_TO_HOST, &array));
    return copy_region(vol, &region, array, direction);
}

vxs_status vxs_volume_read_array(vxs_volume *vol, const vxs_box_desc *box,
                                 const vxs_array_desc *array)
{
    if (!vol || (!array && !vxs_has_ranks(&vol->ctx->ranks)))
        return vxs_fail(VXS_ERR_INVALID, "reading a box needs vol and array");
    return VXS_LOCKED(vol->ctx, copy_array(vol, box, array, VXS_TO_HOST));
}

vxs_status vxs_volume_write_array(vxs_volume *vol, const vxs_box_desc *box,
                                  const vxs_array_desc *array)
{
    if (!vol || !array)
        return vxs_fail(VXS_ERR_INVALID, "writing a box needs vol and array");
    return VXS_LOCKED(vol->ctx, copy_array(vol, box, array, VXS_TO_DEVICE));
}

static uint64_t magnitude(int64_t stride)
{
    return stride < 0 ? 0 - (uint64_t)stride : (uint64_t)stride;
}

// The box's own strides count floats, and take zero as the default.
static vxs_status copy_floats(vxs_volume *vol, const vxs_box_desc *desc, float *values,
                              vxs_direction direction)
{
    vxs_box_desc box;
    vxs_region region;
    VXS_TRY(resolve_box(vol, desc, &box, &region));
    const int64_t given[4] = {box.channel_stride, box.x_stride, box.y_stride, box.z_stride};
    const uint32_t counts[4] = {vol->info.channels, region.size[0], region.size[1], region.size[2]};
    ptrdiff_t bytes[4];
    uint64_t dense = 1;
    for (int i = 0; i < 4; i++) {
        const uint64_t step = given[i] ? magnitude(given[i]) : dense;
        if (vxs_mul(step, counts[i]) > PTRDIFF_MAX / (8 * sizeof(float)))
            return vxs_fail(VXS_ERR_INVALID, "a box's strides reach past any address");
        bytes[i] = (given[i] ? (ptrdiff_t)given[i] : (ptrdiff_t)step) * (ptrdiff_t)sizeof(float);
        dense = i == 0 ? counts[0] : step * counts[i];
    }
    const vxs_array array = {(char *)values, VXS_FLOAT32, bytes[0], {bytes[1], bytes[2], bytes[3]}};
    return copy_region(vol, &region, array, direction);
}

vxs_status vxs_volume_read(vxs_volume *vol, const vxs_box_desc *box, float *values)
{
    if (!vol || (!values && !vxs_has_ranks(&vol->ctx->ranks)))
        return vxs_fail(VXS_ERR_INVALID, "reading a box needs vol and values");
    return VXS_LOCKED(vol->ctx, copy_floats(vol, box, values, VXS_TO_HOST));
}

vxs_status vxs_volume_write(vxs_volume *vol, const vxs_box_desc *box, const float *values)
{
    if (!vol || !values)
        return vxs_fail(VXS_ERR_INVALID, "writing a box needs vol and values");
    return VXS_LOCKED(vol->ctx, copy_floats(vol, box, (float *)values, VXS_TO_DEVICE));
}
