// Plans and builds a stage that is a stencil.
#include <string.h>

#include "runtime/stencil.h"
#include "support/checked.h"

static vxs_field field_of(const vxs_stage *stage, size_t p)
{
    const vxs_param *param = &stage->function->params[p];
    const vxs_argument *argument = stage->arguments[p];
    vxs_field field = {.layout = &argument->working->slab.layout,
                       .element = param->type,
                       .tap_count = (uint32_t)param->tap_count,
                       .lead = (uint32_t)vxs_param_lead(param),
                       .is_read = param->is_read,
                       .is_written = param->is_written,
                       .gathers = param->gathers,
                       .any_size = param->any_size,
                       .is_slab = argument->working->is_slab};
    for (int axis = 0; axis < 3; axis++) {
        field.boundary[axis] = vxs_argument_boundary(argument)->rules[axis];
        field.reach[axis] = (uint32_t)param->tap_reach[axis];
    }
    return field;
}

void vxs_stencil_describe(const vxs_stage *stage, vxs_work *work)
{
    const vxs_function *function = stage->function;
    memcpy(work->size, stage->info.size, sizeof work->size);
    work->split_nz = stage->split_slices ? work->size[2] : 0;
    if (stage->split_slices)
        work->size[2] = stage->split_slices;
    memset(work->reach, 0, sizeof work->reach);
    work->reach_known = function->reach_known;
    work->may_not_repeat = function->may_not_repeat;
    work->extra_operations = function->extra_operations;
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

void vxs_pass_select(const vxs_work *work, size_t candidate, vxs_pass *pass)
{
    pass->schedule = pass->choice->candidates.schedules[candidate];
    pass->grid = vxs_schedule_grid(&pass->schedule, work, work->size[2]);
    pass->built = NULL;
}

static vxs_status plan_pass(vxs_kernel *kernel, vxs_stage *stage, const vxs_work *work,
                            uint64_t runs, vxs_pass *pass)
{
    vxs_device *device = &kernel->ctx->device;
    const vxs_kernel_desc *options = &kernel->options;
    vxs_choice_key key;
    key.wish.kind = is_checked(kernel, stage) ? VXS_SCHEDULE_DIRECT : options->schedule;
    // Whoever names a schedule gets that one, unless they also ask for fusion.
    key.wish.depth = options->fuse || !options->schedule ? options->fuse : 1;
    key.wish.max_depth =
        (uint32_t)vxs_min(vxs_max(runs, 1), key.wish.depth ? key.wish.depth : VXS_MAX_DEPTH);
    key.wish.depth = key.wish.max_depth == 1 ? 0 : key.wish.depth;
    memcpy(key.size, work->size, sizeof key.size);
    key.split_nz = work->split_nz;
    key.may_tune = options->tune != VXS_TUNE_OFF && !work->may_not_repeat;

    const char *obstacle;
    const vxs_schedule plain = vxs_schedule_choose(&device->limits, work, key.wish.kind, &obstacle);
    const bool is_by_design = stage->module->is_built_in && !work->reach_known;
    if (obstacle && obstacle != stage->logged_obstacle && !is_by_design)
        vxs_log(&device->logger, VXS_LOG_INFO, "%s: runs the direct schedule, as %s",
                stage->function->name, obstacle);
    stage->logged_obstacle = obstacle;
    vxs_variant_describe(&device->limits, work, &plain, is_checked(kernel, stage), &key.variant);
    VXS_TRY(vxs_choice_find(device, stage->module, stage->function, work, &key, &pass->choice));
    vxs_pass_select(work, pass->choice->best, pass);
    return VXS_OK;
}

void vxs_stencil_report(vxs_stage *stage)
{
    const vxs_schedule *schedule = &stage->pass.schedule;
    stage->info.schedule = schedule->depth > 1 ? VXS_SCHEDULE_FUSED : schedule->kind;
    stage->info.fuse = schedule->depth;
    vxs_stage_set_grid(stage, stage->pass.grid);
}

vxs_status vxs_stencil_plan(vxs_kernel *kernel, vxs_stage *stage)
{
    VXS_TRY(find_size(stage));
    vxs_work work;
    vxs_stencil_describe(stage, &work);
    stage->rest.built = NULL;
    VXS_TRY(plan_pass(kernel, stage, &work, stage->runs_in_a_row, &stage->pass));
    vxs_stencil_report(stage);
    return VXS_OK;
}

bool vxs_stage_needs_back(const vxs_stage *stage, size_t p, bool as_planned)
{
    if (stage->function->params[p].form != VXS_FORM_FIELD)
        return false;
    const vxs_field field = field_of(stage, p);
    const int *reach = stage->function->reach;
    return vxs_needs_second_copy(&field, as_planned && stage->pass.schedule.depth > 1 &&
                                             (reach[0] || reach[1] || reach[2]));
}

vxs_status vxs_pass_build(vxs_kernel *kernel, const vxs_stage *stage, const vxs_work *work,
                          vxs_pass *pass)
{
    vxs_device *device = &kernel->ctx->device;
    vxs_variant variant;
    vxs_variant_describe(&device->limits, work, &pass->schedule, is_checked(kernel, stage),
                         &variant);
    return vxs_module_build(device, stage->module, stage->function, &variant, &pass->built);
}

// Only the built kernel tells its own limits, so the choice may have to be made again.
static vxs_status build_within_limits(vxs_kernel *kernel, const vxs_stage *stage,
                                      const vxs_work *work, vxs_pass *pass)
{
    vxs_device *device = &kernel->ctx->device;
    for (vxs_choice *choice = pass->choice;; vxs_pass_select(work, choice->best, pass)) {
        const vxs_status status = vxs_pass_build(kernel, stage, work, pass);
        if (status == VXS_OK && vxs_product(pass->schedule.group) <= pass->built->entry.max_group)
            return VXS_OK;
        if (status == VXS_OK) {
            vxs_choice_narrow(device, work, pass->built->entry.max_group, choice);
        } else if (pass->schedule.depth > 1 &&
                   (status == VXS_ERR_TOO_LARGE || status == VXS_ERR_COMPILE)) {
            vxs_log(&device->logger, VXS_LOG_WARNING, "steps are not fused: %s", vxs_last_error());
            choice->may_fuse = false;
            vxs_choice_narrow(device, work, choice->max_group, choice);
        } else {
            return status;
        }
    }
}

vxs_status vxs_stencil_build_rest(vxs_kernel *kernel, vxs_stage *stage)
{
    vxs_work work;
    vxs_stencil_describe(stage, &work);
    VXS_TRY(plan_pass(kernel, stage, &work, 1, &stage->rest));
    return build_within_limits(kernel, stage, &work, &stage->rest);
}

vxs_status vxs_stencil_build(vxs_kernel *kernel, vxs_stage *stage)
{
    vxs_work work;
    vxs_stencil_describe(stage, &work);
    VXS_TRY(build_within_limits(kernel, stage, &work, &stage->pass));
    vxs_stencil_report(stage);
    if (stage->runs_in_a_row % stage->pass.schedule.depth != 0)
        VXS_TRY(vxs_stencil_build_rest(kernel, stage));

    static const int32_t empty_report[VXS_REPORT_INTS];
    vxs_memory_release(&stage->report);
    if (!is_checked(kernel, stage))
        return VXS_OK;
    return vxs_memory_create_from(&kernel->ctx->device, empty_report, sizeof empty_report,
                                  &stage->report);
}
