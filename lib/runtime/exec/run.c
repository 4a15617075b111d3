// Runs a kernel: all that comes before and after the executor's rounds.
#include "runtime/exec/executor.h"
#include "runtime/exec/steps.h"
#include "runtime/exec/tune.h"
#include "runtime/kernel/condition.h"
#include "runtime/kernel/scalars.h"
#include "runtime/planner/dense_copy.h"
#include "runtime/planner/planner.h"
#include "runtime/transfer/host_access.h"

static const double progress_seconds = 0.05;

static vxs_status bring_up_to_date(const vxs_pipeline *pipeline, const vxs_plan *plan)
{
    for (size_t i = 0; i < pipeline->argument_count; i++)
        if (pipeline->arguments[i].volume && pipeline->arguments[i].info.is_read)
            VXS_TRY(vxs_volume_check_defined(pipeline->arguments[i].volume));
    VXS_EACH_VOLUME (v, plan) {
        if (!v->volume->is_undefined)
            VXS_TRY(vxs_host_copy_flush(v->volume));
        if (vxs_needs_dense_copy(v))
            VXS_TRY(vxs_dense_copy_fill(v->volume));
    }
    return VXS_OK;
}

// Copies results back from dense copies, and into wrapped memory. Wrapped memory is the front copy
// again afterwards, even if the run has failed.
static vxs_status return_results(const vxs_plan *plan, vxs_status status)
{
    vxs_plan_begin_writes(plan);
    VXS_EACH_VOLUME (v, plan) {
        vxs_slab *slab = v->volume->slabs;
        if (status == VXS_OK && v->is_written && vxs_needs_dense_copy(v))
            status = vxs_dense_copy_return(v->volume);
        if (!slab->wrapped || slab->wrapped == slab->front)
            continue;
        if (status == VXS_OK)
            status = vxs_memory_copy(slab->device, &slab->layout, slab->front, slab->wrapped);
        vxs_slab_swap(slab);
    }
    return status;
}

// Waits after each batch of steps, and sizes the batches so that the waits are rare.
static vxs_status step_with_progress(vxs_kernel *kernel, vxs_plan *plan, uint64_t steps,
                                     bool *cancelled)
{
    const vxs_kernel_desc *options = &kernel->options;
    for (uint64_t done = 0, batch = 1; done < steps && !*cancelled;) {
        const double start = vxs_seconds();
        batch = vxs_min(vxs_round_up(batch, vxs_plan_batch_steps(plan)), steps - done);
        VXS_TRY(vxs_steps_take(kernel, plan, batch));
        VXS_TRY(vxs_context_wait_all(kernel->ctx));
        if (vxs_stop_reason(&kernel->pipeline) != VXS_GOES_ON)
            break;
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

static vxs_status run_steps(vxs_kernel *kernel, vxs_plan *plan, uint64_t steps)
{
    VXS_TRY(vxs_scalars_begin_run(&kernel->pipeline));
    VXS_TRY(bring_up_to_date(&kernel->pipeline, plan));
    if (!kernel->condition)
        vxs_tune_credit(plan, steps);
    bool cancelled = false;
    const vxs_status status = return_results(
        plan, kernel->options.progress ? step_with_progress(kernel, plan, steps, &cancelled)
                                       : vxs_steps_take(kernel, plan, steps));
    const uint32_t reason = vxs_stop_reason(&kernel->pipeline);
    vxs_scalars_end_run(&kernel->pipeline, status != VXS_OK);
    kernel->has_converged = status == VXS_OK && reason == VXS_STOPS_CONVERGED;
    if (status != VXS_OK) {
        vxs_context_drain(kernel->ctx);
        VXS_EACH_VOLUME (v, plan)
            v->volume->is_undefined |= v->is_written;
        plan->is_prepared = false;
        return status;
    }
    vxs_queue_flush(&kernel->ctx->device.queue);
    VXS_EACH_NODE (node, plan)
        VXS_TRY(vxs_node_check_reads(node));
    if (reason == VXS_STOPS_AT_NAN)
        return vxs_condition_fail_nan(&kernel->pipeline);
    if (cancelled)
        return vxs_fail(VXS_ERR_CANCELLED, "'%s' was cancelled before step %u", kernel->sequence,
                        kernel->step);
    return VXS_OK;
}

static vxs_status run(vxs_kernel *kernel, uint64_t steps)
{
    vxs_plan *plan;
    VXS_TRY(vxs_plan_prepare(kernel, steps, &plan));
    const vxs_status status = run_steps(kernel, plan, steps);
    vxs_plan_release(plan);
    return status;
}

vxs_status vxs_kernel_run(vxs_kernel *kernel, uint64_t steps)
{
    if (!kernel)
        return vxs_fail(VXS_ERR_INVALID, "running needs a kernel");
    return steps ? VXS_LOCKED(kernel->ctx, run(kernel, steps)) : vxs_kernel_plan(kernel, 0, NULL);
}

static vxs_status warm_up(const vxs_plan *plan, vxs_node *node, const vxs_pass *pass)
{
    if (!node->stage->function->is_stencil || !pass->compiled || pass->compiled->entry.has_run)
        return VXS_OK;
    VXS_EACH_VOLUME (v, plan)
        vxs_async_order(v->volume, v->is_written);
    const uint32_t slices =
        node->split_slices ? node->split_slices : (uint32_t)vxs_max(node->stage->info.size[2], 1);
    const vxs_launch launch = {.pass = pass, .slices = {0, slices}, .purpose = VXS_FOR_WARM_UP};
    vxs_device *device = node->device;
    if (!device->facts.quirks.late_binaries || !pass->compiled->program.is_unsaved)
        return node->launch(node, launch);
    vxs_queue_wait(&device->queue);
    const double start = vxs_compile_begin(device);
    const vxs_status status = node->launch(node, launch);
    vxs_queue_wait(&device->queue);
    vxs_compile_end(device, start);
    return status;
}

static vxs_status prepare(vxs_kernel *kernel, uint64_t steps)
{
    vxs_plan *plan;
    VXS_TRY(vxs_plan_prepare(kernel, steps, &plan));
    vxs_status status = VXS_OK;
    VXS_EACH_NODE (node, plan)
        for (int i = 0; i < 2 && status == VXS_OK; i++)
            status = warm_up(plan, node, i ? &node->rest : &node->pass);
    vxs_plan_release(plan);
    return status == VXS_OK ? vxs_context_wait_all(kernel->ctx) : status;
}

vxs_status vxs_kernel_prepare(vxs_kernel *kernel, uint64_t steps)
{
    if (!kernel)
        return vxs_fail(VXS_ERR_INVALID, "preparing needs a kernel");
    return VXS_LOCKED(kernel->ctx, prepare(kernel, steps));
}
