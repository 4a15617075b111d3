#include "runtime/narrow_transfer.h"

#include "runtime/launch/copy.h"
#include "runtime/transfer/transfer.h"
#include "runtime/volume/placement.h"

enum {
    LEAST_BYTES = 8 << 20, // Of the stored type. A smaller box does not repay compiling a stencil.
    BATCH_BYTES = 16 << 20,
};

// A device may convert NaNs and denormals differently from the host. So only integers qualify, or
// the values would depend on where they were converted.
static bool device_gives_same_values(uint32_t type)
{
    const char kind = vxs_type_find(type)->kind;
    return kind == 'i' || kind == 'u';
}

// The stencil that converts takes no array volume.
static bool is_worth_it(const vxs_volume *vol, const vxs_region *box, uint32_t type)
{
    const uint32_t bytes = vxs_type_bytes(vol->info.type);
    return !vol->ctx->device.facts.shares_host_memory && !vol->info.is_array &&
           vxs_type_bytes(type) < bytes &&
           vxs_product(box->size) * vol->info.channels * bytes >= LEAST_BYTES;
}

// Describes a slab for a batch of slices in the caller's type. False if the host is to convert.
static bool plan_batch(vxs_volume *vol, const vxs_region *box, uint32_t type, vxs_slab *batch)
{
    const vxs_volume_info *info = &vol->info;
    vxs_device *device = &vol->ctx->device;
    if (!is_worth_it(vol, box, type) || !device_gives_same_values(type) ||
        !vxs_volume_is_whole(vol) || vol->is_undefined || box->size[0] != info->nx ||
        box->size[1] != info->ny)
        return false;
    const vxs_layout layout = vxs_layout_dense(&vol->layout, type);
    const uint64_t slices = vxs_div_up(BATCH_BYTES, vxs_layout_slice_bytes(&layout));
    *batch = vxs_slab_partial(device, &layout, (uint32_t)vxs_min(slices, box->size[2]));
    return vxs_budget_has_room(device, batch->layout.bytes);
}

static vxs_status copy_batches(vxs_volume *vol, const vxs_region *box, vxs_array array,
                               vxs_slab *batch, vxs_direction direction)
{
    const vxs_range all = {box->origin[2], box->origin[2] + box->size[2]};
    for (vxs_range some = {.end = all.begin}; some.end < all.end;) {
        some = vxs_range_common(all, (vxs_range){some.end, some.end + batch->layout.size[2]});
        vxs_slab_position(batch, (vxs_span){{some}});
        if (direction == VXS_TO_HOST)
            VXS_TRY(vxs_launch_copy(vol, vol->slabs, batch, some));
        VXS_TRY(vxs_transfer_slab(vol, batch, box, array, some, direction));
        if (direction == VXS_TO_DEVICE)
            VXS_TRY(vxs_launch_copy(vol, batch, vol->slabs, some));
    }
    vol->is_being_written |= direction == VXS_TO_DEVICE;
    return vxs_context_wait_all(vol->ctx);
}

vxs_status vxs_narrow_transfer(vxs_volume *vol, const vxs_region *box, vxs_array array,
                               vxs_direction direction)
{
    vxs_slab batch;
    const bool reads_zeros = direction == VXS_TO_HOST && !vxs_slabs_have_values(vol);
    if (reads_zeros || !plan_batch(vol, box, array.type, &batch))
        return vxs_transfer(vol, box, array, direction);
    VXS_TRY(vxs_volume_check_defined(vol));
    VXS_TRY(vxs_placement_allocate(vol, vol->slabs->slices, false));
    if (!vxs_volume_is_whole(vol) || !vxs_budget_has_room(batch.device, batch.layout.bytes) ||
        vxs_slab_allocate(&batch, 1) != VXS_OK) { // The device has less memory than it seemed to.
        vxs_slab_release(&batch);
        return vxs_transfer(vol, box, array, direction);
    }
    const vxs_status status = copy_batches(vol, box, array, &batch, direction);
    if (status != VXS_OK) {
        vxs_context_drain(vol->ctx);
        vol->is_undefined |= direction == VXS_TO_DEVICE;
    }
    vxs_slab_release(&batch);
    return status;
}
