// Plans, builds and launches a stage that is a stencil.
#include <string.h>

#include "base/checked.h"
#include "runtime/stage.h"

static vxs_field field_of(const vxs_stage *stage, size_t p)
{
    const vxs_param *param = &stage->function->params[p];
    const vxs_argument *argument = stage->arguments[p];
    vxs_field field = {.layout = &argument->working->slab.layout,
                       .tap_count = (uint32_t)param->tap_count,
                       .is_read = param->is_read,
                       .is_written = param->is_written,
                       .gathers = param->gathers,
                       .any_size = param->any_size};
    for (int axis = 0; axis < 3; axis++) {
        field.boundary[axis] = argument->volume->info.boundary[axis];
        field.reach[axis] = (uint32_t)param->tap_reach[axis];
    }
    return field;
}

static void describe_work(const vxs_stage *stage, vxs_work *work)
{
    const vxs_function *function = stage->function;
    memcpy(work->size, stage->info.size, sizeof work->size);
    memset(work->reach, 0, sizeof work->reach);
    work->reach_known = function->reach_known;
    work->field_count = 0;
    for (size_t p = 0; p < function->param_count; p++) {
        if (function->params[p].form != VXS_FORM_FIELD)
            continue;
        const vxs_field field = work->fields[work->field_count++] = field_of(stage, p);
        for (int axis = 0; axis < 3; axis++)
            work->reach[axis] = (uint32_t)vxs_max(work->reach[axis], field.reach[axis]);
    }
}

static vxs_status find_size(vxs_stage *stage)
{
    const vxs_function *function = stage->function;
    const vxs_param *first = NULL;
    for (size_t p = 0; p < function->param_count; p++) {
        const vxs_param *param = &function->params[p];
        if (param->form != VXS_FORM_FIELD || param->any_size)
            continue;
        const uint32_t *size = stage->arguments[p]->volume->slab.layout.size;
        if (!first) {
            first = param;
            memcpy(stage->info.size, size, sizeof stage->info.size);
        } else if (memcmp(stage->info.size, size, sizeof stage->info.size) != 0) {
            return vxs_fail(VXS_ERR_INVALID,
                            "'%s' of '%s' is %s but '%s' is %s; only a volume read through vxs_at "
                            "and vxs_sample alone may have another size",
                            first->name, function->name, vxs_size_name(stage->info.size).text,
                            param->name, vxs_size_name(size).text);
        }
    }
    return VXS_OK;
}

static bool is_checked(const vxs_kernel *kernel, const vxs_stage *stage)
{
    return kernel->options.checked && stage->function->has_promise;
}

static void choose_schedule(vxs_kernel *kernel, vxs_stage *stage, const vxs_limits *limits,
                            const vxs_work *work)
{
    const uint32_t wanted =
        is_checked(kernel, stage) ? VXS_SCHEDULE_DIRECT : kernel->options.schedule;
    const char *obstacle;
    stage->schedule = vxs_schedule_choose(limits, work, wanted, &obstacle);
    if (obstacle && obstacle != stage->logged_obstacle)
        vxs_log(&kernel->ctx->device.logger, VXS_LOG_INFO, "%s: runs the direct schedule, as %s",
                stage->function->name, obstacle);
    stage->logged_obstacle = obstacle;
    stage->info.schedule = stage->schedule.kind;
    stage->info.fuse = stage->schedule.depth;
    vxs_stage_set_grid(stage, vxs_schedule_grid(&stage->schedule, work, work->size[2]));
}

vxs_status vxs_stencil_plan(vxs_kernel *kernel, vxs_stage *stage)
{
    VXS_TRY(find_size(stage));
    vxs_work work;
    describe_work(stage, &work);
    choose_schedule(kernel, stage, &kernel->ctx->device.limits, &work);
    return VXS_OK;
}

