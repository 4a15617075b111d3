#include "runtime/volume/slab_list.h"

#include <stdlib.h>
#include <string.h>

// The size limit of a host slab. Drivers pin no block that is larger than one device allocation.
static const uint64_t most_block_bytes = UINT64_C(1) << 30;

typedef struct slab_list {
    vxs_slab *slabs;
    size_t count;
} slab_list;

static vxs_range own_share(const vxs_volume *vol)
{
    return vxs_own_share(&vol->ctx->ranks, vol->info.nz);
}

static uint32_t count_host_slabs(const vxs_volume *vol)
{
    const uint64_t bytes = vxs_min(vol->ctx->device.limits.max_alloc, most_block_bytes);
    const uint64_t slices = vxs_max(bytes / vxs_layout_slice_bytes(&vol->layout), 1);
    return (uint32_t)vxs_div_up(vxs_range_length(own_share(vol)), slices);
}

static void free_list(vxs_context *ctx, slab_list list)
{
    for (vxs_slab *slab = list.slabs; slab < list.slabs + list.count; slab++) {
        vxs_slab_release(slab);
        for (size_t i = 0; i < VXS_LENGTH(slab->blocks); i++) {
            ctx->host_bytes -= slab->blocks[i].bytes;
            vxs_host_memory_free(&ctx->device, &slab->blocks[i]);
        }
    }
    free(list.slabs);
}

static vxs_slab slab_on_device(const vxs_volume *vol, const vxs_partition *partition, size_t device,
                               uint32_t index)
{
    const vxs_share *share = &partition->shares[device];
    const uint32_t nz = vol->info.nz;
    if (partition->placement == VXS_PLACEMENT_WHOLE)
        return vxs_slab_whole(vol->ctx->devices[device], &vol->layout);
    vxs_slab slab = vxs_slab_partial(vol->ctx->devices[device], &vol->layout,
                                     vxs_partition_capacity(partition, device, nz));
    slab.slices = vxs_range_part(share->slices, index, share->slabs);
    vxs_slab_position(&slab, vxs_span_around(slab.slices, partition->halo, nz, true));
    return slab;
}

static vxs_status make_list(const vxs_volume *vol, const vxs_partition *partition, slab_list *list)
{
    const bool is_on_host = partition->placement == VXS_PLACEMENT_STREAMED;
    const size_t devices = is_on_host ? 0 : vol->ctx->device_count;
    size_t count = is_on_host ? count_host_slabs(vol) : 0;
    for (size_t d = 0; d < devices; d++)
        count += partition->shares[d].slabs;
    *list = (slab_list){calloc(vxs_max(count, 1), sizeof *list->slabs), 0};
    if (!list->slabs)
        return vxs_fail_memory();
    for (; is_on_host && list->count < count; list->count++)
        list->slabs[list->count] =
            vxs_slab_on_host(&vol->layout, vxs_range_part(own_share(vol), list->count, count));
    for (size_t d = 0; d < devices; d++)
        for (uint32_t i = 0; i < partition->shares[d].slabs; i++) {
            list->slabs[list->count] = slab_on_device(vol, partition, d, i);
            vxs_slab_reserve(&list->slabs[list->count++]);
        }
    return VXS_OK;
}

void vxs_slabs_describe(vxs_volume *vol)
{
    vxs_description_update(vol);
    vol->ctx->revision++;
}

void vxs_slabs_free(vxs_volume *vol)
{
    if (!vol->slabs)
        return;
    vxs_slabs_free_spares(vol);
    vxs_snapshot_free(&vol->ctx->device, &vol->async.snapshot);
    free_list(vol->ctx, (slab_list){vol->slabs, vol->slab_count});
}

vxs_slab *vxs_slabs_find(const vxs_volume *vol, uint32_t z)
{
    size_t low = 0;
    for (size_t high = vol->slab_count; low + 1 < high;) {
        const size_t middle = low + (high - low) / 2;
        *(vol->slabs[middle].slices.begin <= z ? &low : &high) = middle;
    }
    return &vol->slabs[low];
}

bool vxs_slabs_have_values(const vxs_volume *vol)
{
    VXS_EACH_SLAB (slab, vol)
        if (vxs_slab_has_values(slab))
            return true;
    return false;
}

static uint64_t bytes_on(const vxs_slab *slab, const vxs_device *device)
{
    return slab->device == device ? slab->layout.bytes * vxs_slab_copies(slab) : 0;
}

uint64_t vxs_slabs_bytes(const vxs_volume *vol, const vxs_device *device)
{
    uint64_t bytes = bytes_on(&vol->dense_copy, device);
    VXS_EACH_SLAB (slab, vol)
        bytes += bytes_on(slab, device);
    return bytes;
}

static vxs_status allocate_on_host(vxs_volume *vol, vxs_slab *slab, uint32_t copies)
{
    const uint64_t bytes =
        vxs_mul(vxs_range_length(slab->slices), vxs_layout_slice_bytes(&slab->layout));
    for (vxs_host_memory *block = slab->blocks; block < slab->blocks + copies; block++) {
        if (block->data)
            continue;
        VXS_TRY(vxs_volume_check_host_limit(vol, bytes));
        if (!vxs_host_memory_reserve(&vol->ctx->device, bytes, block))
            return vxs_fail(VXS_ERR_NO_MEMORY, "volume '%s': no room for %s more of it on the host",
                            vol->label, vxs_bytes_text(bytes).text);
        if (block->pinned && block == slab->blocks)
            memset(block->data, 0, bytes);
        vol->ctx->host_bytes += block->bytes;
        slab->rows = slab->blocks[0].data;
    }
    return VXS_OK;
}

