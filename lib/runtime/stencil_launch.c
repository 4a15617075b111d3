// Launches a stage that is a stencil.
#include "runtime/stencil.h"
#include "support/checked.h"
#include "support/convert.h"

static void pass_size(const uint32_t size[3], vxs_arguments *arguments)
{
    vxs_pass_int4(arguments, size[0], size[1], size[2], 0);
}

// The arguments that stay the same throughout a run.
static void pass_constants(const vxs_stage *stage, vxs_arguments *arguments)
{
    const vxs_function *function = stage->function;
    pass_size(stage->info.size, arguments);
    for (size_t p = 0; p < function->param_count; p++) {
        if (function->params[p].form != VXS_FORM_FIELD)
            continue;
        const vxs_layout *layout = &stage->arguments[p]->working->slab.layout;
        uint32_t outside[2] = {0};
        vxs_convert_values(outside, function->params[p].type,
                           &vxs_argument_boundary(stage->arguments[p])->value, VXS_FLOAT64, 1);
        vxs_pass_int4(arguments, layout->pitch, layout->columns, outside[0], outside[1]);
        if (function->params[p].any_size)
            pass_size(vxs_volume_size(stage->arguments[p]->volume), arguments);
    }
    if (stage->built->variant.checked)
        vxs_pass_memory(arguments, stage->report);
    for (size_t p = 0; p < function->param_count; p++)
        if (function->params[p].form != VXS_FORM_FIELD)
            vxs_stage_pass_value(stage, p, arguments);
}

typedef struct launch {
    vxs_kernel *kernel;
    vxs_stage *stage;
    const vxs_pass *pass;
    vxs_moment moment;
    vxs_purpose purpose;
    bool counted;
} launch;

static void pass_copies(const launch *l, vxs_arguments *arguments)
{
    const vxs_function *function = l->stage->function;
    const vxs_variant_field *field = l->pass->built->variant.fields;
    for (size_t p = 0; p < function->param_count; p++) {
        const vxs_param *param = &function->params[p];
        if (param->form != VXS_FORM_FIELD)
            continue;
        const vxs_volume *vol = l->stage->arguments[p]->working;
        const vxs_slab *slab = &vol->slab;
        const bool in_place = (field++)->in_place;
        vxs_pass_memory(arguments,
                        in_place && l->purpose == VXS_FOR_TIMING ? slab->back : slab->front);
        if (param->is_read && param->is_written && !in_place)
            vxs_pass_memory(arguments, slab->back);
        if (vol->is_slab)
            vxs_pass_int4(arguments, slab->first, slab->layout.size[2], 0, 0);
    }
}

void vxs_pass_swap_copies(const vxs_stage *stage, const vxs_pass *pass)
{
    const vxs_variant_field *field = pass->built->variant.fields;
    for (size_t p = 0; p < stage->function->param_count; p++) {
        const vxs_param *param = &stage->function->params[p];
        if (param->form == VXS_FORM_FIELD && !(field++)->in_place && param->is_read &&
            param->is_written)
            vxs_slab_swap(&stage->arguments[p]->working->slab);
    }
}

static vxs_grid grid_for(const launch *l, uint32_t slices)
{
    if (slices == l->stage->info.size[2] && !l->stage->split_slices)
        return l->pass->grid;
    vxs_work work;
    vxs_stencil_describe(l->stage, &work);
    return vxs_schedule_grid(&l->pass->schedule, &work, slices);
}

// The order of the arguments is in lang/variant.h.
static vxs_status launch_slices(launch *l, uint32_t z, uint32_t slices)
{
    vxs_stage *stage = l->stage;
    vxs_built *built = l->pass->built;
    const vxs_schedule *schedule = &l->pass->schedule;
    const uint32_t layers = (uint32_t)vxs_div_up(slices, schedule->share[2]);
    stage->grid = grid_for(l, slices);
    stage->is_continued = !l->counted;
    l->counted = false;

    vxs_arguments arguments = {.entry = &built->entry};
    vxs_pass_int4(&arguments, l->moment.step, l->moment.runs_done, stage->info.repeat, 1);
    vxs_pass_int4(&arguments, z, l->purpose == VXS_FOR_REHEARSAL ? 0 : z + slices,
                  schedule->share[1],
                  schedule->bands ? layers : (uint32_t)vxs_div_up(slices, layers));
    pass_copies(l, &arguments);
    if (built->holder != stage->holder)
        pass_constants(stage, &arguments);
    built->holder = stage->holder;
    return vxs_stage_enqueue(l->kernel, stage, &arguments);
}

// By the host's clock, since the caller's queue may have none. The waits also let a display in.
static vxs_status launch_timed(launch *l, uint32_t z, uint32_t slices)
{
    vxs_queue *queue = &l->kernel->ctx->device.queue;
    const uint32_t *size = l->stage->info.size;
    vxs_queue_wait(queue);
    const double start = vxs_seconds();
    VXS_TRY(launch_slices(l, z, slices));
    vxs_queue_wait(queue);
    const double end = vxs_seconds();
    vxs_watchdog_record(&l->pass->built->pace, &l->pass->schedule,
                        (uint64_t)size[0] * size[1] * slices, end - start, end);
    return VXS_OK;
}

