#include "runtime/launch/staged.h"

#include <string.h>

#include "runtime/launch/stencil.h"

static vxs_status plan_within(const vxs_limits *limits, vxs_node *node, vxs_work *work)
{
    vxs_stage *stage = node->stage;
    memcpy(stage->info.size, vxs_volume_size(stage->arguments[0]->volume), sizeof stage->info.size);
    vxs_stencil_describe(node, work);
    node->pass = (vxs_pass){0};
    VXS_TRY(vxs_staged_plan(limits, work, &node->kernel->staging, &node->pass.schedule));
    node->pass.grid = vxs_schedule_grid(&node->pass.schedule, work, work->size[2]);
    return VXS_OK;
}

vxs_status vxs_staged_node_plan(vxs_node *node)
{
    vxs_work work;
    return plan_within(&node->device->limits, node, &work);
}

// A kernel's limit on the group size is known only after compiling, so this may plan again with
// smaller groups. Those usually reuse the same program.
vxs_status vxs_staged_node_compile(vxs_node *node)
{
    vxs_limits limits = node->device->limits;
    vxs_pass *pass = &node->pass;
    do {
        vxs_work work;
        vxs_variant variant;
        VXS_TRY(plan_within(&limits, node, &work));
        vxs_variant_describe(&limits, &work, &pass->schedule, false, &variant);
        VXS_TRY(vxs_module_build(node->device, node->stage->module, node->stage->function, &variant,
                                 &pass->compiled));
        limits.max_group = pass->compiled->entry.max_group;
    } while (pass->schedule.group[0] > limits.max_group);
    const uint32_t *tile = pass->schedule.share, *size = node->stage->info.size;
    vxs_watchdog_set_taps(&pass->compiled->timing, node->kernel->staging.taps);
    pass->compiled->timing.least_voxels =
        vxs_watchdog_least_groups(&limits) * vxs_min(tile[0], size[0]) * vxs_min(tile[1], size[1]);
    return VXS_OK;
}
