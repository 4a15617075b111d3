// Launches a node that is a stencil. The order of the arguments is in lang/emit/variant.h.
#include "runtime/launch/enqueue.h"
#include "runtime/launch/stencil.h"
#include "support/convert.h"

static void pass_size(const uint32_t size[3], vxs_arguments *arguments)
{
    vxs_pass_int4(arguments, size[0], size[1], size[2], 0);
}

// The arguments that stay the same throughout a run.
static void pass_constants(const vxs_node *node, vxs_arguments *arguments)
{
    const vxs_stage *stage = node->stage;
    const vxs_function *function = stage->function;
    pass_size(stage->info.size, arguments);
    for (size_t p = 0; p < function->param_count; p++) {
        if (function->params[p].form != VXS_FORM_FIELD)
            continue;
        const vxs_layout *layout = &node->slabs[p]->layout;
        uint32_t outside[2] = {0};
        vxs_convert_values(outside, function->params[p].type,
                           &vxs_argument_boundary(stage->arguments[p])->value, VXS_FLOAT64, 1);
        vxs_pass_int4(arguments, layout->pitch, layout->columns, outside[0], outside[1]);
        if (function->params[p].any_size)
            pass_size(vxs_volume_size(stage->arguments[p]->volume), arguments);
    }
    if (node->report)
        vxs_pass_memory(arguments, node->report);
    for (size_t p = 0; p < function->param_count; p++)
        if (function->params[p].form != VXS_FORM_FIELD)
            vxs_node_pass_value(node, p, arguments);
}

static void pass_copies(const vxs_node *node, const vxs_launch *launch, vxs_arguments *arguments)
{
    const vxs_function *function = node->stage->function;
    for (size_t p = 0; p < function->param_count; p++) {
        const vxs_slab *slab = node->slabs[p];
        if (!slab)
            continue;
        const bool is_swapped = launch->pass->swapped >> p & 1;
        const bool in_place =
            function->params[p].is_read && function->params[p].is_written && !is_swapped;
        vxs_pass_memory(arguments,
                        in_place && launch->purpose == VXS_FOR_TIMING ? slab->back : slab->front);
        if (is_swapped)
            vxs_pass_memory(arguments, slab->back);
        if (slab->is_partial)
            vxs_pass_int4(arguments, slab->first, slab->layout.size[2], 0, 0);
    }
}

static vxs_grid grid_for(const vxs_node *node, const vxs_pass *pass, uint32_t slices)
{
    if (slices == (node->split_slices ? node->split_slices : node->stage->info.size[2]))
        return pass->grid;
    vxs_work work;
    vxs_stencil_describe(node, &work);
    return vxs_schedule_grid(&pass->schedule, &work, slices);
}

static vxs_status enqueue(vxs_node *node, const vxs_launch *launch)
{
    vxs_compiled_kernel *compiled = launch->pass->compiled;
    const vxs_schedule *schedule = &launch->pass->schedule;
    const uint32_t slices = vxs_range_length(launch->slices);
    const uint32_t layers = (uint32_t)vxs_div_up(slices, schedule->share[2]);
    const vxs_grid grid = grid_for(node, launch->pass, slices);

    vxs_arguments arguments = {.entry = &compiled->entry};
    vxs_pass_int4(&arguments, launch->index.step, launch->index.runs_done, node->stage->info.repeat,
                  1);
    vxs_pass_int4(&arguments, launch->slices.begin,
                  launch->purpose == VXS_FOR_WARM_UP ? 0 : launch->slices.end, schedule->share[1],
                  schedule->bands ? layers : (uint32_t)vxs_div_up(slices, layers));
    pass_copies(node, launch, &arguments);
    if (compiled->run_number != node->run_number)
        pass_constants(node, &arguments);
    compiled->run_number = node->run_number;
    return vxs_node_enqueue(node, launch, &grid, &arguments);
}

// By the host's clock, since the caller's queue may have none. The waits also let a display in.
static vxs_status enqueue_and_time(vxs_node *node, const vxs_launch *launch)
{
    const uint32_t *size = node->stage->info.size;
    vxs_queue_wait(&node->device->queue);
    const double start = vxs_seconds();
    VXS_TRY(enqueue(node, launch));
    vxs_queue_wait(&node->device->queue);
    const double end = vxs_seconds();
    vxs_watchdog_record(&launch->pass->compiled->timing, &launch->pass->schedule,
                        (uint64_t)size[0] * size[1] * vxs_range_length(launch->slices), end - start,
                        end);
    return VXS_OK;
}

// In parts that are short enough for a display's watchdog.
vxs_status vxs_stencil_launch(vxs_node *node, vxs_launch launch)
{
    vxs_compiled_kernel *compiled = launch.pass->compiled;
    compiled->is_trial =
        launch.purpose == VXS_FOR_TIMING && (compiled->is_trial || !compiled->entry.has_run);
    const double limit = node->device->max_launch_seconds;
    if (limit <= 0 || launch.purpose == VXS_FOR_WARM_UP)
        return enqueue(node, &launch);
    const vxs_range all = launch.slices;
    const uint32_t size[3] = {node->stage->info.size[0], node->stage->info.size[1],
                              vxs_range_length(all)};
    for (uint32_t z = all.begin; z < all.end; z = launch.slices.end, launch.is_counted = false) {
        const vxs_cut cut = vxs_watchdog_split(&compiled->timing, &launch.pass->schedule, size,
                                               z - all.begin, limit, vxs_seconds());
        launch.slices = (vxs_range){z, z + cut.slices};
        VXS_TRY(cut.is_timed ? enqueue_and_time(node, &launch) : enqueue(node, &launch));
    }
    return VXS_OK;
}
