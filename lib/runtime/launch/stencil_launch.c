// Launches a node that is a stencil. The order of the arguments is in lang/emit/variant.h.
#include "runtime/kernel/condition.h"
#include "runtime/kernel/scalars.h"
#include "runtime/launch/enqueue.h"
#include "runtime/launch/staged.h"
#include "runtime/launch/stencil.h"
#include "runtime/launch/totals.h"
#include "support/convert.h"

static void pass_size(const uint32_t size[3], vxs_arguments *arguments)
{
    vxs_pass_int4(arguments, size[0], size[1], size[2], 0);
}

static void pass_volume_constants(const vxs_node *node, size_t p, const vxs_variant_field *field,
                                  vxs_arguments *arguments)
{
    const vxs_param *param = &node->stage->function->params[p];
    const vxs_argument *argument = node->stage->arguments[p];
    const vxs_boundary *boundary = vxs_argument_boundary(argument);
    const vxs_layout *layout = &node->slabs[p]->layout;
    uint32_t bits[4] = {0};
    vxs_convert_values(bits, param->type, &boundary->value, VXS_FLOAT64, 1);
    const uint32_t columns = node->kernel->is_general
                                 ? vxs_general_format(layout->type, boundary->rules)
                                 : layout->columns;
    vxs_pass_int4(arguments, layout->pitch, columns, bits[0], bits[1]);
    for (size_t axis = 0; axis < 3; axis++) {
        if (!(field->boundary[axis] & VXS_RULE_HAS_OWN_VALUES))
            continue;
        vxs_convert_values(bits, param->type, &boundary->values[2 * axis], VXS_FLOAT64, 1);
        vxs_convert_values(bits + 2, param->type, &boundary->values[2 * axis + 1], VXS_FLOAT64, 1);
        vxs_pass_int4(arguments, bits[0], bits[1], bits[2], bits[3]);
    }
    if (param->any_size)
        pass_size(vxs_volume_size(argument->volume), arguments);
}

