#include "runtime/transfer/transfer.h"

#include "runtime/exchange/exchange.h"
#include "runtime/volume/placement.h"

enum { STAGING_BYTES = 8 << 20, KEPT_STAGING_BYTES = 64 << 20, FETCHED_BYTES = 32 << 20 };

// The part of a transfer that lies in one slab.
typedef struct piece {
    vxs_volume *vol;
    vxs_slab *slab;
    vxs_region region; // In the slab's allocation, so y counts its rows.
    vxs_array array;
    vxs_direction direction;
} piece;

static vxs_status copy_and_wait(const piece *p, const vxs_region *region, vxs_host_rows host,
                                vxs_direction direction)
{
    vxs_volume *vol = p->vol;
    vxs_device *device = p->slab->device;
    // A driver may work on a copy of a wrapped array. A transfer at the array's own address is
    // OpenCL's way to bring the two in line, and moves nothing where there is no such copy.
    const bool is_in_place = host.first == vol->wrapped_array;
    if (is_in_place && vol->is_read_only)
        return vxs_context_wait_all(vol->ctx);
    vol->is_being_written |= direction == VXS_TO_DEVICE;
    const vxs_status status =
        vxs_memory_transfer(is_in_place ? NULL : device, &device->queue, p->slab->front,
                            &p->slab->layout, region, host, direction);
    if (status == VXS_OK)
        return vxs_context_wait_all(vol->ctx);
    vxs_context_drain(vol->ctx);
    vol->is_undefined |= direction == VXS_TO_DEVICE;
    return status;
}

static vxs_status copy_through(const piece *p, vxs_host_rows staging)
{
    const vxs_layout *layout = &p->slab->layout;
    const vxs_region wide = vxs_widen_region(layout, p->region);
    const bool shares_texels =
        vxs_min(wide.origin[0] + wide.size[0], layout->size[0]) - wide.origin[0] !=
        p->region.size[0];
    if (p->direction == VXS_TO_HOST || shares_texels)
        VXS_TRY(copy_and_wait(p, &wide, staging, VXS_TO_HOST));
    else
        vxs_staging_clear_padding(layout, &p->region, staging);
    vxs_staging_convert(layout, &p->region, p->array, staging, p->direction);
    return p->direction == VXS_TO_DEVICE ? copy_and_wait(p, &wide, staging, p->direction) : VXS_OK;
}

// Converts a few slices at a time.
static vxs_status copy_staged(const piece *p)
{
    vxs_device *device = p->slab->device;
    const uint32_t slices = p->region.size[2];
    vxs_host_rows staging = vxs_staging_rows(&p->slab->layout, &p->region);
    const size_t batch = vxs_min(vxs_div_up(STAGING_BYTES, staging.slice_bytes), slices);
    if (!vxs_host_memory_reserve(device, batch * staging.slice_bytes, &device->staging))
        return vxs_fail_memory();
    staging.first = device->staging.data;
    vxs_status status = VXS_OK;
    for (size_t z = 0; z < slices && status == VXS_OK; z += batch) {
        piece part = *p;
        part.region.origin[2] += (uint32_t)z;
        part.region.size[2] = (uint32_t)vxs_min(batch, slices - z);
        part.array = vxs_array_at(p->array, 0, 0, z);
        status = copy_through(&part, staging);
    }
    if (device->staging.bytes > KEPT_STAGING_BYTES)
        vxs_host_memory_free(device, &device->staging);
    return status;
}

static void copy_on_host(const piece *p)
{
    const vxs_layout *layout = &p->slab->layout;
    const size_t row_bytes = vxs_layout_row_bytes(layout);
    const size_t slice_bytes = vxs_layout_slice_bytes(layout);
    const vxs_region wide = vxs_widen_region(layout, p->region);
    char *first = p->slab->rows + wide.origin[2] * slice_bytes + wide.origin[1] * row_bytes +
                  (size_t)wide.origin[0] * layout->stride * vxs_type_bytes(layout->type);
    vxs_staging_convert(layout, &p->region, p->array,
                        (vxs_host_rows){first, row_bytes, slice_bytes}, p->direction);
}

static bool covers(const vxs_volume *vol, const vxs_region *region)
{
    return vxs_product(region->size) == vxs_product(vxs_volume_size(vol));
}

