// Steps a kernel.
#include "runtime/prepare.h"
#include "runtime/stage.h"
#include "runtime/twin.h"
#include "support/checked.h"

static const double progress_seconds = 0.05;

// Whether any of the names that are bound to the volume is written.
static bool is_written(const vxs_pipeline *pipeline, const vxs_volume *vol)
{
    for (size_t i = 0; i < pipeline->argument_count; i++)
        if (pipeline->arguments[i].volume == vol && pipeline->arguments[i].info.is_written)
            return true;
    return false;
}

static vxs_status fill_twin(const vxs_pipeline *pipeline, vxs_volume *vol)
{
    VXS_TRY(vxs_twin_copy(vol, vol->dense_twin));
    if (vxs_layout_is_image(&vol->slab.layout))
        return VXS_OK;
    vxs_twin_adopt(vol);
    for (size_t i = 0; i < pipeline->argument_count; i++)
        if (pipeline->arguments[i].volume == vol)
            pipeline->arguments[i].working = vol;
    return VXS_OK;
}

static vxs_status bring_up_to_date(const vxs_pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->argument_count; i++) {
        const vxs_argument *argument = &pipeline->arguments[i];
        if (argument->info.is_read)
            VXS_TRY(vxs_volume_check_defined(argument->volume));
        if (argument->volume && !argument->volume->is_undefined)
            VXS_TRY(vxs_host_copy_flush(argument->volume));
    }
    for (size_t i = 0; i < pipeline->argument_count; i++) {
        const vxs_argument *argument = &pipeline->arguments[i];
        if (argument->volume && argument->working != argument->volume &&
            vxs_pipeline_distinct_volume(pipeline, i))
            VXS_TRY(fill_twin(pipeline, argument->volume));
    }
    return VXS_OK;
}

static vxs_status return_twins(const vxs_pipeline *pipeline)
{
    vxs_begin_writes(pipeline);
    for (size_t i = 0; i < pipeline->argument_count; i++) {
        const vxs_argument *argument = &pipeline->arguments[i];
        if (argument->working != argument->volume && vxs_pipeline_distinct_volume(pipeline, i) &&
            is_written(pipeline, argument->volume))
            VXS_TRY(vxs_twin_copy(argument->working, argument->volume));
    }
    return VXS_OK;
}

// Wrapped memory is the front copy again afterwards, even if the run has failed.
static vxs_status return_home(vxs_kernel *kernel, vxs_status status)
{
    for (size_t i = 0; i < kernel->pipeline.argument_count; i++) {
        vxs_volume *vol = kernel->pipeline.arguments[i].volume;
        if (!vol || !vol->slab.home || vol->slab.home == vol->slab.front)
            continue;
        vxs_slab *slab = &vol->slab;
        if (status == VXS_OK)
            status = vxs_memory_copy(&kernel->ctx->device, &slab->layout, slab->front, slab->home);
        vxs_slab_swap(slab);
    }
    return status;
}

static vxs_status advance(vxs_kernel *kernel, vxs_stage *stage, uint64_t steps)
{
    if (stage->function->is_stencil)
        return vxs_stencil_advance(kernel, stage, kernel->step, steps);
    for (uint64_t i = 0; i < steps; i++)
        for (uint32_t run = 0; run < stage->info.repeat; run++)
            VXS_TRY(vxs_plain_launch(kernel, stage, (vxs_moment){kernel->step + (uint32_t)i, run}));
    return VXS_OK;
}

static vxs_status enqueue_steps(vxs_kernel *kernel, vxs_spread *spread, uint64_t steps)
{
    const vxs_pipeline *pipeline = &kernel->pipeline;
    vxs_begin_writes(pipeline);
    if (spread) {
        VXS_TRY(vxs_spread_advance(spread, steps));
        kernel->step += (uint32_t)steps;
        return VXS_OK;
    }
    const uint64_t at_once = pipeline->stage_count == 1 ? steps : 1;
    for (uint64_t done = 0; done < steps; done += at_once, kernel->step += (uint32_t)at_once)
        for (size_t s = 0; s < pipeline->stage_count; s++)
            VXS_TRY(advance(kernel, &pipeline->stages[s], at_once));
    return VXS_OK;
}

// Waits after each batch of steps, and sizes the batches so that the waits are rare.
static vxs_status step_with_progress(vxs_kernel *kernel, vxs_spread *spread, uint64_t steps,
                                     bool *cancelled)
{
    const vxs_kernel_desc *options = &kernel->options;
    for (uint64_t done = 0, batch = 1; done < steps && !*cancelled;) {
        const double start = vxs_seconds();
        const vxs_pipeline *pipeline = &kernel->pipeline;
        const uint64_t depth = spread                       ? vxs_spread_round_steps(spread)
                               : pipeline->stage_count == 1 ? pipeline->stages[0].info.fuse
                                                            : 1;
        batch = vxs_min(vxs_round_up(batch, depth), steps - done);
        VXS_TRY(enqueue_steps(kernel, spread, batch));
        VXS_TRY(vxs_context_settle(kernel->ctx));
        done += batch;
        uint32_t growth = vxs_seconds() - start < progress_seconds ? 2 : 1;
        if (options->progress(options->progress_user, done, steps))
            growth = 0;
        VXS_TRY(vxs_ranks_least(&kernel->ctx->ranks, &growth));
        batch = vxs_mul(batch, growth);
        *cancelled = growth == 0 && done < steps;
    }
    return VXS_OK;
}

static void abandon(const vxs_kernel *kernel)
{
    const vxs_pipeline *pipeline = &kernel->pipeline;
    vxs_begin_writes(pipeline);
    vxs_context_abandon(kernel->ctx);
    for (size_t i = 0; i < pipeline->argument_count; i++)
        if (pipeline->arguments[i].info.is_written)
            pipeline->arguments[i].volume->is_undefined = true;
}

static vxs_status run_steps(vxs_kernel *kernel, vxs_spread *spread, uint64_t steps)
{
    bool cancelled = false;
    vxs_status status = kernel->options.progress
                            ? step_with_progress(kernel, spread, steps, &cancelled)
                            : enqueue_steps(kernel, spread, steps);
    if (status == VXS_OK)
        status = return_twins(&kernel->pipeline);
    status = return_home(kernel, status);
    if (status != VXS_OK) {
        abandon(kernel);
        return status;
    }
    vxs_queue_flush(&kernel->ctx->device.queue);
    VXS_TRY(vxs_each_stencil(kernel, spread, vxs_stencil_check_promise));
    if (cancelled)
        return vxs_fail(VXS_ERR_CANCELLED, "'%s' was cancelled before step %u", kernel->sequence,
                        kernel->step);
    return VXS_OK;
}

static vxs_status run(vxs_kernel *kernel, uint64_t steps)
{
    if (steps == 0)
        return vxs_kernel_plan(kernel, 0, NULL);
    vxs_spread *spread;
    vxs_status status = vxs_prepare(kernel, steps, &spread);
    if (status == VXS_OK)
        status = bring_up_to_date(&kernel->pipeline);
    if (status == VXS_OK)
        status = run_steps(kernel, spread, steps);
    vxs_spread_free(spread);
    return status;
}

vxs_status vxs_kernel_run(vxs_kernel *kernel, uint64_t steps)
{
    if (!kernel)
        return vxs_fail(VXS_ERR_INVALID, "running needs a kernel");
    return VXS_LOCKED(kernel->ctx, run(kernel, steps));
}
