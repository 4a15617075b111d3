#include "runtime/memory/slab.h"

enum { STAGED_BYTES = 8 << 20 };

vxs_slab vxs_slab_whole(vxs_device *device, const vxs_layout *layout)
{
    const uint32_t nz = layout->size[2];
    return (vxs_slab){.device = device, .layout = *layout, .slices = {0, nz}, .volume_nz = nz};
}

vxs_slab vxs_slab_partial(vxs_device *device, const vxs_layout *layout, uint32_t capacity)
{
    return (vxs_slab){.device = device,
                      .layout = vxs_layout_of_slices(&device->limits, layout, capacity),
                      .volume_nz = layout->size[2],
                      .is_partial = true};
}

vxs_slab vxs_slab_on_host(const vxs_layout *layout, vxs_range slices)
{
    return (vxs_slab){
        .layout = *layout, .slices = slices, .volume_nz = layout->size[2], .first = slices.begin};
}

void vxs_slab_reserve(vxs_slab *slab)
{
    if (!slab->is_reserved)
        vxs_budget_reserve(slab->device, slab->layout.bytes);
    slab->is_reserved = true;
}

vxs_status vxs_slab_allocate(vxs_slab *slab, uint32_t copies)
{
    vxs_slab_reserve(slab);
    if (!slab->front)
        VXS_TRY(vxs_memory_create(slab->device, &slab->layout, &slab->front));
    if (copies < 2 || slab->back)
        return VXS_OK;
    vxs_budget_reserve(slab->device, slab->layout.bytes);
    const vxs_status status = vxs_memory_create(slab->device, &slab->layout, &slab->back);
    if (status != VXS_OK)
        slab->device->reserved_bytes -= slab->layout.bytes;
    return status;
}

void vxs_slab_release_back(vxs_slab *slab)
{
    if (slab->back)
        slab->device->reserved_bytes -= slab->layout.bytes;
    vxs_memory_release(&slab->back);
}

void vxs_slab_release(vxs_slab *slab)
{
    vxs_slab_release_back(slab);
    if (slab->is_reserved)
        slab->device->reserved_bytes -= slab->layout.bytes;
    slab->is_reserved = false;
    vxs_memory_release(&slab->front);
}

void vxs_slab_position(vxs_slab *slab, vxs_span slices)
{
    slab->first = slab->layout.size[2] == slab->volume_nz ? 0 : slices.ranges[0].begin;
}

void vxs_slab_hold_plane(vxs_slab *slab, uint32_t plane)
{
    slab->plane = plane;
    slab->host_planes = slab->layout.planes;
    slab->layout.size[1] = vxs_layout_ny(&slab->layout);
    slab->layout.planes = 0;
}

vxs_status vxs_slab_transfer(const vxs_slab *slab, vxs_range slices, char *rows, vxs_queue *queue,
                             vxs_direction direction)
{
    const vxs_layout *layout = &slab->layout;
    const vxs_region region = {
        {0, 0, vxs_slab_index(slab, slices.begin)},
        {vxs_layout_row_voxels(layout), layout->size[1], vxs_range_length(slices)}};
    const size_t row = vxs_layout_row_bytes(layout), step = row * vxs_max(slab->host_planes, 1);
    const vxs_host_rows host = {rows + slab->plane * row, step, step * layout->size[1]};
    return vxs_memory_transfer(slab->device, queue, slab->front, layout, &region, host, direction);
}

static vxs_slices slices_from(const vxs_slab *slab, uint32_t z)
{
    return (vxs_slices){slab->front, &slab->layout, vxs_slab_index(slab, z)};
}

vxs_status vxs_slab_copy(const vxs_slab *from, const vxs_slab *to, vxs_range slices,
                         vxs_queue *queue)
{
    return vxs_memory_copy_slices(queue, slices_from(from, slices.begin),
                                  slices_from(to, slices.begin), vxs_range_length(slices));
}

// Ignores a failure of the wait, which may come from an earlier kernel. vxs_context_wait_all()
// reports it later, and marks the volumes that it left undefined.
static vxs_status transfer_and_wait(const vxs_slab *slab, vxs_range slices, char *rows,
                                    vxs_direction direction)
{
    VXS_TRY(vxs_slab_transfer(slab, slices, rows, &slab->device->queue, direction));
    vxs_queue_wait(&slab->device->queue);
    return VXS_OK;
}

vxs_status vxs_slab_copy_across(const vxs_slab *from, const vxs_slab *to, vxs_range slices)
{
    vxs_host_memory *staging = &to->device->staging;
    const uint64_t slice_bytes = vxs_layout_slice_bytes(&to->layout);
    const uint32_t batch =
        (uint32_t)vxs_min(vxs_div_up(STAGED_BYTES, slice_bytes), vxs_range_length(slices));
    if (!vxs_host_memory_reserve(to->device, batch * slice_bytes, staging))
        return vxs_fail_memory();
    for (uint32_t z = slices.begin; z < slices.end; z += batch) {
        const vxs_range some = vxs_range_common(slices, (vxs_range){z, z + batch});
        VXS_TRY(transfer_and_wait(from, some, staging->data, VXS_TO_HOST));
        VXS_TRY(transfer_and_wait(to, some, staging->data, VXS_TO_DEVICE));
    }
    return VXS_OK;
}
