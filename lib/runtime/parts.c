#include "runtime/parts.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/slab.h"

// Drivers pin no more at once than one allocation.
static const uint64_t most_block_bytes = UINT64_C(1) << 30;

static vxs_range own_share(const vxs_volume *vol)
{
    const vxs_ranks *ranks = &vol->ctx->ranks;
    return vxs_rank_share(ranks, ranks->link.rank, vol->info.nz);
}

static uint32_t count_blocks(const vxs_volume *vol)
{
    const uint64_t bytes = vxs_min(vol->ctx->device.limits.max_alloc, most_block_bytes);
    const uint64_t slices = vxs_max(bytes / vxs_layout_slice_bytes(&vol->slab.layout), 1);
    return (uint32_t)vxs_div_up(vxs_range_length(own_share(vol)), slices);
}

static void free_list(vxs_volume *vol, vxs_parts *parts)
{
    if (parts->partition.placement == VXS_PLACEMENT_WHOLE)
        vxs_volume_release_memory(vol);
    if (parts->list == &parts->whole)
        return;
    for (size_t p = 0; p < parts->count; p++) {
        vxs_part *part = &parts->list[p];
        vxs_volume_free(part->slab);
        for (size_t i = 0; i < VXS_LENGTH(part->blocks); i++) {
            vol->ctx->host_bytes -= part->blocks[i].bytes;
            vxs_host_memory_free(&vol->ctx->device, &part->blocks[i]);
        }
    }
    free(parts->list);
}

static vxs_status add_slabs(vxs_volume *vol, size_t lane, vxs_parts *parts)
{
    const vxs_share *share = &parts->partition.shares[lane];
    const uint32_t capacity = vxs_partition_capacity(&parts->partition, lane, vol->info.nz);
    for (uint32_t i = 0; i < share->slabs; i++) {
        vxs_part *part = &parts->list[parts->count++];
        part->slices = vxs_range_part(share->slices, i, share->slabs);
        VXS_TRY(vxs_slab_create(vol, vol->ctx->lanes[lane], capacity, &part->slab));
        vxs_slab_aim(vol, part->slab,
                     vxs_span_around(part->slices, parts->partition.halo, vol->info.nz, true));
    }
    return VXS_OK;
}

static vxs_status make_list(vxs_volume *vol, const vxs_partition *partition, vxs_parts *parts)
{
    *parts =
        (vxs_parts){.partition = *partition, .whole = {.slices = {0, vol->info.nz}, .slab = vol}};
    if (partition->placement == VXS_PLACEMENT_WHOLE) {
        parts->list = &parts->whole;
        parts->count = 1;
        vxs_volume_book(vol);
        return VXS_OK;
    }
    const bool is_on_host = partition->placement == VXS_PLACEMENT_STREAMED;
    size_t count = is_on_host ? count_blocks(vol) : 0;
    for (size_t lane = 0; lane < vol->ctx->lane_count && !is_on_host; lane++)
        count += partition->shares[lane].slabs;
    if (!(parts->list = calloc(count + 1, sizeof *parts->list)))
        return vxs_fail_memory();
    for (; is_on_host && parts->count < count; parts->count++)
        parts->list[parts->count].slices = vxs_range_part(own_share(vol), parts->count, count);
    for (size_t lane = 0; lane < vol->ctx->lane_count && !is_on_host; lane++)
        VXS_TRY(add_slabs(vol, lane, parts));
    return VXS_OK;
}

static void install(vxs_volume *vol, const vxs_parts *parts)
{
    vol->parts = *parts;
    if (parts->list == &parts->whole)
        vol->parts.list = &vol->parts.whole;
    vxs_parts_describe(vol);
}

