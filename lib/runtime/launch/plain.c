#include "runtime/launch/plain.h"

#include <string.h>

#include "runtime/kernel/scalars.h"
#include "runtime/launch/enqueue.h"

enum { GROUP_ITEMS = 256, GROUP_WIDTH = 32 };

static vxs_status check_volume(const vxs_node *node, size_t p)
{
    const vxs_function *function = node->stage->function;
    const vxs_param *param = &function->params[p];
    const vxs_volume *vol = node->stage->arguments[p]->volume;
    if (vol->info.type != param->type)
        return vxs_fail(VXS_ERR_INVALID, "'%s' of '%s' takes %s, and volume '%s' is stored as %s",
                        param->name, function->name, vxs_type_name(param->type), vol->label,
                        vxs_type_name(vol->info.type));
    if (param->form == VXS_FORM_IMAGE && !vxs_layout_is_image(&node->slabs[p]->layout))
        return vxs_fail(VXS_ERR_INVALID,
                        "'%s' of '%s' takes a texture, and volume '%s' is %s; create it with "
                        "storage \"image\", and do not also take it as a pointer",
                        param->name, function->name, vol->label,
                        vxs_layout_is_image(&vol->layout) ? "copied to a buffer" : "a buffer");
    return VXS_OK;
}

// Returns false if none of the three is given. The others default to 1.
static bool take_given(const uint32_t given[3], uint32_t out[3])
{
    for (int axis = 0; axis < 3; axis++)
        out[axis] = given[axis] ? given[axis] : 1;
    return given[0] || given[1] || given[2];
}

static vxs_status find_size(const vxs_kernel *kernel, vxs_stage *stage)
{
    if (take_given(kernel->options.grid, stage->info.size))
        return VXS_OK;
    const vxs_function *function = stage->function;
    const vxs_volume *model = NULL;
    for (size_t p = 0; p < function->param_count && !model; p++)
        model = stage->arguments[p]->volume;
    if (!model)
        return vxs_fail(VXS_ERR_INVALID,
                        "'%s' has no volume to take its grid from; set vxs_kernel_desc.grid",
                        function->name);
    memcpy(stage->info.size, vxs_volume_size(model), sizeof stage->info.size);

    // The kernel knows only vxs_size, and would run off the end of a smaller volume.
    for (size_t p = 0; p < function->param_count; p++) {
        const vxs_volume *vol = stage->arguments[p]->volume;
        if (vol && memcmp(vxs_volume_size(vol), stage->info.size, sizeof stage->info.size) != 0)
            return vxs_fail(
                VXS_ERR_INVALID,
                "'%s' of '%s' is %s but the grid is %s; set vxs_kernel_desc.grid if the "
                "kernel is written for volumes of several sizes",
                function->params[p].name, function->name, vxs_size_name(vxs_volume_size(vol)).text,
                vxs_size_name(stage->info.size).text);
    }
    return VXS_OK;
}

static vxs_status choose_grid(vxs_node *node, const vxs_limits *limits, const uint32_t required[3])
{
    const vxs_stage *stage = node->stage;
    uint32_t group[3];
    const bool is_given = take_given(node->kernel->options.group, group);
    if (required[0] && is_given && memcmp(group, required, sizeof group) != 0)
        return vxs_fail(VXS_ERR_INVALID, "'%s' requires groups of %s, and was given %s",
                        stage->function->name, vxs_size_name(required).text,
                        vxs_size_name(group).text);
    if (required[0])
        memcpy(group, required, sizeof group);
    else if (!is_given)
        vxs_group_choose(limits, stage->info.size, GROUP_ITEMS, GROUP_WIDTH, group);
    const vxs_status status = vxs_group_check(limits, group);
    if (status != VXS_OK)
        return vxs_fail(status, "'%s': %s", stage->function->name, vxs_last_error());
    node->pass.grid = vxs_grid_cover(stage->info.size, group);
    return VXS_OK;
}

vxs_status vxs_plain_plan(vxs_node *node)
{
    for (size_t p = 0; p < node->stage->function->param_count; p++)
        if (node->slabs[p])
            VXS_TRY(check_volume(node, p));
    VXS_TRY(find_size(node->kernel, node->stage));
    node->pass = (vxs_pass){.schedule = {.kind = VXS_SCHEDULE_PLAIN, .depth = 1}};
    return choose_grid(node, &node->device->limits, (uint32_t[3]){0});
}

vxs_status vxs_plain_compile(vxs_node *node)
{
    const vxs_stage *stage = node->stage;
    const vxs_variant variant = {.checked = vxs_node_is_checked(node)};
    VXS_TRY(vxs_module_build(node->device, stage->module, stage->function, &variant,
                             &node->pass.compiled));
    const vxs_entry *entry = &node->pass.compiled->entry;
    vxs_limits limits = node->device->limits;
    limits.max_group = entry->max_group;
    return choose_grid(node, &limits, entry->required_group);
}

// The hidden arguments are in lang/emit/emit.h.
vxs_status vxs_plain_launch(vxs_node *node, vxs_launch launch)
{
    const vxs_function *function = node->stage->function;
    // A plain kernel takes scalars by value, so computed ones must first be fetched to the host.
    if (vxs_node_computed(node))
        VXS_TRY(vxs_scalars_fetch(&node->kernel->pipeline));
    vxs_arguments arguments = {.entry = &launch.pass->compiled->entry};
    for (size_t p = 0; p < function->param_count; p++) {
        if (node->slabs[p])
            vxs_pass_memory(&arguments, node->slabs[p]->front);
        else
            vxs_node_pass_value(node, p, &arguments);
    }
    if (node->report)
        vxs_pass_memory(&arguments, node->report);
    const uint32_t *size = node->stage->info.size;
    if (function->takes_geometry)
        vxs_pass_int4(&arguments, size[0], size[1], size[2], launch.index.step);
    for (size_t p = 0; function->takes_geometry && p < function->param_count; p++) {
        if (function->params[p].form != VXS_FORM_IMAGE)
            continue;
        const vxs_layout *layout = &node->slabs[p]->layout;
        vxs_pass_int4(&arguments, layout->pitch, layout->size[1], layout->columns, 0);
    }
    return vxs_node_enqueue(node, &launch, &launch.pass->grid, &arguments);
}
