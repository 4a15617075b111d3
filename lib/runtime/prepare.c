#include "runtime/prepare.h"

#include "runtime/place.h"
#include "runtime/scratch.h"
#include "runtime/stage.h"
#include "runtime/twin.h"
#include "support/checked.h"

static vxs_status check_bound(const vxs_kernel *kernel)
{
    for (size_t i = 0; i < kernel->pipeline.argument_count; i++) {
        const vxs_argument *argument = &kernel->pipeline.arguments[i];
        if (!argument->is_set && !argument->info.has_default)
            return vxs_fail(VXS_ERR_INVALID, "'%s' of '%s' is not set; it is %s",
                            argument->info.name, argument->first_in,
                            vxs_param_description(&argument->info).text);
        if (argument->info.is_written && argument->volume && argument->volume->is_read_only)
            return vxs_fail(VXS_ERR_INVALID,
                            "'%s' writes '%s', and volume '%s' wraps CL_MEM_READ_ONLY memory",
                            kernel->sequence, argument->info.name, argument->volume->label);
    }
    return VXS_OK;
}

static bool needs_twin(const vxs_pipeline *pipeline, const vxs_volume *vol)
{
    for (size_t i = 0; i < pipeline->argument_count; i++)
        if (pipeline->arguments[i].volume == vol && pipeline->arguments[i].is_pointer)
            return !vxs_layout_is_dense(&vol->slab.layout);
    return false;
}

static vxs_status choose_working_volumes(vxs_kernel *kernel)
{
    const vxs_pipeline *pipeline = &kernel->pipeline;
    for (size_t i = 0; i < pipeline->argument_count; i++) {
        vxs_argument *argument = &pipeline->arguments[i];
        vxs_volume *vol = argument->working = argument->volume;
        if (vol && needs_twin(pipeline, vol))
            VXS_TRY(vxs_twin_describe(vol, &argument->working));
    }
    return VXS_OK;
}

static bool needs_back(const vxs_pipeline *pipeline, const vxs_volume *vol)
{
    for (size_t s = 0; s < pipeline->stage_count; s++) {
        const vxs_stage *stage = &pipeline->stages[s];
        for (size_t p = 0; p < stage->function->param_count; p++)
            if (stage->arguments[p]->working == vol && vxs_stage_needs_back(stage, p, true))
                return true;
    }
    return false;
}

// The device memory that the planned stages need beyond what is booked.
static uint64_t extra_bytes(const vxs_pipeline *pipeline)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < pipeline->argument_count; i++) {
        const vxs_volume *vol = vxs_pipeline_distinct_volume(pipeline, i);
        if (vol) {
            const uint64_t copies =
                !vol->is_booked + (!vol->slab.back && needs_back(pipeline, vol));
            bytes = vxs_add(bytes, vxs_mul(copies, vol->info.bytes));
        }
    }
    return bytes;
}

static vxs_status plan_stages(vxs_kernel *kernel, uint64_t steps, bool may_fuse)
{
    vxs_pipeline *pipeline = &kernel->pipeline;
    for (size_t s = 0; s < pipeline->stage_count; s++) {
        vxs_stage *stage = &pipeline->stages[s];
        const uint64_t runs = stage->unweighed_runs = vxs_mul(steps, stage->info.repeat);
        stage->runs_in_a_row = !may_fuse                    ? 1
                               : pipeline->stage_count == 1 ? runs
                                                            : stage->info.repeat;
        VXS_TRY(vxs_stage_plan(kernel, stage));
    }
    return VXS_OK;
}

static bool has_room(const vxs_kernel *kernel, uint64_t *extra)
{
    const vxs_device *device = &kernel->ctx->device;
    *extra = extra_bytes(&kernel->pipeline);
    vxs_scratch_make_room(kernel->ctx, *extra);
    return vxs_add(device->booked_bytes, *extra) <= device->limits.max_memory;
}

static vxs_status plan_whole(vxs_kernel *kernel, uint64_t steps, uint64_t *bytes)
{
    const vxs_device *device = &kernel->ctx->device;
    VXS_TRY(choose_working_volumes(kernel));
    VXS_TRY(plan_stages(kernel, steps, true));
    uint64_t extra;
    if (!has_room(kernel, &extra)) {
        const uint64_t fused_extra = extra;
        VXS_TRY(plan_stages(kernel, steps, false));
        if (has_room(kernel, &extra) && extra < fused_extra)
            vxs_log(
                &device->logger, VXS_LOG_INFO,
                "%s: steps are not fused, as there is no room for every inout volume's second copy",
                kernel->sequence);
    }
    *bytes = vxs_add(device->booked_bytes, extra);
    const vxs_status status = vxs_device_check_room(device, extra, "its volumes' second copy");
    return status == VXS_OK ? status
                            : vxs_fail(status, "'%s': %s", kernel->sequence, vxs_last_error());
}

