#include "runtime/slab.h"

enum { RELAYED_BYTES = 8 << 20 };

vxs_status vxs_slab_create(const vxs_volume *vol, vxs_context *lane, uint32_t capacity,
                           vxs_volume **out)
{
    const vxs_layout layout =
        vxs_layout_of_slices(&lane->device.limits, &vol->slab.layout, capacity);
    VXS_TRY(vxs_volume_new(lane, &layout, vol->label, out));
    (*out)->is_slab = true;
    vxs_volume_book(*out);
    return VXS_OK;
}

void vxs_slab_aim(const vxs_volume *vol, vxs_volume *slab, vxs_span slices)
{
    slab->slab.first = slab->info.nz == vol->info.nz ? 0 : slices.ranges[0].begin;
}

vxs_status vxs_slab_transfer(const vxs_volume *vol, vxs_volume *slab, vxs_range slices, char *rows,
                             vxs_queue *queue, vxs_direction direction)
{
    const vxs_layout *layout = &slab->slab.layout;
    const vxs_region region = {
        {0, 0, vxs_slab_place(vol, slab, slices.begin)},
        {vxs_layout_row_voxels(layout), layout->size[1], vxs_range_length(slices)}};
    const vxs_host_rows host = {rows, vxs_layout_row_bytes(layout), vxs_layout_slice_bytes(layout)};
    return vxs_memory_transfer(&slab->ctx->device, queue, slab->slab.front, layout, &region, host,
                               direction);
}

static vxs_status transfer_and_wait(const vxs_volume *vol, vxs_volume *slab, vxs_range slices,
                                    char *rows, vxs_direction direction)
{
    vxs_queue *queue = &slab->ctx->device.queue;
    VXS_TRY(vxs_slab_transfer(vol, slab, slices, rows, queue, direction));
    return vxs_queue_finish(queue);
}

static vxs_status relay(const vxs_volume *vol, vxs_volume *from, vxs_volume *to, vxs_range slices)
{
    vxs_context *lane = to->ctx;
    const uint64_t slice_bytes = vxs_layout_slice_bytes(&vol->slab.layout);
    const uint32_t batch =
        (uint32_t)vxs_min(vxs_div_up(RELAYED_BYTES, slice_bytes), vxs_range_length(slices));
    if (!vxs_host_memory_reserve(&lane->device, batch * slice_bytes, &lane->staging))
        return vxs_fail_memory();
    for (uint32_t z = slices.begin; z < slices.end; z += batch) {
        const vxs_range some = vxs_range_common(slices, (vxs_range){z, z + batch});
        VXS_TRY(transfer_and_wait(vol, from, some, lane->staging.data, VXS_TO_HOST));
        VXS_TRY(transfer_and_wait(vol, to, some, lane->staging.data, VXS_TO_DEVICE));
    }
    return VXS_OK;
}

static vxs_slices slices_of(const vxs_volume *vol, const vxs_volume *slab, uint32_t z)
{
    return (vxs_slices){slab->slab.front, &slab->slab.layout, vxs_slab_place(vol, slab, z)};
}

vxs_status vxs_slab_copy(const vxs_volume *vol, const vxs_volume *from, vxs_volume *to,
                         vxs_range slices, vxs_queue *queue)
{
    return vxs_memory_copy_slices(queue, slices_of(vol, from, slices.begin),
                                  slices_of(vol, to, slices.begin), vxs_range_length(slices));
}

vxs_status vxs_slab_fill(const vxs_volume *vol, vxs_volume *slab, vxs_range slices,
                         vxs_queue *queue)
{
    for (vxs_range some; slices.begin < slices.end; slices.begin = some.end) {
        const vxs_part *part = vxs_mail_find(vol, slab->ctx, slices.begin);
        some = vxs_range_common(slices, part->slices);
        if (!part->slab)
            VXS_TRY(vxs_slab_transfer(vol, slab, some, vxs_part_rows(vol, part, some.begin), queue,
                                      VXS_TO_DEVICE));
        else if (part->slab->ctx != slab->ctx)
            VXS_TRY(relay(vol, part->slab, slab, some));
        else if (part->slab != slab)
            VXS_TRY(vxs_slab_copy(vol, part->slab, slab, some, queue));
    }
    return VXS_OK;
}

vxs_status vxs_slab_load(const vxs_volume *vol, vxs_volume *slab, vxs_span slices, vxs_queue *queue)
{
    vxs_slab_aim(vol, slab, slices);
    VXS_TRY(vxs_slab_fill(vol, slab, slices.ranges[0], queue));
    return vxs_slab_fill(vol, slab, slices.ranges[1], queue);
}

vxs_status vxs_slab_store(const vxs_volume *vol, vxs_volume *slab, vxs_range slices, size_t block,
                          vxs_queue *queue)
{
    for (vxs_range some; slices.begin < slices.end; slices.begin = some.end) {
        vxs_part part = *vxs_parts_find(vol, slices.begin);
        part.rows = part.blocks[block].data;
        some = vxs_range_common(slices, part.slices);
        VXS_TRY(vxs_slab_transfer(vol, slab, some, vxs_part_rows(vol, &part, some.begin), queue,
                                  VXS_TO_HOST));
    }
    return VXS_OK;
}
