#include "runtime/planner/planner.h"

#include <string.h>

#include "runtime/launch/points_node.h"
#include "runtime/launch/staged.h"
#include "runtime/launch/stencil.h"
#include "runtime/planner/dense_copy.h"
#include "runtime/planner/merge.h"
#include "runtime/planner/partition.h"
#include "runtime/volume/scratch.h"
#include "runtime/volume/shortage.h"
#include "runtime/volume/slab_list.h"

enum { MOST_SPILT_COMPOUNDS = 4 };

// What a plan was made for -----------------------------------------------------------------------

static vxs_plan_binding binding_of(const vxs_argument *argument)
{
    vxs_plan_binding binding = {.volume = argument->volume};
    if (argument->volume)
        memcpy(binding.rules, vxs_argument_boundary(argument)->rules, sizeof binding.rules);
    return binding;
}

// Clamps `steps` to the number from which on the plan is always the same.
static uint64_t steps_that_matter(const vxs_plan *plan, uint64_t steps)
{
    const bool is_settled = !plan->is_split && vxs_context_is_alone(plan->ctx);
    return vxs_min(steps, is_settled ? VXS_MAX_DEPTH : vxs_partition_steady_steps(plan));
}

static bool is_same_footprint(const vxs_footprint *a, const vxs_footprint *b)
{
    return a->is_known == b->is_known && a->slope == b->slope && a->low == b->low &&
           a->high == b->high;
}

static bool still_serves(const vxs_plan *plan, const vxs_kernel *kernel, uint64_t steps)
{
    if (!plan->is_prepared || plan->revision != plan->ctx->revision ||
        plan->steps != steps_that_matter(plan, steps) ||
        memcmp(&plan->options, &kernel->options, sizeof plan->options) != 0 ||
        memcmp(&plan->staging, &kernel->staging, sizeof plan->staging) != 0 ||
        !is_same_footprint(&plan->footprint, &kernel->footprint))
        return false;
    for (size_t i = 0; i < kernel->pipeline.argument_count; i++) {
        const vxs_plan_binding now = binding_of(&kernel->pipeline.arguments[i]);
        if (now.volume != plan->bindings[i].volume ||
            memcmp(now.rules, plan->bindings[i].rules, sizeof now.rules) != 0)
            return false;
    }
    return true;
}

// Planning ---------------------------------------------------------------------------------------

static vxs_status add_use(vxs_plan *plan, const vxs_stage *stage, size_t p, vxs_use *use)
{
    const vxs_param *param = &stage->function->params[p];
    const vxs_argument *argument = stage->arguments[p];
    *use = (vxs_use){.is_read = param->is_read, .is_written = param->is_written};
    if (!argument->volume)
        return VXS_OK;
    vxs_run_volume *v = use->volume = vxs_plan_add_volume(plan, argument->volume);
    v->is_read |= param->is_read;
    v->is_written |= param->is_written;
    v->is_pointer |= param->form == VXS_FORM_POINTER;
    v->is_texture |= param->form == VXS_FORM_IMAGE;
    v->z_rule = vxs_argument_boundary(argument)->rules[2];
    for (size_t q = 0; q < p; q++)
        if (stage->arguments[q]->volume == argument->volume &&
            (param->is_written || stage->function->params[q].is_written))
            return vxs_fail(VXS_ERR_INVALID,
                            "'%s' and '%s' of '%s' are both volume '%s', which it writes; bind "
                            "two volumes, or use one inout parameter",
                            stage->function->params[q].name, param->name, stage->function->name,
                            argument->volume->label);
    return VXS_OK;
}

