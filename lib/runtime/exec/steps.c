#include "runtime/exec/steps.h"

#include "runtime/exec/executor.h"
#include "runtime/exec/tune.h"
#include "runtime/kernel/condition.h"
#include "runtime/kernel/scalars.h"
#include "runtime/points/points.h"
#include "runtime/volume/slab_list.h"

enum { RUNS_AHEAD = 256 }; // Enough to hide a wait. More would only add launches to skip.

// How many steps to enqueue before checking the condition. Stencils skip themselves once it holds,
// but transfers and plain kernels cannot, and a profile must count only real work. In those cases
// it is checked after every step.
static uint64_t steps_ahead(const vxs_plan *plan)
{
    const bool can_skip =
        vxs_context_is_alone(plan->ctx) && !plan->partition.slots && !plan->has_plain_kernels;
    if (!can_skip || plan->ctx->device.queue.is_timed)
        return 1;
    uint64_t runs = 0;
    for (size_t s = 0; s < plan->stage_count; s++)
        runs += plan->stages[s].runs;
    return vxs_min(vxs_div_up(RUNS_AHEAD, runs), VXS_STEPS_AHEAD);
}

// The host has swapped front and back copies even for the steps that the device skipped. This
// undoes those swaps.
static void take_back_swaps(const vxs_plan *plan, uint64_t last_step)
{
    VXS_EACH_VOLUME (v, plan) {
        v->fresh_halo = 0;
        if (v->volume->slab_count && v->volume->slabs->front != v->fronts[last_step])
            VXS_EACH_SLAB (slab, v->volume)
                vxs_slab_swap(slab);
    }
}

// Enqueues all `*count` steps, and then sets `*count` to the number that ran before the condition
// held.
static vxs_status step_until(vxs_kernel *kernel, vxs_plan *plan, uint64_t *count)
{
    // Tuning overwrites volumes, which is harmless only in a step that is sure to run: the first of
    // a batch. Its budget is credited batch by batch, because the step limit does not say how many
    // steps will really run.
    vxs_tune_credit(plan, *count);
    for (uint32_t i = 0; i < *count; i++) {
        VXS_TRY(vxs_execute(plan, kernel->step + i, 1));
        VXS_EACH_VOLUME (v, plan)
            v->fronts[i] = v->volume->slab_count ? v->volume->slabs->front : NULL;
    }
    VXS_TRY(vxs_scalars_fetch(&kernel->pipeline));
    if (vxs_stop_reason(&kernel->pipeline) != VXS_GOES_ON) {
        const uint32_t last = kernel->pipeline.stop->bits[1] - kernel->step;
        if (last >= *count)
            return vxs_fail(VXS_ERR_DEVICE, "the device reports that the condition held in a step "
                                            "that was never run; the driver may be faulty");
        take_back_swaps(plan, last);
        *count = last + 1;
    }
    return VXS_OK;
}

static vxs_status take_batch(vxs_kernel *kernel, vxs_plan *plan, uint64_t *count)
{
    for (vxs_points *points = kernel->points; points; points = points->next)
        VXS_TRY(vxs_points_begin(points, kernel->step, count));
    vxs_plan_begin_writes(plan);
    const vxs_status status = kernel->condition ? step_until(kernel, plan, count)
                                                : vxs_execute(plan, kernel->step, *count);
    for (vxs_points *points = kernel->points; points; points = points->next)
        vxs_points_end(points, status == VXS_OK ? *count : 0);
    return status;
}

vxs_status vxs_steps_take(vxs_kernel *kernel, vxs_plan *plan, uint64_t steps)
{
    while (steps && vxs_stop_reason(&kernel->pipeline) == VXS_GOES_ON) {
        uint64_t count = kernel->condition ? vxs_min(steps, steps_ahead(plan)) : steps;
        VXS_TRY(take_batch(kernel, plan, &count));
        kernel->step += (uint32_t)count;
        steps -= count;
    }
    return VXS_OK;
}
