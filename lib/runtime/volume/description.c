#include "runtime/volume/description.h"

#include <stdlib.h>

#include "runtime/volume/slab_list.h"

static _Thread_local char this_thread;

void vxs_description_update(vxs_volume *vol)
{
    const vxs_partition *partition = &vol->partition;
    const vxs_range share = vxs_own_share(&vol->ctx->ranks, vol->info.nz);
    const uint32_t capacity = vxs_partition_capacity(partition, 0, vol->info.nz);
    const vxs_layout first = vxs_layout_of_slices(&vol->ctx->device.limits, &vol->layout,
                                                  (uint32_t)vxs_max(capacity, 1));
    vxs_mutex_lock(vol->description.mutex);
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
    for (size_t d = 0; d < VXS_MAX_DEVICES; d++)
        info->slabs += partition->shares[d].slabs;
    info->bytes = 0;
    VXS_EACH_SLAB (slab, vol)
        info->bytes = vxs_add(info->bytes, slab->device ? slab->layout.bytes
                                                        : vxs_mul(vxs_range_length(slab->slices),
                                                                  vxs_layout_slice_bytes(&first)));
    vol->description.is_outdated = false;
    vxs_mutex_unlock(vol->description.mutex);
}

void vxs_description_outdate(vxs_volume *vol)
{
    vxs_description *description = &vol->description;
    vxs_mutex_lock(description->mutex);
    description->is_outdated = true;
    if (!description->reader || description->reader == &this_thread)
        vxs_description_update(vol);
    vxs_mutex_unlock(description->mutex);
}

// Takes the context's mutex only for an update, because a run holds that mutex until it ends.
const vxs_volume_info *vxs_volume_describe(const vxs_volume *vol)
{
    if (!vol)
        return NULL;
    vxs_volume *own = (vxs_volume *)vol;
    vxs_mutex_lock(own->description.mutex);
    own->description.reader = &this_thread;
    const bool is_outdated = own->description.is_outdated;
    vxs_mutex_unlock(own->description.mutex);
    if (is_outdated) {
        vxs_mutex_lock(own->ctx->mutex);
        vxs_description_update(own);
        vxs_mutex_unlock(own->ctx->mutex);
    }
    return &vol->info;
}

// Returns a copy, because moving the volume frees the slab.
static const vxs_slab_info *describe_slab(vxs_volume *vol, size_t index)
{
    vxs_description *description = &vol->description;
    if (index >= vol->slab_count || !vol->slabs[index].device)
        return NULL;
    if (description->slab_capacity < vol->slab_count) {
        vxs_slab_info *more = realloc(description->slabs, vol->slab_count * sizeof *more);
        if (!more)
            return NULL;
        description->slabs = more;
        description->slab_capacity = vol->slab_count;
    }
    const vxs_slab *slab = &vol->slabs[index];
    description->slabs[index] = (vxs_slab_info){&slab->device->facts.info, slab->slices.begin,
                                                vxs_range_length(slab->slices), slab->layout.bytes};
    return &description->slabs[index];
}

const vxs_slab_info *vxs_volume_slab(const vxs_volume *vol, size_t index)
{
    if (!vol)
        return NULL;
    vxs_mutex_lock(vol->ctx->mutex);
    const vxs_slab_info *info = describe_slab((vxs_volume *)vol, index);
    vxs_mutex_unlock(vol->ctx->mutex);
    return info;
}