void vxs_parts_describe(vxs_volume *vol)
{
    const vxs_partition *partition = &vol->parts.partition;
    const vxs_range share = own_share(vol);
    const uint32_t capacity = vxs_partition_capacity(partition, 0, vol->info.nz);
    const vxs_layout first = vxs_layout_of_slices(&vol->ctx->device.limits, &vol->slab.layout,
                                                  (uint32_t)vxs_max(capacity, 1));
    vxs_volume_info *info = &vol->info;
    info->layout = first.kind;
    info->image_width = first.image_width;
    info->image_height = first.image_height;
    info->tile_columns = first.columns;
    info->row_bytes = vxs_layout_row_bytes(&first);
    info->placement = partition->placement;
    info->halo = partition->halo;
    info->first_slice = share.begin;
    info->slice_count = vxs_range_length(share);
    info->slabs = (uint32_t)vxs_min(vol->ctx->ranks.link.count, info->nz) - (info->slice_count > 0);
    for (size_t lane = 0; lane < VXS_MAX_DEVICES; lane++)
        info->slabs += partition->shares[lane].slabs;
    info->bytes = 0;
    for (vxs_part *part = vol->parts.list; part < vol->parts.list + vol->parts.count; part++) {
        const uint32_t count = vxs_range_length(part->slices);
        part->info = (vxs_slab_info){NULL, part->slices.begin, count,
                                     vxs_mul(count, vxs_layout_slice_bytes(&first))};
        if (part->slab) {
            part->info.device = &part->slab->ctx->device.facts.info;
            part->info.bytes = part->slab->slab.layout.bytes;
        }
        info->bytes = vxs_add(info->bytes, part->info.bytes);
    }
}

vxs_status vxs_parts_create(vxs_volume *vol, const vxs_partition *partition)
{
    vxs_parts parts;
    const vxs_status status = make_list(vol, partition, &parts);
    if (status == VXS_OK)
        install(vol, &parts);
    else
        free_list(vol, &parts);
    return status;
}

void vxs_parts_free(vxs_volume *vol)
{
    free_list(vol, &vol->parts);
}

vxs_part *vxs_parts_find(const vxs_volume *vol, uint32_t z)
{
    size_t low = 0;
    for (size_t high = vol->parts.count; low + 1 < high;) {
        const size_t middle = low + (high - low) / 2;
        *(vol->parts.list[middle].slices.begin <= z ? &low : &high) = middle;
    }
    return &vol->parts.list[low];
}

static bool has_values(const vxs_part *part)
{
    return part->slab ? part->slab->slab.front != NULL : part->rows != NULL;
}

bool vxs_parts_have_values(const vxs_volume *vol)
{
    for (size_t i = 0; i < vol->parts.count; i++)
        if (has_values(&vol->parts.list[i]))
            return true;
    return false;
}

static uint64_t booked_bytes(const vxs_volume *vol)
{
    return vol ? vol->slab.layout.bytes * (vol->is_booked + (vol->slab.back != NULL)) : 0;
}

uint64_t vxs_parts_bytes(const vxs_volume *vol, const vxs_context *lane)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < vol->parts.count; i++) {
        const vxs_volume *slab = vol->parts.list[i].slab;
        if (slab && slab->ctx == lane)
            bytes += booked_bytes(slab) + booked_bytes(slab->dense_twin);
    }
    return bytes;
}

vxs_status vxs_part_allocate_block(vxs_volume *vol, vxs_part *part, size_t block)
{
    vxs_host_memory *memory = &part->blocks[block];
    const uint64_t bytes =
        vxs_mul(vxs_range_length(part->slices), vxs_layout_slice_bytes(&vol->slab.layout));
    if (memory->data)
        return VXS_OK;
    if (!vxs_host_memory_reserve(&vol->ctx->device, bytes, memory))
        return vxs_fail(VXS_ERR_NO_MEMORY, "volume '%s': no room for %s more of it on the host",
                        vol->label, vxs_bytes_text(bytes).text);
    if (memory->pinned && block == 0)
        memset(memory->data, 0, bytes);
    vol->ctx->host_bytes += memory->bytes;
    part->rows = part->blocks[0].data;
    return VXS_OK;
}