static vxs_status list_volumes(vxs_plan *plan)
{
    plan->volume_count = 0;
    for (size_t s = 0; s < plan->stage_count; s++) {
        const vxs_stage *stage = vxs_plan_node(plan, 0, s)->stage;
        vxs_plan_stage *planned = &plan->stages[s];
        planned->repeat = stage->repeat;
        planned->runs = stage->info.repeat;
        planned->first_of_function = 0;
        while (s < VXS_MAX_STAGES &&
               plan->nodes[planned->first_of_function].stage->function != stage->function)
            planned->first_of_function++;
        planned->intermediates = stage->members ? vxs_plan_intermediates(plan, stage) : 0;
        planned->reduces = stage->function->reduces;
        planned->is_once = stage->function->is_once;
        plan->has_plain_kernels |= !stage->function->is_stencil;
        planned->prints = stage->function->prints;
        planned->use_count = stage->function->param_count;
        for (size_t p = 0; p < planned->use_count; p++)
            VXS_TRY(add_use(plan, stage, p, &planned->uses[p]));
    }
    return VXS_OK;
}

static uint32_t reach_of(const vxs_stage *stage, size_t p)
{
    const vxs_function *function = stage->function;
    const vxs_param *param = &function->params[p];
    if (function->members && !param->gathers)
        return (uint32_t)function->reach[2];
    if (!param->gathers)
        return (uint32_t)param->tap_reach[2];
    const uint32_t *size = vxs_volume_size(stage->arguments[p]->volume);
    const bool is_promised =
        function->has_promise && memcmp(size, stage->info.size, sizeof stage->info.size) == 0;
    return is_promised ? (uint32_t)vxs_max(function->reach[2], param->tap_reach[2]) : UINT32_MAX;
}

static vxs_status plan_stage(vxs_plan *plan, size_t s, uint64_t max_depth)
{
    vxs_plan_stage *stage = &plan->stages[s];
    vxs_node *node = vxs_plan_node(plan, 0, s);
    node->split_slices = 0;
    node->max_depth = stage->reduces ? 1 : (uint32_t)vxs_min(vxs_max(max_depth, 1), VXS_MAX_DEPTH);
    for (size_t p = 0; p < stage->use_count; p++)
        node->slabs[p] = stage->uses[p].volume ? &stage->uses[p].volume->as_whole : NULL;
    VXS_TRY(vxs_node_plan(node));
    const uint64_t swapped_unfused = node->pass.record ? vxs_stencil_swapped(node, 1) : 0;
    stage->reach = 0;
    stage->nz = node->stage->info.size[2];
    plan->nz = (uint32_t)vxs_max(plan->nz, stage->nz);
    for (size_t p = 0; p < stage->use_count; p++) {
        vxs_use *use = &stage->uses[p];
        if (!use->volume)
            continue;
        const bool needs_back = swapped_unfused >> p & 1;
        use->reach = vxs_node_is_staged(node) && use->is_read ? plan->staging.reach
                                                              : reach_of(node->stage, p);
        use->writes_front = use->is_written && !needs_back;
        use->volume->unfused_copies = needs_back ? 2 : use->volume->unfused_copies;
        use->volume->copies = node->pass.swapped >> p & 1 ? 2 : use->volume->copies;
    }
    return VXS_OK;
}

// Plans the first device's nodes as if every volume were whole there.
static vxs_status plan_as_whole(vxs_plan *plan, uint64_t steps, bool may_fuse)
{
    VXS_EACH_VOLUME (v, plan) {
        vxs_layout layout = v->volume->layout;
        if (vxs_needs_dense_copy(v))
            layout = vxs_layout_dense(&layout, layout.type);
        v->as_whole = vxs_slab_whole(&plan->ctx->device, &layout);
        v->copies = 1;
        v->is_lookup = false;
    }
    plan->step_reach = plan->nz = plan->round_reach = 0;
    plan->is_split = plan->wraps = false;
    for (size_t s = 0; s < plan->stage_count; s++)
        VXS_TRY(plan_stage(plan, s, may_fuse ? vxs_runs_in_a_row(plan, s, steps) : 1));
    plan->partition = vxs_partition_whole(plan->nz);
    return VXS_OK;
}

