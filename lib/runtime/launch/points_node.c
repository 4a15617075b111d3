#include "runtime/launch/points_node.h"

#include <string.h>

#include "runtime/kernel/scalars.h"

static void free_points(vxs_points *first)
{
    for (vxs_points *next; first; first = next) {
        next = first->next;
        vxs_points_destroy(first);
    }
}

vxs_status vxs_points_stage(const vxs_kernel *kernel, vxs_points *points, vxs_stage *out)
{
    static const vxs_param volumes[] = {
        {.name = "volume", .form = VXS_FORM_FIELD, .is_read = true},
        {.name = "volume", .form = VXS_FORM_FIELD, .is_read = true, .is_written = true}};
    static const vxs_function functions[] = {
        {.name = "probe", .is_stencil = true, .params = &volumes[0], .param_count = 1},
        {.name = "source", .is_stencil = true, .params = &volumes[1], .param_count = 1}};
    const vxs_function *function = &functions[points->is_source];

    vxs_argument *argument;
    VXS_TRY(vxs_kernel_find_argument(kernel, points->name, &argument));
    if (argument->info.kind != VXS_PARAM_VOLUME)
        return vxs_fail(VXS_ERR_INVALID, "a %s needs a volume, and '%s' is %s", function->name,
                        points->name, vxs_param_description(&argument->info).text);
    *out = (vxs_stage){.points = points, .arguments = {argument}};
    vxs_stage_begin(out, function, 1);
    return VXS_OK;
}

vxs_status vxs_kernel_attach(vxs_kernel *kernel, vxs_points *points)
{
    VXS_TRY(vxs_points_stage(kernel, points, &(vxs_stage){0}));
    vxs_points **end = &kernel->points;
    while (*end)
        end = &(*end)->next;
    *end = points;
    kernel->free_points = free_points;
    vxs_pipeline_drop_plan(&kernel->pipeline);
    return VXS_OK;
}

vxs_status vxs_points_node_plan(vxs_node *node)
{
    vxs_stage *stage = node->stage;
    const vxs_volume *vol = stage->arguments[0]->volume;
    memcpy(stage->info.size, vxs_volume_size(vol), sizeof stage->info.size);
    node->pass = (vxs_pass){.schedule = {.kind = VXS_SCHEDULE_PLAIN, .depth = 1}};
    return vxs_points_check(stage->points, vol);
}

vxs_status vxs_points_node_launch(vxs_node *node, vxs_launch launch)
{
    cl_mem stop;
    VXS_TRY(vxs_scalars_buffer(&node->kernel->pipeline, node->device, &stop));
    return vxs_points_launch(node->stage->points, node->slabs[0], launch.slices, launch.index.step,
                             stop);
}