static vxs_status check_shared_memory(const vxs_volume *vol, const vxs_slab *slab, uint32_t copies)
{
    const uint64_t wanted = copies * slab->layout.bytes, held = vxs_slab_allocated_bytes(slab);
    // While no volume is on the host, the device's budget already enforces the limit.
    if (wanted <= held || !slab->device->facts.shares_host_memory || !vol->ctx->host_bytes)
        return VXS_OK;
    return vxs_volume_check_host_limit(vol, wanted - held);
}

vxs_status vxs_slabs_allocate_one(vxs_volume *vol, vxs_slab *slab, uint32_t copies)
{
    if (!slab->device)
        return allocate_on_host(vol, slab, copies);
    VXS_TRY(check_shared_memory(vol, slab, copies));
    if (vxs_slab_copies(slab) < copies)
        vol->ctx->revision++;
    if (!slab->front) {
        VXS_TRY(vxs_slab_allocate(slab, 1));
        vol->is_being_written = true; // The command that clears it may still fail.
        vxs_async_order(vol, true);
    }
    return vxs_slab_allocate(slab, copies);
}

vxs_status vxs_slabs_allocate(vxs_volume *vol, uint32_t copies)
{
    VXS_EACH_SLAB (slab, vol)
        VXS_TRY(vxs_slabs_allocate_one(vol, slab, copies));
    return VXS_OK;
}

vxs_status vxs_slabs_allocate_to_fill(vxs_volume *vol)
{
    vxs_slab *slab = vol->slabs;
    if (slab->front || vxs_layout_value_bytes(&slab->layout) != slab->layout.bytes)
        return vxs_slabs_allocate(vol, 1); // Kernels load padding, though they ignore it.
    VXS_TRY(check_shared_memory(vol, slab, 1));
    return vxs_memory_create_uncleared(slab->device, &slab->layout, &slab->front);
}

void vxs_slabs_free_spares(vxs_volume *vol)
{
    vxs_slab_release(&vol->dense_copy);
    VXS_EACH_SLAB (slab, vol)
        vxs_slab_release_back(slab);
    vol->ctx->revision++;
}

// Both lists cover the same slices. Slabs that were never allocated hold zeros, and are skipped.
static vxs_status copy_slabs(vxs_volume *vol, slab_list on_host, slab_list on_devices,
                             vxs_direction direction)
{
    vxs_slab *host = on_host.slabs, *slab = on_devices.slabs;
    while (host < on_host.slabs + on_host.count) {
        const vxs_range common = vxs_range_common(host->slices, slab->slices);
        if (vxs_slab_has_values(direction == VXS_TO_HOST ? slab : host)) {
            VXS_TRY(allocate_on_host(vol, host, 1));
            VXS_TRY(vxs_slab_allocate(slab, 1));
            VXS_TRY(vxs_slab_transfer(slab, common, vxs_slab_rows(host, common.begin),
                                      &slab->device->queue, direction));
        }
        host += host->slices.end == common.end;
        slab += slab->slices.end == common.end;
    }
    return vxs_context_wait_all(vol->ctx);
}

static vxs_status replace_slabs(vxs_volume *vol, const vxs_partition *partition)
{
    const slab_list old = {vol->slabs, vol->slab_count};
    slab_list moved;
    if (old.slabs && partition->placement != VXS_PLACEMENT_STREAMED &&
        vol->ctx->device.facts.shares_host_memory && vxs_slabs_have_values(vol))
        // The old and the new slabs are both in host memory during the copy.
        VXS_TRY(vxs_volume_check_host_limit(vol, vxs_volume_host_bytes(vol)));
    VXS_TRY(make_list(vol, partition, &moved));
    if (old.slabs && vxs_slabs_have_values(vol) && !vol->is_undefined) {
        const vxs_status status = partition->placement == VXS_PLACEMENT_STREAMED
                                      ? copy_slabs(vol, moved, old, VXS_TO_HOST)
                                      : copy_slabs(vol, old, moved, VXS_TO_DEVICE);
        if (status != VXS_OK) {
            vxs_context_drain(vol->ctx);
            free_list(vol->ctx, moved);
            return vxs_volume_prefix_error(vol->label, status);
        }
    }
    vxs_slabs_free(vol);
    vol->slabs = moved.slabs;
    vol->slab_count = moved.count;
    return VXS_OK;
}

vxs_status vxs_slabs_place(vxs_volume *vol, const vxs_partition *partition)
{
    if (partition->placement != VXS_PLACEMENT_STREAMED ||
        vol->partition.placement != VXS_PLACEMENT_STREAMED)
        VXS_TRY(replace_slabs(vol, partition));
    vol->partition = *partition;
    vxs_slabs_describe(vol);
    return VXS_OK;
}

vxs_status vxs_slabs_move_out(vxs_volume *vol)
{
    if (vol->partition.placement == VXS_PLACEMENT_STREAMED)
        return VXS_OK;
    VXS_TRY(vxs_async_complete(vol));
    const vxs_partition on_host = {.placement = VXS_PLACEMENT_STREAMED,
                                   .shares = {{own_share(vol), count_host_slabs(vol)}}};
    VXS_TRY(replace_slabs(vol, &on_host));
    vol->partition = on_host;
    vxs_description_outdate(vol);
    vol->ctx->revision++;
    return VXS_OK;
}