// `extra` gets the memory that whole volumes need beyond what they have reserved.
static bool has_room(const vxs_plan *plan, bool is_fused, uint64_t *extra)
{
    *extra = 0;
    VXS_EACH_VOLUME (v, plan) {
        const vxs_slab *slab = vxs_needs_dense_copy(v) ? &v->volume->dense_copy : v->volume->slabs;
        const uint32_t copies = is_fused ? v->copies : v->unfused_copies;
        *extra = vxs_add(
            *extra, vxs_mul(copies - vxs_min(vxs_slab_copies(slab), copies), slab->layout.bytes));
    }
    vxs_scratch_make_room(plan->ctx, *extra);
    return vxs_budget_has_room(&plan->ctx->device, *extra);
}

// For volumes that are whole: gives up fusing if that makes them fit, and else refuses.
static vxs_status fit_whole(vxs_plan *plan, const char *name, uint64_t steps, uint64_t *bytes)
{
    const vxs_device *device = &plan->ctx->device;
    VXS_EACH_VOLUME (v, plan)
        if (vxs_needs_dense_copy(v))
            vxs_dense_copy_describe(v->volume);
    uint64_t extra;
    if (!has_room(plan, true, &extra) && has_room(plan, false, &extra)) {
        vxs_log(&device->logger, VXS_LOG_INFO,
                "%s: steps are not fused, as there is no room for every inout volume's second copy",
                name);
        VXS_TRY(plan_as_whole(plan, steps, false));
    }
    *bytes = vxs_add(device->reserved_bytes, extra);
    const vxs_status status =
        vxs_budget_check(device, extra, "the second copy of the volumes that it updates",
                         plan->ctx->info.keep_whole);
    return status == VXS_OK ? status : vxs_fail(status, "'%s': %s", name, vxs_last_error());
}

static bool is_all_whole(const vxs_plan *plan)
{
    VXS_EACH_VOLUME (v, plan)
        if (!vxs_volume_is_whole(v->volume))
            return false;
    return !plan->volume_count || vxs_context_is_alone(plan->ctx);
}

// For stages that have been planned on whole volumes.
static vxs_status place_volumes(vxs_plan *plan, uint64_t steps, bool may_move_values,
                                uint64_t *bytes)
{
    const char *name = plan->kernel->sequence;
    if (is_all_whole(plan)) {
        const vxs_status status = fit_whole(plan, name, steps, bytes);
        if (*bytes <= plan->ctx->device.limits.max_memory || plan->ctx->info.keep_whole)
            return status;
    }
    bool is_placed;
    VXS_TRY(vxs_plan_partition(plan, name, steps, may_move_values, bytes, &is_placed));
    if (plan->is_split || !is_placed)
        return VXS_OK;
    VXS_TRY(plan_as_whole(plan, steps, true)); // An image may have become a buffer.
    return fit_whole(plan, name, steps, bytes);
}

static vxs_status plan_apart(vxs_plan *plan, uint64_t steps)
{
    vxs_plan_list_apart(plan);
    VXS_TRY(list_volumes(plan));
    return plan_as_whole(plan, steps, true);
}

static bool fits_device(const vxs_plan *plan)
{
    uint64_t bytes = 0;
    VXS_EACH_VOLUME (v, plan)
        bytes = vxs_add(bytes, vxs_mul(v->volume->layout.bytes, v->copies));
    return bytes <= plan->ctx->device.limits.max_memory / 4 * 3; // The rest is for halos.
}

// Compounds need more second copies and deeper halos. They are not worth it if the volumes would
// then have to be streamed.
static bool suits_compounds(const vxs_plan *plan)
{
    uint64_t extra;
    return is_all_whole(plan) ? has_room(plan, true, &extra) : fits_device(plan);
}