static bool may_run_in_place(const vxs_kernel *kernel)
{
    size_t volumes = 0;
    for (size_t i = 0; i < kernel->pipeline.argument_count; i++) {
        const vxs_volume *vol = kernel->pipeline.arguments[i].volume;
        if (vol && !vxs_volume_is_whole(vol))
            return false;
        volumes += vol != NULL;
    }
    return !volumes || vxs_context_is_alone(kernel->ctx);
}

static vxs_status plan(vxs_kernel *kernel, uint64_t steps, bool may_move_values, uint64_t *bytes,
                       vxs_spread **spread)
{
    *spread = NULL;
    VXS_TRY(check_bound(kernel));
    if (may_run_in_place(kernel)) {
        const vxs_status status = plan_whole(kernel, steps, bytes);
        if (*bytes <= kernel->ctx->device.limits.max_memory || kernel->ctx->keeps_whole)
            return status;
    }
    for (size_t i = 0; i < kernel->pipeline.argument_count; i++)
        kernel->pipeline.arguments[i].working = kernel->pipeline.arguments[i].volume;
    VXS_TRY(plan_stages(kernel, steps, true));
    VXS_TRY(vxs_spread_plan(kernel, steps, spread));
    *bytes = vxs_spread_bytes(*spread);
    if (!may_move_values && vxs_spread_moves_values(*spread))
        return VXS_OK;
    VXS_TRY(vxs_spread_place(*spread));
    if (!(*spread)->is_whole)
        return VXS_OK;
    vxs_spread_free(*spread);
    *spread = NULL;
    return plan_whole(kernel, steps, bytes);
}

vxs_status vxs_prepare(vxs_kernel *kernel, uint64_t steps, vxs_spread **spread)
{
    vxs_pipeline *pipeline = &kernel->pipeline;
    uint64_t bytes = 0;
    *spread = NULL;
    VXS_TRY(vxs_queue_check(&kernel->ctx->device.queue));
    VXS_TRY(plan(kernel, steps, true, &bytes, spread));
    if (*spread)
        return vxs_spread_prepare(*spread, steps);
    for (size_t s = 0; s < pipeline->stage_count; s++) {
        vxs_stage *stage = &pipeline->stages[s];
        stage->holder = ++kernel->ctx->last_holder;
        VXS_TRY(stage->function->is_stencil ? vxs_stencil_build(kernel, stage)
                                            : vxs_plain_build(kernel, stage));
    }
    for (size_t i = 0; i < pipeline->argument_count; i++) {
        vxs_volume *vol = vxs_pipeline_distinct_volume(pipeline, i);
        if (vol)
            VXS_TRY(vxs_volume_allocate(vol));
        if (vol && needs_back(pipeline, vol))
            VXS_TRY(vxs_volume_allocate_back(vol));
    }
    return VXS_OK;
}

void vxs_begin_writes(const vxs_pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->argument_count; i++)
        if (pipeline->arguments[i].info.is_written)
            vxs_volume_begin_write(pipeline->arguments[i].volume);
}

vxs_status vxs_each_stencil(vxs_kernel *kernel, vxs_spread *spread,
                            vxs_status (*visit)(vxs_kernel *, vxs_stage *))
{
    for (size_t lane = 0; lane < (spread ? VXS_MAX_DEVICES : 1); lane++) {
        vxs_kernel *own = spread ? &spread->lanes[lane] : kernel;
        for (size_t s = 0; s < own->pipeline.stage_count; s++)
            if (own->pipeline.stages[s].function->is_stencil)
                VXS_TRY(visit(own, &own->pipeline.stages[s]));
    }
    return VXS_OK;
}

static vxs_status prepare_and_rehearse(vxs_kernel *kernel, uint64_t steps)
{
    vxs_spread *spread;
    vxs_status status = vxs_prepare(kernel, steps, &spread);
    if (status == VXS_OK)
        status = vxs_each_stencil(kernel, spread, vxs_stencil_rehearse);
    vxs_spread_free(spread);
    return status == VXS_OK ? vxs_context_settle(kernel->ctx) : status;
}

static vxs_status plan_only(vxs_kernel *kernel, uint64_t steps, uint64_t *bytes)
{
    vxs_spread *spread;
    const vxs_status status = plan(kernel, steps, false, bytes, &spread);
    vxs_spread_free(spread);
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

vxs_status vxs_kernel_prepare(vxs_kernel *kernel, uint64_t steps)
{
    if (!kernel)
        return vxs_fail(VXS_ERR_INVALID, "preparing needs a kernel");
    return VXS_LOCKED(kernel->ctx, prepare_and_rehearse(kernel, steps));
}
