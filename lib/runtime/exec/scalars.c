#include "runtime/exec/scalars.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/kernel/scalars.h"
#include "runtime/launch/totals.h"

// NULL on the other ranks.
static vxs_node *computing_node(const vxs_plan *plan, size_t stage)
{
    for (size_t d = 0; plan->ctx->ranks.link.rank == 0 && d < plan->ctx->device_count; d++)
        if (plan->partition.shares[d].slabs)
            return vxs_plan_node(plan, d, stage);
    return NULL;
}

vxs_status vxs_run_once(vxs_plan *plan, vxs_cursor *cursor)
{
    vxs_node *node = computing_node(plan, cursor->stage);
    const vxs_step_index index = cursor->index;
    vxs_cursor_advance(plan, 1, cursor);
    plan->has_new_scalars = true;
    if (!node)
        return VXS_OK;
    return node->launch(
        node,
        (vxs_launch){.pass = &node->pass, .index = index, .slices = {0, 1}, .is_counted = true});
}

// `all` has room for twice the totals of all slices. This rank's totals go to their places in the
// first half, and the second half is scratch.
static vxs_status collect_from_devices(const vxs_plan *plan, size_t stage, size_t bytes, char *all)
{
    char *one = all + plan->stages[stage].nz * bytes;
    for (size_t d = 0; d < plan->ctx->device_count; d++) {
        const vxs_share *share = &plan->partition.shares[d];
        if (!share->slabs)
            continue;
        VXS_TRY(vxs_totals_download(vxs_plan_node(plan, d, stage), one));
        const size_t first = share->slices.begin * bytes;
        memcpy(all + first, one + first, vxs_range_length(share->slices) * bytes);
    }
    return VXS_OK;
}

static vxs_status collect_from_ranks(vxs_ranks *ranks, uint32_t nz, size_t bytes, char *all)
{
    const size_t longest = vxs_range_length(vxs_rank_share(ranks, 0, nz)) * bytes;
    char *shares;
    VXS_TRY(
        vxs_ranks_gather(ranks, all + vxs_own_share(ranks, nz).begin * bytes, longest, &shares));
    for (uint32_t rank = 0; rank < ranks->link.count; rank++) {
        const vxs_range share = vxs_rank_share(ranks, rank, nz);
        memcpy(all + share.begin * bytes, shares + rank * longest, vxs_range_length(share) * bytes);
    }
    free(shares);
    return VXS_OK;
}

vxs_status vxs_finish_reductions(vxs_plan *plan, size_t stage)
{
    vxs_context *ctx = plan->ctx;
    vxs_node *node = computing_node(plan, stage);
    plan->has_new_scalars = true;
    if (!vxs_plan_is_shared_out(plan))
        return vxs_totals_finish(node, NULL);

    const uint32_t nz = plan->stages[stage].nz;
    const size_t bytes = vxs_total_bytes(vxs_plan_node(plan, 0, stage)->stage->function);
    char *all = vxs_allocate(2 * (uint64_t)nz, bytes);
    vxs_status status = all ? collect_from_devices(plan, stage, bytes, all) : vxs_fail_memory();
    if (status == VXS_OK && vxs_has_ranks(&ctx->ranks))
        status = collect_from_ranks(&ctx->ranks, nz, bytes, all);
    if (status == VXS_OK && node)
        status = vxs_totals_finish(node, all);
    free(all);
    return status;
}

vxs_status vxs_spread_scalars(vxs_plan *plan)
{
    if (!plan->has_new_scalars)
        return VXS_OK;
    plan->has_new_scalars = false;
    vxs_pipeline *pipeline = &plan->nodes->kernel->pipeline;
    return vxs_context_is_alone(plan->ctx) ? VXS_OK
                                           : vxs_scalars_share(pipeline, &plan->ctx->ranks);
}