static vxs_status make_plan(vxs_kernel *kernel, vxs_plan *plan, uint64_t steps,
                            bool may_move_values, uint64_t *bytes)
{
    plan->is_prepared = false;
    plan->stays_apart &= memcmp(&plan->options, &kernel->options, sizeof plan->options) == 0;
    plan->options = kernel->options;
    plan->footprint = kernel->footprint;
    plan->staging = kernel->staging;
    for (size_t i = 0; i < kernel->pipeline.argument_count; i++)
        plan->bindings[i] = binding_of(&kernel->pipeline.arguments[i]);
    VXS_TRY(plan_apart(plan, steps));
    VXS_TRY(vxs_plan_merge(plan, steps));
    if (plan->has_compounds) {
        if (list_volumes(plan) == VXS_OK && plan_as_whole(plan, steps, true) == VXS_OK &&
            suits_compounds(plan) && place_volumes(plan, steps, may_move_values, bytes) == VXS_OK)
            return VXS_OK;
        vxs_log(&plan->ctx->device.logger, VXS_LOG_INFO,
                "%s: its stencils are not fused with each other, as there is no room for the "
                "copies and halos",
                kernel->sequence);
        VXS_TRY(plan_apart(plan, steps));
    }
    return place_volumes(plan, steps, may_move_values, bytes);
}

static vxs_status find_plan(vxs_kernel *kernel, vxs_plan **out)
{
    vxs_pipeline *pipeline = &kernel->pipeline;
    VXS_TRY(vxs_kernel_check_bound(kernel));
    if ((*out = pipeline->plan))
        return VXS_OK;

    size_t stages = pipeline->stage_count + (pipeline->condition.module != NULL);
    for (const vxs_points *points = kernel->points; points; points = points->next)
        stages++;
    vxs_pipeline_drop_plan(pipeline); // What an earlier failure has left.
    vxs_plan *plan =
        vxs_plan_create(&pipeline->plan_memory, kernel->ctx, pipeline->argument_count, stages);
    if (!plan)
        return vxs_fail_memory();
    VXS_TRY(vxs_plan_list_step(plan, kernel));
    *out = pipeline->plan = plan;
    return VXS_OK;
}

// Preparing --------------------------------------------------------------------------------------

static vxs_status agree_on_rounds(vxs_plan *plan)
{
    vxs_ranks *ranks = &plan->ctx->ranks;
    VXS_TRY(vxs_ranks_least(ranks, &plan->round_reach));
    for (size_t s = 0; s < plan->stage_count; s++)
        VXS_TRY(vxs_ranks_least(ranks, &plan->stages[s].depth));
    return VXS_OK;
}

static vxs_status compile_node(const vxs_plan *plan, size_t s, vxs_node *node)
{
    const vxs_plan_stage *stage = &plan->stages[s];
    if (plan->is_split) {
        const uint64_t later = plan->round_reach - stage->depth * stage->reach;
        node->split_slices = (uint32_t)vxs_min(
            vxs_partition_thickness(&plan->partition, node->device->index) + 2 * later, plan->nz);
        node->max_depth = stage->depth;
        VXS_TRY(vxs_node_plan(node));
    }
    VXS_TRY(vxs_node_compile(node));
    // The kernel's own limits may have turned a whole run's pass into a fused one.
    for (size_t p = 0; p < stage->use_count; p++)
        if (node->pass.swapped >> p & 1)
            VXS_TRY(vxs_slabs_allocate_one(stage->uses[p].volume->volume, node->slabs[p], 2));
    return VXS_OK;
}

static vxs_status prepare_device(vxs_plan *plan, size_t device, uint64_t steps)
{
    const vxs_share *share = &plan->partition.shares[device];
    VXS_TRY(vxs_queue_check(&plan->ctx->devices[device]->queue));
    vxs_plan_bind(plan, device, share->slices.begin, 0);
    for (size_t s = 0; s < plan->stage_count; s++) {
        vxs_node *node = vxs_plan_node(plan, device, s);
        if (!plan->is_prepared)
            VXS_TRY(compile_node(plan, s, node));
        VXS_TRY(vxs_node_begin(node, vxs_runs_in_a_row(plan, s, steps)));
    }
    return VXS_OK;
}

typedef struct planning {
    vxs_kernel *kernel;
    uint64_t steps;
    bool allocates;
    uint64_t bytes;
} planning;