// The arguments that stay the same throughout a run.
static void pass_constants(const vxs_node *node, const vxs_variant *variant,
                           vxs_arguments *arguments)
{
    const vxs_function *function = node->stage->function;
    const vxs_variant_field *field = variant->fields;
    pass_size(node->stage->info.size, arguments);
    for (size_t p = 0; p < function->param_count; p++)
        if (function->params[p].form == VXS_FORM_FIELD)
            pass_volume_constants(node, p, field++, arguments);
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

static vxs_status pass_solver_state(vxs_node *node, const vxs_launch *launch,
                                    vxs_arguments *arguments)
{
    const vxs_function *function = node->stage->function;
    vxs_pipeline *pipeline = &node->kernel->pipeline;
    const uint64_t seed = node->kernel->options.seed;
    if (vxs_counts_runs(function))
        vxs_pass_int4(arguments, launch->index.first_run, (uint32_t)seed, (uint32_t)(seed >> 32),
                      0);
    if (function->members)
        vxs_pass_bytes(arguments,
                       (cl_uint[2]){(cl_uint)launch->skipped, (cl_uint)(launch->skipped >> 32)},
                       sizeof(cl_uint2));
    cl_mem memory;
    VXS_TRY(vxs_scalars_buffer(pipeline, node->device, &memory));
    if (memory)
        vxs_pass_memory(arguments, memory);
    if (function->is_once && launch->purpose == VXS_FOR_REAL)
        vxs_scalars_note_write(pipeline, node->device);
    if (function->reduces) {
        VXS_TRY(vxs_totals_reserve(node, launch, &memory));
        vxs_pass_memory(arguments, memory);
    }
    return VXS_OK;
}

static vxs_grid grid_for(const vxs_node *node, const vxs_pass *pass, uint32_t slices)
{
    if (node->stage->function->is_once ||
        slices == (node->split_slices ? node->split_slices : node->stage->info.size[2]))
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
    vxs_grid grid = grid_for(node, launch->pass, slices);
    if (vxs_range_length(launch->bands))
        grid.groups[1] = vxs_range_length(launch->bands);

    vxs_arguments arguments = {.entry = &compiled->entry};
    vxs_pass_int4(&arguments, launch->index.step,
                  vxs_node_is_staged(node) ? launch->bands.begin : launch->index.runs_done,
                  node->stage->repeat, 1);
    vxs_pass_int4(&arguments, launch->slices.begin,
                  launch->purpose == VXS_FOR_WARM_UP ? 0 : launch->slices.end, schedule->share[1],
                  schedule->bands ? layers : (uint32_t)vxs_div_up(slices, layers));
    VXS_TRY(pass_solver_state(node, launch, &arguments));
    pass_copies(node, launch, &arguments);
    if (compiled->run_number != node->run_number)
        pass_constants(node, &compiled->variant, &arguments);
    compiled->run_number = node->run_number;
    VXS_TRY(vxs_node_enqueue(node, launch, &grid, &arguments));
    return node->stage->function->reduces ? vxs_totals_fold_slices(node, launch) : VXS_OK;
}

// Uses the host's clock, because a caller's queue may not have profiling enabled. The waits also
// give a display time to use the GPU.
static vxs_status enqueue_and_time(vxs_node *node, const vxs_launch *launch)
{
    const uint32_t *size = node->stage->info.size, band = launch->pass->schedule.share[1];
    const uint32_t first_row = launch->bands.begin * band,
                   end_row = launch->bands.end
                                 ? (uint32_t)vxs_min(launch->bands.end * band, size[1])
                                 : size[1];
    vxs_pipeline *pipeline = &node->kernel->pipeline;
    if (node->kernel->condition)
        VXS_TRY(vxs_scalars_fetch(pipeline));
    // The launch would return at once, and so seem fast.
    if (vxs_stop_reason(pipeline) != VXS_GOES_ON)
        return VXS_OK;
    vxs_queue_wait(&node->device->queue);
    const double start = vxs_seconds();
    VXS_TRY(enqueue(node, launch));
    vxs_queue_wait(&node->device->queue);
    const double end = vxs_seconds();
    vxs_watchdog_record(&launch->pass->compiled->timing, &launch->pass->schedule,
                        (uint64_t)size[0] * (end_row - first_row) *
                            vxs_range_length(launch->slices),
                        end - start, end);
    const double share = (launch->slices.end - 1 + (double)end_row / size[1]) / size[2];
    return node->kernel->between_launches && share < 1
               ? node->kernel->between_launches(node->kernel->ctx, share)
               : VXS_OK;
}

// Cuts one slice into bands of rows. With a large filter window, even one slice may take too long.
static vxs_status launch_in_bands(vxs_node *node, vxs_launch launch, bool is_timed)
{
    const vxs_schedule *schedule = &launch.pass->schedule;
    const uint32_t *whole = node->stage->info.size;
    const uint32_t size[3] = {whole[0], (uint32_t)vxs_min(schedule->share[1], whole[1]),
                              (uint32_t)vxs_div_up(whole[1], schedule->share[1])};
    for (uint32_t y = 0; y < size[2]; y = launch.bands.end, launch.is_counted = false) {
        const vxs_cut cut = vxs_watchdog_split(&launch.pass->compiled->timing, schedule, size, y,
                                               node->device->max_launch_seconds, vxs_seconds());
        launch.bands = (vxs_range){y, y + cut.slices};
        VXS_TRY(is_timed || cut.is_timed ? enqueue_and_time(node, &launch)
                                         : enqueue(node, &launch));
    }
    return VXS_OK;
}

// Cuts the launch into parts that are short enough for a display's watchdog, and for cancelling.
static vxs_status launch_in_time(vxs_node *node, vxs_launch launch)
{
    vxs_compiled_kernel *compiled = launch.pass->compiled;
    const double limit = node->device->max_launch_seconds;
    if (limit <= 0 || launch.purpose == VXS_FOR_WARM_UP || node->stage->function->is_once)
        return enqueue(node, &launch);
    const vxs_range all = launch.slices;
    const uint32_t size[3] = {node->stage->info.size[0], node->stage->info.size[1],
                              vxs_range_length(all)};
    for (uint32_t z = all.begin; z < all.end; z = launch.slices.end, launch.is_counted = false) {
        const vxs_cut cut = vxs_watchdog_split(&compiled->timing, &launch.pass->schedule, size,
                                               z - all.begin, limit, vxs_seconds());
        launch.slices = (vxs_range){z, z + cut.slices};
        VXS_TRY(cut.slices == 1 && vxs_node_is_staged(node)
                    ? launch_in_bands(node, launch, cut.is_timed)
                : cut.is_timed ? enqueue_and_time(node, &launch)
                               : enqueue(node, &launch));
    }
    return VXS_OK;
}

vxs_status vxs_stencil_launch(vxs_node *node, vxs_launch launch)
{
    vxs_compiled_kernel *compiled = launch.pass->compiled;
    compiled->is_trial =
        launch.purpose == VXS_FOR_TIMING && (compiled->is_trial || !compiled->entry.has_run);
    if (!node->stage->function->reduces)
        return launch_in_time(node, launch);

    const vxs_range all = launch.slices;
    const uint32_t most = vxs_totals_most_slices(node, launch.pass);
    for (uint32_t z = all.begin; z < all.end; z = launch.slices.end, launch.is_counted = false) {
        launch.slices = (vxs_range){z, z + (uint32_t)vxs_min(most, all.end - z)};
        VXS_TRY(launch_in_time(node, launch));
    }
    return VXS_OK;
}
