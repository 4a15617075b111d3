#include "runtime/planner/dense_copy.h"

#include "runtime/launch/copy.h"
#include "runtime/volume/slab_list.h"

static void replace_buffer(vxs_volume *vol)
{
    vxs_slab_release(vol->slabs);
    vol->slabs[0] = vol->dense_copy;
    vol->dense_copy = (vxs_slab){0};
    vol->layout = vol->slabs->layout;
    vxs_slab_reserve(vol->slabs);
    vxs_slabs_describe(vol);
}

void vxs_dense_copy_describe(vxs_volume *vol)
{
    const vxs_layout layout = vxs_layout_dense(&vol->layout, vol->info.type);
    if (!vol->dense_copy.is_reserved)
        vol->dense_copy = vxs_slab_whole(&vol->ctx->device, &layout);
    if (!vxs_layout_is_image(&vol->layout) && !vol->slabs->front)
        replace_buffer(vol);
}

vxs_status vxs_dense_copy_fill(vxs_volume *vol)
{
    VXS_TRY(vxs_launch_copy(vol, vol->slabs, &vol->dense_copy, vol->slabs->slices));
    if (!vxs_layout_is_image(&vol->layout)) {
        vol->is_being_written = true;
        replace_buffer(vol);
    }
    return VXS_OK;
}

vxs_status vxs_dense_copy_return(vxs_volume *vol)
{
    return vxs_launch_copy(vol, &vol->dense_copy, vol->slabs, vol->slabs->slices);
}