static vxs_status copy_piece(const piece *p)
{
    vxs_slab *slab = p->slab;
    const bool is_direct = vxs_array_is_direct(&slab->layout, &p->region, p->array);
    if (slab->front)
        return is_direct ? copy_and_wait(p, &p->region, vxs_array_rows(p->array), p->direction)
                         : copy_staged(p);
    copy_on_host(p);
    return VXS_OK;
}

vxs_status vxs_transfer_slab(vxs_volume *vol, vxs_slab *slab, const vxs_region *box,
                             vxs_array array, vxs_range slices, vxs_direction direction)
{
    piece p = {vol, slab, *box, vxs_array_at(array, 0, 0, slices.begin - box->origin[2]),
               direction};
    p.region.origin[2] = vxs_slab_index(slab, slices.begin);
    p.region.size[2] = vxs_range_length(slices);
    if (!vxs_slab_has_values(slab)) {
        vxs_array_clear(p.array, p.region.size, vol->info.channels);
        return VXS_OK;
    }
    p.region.origin[1] *= vxs_layout_planes(&slab->layout);
    p.region.size[1] *= vxs_layout_planes(&slab->layout);
    return copy_piece(&p);
}

// The part of the box that lies in `slices`.
static vxs_status copy_slices(vxs_volume *vol, const vxs_region *box, vxs_array array,
                              vxs_range slices, vxs_direction direction)
{
    for (vxs_range some; slices.begin < slices.end; slices.begin = some.end) {
        vxs_slab *slab = vxs_exchange_source(vol, NULL, slices.begin);
        some = vxs_range_common(slices, slab->slices);
        const vxs_status status = vxs_transfer_slab(vol, slab, box, array, some, direction);
        if (status != VXS_OK) { // Earlier slabs have the new values.
            vol->is_undefined |= direction == VXS_TO_DEVICE && some.begin > box->origin[2];
            return status;
        }
    }
    return VXS_OK;
}

static bool any_rank_wants(const vxs_ranks *ranks)
{
    for (uint32_t rank = 0; rank < ranks->link.count; rank++)
        if (vxs_span_length(ranks->reports[rank].wanted))
            return true;
    return false;
}

// A few slices at a time, until every rank has its box.
static vxs_status read_from_ranks(vxs_volume *vol, const vxs_region *box, vxs_array array,
                                  vxs_range slices)
{
    vxs_ranks *ranks = &vol->ctx->ranks;
    const uint32_t batch =
        (uint32_t)vxs_div_up(FETCHED_BYTES, vxs_layout_slice_bytes(&vol->layout));
    for (vxs_range some;; slices.begin = some.end) {
        some = vxs_range_common(slices, (vxs_range){slices.begin, slices.begin + batch});
        VXS_TRY(vxs_ranks_announce(ranks, (vxs_span){{some}}));
        if (!any_rank_wants(ranks))
            return VXS_OK;
        VXS_TRY(vxs_exchange_fetch(vol));
        VXS_TRY(copy_slices(vol, box, array, some, VXS_TO_HOST));
    }
}

vxs_status vxs_transfer(vxs_volume *vol, const vxs_region *box, vxs_array array,
                        vxs_direction direction)
{
    vxs_context *ctx = vol->ctx;
    const bool replaces_all = direction == VXS_TO_DEVICE && covers(vol, box);
    VXS_TRY(replaces_all ? vxs_queue_check(&ctx->device.queue) : vxs_volume_check_defined(vol));
    const vxs_range slices = {box->origin[2], box->origin[2] + (array.first ? box->size[2] : 0)};
    if (direction == VXS_TO_HOST && vxs_has_ranks(&ctx->ranks)) {
        const vxs_status status = read_from_ranks(vol, box, array, slices);
        if (status != VXS_OK)
            vxs_context_drain(ctx);
        vxs_exchange_end(vol);
        return status;
    }
    if (direction == VXS_TO_DEVICE)
        VXS_TRY(vxs_placement_allocate(
            vol, slices, replaces_all && vxs_array_is_direct(&vol->layout, box, array)));
    const vxs_range share = vxs_own_share(&ctx->ranks, vol->info.nz);
    VXS_TRY(copy_slices(vol, box, array, vxs_range_common(slices, share), direction));
    vol->is_undefined &= !replaces_all;
    return VXS_OK;
}
