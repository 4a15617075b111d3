#include "runtime/launch/stencil.h"

#include "runtime/launch/enqueue.h"
#include "runtime/launch/spills.h"
#include "runtime/launch/totals.h"

#include <string.h>

_Static_assert(VXS_MAX_FIELDS >= VXS_MAX_PARAMS + VXS_MAX_PLANES, "each plane is a field");

// The size of a small volume that is read at computed places, such as a coarse grid; else NULL. The
// schedule ignores such reads. Built-in operations are excluded, because they choose their own
// schedules.
static const uint32_t *size_if_small(const vxs_stage *stage, size_t p)
{
    const uint32_t *size = vxs_volume_size(stage->arguments[p]->volume);
    const bool is_small = stage->function->params[p].any_size && !stage->module->is_built_in &&
                          vxs_product(size) <= vxs_product(stage->info.size) / 2;
    return is_small ? size : NULL;
}

static vxs_field field_of(const vxs_node *node, size_t p, int plane)
{
    const vxs_param *param = vxs_param_plane(&node->stage->function->params[p], plane);
    const vxs_boundary *boundary = vxs_argument_boundary(node->stage->arguments[p]);
    vxs_field field = vxs_field_of(param, boundary->rules);
    field.layout = &node->slabs[p]->layout;
    field.small_size = size_if_small(node->stage, p);
    field.is_slab = node->slabs[p]->is_partial;
    return field;
}

void vxs_stencil_describe(const vxs_node *node, vxs_work *work)
{
    const vxs_function *function = node->stage->function;
    memcpy(work->size, node->stage->info.size, sizeof work->size);
    work->split_nz = node->split_slices ? work->size[2] : 0;
    if (node->split_slices)
        work->size[2] = node->split_slices;
    memset(work->reach, 0, sizeof work->reach);
    work->reach_known = true;
    work->is_general = node->kernel->is_general;
    work->may_not_repeat = function->may_not_repeat;
    work->splits_channels = function->splits_channels;
    work->branches = function->branches;
    work->extra_operations = function->extra_operations;
    work->total_bytes = function->reduces ? vxs_total_bytes(function) : 0;
    work->has_scalars = vxs_pipeline_has_scalars(&node->kernel->pipeline);
    work->computed = work->has_scalars ? vxs_node_computed(node) : 0;
    work->member_count = (uint32_t)function->member_count;
    work->field_count = 0;
    for (size_t p = 0; p < function->param_count; p++) {
        const vxs_param *param = &function->params[p];
        if (param->form != VXS_FORM_FIELD)
            continue;
        if (param->gathers && !function->has_promise && !size_if_small(node->stage, p))
            work->reach_known = false;
        for (int plane = 0; plane < vxs_param_planes(param); plane++)
            work->fields[work->field_count++] = field_of(node, p, plane);
        for (int axis = 0; axis < 3; axis++)
            work->reach[axis] = (uint32_t)vxs_max(work->reach[axis], param->tap_reach[axis]);
    }
    for (int axis = 0; function->members && axis < 3; axis++)
        work->reach[axis] = (uint32_t)function->reach[axis];
}

