#include "runtime/launch/copy.h"

#include "embedded_cl.h"
#include "runtime/kernel/builtin.h"

vxs_status vxs_launch_copy(vxs_volume *vol, vxs_slab *from, vxs_slab *to, vxs_range slices)
{
    vxs_node node = {.device = from->device, .slabs = {from, to}, .max_depth = 1};
    // With whole slabs, a launch may round its end up to a block.
    if (from->is_partial || to->is_partial)
        node.split_slices = (uint32_t)vxs_min(from->layout.size[2], to->layout.size[2]);
    // The preamble gives this kernel its own cache entry, so the operations' plans are not
    // disturbed.
    VXS_TRY(vxs_builtin_kernel(vol->ctx, vxs_cl_voxelwise, vxs_type_element(from->layout.type),
                               vol->info.channels, "// slabs", "copy", &node.kernel));
    node.stage = node.kernel->pipeline.stages;
    VXS_TRY(vxs_kernel_bind_volume(node.kernel, "source", vol, NULL));
    VXS_TRY(vxs_kernel_bind_volume(node.kernel, "result", vol, NULL));
    VXS_TRY(vxs_node_plan(&node));
    VXS_TRY(vxs_node_compile(&node));
    VXS_TRY(vxs_node_begin(&node, 1));
    const bool ends_pass = slices.end == vol->info.nz;
    return node.launch(&node,
                       (vxs_launch){.pass = &node.pass, .slices = slices, .is_counted = ends_pass});
}
