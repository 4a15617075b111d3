#include "ops/core/progress.h"

#include <math.h>

#include <voxslab/ranks.h>

enum { SHARES = 1000 }; // Reports within a unit count thousandths of it.
// Up to these limits, waiting for the device would take longer than the work.
enum { BRIEF_PASSES = 8, BRIEF_VOXELS = 1 << 15 };

static bool cancels(vxs_op *op, uint64_t done, uint64_t total)
{
    op->reported = (vxs_op_progress){.done = done, .total = total};
    return op->options.progress(op->options.user, done, total);
}

vxs_status vxs_op_report(vxs_op *op, uint64_t done, uint64_t total)
{
    if (op->options.progress && cancels(op, done, total))
        return vxs_fail(VXS_ERR_CANCELLED, "it was cancelled");
    return VXS_OK;
}

vxs_status vxs_op_report_pass(vxs_op *op, vxs_context *ctx)
{
    if (!op->options.progress)
        return VXS_OK;
    if (op->passes_done >= BRIEF_PASSES ||
        vxs_max(vxs_product(op->in.size), vxs_product(op->out.size)) > BRIEF_VOXELS)
        VXS_TRY(vxs_context_finish(ctx));
    uint32_t goes_on = !cancels(op, op->passes_done, op->passes);
    VXS_TRY(vxs_context_reduce_min(ctx, &goes_on));
    if (!goes_on)
        return vxs_fail(VXS_ERR_CANCELLED, "it was cancelled after %u of %u passes",
                        op->passes_done, op->passes);
    op->passes_done++;
    return VXS_OK;
}

// Not with ranks: each cuts its passes differently, so they could not agree on when to stop.
bool vxs_op_may_abandon(const vxs_context *ctx, const vxs_volume *vol)
{
    const vxs_op *op = ctx->followed;
    if (!op || vxs_has_ranks(&ctx->ranks))
        return false;
    bool is_input = vol == op->source;
    for (size_t i = 0; i < op->input_count; i++)
        is_input |= vol == op->inputs[i].operand.volume;
    return !vol || !is_input;
}

vxs_status vxs_op_report_launch(vxs_context *ctx, double share)
{
    vxs_op *op = ctx->followed;
    vxs_op_progress *last = &op->reported;
    last->share = fmax(last->share, share); // A part may take several passes.
    const uint64_t done = last->done * SHARES + (uint64_t)(last->share * (SHARES - 1));
    if (op->options.progress(op->options.user, done, vxs_max(last->total, last->done + 1) * SHARES))
        return vxs_fail(VXS_ERR_CANCELLED, "it was cancelled within a pass");
    return VXS_OK;
}