static vxs_status launch_in_parts(launch *l, vxs_range slices)
{
    vxs_built *built = l->stage->built = l->pass->built;
    l->stage->is_trial = l->purpose != VXS_FOR_REAL;
    built->is_trial = l->purpose == VXS_FOR_TIMING && (built->is_trial || !built->entry.has_run);

    const double limit = l->kernel->ctx->device.max_launch_seconds;
    const uint32_t size[3] = {l->stage->info.size[0], l->stage->info.size[1],
                              vxs_range_length(slices)};
    if (limit <= 0 || l->purpose == VXS_FOR_REHEARSAL)
        return launch_slices(l, slices.begin, size[2]);
    for (uint32_t done = 0; done < size[2];) {
        const vxs_cut cut =
            vxs_watchdog_split(&built->pace, &l->pass->schedule, size, done, limit, vxs_seconds());
        const uint32_t z = slices.begin + done;
        VXS_TRY(cut.is_timed ? launch_timed(l, z, cut.slices) : launch_slices(l, z, cut.slices));
        done += cut.slices;
    }
    return VXS_OK;
}

vxs_status vxs_pass_launch(vxs_kernel *kernel, vxs_stage *stage, const vxs_pass *pass,
                           vxs_moment moment, vxs_purpose purpose)
{
    const uint32_t slices = stage->split_slices ? stage->split_slices : stage->info.size[2];
    VXS_TRY(launch_in_parts(&(launch){kernel, stage, pass, moment, purpose, true},
                            (vxs_range){0, slices}));
    if (purpose == VXS_FOR_REAL)
        vxs_pass_swap_copies(stage, pass);
    return VXS_OK;
}

vxs_status vxs_pass_launch_range(vxs_kernel *kernel, vxs_stage *stage, const vxs_pass *pass,
                                 vxs_moment moment, vxs_range slices, bool counted)
{
    return launch_in_parts(&(launch){kernel, stage, pass, moment, VXS_FOR_REAL, counted}, slices);
}

vxs_status vxs_stencil_launch(vxs_kernel *kernel, vxs_stage *stage, vxs_moment moment)
{
    return vxs_pass_launch(kernel, stage, &stage->pass, moment, VXS_FOR_REAL);
}

vxs_status vxs_stencil_next_pass(vxs_kernel *kernel, vxs_stage *stage, uint64_t runs,
                                 const vxs_pass **out)
{
    *out = runs >= stage->pass.schedule.depth ? &stage->pass : &stage->rest;
    return (*out)->built ? VXS_OK : vxs_stencil_build_rest(kernel, stage);
}

vxs_moment vxs_moment_after(const vxs_stage *stage, vxs_moment moment, uint64_t runs)
{
    const uint64_t done = moment.runs_done + runs;
    return (vxs_moment){moment.step + (uint32_t)(done / stage->info.repeat),
                        (uint32_t)(done % stage->info.repeat)};
}

vxs_status vxs_stencil_advance(vxs_kernel *kernel, vxs_stage *stage, uint32_t step, uint64_t steps)
{
    vxs_moment moment = {step, 0};
    VXS_TRY(vxs_stencil_tune(kernel, stage, moment));
    const vxs_pass *pass;
    for (uint64_t left = vxs_mul(steps, stage->info.repeat); left; left -= pass->schedule.depth) {
        VXS_TRY(vxs_stencil_next_pass(kernel, stage, left, &pass));
        VXS_TRY(vxs_pass_launch(kernel, stage, pass, moment, VXS_FOR_REAL));
        moment = vxs_moment_after(stage, moment, pass->schedule.depth);
    }
    return VXS_OK;
}

vxs_status vxs_stencil_rehearse(vxs_kernel *kernel, vxs_stage *stage)
{
    const vxs_pass *passes[] = {&stage->pass, &stage->rest};
    for (size_t i = 0; i < 2; i++)
        if (passes[i]->built && !passes[i]->built->entry.has_run)
            VXS_TRY(vxs_pass_launch(kernel, stage, passes[i], (vxs_moment){0}, VXS_FOR_REHEARSAL));
    return VXS_OK;
}

vxs_status vxs_stencil_check_promise(vxs_kernel *kernel, vxs_stage *stage)
{
    if (!stage->report)
        return VXS_OK;
    int32_t report[VXS_REPORT_INTS];
    VXS_TRY(vxs_context_settle(kernel->ctx));
    VXS_TRY(vxs_memory_read_back(&kernel->ctx->device, stage->report, sizeof report, report));
    const vxs_function *function = stage->function;
    if (report[0] <= 0 || (size_t)report[0] > function->param_count)
        return VXS_OK;
    return vxs_fail(VXS_ERR_INVALID,
                    "%s:%d: '%s' promises reach(%d,%d,%d), but read '%s' at offset (%d,%d,%d) from "
                    "voxel (%d,%d,%d)",
                    function->file, function->line, function->name, function->reach[0],
                    function->reach[1], function->reach[2], function->params[report[0] - 1].name,
                    report[1], report[2], report[3], report[4], report[5], report[6]);
}
