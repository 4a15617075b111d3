#include "runtime/transfer/transfer.h"

#include "runtime/exchange/exchange.h"
#include "runtime/transfer/staged.h"
#include "runtime/volume/placement.h"

enum { FETCHED_BYTES = 32 << 20 };

static void copy_on_host(const vxs_slab_part *p)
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

static bool is_pinned(const vxs_volume *vol, vxs_array array)
{
    const vxs_host_memory *memory = &vol->host.memory;
    return memory->pinned && (uintptr_t)array.first - (uintptr_t)memory->data < memory->bytes;
}

static vxs_status copy_on_device(vxs_volume *vol, const vxs_slab_part *p)
{
    const vxs_slab *slab = p->slab;
    // A driver may cache a wrapped array in memory of its own. In OpenCL, a transfer to or from the
    // array's own address synchronises the two, and copies nothing if there is no cache.
    const bool is_in_place = p->array.first == vol->wrapped_array;
    if (is_in_place && vol->is_read_only)
        return vxs_context_wait_all(vol->ctx);
    const bool may_be_direct = vxs_array_is_direct(&slab->layout, &p->region, p->array);
    const bool wants_staging =
        !is_in_place && (!may_be_direct || (vxs_staged_is_faster(p) && !is_pinned(vol, p->array)));
    const bool is_staged = wants_staging && vxs_staged_reserve(p);
    if (!is_staged && !may_be_direct)
        return vxs_fail_memory();

    vol->is_being_written |= p->direction == VXS_TO_DEVICE;
    const vxs_status status =
        is_staged ? vxs_staged_copy(p)
                  : vxs_memory_transfer(is_in_place ? NULL : slab->device, &slab->device->queue,
                                        slab->front, &slab->layout, &p->region,
                                        vxs_array_rows(p->array), p->direction);
    if (status == VXS_OK)
        return vxs_context_wait_all(vol->ctx);
    vxs_context_drain(vol->ctx);
    vol->is_undefined |= p->direction == VXS_TO_DEVICE;
    return status;
}

vxs_status vxs_transfer_slab(vxs_volume *vol, vxs_slab *slab, const vxs_region *box,
                             vxs_array array, vxs_range slices, vxs_direction direction)
{
    vxs_slab_part p = {slab, *box, vxs_array_at(array, 0, 0, slices.begin - box->origin[2]),
                       direction};
    p.region.origin[2] = vxs_slab_index(slab, slices.begin);
    p.region.size[2] = vxs_range_length(slices);
    if (!vxs_slab_has_values(slab)) {
        vxs_array_clear(p.array, p.region.size, vol->info.channels);
        return VXS_OK;
    }
    p.region.origin[1] *= vxs_layout_planes(&slab->layout);
    p.region.size[1] *= vxs_layout_planes(&slab->layout);
    if (slab->front)
        return copy_on_device(vol, &p);
    copy_on_host(&p);
    return VXS_OK;
}

// The part of the box that lies in `slices`.
static vxs_status copy_slices(vxs_volume *vol, const vxs_region *box, vxs_array array,
                              vxs_range slices, vxs_direction direction)
{
    for (vxs_range some; slices.begin < slices.end; slices.begin = some.end) {
        vxs_slab *slab = vxs_exchange_source(vol, NULL, slices.begin);
        some = vxs_range_common(slices, slab->slices);
        const vxs_status status = vxs_transfer_slab(vol, slab, box, array, some, direction);
        if (status != VXS_OK) { // Earlier slabs already have the new values, and later ones do not.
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

// Collective. Fetches a few slices at a time, until every rank has its box.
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