vxs_status vxs_parts_allocate(vxs_volume *vol, bool with_second_copy)
{
    for (vxs_part *part = vol->parts.list; part < vol->parts.list + vol->parts.count; part++) {
        vxs_volume *slab = part->slab;
        VXS_TRY(slab ? vxs_volume_allocate(slab) : vxs_part_allocate_block(vol, part, 0));
        if (with_second_copy)
            VXS_TRY(slab ? vxs_volume_allocate_back(slab) : vxs_part_allocate_block(vol, part, 1));
    }
    return VXS_OK;
}

void vxs_parts_free_second_copy(vxs_volume *vol)
{
    for (size_t i = 0; i < vol->parts.count; i++)
        if (vol->parts.list[i].slab)
            vxs_volume_release_spares(vol->parts.list[i].slab);
}

// Both lists cover the same slices. What has held only zeros is not copied.
static vxs_status copy_parts(vxs_volume *vol, vxs_parts *on_host, vxs_parts *on_devices,
                             vxs_direction direction)
{
    vxs_part *block = on_host->list, *part = on_devices->list;
    while (block < on_host->list + on_host->count && part->slab) {
        const vxs_range common = vxs_range_common(block->slices, part->slices);
        if (has_values(direction == VXS_TO_HOST ? part : block)) {
            VXS_TRY(vxs_part_allocate_block(vol, block, 0));
            VXS_TRY(vxs_volume_allocate(part->slab));
            VXS_TRY(vxs_slab_transfer(vol, part->slab, common,
                                      vxs_part_rows(vol, block, common.begin),
                                      &part->slab->ctx->device.queue, direction));
        }
        block += block->slices.end == common.end;
        part += part->slices.end == common.end;
    }
    return vxs_context_settle(vol->ctx);
}

static vxs_status move(vxs_volume *vol, const vxs_partition *partition, vxs_direction direction)
{
    const bool was_undefined = vol->is_undefined;
    vxs_parts moved;
    vxs_status status = make_list(vol, partition, &moved);
    if (status == VXS_OK && vxs_parts_have_values(vol) && !was_undefined) {
        status = direction == VXS_TO_HOST ? copy_parts(vol, &moved, &vol->parts, direction)
                                          : copy_parts(vol, &vol->parts, &moved, direction);
        if (status != VXS_OK)
            vxs_context_abandon(vol->ctx);
    }
    free_list(vol, status == VXS_OK ? &vol->parts : &moved);
    if (status == VXS_OK)
        install(vol, &moved);
    else if (direction == VXS_TO_DEVICE)
        vol->is_undefined = was_undefined; // Only the new copy was spoilt.
    return vxs_volume_blame(vol->label, status);
}

vxs_status vxs_parts_move_out(vxs_volume *vol)
{
    if (vol->info.placement == VXS_PLACEMENT_STREAMED)
        return VXS_OK;
    VXS_TRY(vxs_overlap_land(vol));
    const vxs_partition on_host = {.placement = VXS_PLACEMENT_STREAMED,
                                   .shares = {{own_share(vol), count_blocks(vol)}}};
    return move(vol, &on_host, VXS_TO_HOST);
}

vxs_status vxs_parts_move_in(vxs_volume *vol, const vxs_partition *partition)
{
    if (vol->info.placement != VXS_PLACEMENT_STREAMED)
        return VXS_OK;
    if (partition->placement != VXS_PLACEMENT_STREAMED)
        return move(vol, partition, VXS_TO_DEVICE);
    vol->parts.partition = *partition;
    vxs_parts_describe(vol);
    return VXS_OK;
}

const vxs_slab_info *vxs_volume_slab(const vxs_volume *vol, size_t index)
{
    return vol && index < vol->parts.count && vol->parts.list[index].slab
               ? &vol->parts.list[index].info
               : NULL;
}