static vxs_status try_plan(void *user)
{
    planning *p = user;
    vxs_plan *plan = p->kernel->pipeline.plan;
    p->bytes = 0;
    VXS_TRY(make_plan(p->kernel, plan, p->steps, p->allocates, &p->bytes));
    const vxs_status status = p->allocates ? vxs_plan_allocate(plan) : VXS_OK;
    if (status != VXS_OK)
        vxs_plan_release(plan);
    return status;
}

// Also allocates the plan's memory.
static vxs_status keep_or_make_plan(vxs_kernel *kernel, vxs_plan *plan, uint64_t steps)
{
    vxs_context *ctx = kernel->ctx;
    // Planning is collective, so either all ranks plan again or none does.
    const bool serves = still_serves(plan, kernel, steps);
    uint32_t is_kept = serves && vxs_plan_allocate(plan) == VXS_OK;
    const vxs_status status = vxs_ranks_least(&ctx->ranks, &is_kept);
    if (status == VXS_OK && is_kept)
        return VXS_OK;
    if (serves)
        vxs_plan_release(plan);
    VXS_TRY(status);
    return vxs_within_memory(ctx, try_plan, &(planning){kernel, steps, .allocates = true});
}

static vxs_status prepare(vxs_kernel *kernel, uint64_t steps, vxs_plan **out)
{
    vxs_context *ctx = kernel->ctx;
    VXS_TRY(vxs_queue_check(&ctx->device.queue));
    VXS_TRY(find_plan(kernel, out));
    vxs_plan *plan = *out;
    VXS_TRY(keep_or_make_plan(kernel, plan, steps));
    vxs_status status = !plan->is_prepared && plan->is_split ? agree_on_rounds(plan) : VXS_OK;
    for (size_t d = 0; status == VXS_OK && d < ctx->device_count; d++)
        if (plan->partition.shares[d].slabs)
            status = prepare_device(plan, d, steps);
    if (status != VXS_OK)
        vxs_plan_release(plan);
    plan->is_prepared = status == VXS_OK;
    plan->revision = ctx->revision;
    plan->steps = steps_that_matter(plan, steps);
    return status;
}

static bool needs_merging(const vxs_plan *plan)
{
    for (size_t s = 0; plan && s < plan->stage_count; s++)
        if (vxs_plan_node(plan, 0, s)->needs_merging)
            return true;
    return false;
}

// Only compiling shows that a compound is too large for the device. If it spills, the stages are
// merged again. If it fails to build, or too many compounds spill, all stages run separately.
vxs_status vxs_plan_prepare(vxs_kernel *kernel, uint64_t steps, vxs_plan **out)
{
    vxs_status status = prepare(kernel, steps, out);
    vxs_plan *plan = kernel->pipeline.plan;
    for (int spills = 1; spills <= MOST_SPILT_COMPOUNDS && needs_merging(plan); spills++) {
        plan->stays_apart = spills == MOST_SPILT_COMPOUNDS;
        status = prepare(kernel, steps, out);
    }
    if (!plan || !plan->has_compounds || (status != VXS_ERR_TOO_LARGE && status != VXS_ERR_COMPILE))
        return status;
    vxs_log(&kernel->ctx->device.logger, VXS_LOG_WARNING,
            "stencils are not fused with each other: %s", vxs_last_error());
    plan->stays_apart = true;
    return prepare(kernel, steps, out);
}

static vxs_status plan_only(vxs_kernel *kernel, uint64_t steps, uint64_t *bytes)
{
    vxs_plan *plan;
    VXS_TRY(find_plan(kernel, &plan));
    planning p = {kernel, steps, .allocates = false};
    const vxs_status status = vxs_within_memory(kernel->ctx, try_plan, &p);
    *bytes = p.bytes;
    return status;
}

vxs_status vxs_kernel_plan(vxs_kernel *kernel, uint64_t steps, uint64_t *bytes)
{
    uint64_t unwanted;
    bytes = bytes ? bytes : &unwanted;
    *bytes = 0;
    if (!kernel)
        return vxs_fail(VXS_ERR_INVALID, "planning needs a kernel");
    return VXS_LOCKED(kernel->ctx, plan_only(kernel, steps, bytes));
}
