// Copies boxes to and from a volume that is not whole.
#include "runtime/slab.h"

enum { FETCHED_BYTES = 32 << 20 };

static vxs_status copy_slab(vxs_volume *vol, vxs_volume *slab, vxs_region region, vxs_array array,
                            vxs_direction direction)
{
    region.origin[2] = vxs_slab_place(vol, slab, region.origin[2]);
    const vxs_status status = vxs_transfer(slab, &region, array, direction);
    vol->is_undefined |= slab->is_undefined || (status != VXS_OK && direction == VXS_TO_DEVICE);
    slab->is_undefined = false;
    return status;
}

static void copy_block(const vxs_volume *vol, const vxs_part *part, const vxs_region *region,
                       vxs_array array, vxs_direction direction)
{
    const vxs_layout *layout = &vol->slab.layout;
    if (!part->rows) {
        vxs_array_clear(array, region->size, layout->channels);
        return;
    }
    const size_t row_bytes = vxs_layout_row_bytes(layout);
    const size_t x = vxs_widen_region(layout, *region).origin[0];
    char *first = vxs_part_rows(vol, part, region->origin[2]) + region->origin[1] * row_bytes +
                  x * layout->stride * vxs_type_bytes(layout->type);
    vxs_staging_convert(layout, region, array,
                        (vxs_host_rows){first, row_bytes, vxs_layout_slice_bytes(layout)},
                        direction);
}

// The part of the box that lies in `slices`.
static vxs_status copy_slices(vxs_volume *vol, const vxs_region *box, vxs_array array,
                              vxs_range slices, vxs_direction direction)
{
    for (vxs_range some; slices.begin < slices.end; slices.begin = some.end) {
        if (direction == VXS_TO_DEVICE && vol->info.placement == VXS_PLACEMENT_STREAMED)
            VXS_TRY(vxs_part_allocate_block(vol, vxs_parts_find(vol, slices.begin), 0));
        const vxs_part *part = vxs_mail_find(vol, NULL, slices.begin);
        some = vxs_range_common(slices, part->slices);
        vxs_region region = *box;
        region.origin[2] = some.begin;
        region.size[2] = vxs_range_length(some);
        const vxs_array rest = vxs_array_at(array, 0, 0, some.begin - box->origin[2]);
        if (part->slab)
            VXS_TRY(copy_slab(vol, part->slab, region, rest, direction));
        else
            copy_block(vol, part, &region, rest, direction);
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
        (uint32_t)vxs_div_up(FETCHED_BYTES, vxs_layout_slice_bytes(&vol->slab.layout));
    for (vxs_range some;; slices.begin = some.end) {
        some = vxs_range_common(slices, (vxs_range){slices.begin, slices.begin + batch});
        VXS_TRY(vxs_ranks_announce(ranks, (vxs_span){{some}}));
        if (!any_rank_wants(ranks))
            return VXS_OK;
        VXS_TRY(vxs_mail_fetch(vol));
        VXS_TRY(copy_slices(vol, box, array, some, VXS_TO_HOST));
    }
}

vxs_status vxs_parts_transfer(vxs_volume *vol, const vxs_region *box, vxs_array array,
                              vxs_direction direction)
{
    const vxs_range slices = {box->origin[2], box->origin[2] + (array.first ? box->size[2] : 0)};
    const vxs_range share = {vol->info.first_slice, vol->info.first_slice + vol->info.slice_count};
    if (direction == VXS_TO_DEVICE || !vxs_has_ranks(&vol->ctx->ranks))
        return copy_slices(vol, box, array, vxs_range_common(slices, share), direction);
    const vxs_status status = read_from_ranks(vol, box, array, slices);
    if (status != VXS_OK)
        vxs_context_abandon(vol->ctx);
    vxs_mail_discard(vol);
    return status;
}