static vxs_status find_size(vxs_stage *stage)
{
    const vxs_function *function = stage->function;
    const vxs_param *first = NULL;
    for (size_t p = 0; p < function->param_count; p++) {
        const vxs_param *param = &function->params[p];
        if (param->form != VXS_FORM_FIELD || param->any_size)
            continue;
        const uint32_t *size = vxs_volume_size(stage->arguments[p]->volume);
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

uint64_t vxs_stencil_swapped(const vxs_node *node, uint32_t depth)
{
    const vxs_function *function = node->stage->function;
    vxs_work work;
    vxs_stencil_describe(node, &work);
    const bool has_halo = vxs_work_has_halo(&work, depth);
    uint64_t swapped = 0;
    for (size_t p = 0, next = 0; p < function->param_count; p++) {
        if (function->params[p].form != VXS_FORM_FIELD)
            continue;
        const vxs_field volume = vxs_work_take_volume(&work, &next);
        swapped |= (uint64_t)vxs_needs_second_copy(&volume, has_halo) << p;
    }
    return swapped;
}

static void select_candidate(const vxs_node *node, const vxs_work *work, size_t candidate,
                             vxs_pass *pass)
{
    pass->schedule = pass->record->candidates.schedules[candidate];
    pass->grid = vxs_schedule_grid(&pass->schedule, work, work->size[2]);
    pass->swapped = vxs_stencil_swapped(node, pass->schedule.depth);
    pass->compiled = NULL;
}

static vxs_schedule_request request_for(const vxs_node *node, uint32_t max_depth)
{
    const vxs_kernel_desc *options = &node->kernel->options;
    // A split run must use the depth that its halos were sized for. A caller who names a schedule
    // gets it unfused, unless they also ask for fusion.
    const uint32_t depth = node->split_slices                    ? max_depth
                           : options->fuse || !options->schedule ? options->fuse
                                                                 : 1;
    max_depth = (uint32_t)vxs_min(max_depth, depth ? depth : max_depth);
    return (vxs_schedule_request){.kind = vxs_node_is_checked(node) ? VXS_SCHEDULE_DIRECT
                                                                    : options->schedule,
                                  .depth = max_depth == 1 && !node->stage->members ? 0 : depth,
                                  .max_depth = max_depth};
}

// Only a compound can have no candidates.
static vxs_status check_has_candidates(const vxs_tuning_record *record)
{
    return record->candidates.count
               ? VXS_OK
               : vxs_fail(VXS_ERR_TOO_LARGE, "'%s' cannot run in one pass, as %s",
                          record->function->name, record->candidates.why_unfused);
}

static void log_obstacle(const vxs_device *device, const vxs_stage *stage, const char *obstacle)
{
    vxs_logged *logged = vxs_module_logged(stage->module, stage->function);
    if (obstacle != logged->obstacle)
        vxs_log(&device->logger, VXS_LOG_INFO, "%s: runs the direct schedule, as %s",
                stage->function->name, obstacle);
    logged->obstacle = obstacle;
}

static vxs_status plan_pass(const vxs_node *node, uint32_t max_depth, vxs_pass *pass)
{
    vxs_device *device = node->device;
    vxs_stage *stage = node->stage;
    const vxs_kernel_desc *options = &node->kernel->options;
    vxs_work work;
    vxs_stencil_describe(node, &work);
    vxs_tuning_key key;
    key.request = request_for(node, max_depth);
    memcpy(key.size, work.size, sizeof key.size);
    key.split_nz = work.split_nz;
    key.may_tune =
        options->tune != VXS_TUNE_OFF && !work.may_not_repeat && !vxs_node_is_checked(node);
    key.may_fuse_less = node->split_slices && !options->fuse;

    const char *obstacle;
    const vxs_schedule unfused =
        vxs_schedule_choose(&device->limits, &work, key.request.kind, &obstacle);
    const bool is_by_design = stage->module->is_built_in && !work.reach_known;
    if (obstacle && !is_by_design && !stage->members)
        log_obstacle(device, stage, obstacle);
    vxs_variant_describe(&device->limits, &work, &unfused, vxs_node_is_checked(node), &key.variant);
    VXS_TRY(
        vxs_tuning_record_find(device, stage->module, stage->function, &work, &key, &pass->record));
    VXS_TRY(check_has_candidates(pass->record));
    select_candidate(node, &work, pass->record->best, pass);
    return VXS_OK;
}

vxs_status vxs_stencil_plan(vxs_node *node)
{
    VXS_TRY(find_size(node->stage));
    return plan_pass(node, node->max_depth, &node->pass);
}

vxs_status vxs_stencil_build(const vxs_node *node, const vxs_work *work,
                             const vxs_schedule *schedule, vxs_compiled_kernel **out)
{
    vxs_variant variant;
    vxs_variant_describe(&node->device->limits, work, schedule, vxs_node_is_checked(node),
                         &variant);
    return vxs_module_build(node->device, node->stage->module, node->stage->function, &variant,
                            out);
}

vxs_status vxs_stencil_compile_candidate(const vxs_node *node, size_t candidate, vxs_pass *pass)
{
    vxs_work work;
    vxs_stencil_describe(node, &work);
    select_candidate(node, &work, candidate, pass);
    return vxs_stencil_build(node, &work, &pass->schedule, &pass->compiled);
}

// A kernel's own limits are known only after compiling, so the candidates may have to be listed
// again.
static vxs_status compile_within_limits(const vxs_node *node, vxs_pass *pass)
{
    for (vxs_tuning_record *record = pass->record;;) {
        VXS_TRY(check_has_candidates(record));
        const vxs_status status = vxs_stencil_compile_candidate(node, record->best, pass);
        if (status == VXS_OK) {
            if (vxs_product(pass->schedule.group) <= pass->compiled->entry.max_group)
                return VXS_OK;
            record->bounds.max_group = pass->compiled->entry.max_group;
        } else {
            if (pass->schedule.depth == 1 || node->stage->members ||
                (status != VXS_ERR_TOO_LARGE && status != VXS_ERR_COMPILE))
                return status;
            vxs_log(&node->device->logger, VXS_LOG_WARNING, "steps are not fused: %s",
                    vxs_last_error());
            record->bounds.may_fuse = false;
        }
        vxs_work work;
        vxs_stencil_describe(node, &work);
        vxs_tuning_record_narrow(node->device, &work, record);
    }
}

vxs_status vxs_stencil_compile(vxs_node *node, vxs_pass *pass)
{
    for (bool has_shrunk = true; has_shrunk;) {
        VXS_TRY(compile_within_limits(node, pass));
        VXS_TRY(vxs_spills_avoid(node, pass, &has_shrunk));
        node->needs_merging = has_shrunk && node->stage->members && pass == &node->pass;
        if (node->needs_merging)
            return vxs_fail(VXS_ERR_TOO_LARGE, "'%s' needs more registers than the device has",
                            node->stage->function->name);
    }
    return VXS_OK;
}

vxs_status vxs_stencil_compile_rest(vxs_node *node)
{
    VXS_TRY(plan_pass(node, 1, &node->rest));
    return vxs_stencil_compile(node, &node->rest);
}