bool vxs_stage_needs_back(const vxs_stage *stage, size_t p)
{
    if (stage->function->params[p].form != VXS_FORM_FIELD)
        return false;
    const vxs_field field = field_of(stage, p);
    return vxs_needs_second_copy(&field, &stage->schedule);
}

vxs_status vxs_stencil_build(vxs_kernel *kernel, vxs_stage *stage)
{
    vxs_device *device = &kernel->ctx->device;
    vxs_work work;
    vxs_variant variant;
    describe_work(stage, &work);
    vxs_variant_describe(&device->limits, &work, &stage->schedule, is_checked(kernel, stage),
                         &variant);
    VXS_TRY(vxs_module_build(device, stage->module, stage->function, &variant, &stage->built));
    if (vxs_product(stage->schedule.group) > stage->built->entry.max_group) {
        vxs_limits limits = device->limits;
        limits.max_group = stage->built->entry.max_group;
        choose_schedule(kernel, stage, &limits, &work);
    }
    static const int32_t empty_report[VXS_REPORT_INTS];
    vxs_memory_release(&stage->report);
    if (variant.checked)
        return vxs_memory_create_from(device, empty_report, sizeof empty_report, &stage->report);
    return VXS_OK;
}

vxs_status vxs_stencil_check_promise(vxs_kernel *kernel, const vxs_stage *stage)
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
        uint32_t outside;
        memcpy(&outside, &stage->arguments[p]->volume->info.boundary_value, sizeof outside);
        vxs_pass_int4(arguments, layout->pitch, layout->columns, outside, 0);
        if (function->params[p].any_size)
            pass_size(layout->size, arguments);
    }
    if (stage->built->variant.checked)
        vxs_pass_memory(arguments, stage->report);
    for (size_t p = 0; p < function->param_count; p++)
        if (function->params[p].form != VXS_FORM_FIELD)
            vxs_stage_pass_value(stage, p, arguments);
}

// The order of the arguments is in lang/variant.h.
static vxs_status launch(vxs_kernel *kernel, vxs_stage *stage, vxs_moment moment, bool is_real)
{
    const vxs_function *function = stage->function;
    vxs_built *built = stage->built;
    vxs_arguments arguments = {.entry = &built->entry};
    vxs_pass_int4(&arguments, moment.step, moment.runs_done, stage->info.repeat, 1);
    const uint32_t *share = stage->schedule.share, slices = stage->info.size[2];
    vxs_pass_int4(&arguments, 0, is_real ? slices : 0, share[1],
                  stage->schedule.bands ? (uint32_t)vxs_div_up(slices, share[2]) : share[2]);

    vxs_slab *swapped[VXS_MAX_PARAMS];
    size_t swap_count = 0;
    const vxs_variant_field *field = built->variant.fields;
    for (size_t p = 0; p < function->param_count; p++) {
        const vxs_param *param = &function->params[p];
        if (param->form != VXS_FORM_FIELD)
            continue;
        vxs_slab *slab = &stage->arguments[p]->working->slab;
        vxs_pass_memory(&arguments, slab->front);
        if (param->is_read && param->is_written && !field->in_place) {
            vxs_pass_memory(&arguments, slab->back);
            swapped[swap_count++] = slab;
        }
        field++;
    }
    if (built->holder != stage->holder)
        pass_constants(stage, &arguments);
    built->holder = stage->holder;

    VXS_TRY(vxs_stage_enqueue(kernel, stage, &arguments));
    for (size_t i = 0; i < swap_count && is_real; i++) {
        cl_mem written = swapped[i]->back;
        swapped[i]->back = swapped[i]->front;
        swapped[i]->front = written;
    }
    return VXS_OK;
}

vxs_status vxs_stencil_launch(vxs_kernel *kernel, vxs_stage *stage, vxs_moment moment)
{
    return launch(kernel, stage, moment, true);
}

vxs_status vxs_stencil_rehearse(vxs_kernel *kernel, vxs_stage *stage)
{
    return stage->built->entry.has_run ? VXS_OK : launch(kernel, stage, (vxs_moment){0}, false);
}
