#include "runtime/planner/dense_copy.h"

#include "embedded_cl.h"
#include "runtime/kernel/builtin.h"
#include "runtime/volume/slab_list.h"

vxs_status vxs_dense_layout(const vxs_volume *vol, vxs_layout *out)
{
    const vxs_volume_info *info = &vol->info;
    const vxs_layout_request request = {.size = {info->nx, info->ny, info->nz},
                                        .channels = info->channels,
                                        .type = info->type,
                                        .storage = VXS_STORAGE_BUFFER,
                                        .dense = true};
    return vxs_layout_plan_in_slabs(&vol->ctx->device.limits, &request, out);
}

static void replace_buffer(vxs_volume *vol)
{
    vxs_slab_release(vol->slabs);
    vol->slabs[0] = vol->dense_copy;
    vol->dense_copy = (vxs_slab){0};
    vol->layout = vol->slabs->layout;
    vxs_slab_reserve(vol->slabs);
    vxs_slabs_describe(vol);
}

vxs_status vxs_dense_copy_describe(vxs_volume *vol)
{
    vxs_layout layout;
    VXS_TRY(vxs_dense_layout(vol, &layout));
    if (!vol->dense_copy.is_reserved)
        vol->dense_copy = vxs_slab_whole(&vol->ctx->device, &layout);
    if (!vxs_layout_is_image(&vol->layout) && !vol->slabs->front)
        replace_buffer(vol);
    return VXS_OK;
}

static vxs_status copy(vxs_volume *vol, vxs_slab *from, vxs_slab *to)
{
    vxs_node node = {.device = from->device, .slabs = {from, to}, .max_depth = 1};
    // The preamble keeps this kernel apart from the operations', whose plans are kept.
    VXS_TRY(vxs_builtin_kernel(vol->ctx, vxs_cl_voxelwise, vxs_type_element(vol->info.type),
                               vol->info.channels, "// dense", "copy", &node.kernel));
    node.stage = node.kernel->pipeline.stages;
    VXS_TRY(vxs_kernel_bind_volume(node.kernel, "source", vol, NULL));
    VXS_TRY(vxs_kernel_bind_volume(node.kernel, "result", vol, NULL));
    VXS_TRY(vxs_node_plan(&node));
    VXS_TRY(vxs_node_compile(&node));
    VXS_TRY(vxs_node_begin(&node, 1));
    return node.launch(
        &node, (vxs_launch){.pass = &node.pass, .slices = from->slices, .is_counted = true});
}

vxs_status vxs_dense_copy_fill(vxs_volume *vol)
{
    VXS_TRY(copy(vol, vol->slabs, &vol->dense_copy));
    if (!vxs_layout_is_image(&vol->layout)) {
        vol->is_being_written = true;
        replace_buffer(vol);
    }
    return VXS_OK;
}

vxs_status vxs_dense_copy_return(vxs_volume *vol)
{
    return copy(vol, &vol->dense_copy, vol->slabs);
}
