#include "runtime/context/ranks.h"

#include <stdio.h>
#include <stdlib.h>

#include "runtime/context/context.h"
#include "support/desc.h"

// `teller`, the lowest rank that has failed, sends its error message to the others.
static vxs_status share_failure(vxs_ranks *ranks, uint32_t teller, uint32_t failures)
{
    const vxs_ranks_desc *link = &ranks->link;
    size_t count = 0;
    for (uint32_t rank = 0; rank < link->count; rank++)
        if (rank != link->rank && (teller == link->rank || teller == rank))
            ranks->messages[count++] =
                (vxs_message){ranks->failure_text, VXS_RANK_MESSAGE_BYTES, rank, rank == teller};
    ranks->failure = (vxs_status)ranks->reports[teller].status;
    ranks->failed_rank = failures == link->count ? link->count : teller;
    return link->exchange(link->user, ranks->messages, count);
}

// Gathers the reports of all ranks. If `own` reports a failure, its message is already in
// `failure_text`.
static void meet(vxs_ranks *ranks, vxs_rank_report own)
{
    const vxs_ranks_desc *link = &ranks->link;
    vxs_status status = link->gather(link->user, &own, ranks->reports, sizeof own);
    uint32_t teller = 0, failures = 0;
    for (uint32_t rank = link->count; status == VXS_OK && rank-- > 0;)
        if (ranks->reports[rank].status != VXS_OK) {
            teller = rank;
            failures++;
        }
    if (failures)
        status = share_failure(ranks, teller, failures);
    if (status != VXS_OK) {
        ranks->failure = status;
        ranks->failed_rank = link->rank;
        snprintf(ranks->failure_text, VXS_RANK_MESSAGE_BYTES, "%s", vxs_last_error());
    }
}

static vxs_status report(vxs_ranks *ranks, vxs_rank_report own)
{
    if (!vxs_has_ranks(ranks))
        return (vxs_status)own.status;
    if (ranks->failure == VXS_OK && own.status != VXS_OK)
        snprintf(ranks->failure_text, VXS_RANK_MESSAGE_BYTES, "%s", vxs_last_error());
    if (ranks->failure == VXS_OK)
        meet(ranks, own);
    if (ranks->failure == VXS_OK)
        return VXS_OK;
    if (ranks->failed_rank == ranks->link.count)
        return vxs_fail(ranks->failure, "%s", ranks->failure_text);
    return vxs_fail(ranks->failure, "rank %u: %s", ranks->failed_rank, ranks->failure_text);
}

vxs_status vxs_ranks_agree(vxs_ranks *ranks, vxs_status status)
{
    return report(ranks, (vxs_rank_report){.status = status});
}

vxs_status vxs_ranks_least(vxs_ranks *ranks, uint32_t *number)
{
    VXS_TRY(report(ranks, (vxs_rank_report){.number = *number}));
    for (uint32_t rank = 0; vxs_has_ranks(ranks) && rank < ranks->link.count; rank++)
        *number = (uint32_t)vxs_min(*number, ranks->reports[rank].number);
    return VXS_OK;
}

vxs_status vxs_ranks_announce(vxs_ranks *ranks, vxs_span wanted)
{
    return report(ranks, (vxs_rank_report){.wanted = wanted});
}

vxs_status vxs_ranks_gather(vxs_ranks *ranks, const void *own, size_t bytes, char **all)
{
    const vxs_ranks_desc *link = &ranks->link;
    *all = calloc(link->count, bytes);
    vxs_status status = vxs_ranks_agree(ranks, *all ? VXS_OK : vxs_fail_memory());
    if (status == VXS_OK)
        status = link->gather(link->user, own, *all, bytes);
    if (status != VXS_OK) {
        free(*all);
        *all = NULL;
    }
    return status;
}

static void free_ranks(vxs_ranks *ranks)
{
    free(ranks->reports);
    free(ranks->messages);
    free(ranks->failure_text);
}

void vxs_ranks_leave(vxs_ranks *ranks)
{
    if (vxs_has_ranks(ranks) && ranks->failure == VXS_OK) {
        snprintf(ranks->failure_text, VXS_RANK_MESSAGE_BYTES, "its context was destroyed%s%s",
                 *vxs_last_error() ? "; its latest failure was: " : "", vxs_last_error());
        meet(ranks, (vxs_rank_report){.status = VXS_ERR_CANCELLED});
    }
    if (ranks->link.close)
        ranks->link.close(ranks->link.user);
    free_ranks(ranks);
}

static vxs_status join(vxs_context *ctx, const vxs_ranks_desc *desc)
{
    vxs_ranks ranks = {0};
    const vxs_ranks_desc *link = &ranks.link;
    VXS_TRY(vxs_desc_copy(desc, "vxs_ranks_desc", &ranks.link, sizeof ranks.link));
    if (link->rank >= link->count || !link->gather || !link->exchange || link->unused)
        return vxs_fail(VXS_ERR_INVALID, "vxs_ranks_desc needs a rank below count, gather and "
                                         "exchange, and `unused` must be zero");
    if (ctx->volumes || ctx->ranks.link.gather)
        return vxs_fail(VXS_ERR_INVALID, "a context joins ranks once, before it has volumes");
    if (ctx->info.keep_whole && link->count > 1)
        return vxs_fail(VXS_ERR_INVALID, "ranks split every volume, which keep_whole forbids");
    ranks.reports = calloc(link->count, sizeof *ranks.reports);
    ranks.messages = calloc(link->count, sizeof *ranks.messages);
    ranks.failure_text = calloc(VXS_RANK_MESSAGE_BYTES, 1);
    if (!ranks.reports || !ranks.messages || !ranks.failure_text) {
        free_ranks(&ranks);
        return vxs_fail_memory();
    }
    ctx->ranks = ranks;
    return VXS_OK;
}

vxs_status vxs_context_join(vxs_context *ctx, const vxs_ranks_desc *desc)
{
    if (!ctx || !desc)
        return vxs_fail(VXS_ERR_INVALID, "joining ranks needs ctx and desc");
    return VXS_LOCKED(ctx, join(ctx, desc));
}

uint32_t vxs_context_rank(const vxs_context *ctx, uint32_t *count)
{
    if (count)
        *count = ctx ? ctx->ranks.link.count : 1;
    return ctx ? ctx->ranks.link.rank : 0;
}

vxs_status vxs_context_agree(vxs_context *ctx, vxs_status status)
{
    if (!ctx)
        return vxs_fail(VXS_ERR_INVALID, "agreeing needs a context");
    return VXS_LOCKED(ctx, vxs_ranks_agree(&ctx->ranks, status));
}

vxs_status vxs_context_reduce_min(vxs_context *ctx, uint32_t *number)
{
    if (!ctx || !number)
        return vxs_fail(VXS_ERR_INVALID, "finding the least needs ctx and number");
    return VXS_LOCKED(ctx, vxs_ranks_least(&ctx->ranks, number));
}
