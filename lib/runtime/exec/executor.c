#include "runtime/exec/executor.h"

#include "runtime/exec/halos.h"
#include "runtime/exec/lookups.h"
#include "runtime/exec/scalars.h"

// The caller may change host memory as soon as the call returns, so uploads must have finished.
static vxs_status wait_for_host_reads(vxs_plan *plan)
{
    vxs_context *ctx = plan->ctx;
    bool reads_host = plan->partition.slots;
    VXS_EACH_VOLUME (v, plan)
        reads_host |= vxs_has_window(v, 0);
    VXS_TRY(vxs_halos_wait_until_read(plan));
    if (reads_host || !vxs_context_is_alone(ctx))
        VXS_TRY(vxs_context_finish_transfers(ctx, VXS_TO_DEVICE));
    return reads_host ? vxs_context_wait_all(ctx) : VXS_OK;
}

static vxs_status run_round(vxs_plan *plan, vxs_cursor *cursor)
{
    vxs_round round;
    vxs_round_take(plan, cursor, &round);
    VXS_TRY(vxs_spread_scalars(plan));
    VXS_TRY(plan->partition.slots ? vxs_round_stream(plan, &round)
                                  : vxs_round_resident(plan, &round));
    VXS_EACH_VOLUME (v, plan)
        v->fresh_halo = v->is_stored ? 0 : (uint32_t)vxs_max(v->fresh_halo, v->halo);
    const size_t last = round.runs[round.count - 1].stage;
    return plan->stages[last].reduces ? vxs_finish_reductions(plan, last) : VXS_OK;
}

vxs_status vxs_execute(vxs_plan *plan, uint32_t step, uint64_t steps)
{
    VXS_TRY(vxs_lookups_fetch(plan));
    plan->last_step = step + (uint32_t)steps - 1;
    for (vxs_cursor cursor = {.steps = steps, .index.step = step}; cursor.steps;)
        VXS_TRY(plan->stages[cursor.stage].is_once ? vxs_run_once(plan, &cursor)
                                                   : run_round(plan, &cursor));
    VXS_TRY(vxs_spread_scalars(plan));
    return plan->is_split ? wait_for_host_reads(plan) : VXS_OK;
}

uint64_t vxs_plan_batch_steps(const vxs_plan *plan)
{
    if (plan->step_reach)
        return vxs_max(plan->round_reach / plan->step_reach, 1);
    if (plan->is_split) // Ranks may have tuned their own nodes differently.
        return plan->stages[0].depth;
    return plan->stage_count == 1 ? plan->nodes->pass.schedule.depth : 1;
}
