// A round over slabs that stay on the devices. Halos from other devices and ranks travel while the
// first pass computes the slices that do not need them.
#include "runtime/place.h"
#include "runtime/round.h"

// Either from the lane's own slabs, or from all others.
static vxs_status fill_halos(const vxs_spread *spread, const vxs_member *member, size_t lane,
                             bool is_foreign)
{
    const vxs_share *share = &spread->partition.shares[lane];
    for (uint32_t i = 0; i < share->slabs; i++) {
        const vxs_range own = vxs_range_part(share->slices, i, share->slabs);
        vxs_volume *slab = vxs_parts_find(member->volume, own.begin)->slab;
        const vxs_span span = vxs_halo_span(spread, own, member->halo);
        for (int k = 0; k < (is_foreign ? 4 : 2); k++) {
            const vxs_range slices =
                is_foreign ? vxs_range_beside(span.ranges[k % 2], share->slices, k / 2)
                           : vxs_range_common(span.ranges[k], share->slices);
            VXS_TRY(vxs_slab_fill(member->volume, slab, slices, &slab->ctx->device.queue));
        }
    }
    return VXS_OK;
}

static vxs_status fill_all_halos(const vxs_spread *spread, size_t lane, bool is_foreign)
{
    VXS_EACH_MEMBER (member, spread)
        if (vxs_member_is_stale(member))
            VXS_TRY(fill_halos(spread, member, lane, is_foreign));
    return VXS_OK;
}

// OpenCL lets no queue write memory that another is using. So halos are uploaded beside the
// kernels into inboxes, and then copied.
static vxs_status fill_inboxes(const vxs_spread *spread, const vxs_member *member, size_t lane)
{
    vxs_context *ctx = spread->kernel->ctx->lanes[lane];
    const vxs_range own = spread->partition.shares[lane].slices;
    const vxs_span span = vxs_halo_span(spread, own, member->halo);
    vxs_queue *queue;
    VXS_TRY(vxs_context_transfer_queue(ctx, VXS_TO_DEVICE, &queue));
    for (int k = 0, used = 0; k < 4 && used < 2; k++) {
        const vxs_range slices = vxs_range_beside(span.ranges[k / 2], own, k % 2);
        vxs_volume *inbox = member->inboxes[lane][used];
        if (!vxs_range_length(slices) || vxs_range_length(slices) > inbox->info.nz)
            continue;
        VXS_TRY(vxs_slab_load(member->volume, inbox, (vxs_span){{slices}}, queue));
        vxs_mail_forward(member->volume, inbox, slices);
        used++;
    }
    return vxs_queue_follow_queue(&ctx->device.queue, queue);
}

static vxs_status receive(vxs_spread *spread)
{
    vxs_context *ctx = spread->kernel->ctx;
    VXS_TRY(vxs_round_trade_halos(spread));
    for (size_t lane = 0; lane < ctx->lane_count; lane++) {
        VXS_EACH_MEMBER (member, spread)
            if (vxs_member_is_stale(member) && member->inboxes[lane][0])
                VXS_TRY(fill_inboxes(spread, member, lane));
        VXS_TRY(fill_all_halos(spread, lane, true));
        VXS_TRY(vxs_queue_mark(&ctx->lanes[lane]->device.queue, &spread->mail_read[lane]));
    }
    return VXS_OK;
}

// The slices of the lane whose first pass needs no other lane's. None if that pass would write
// memory from which the mail is being read.
static vxs_range early_slices(const vxs_spread *spread, const vxs_round *round, size_t lane)
{
    const vxs_leg *leg = round->legs;
    const vxs_stage *stage = &spread->kernel->pipeline.stages[leg->stage];
    for (size_t p = 0; p < stage->function->param_count; p++)
        if (stage->function->params[p].is_written && !vxs_stage_needs_back(stage, p, false) &&
            vxs_member_is_stale(vxs_spread_member(spread, stage->arguments[p]->volume)))
            return (vxs_range){0};
    const vxs_stride stride = spread->strides[leg->stage];
    const uint32_t reach = (uint32_t)vxs_min(leg->runs, stride.depth) * stride.reach;
    vxs_range early = spread->partition.shares[lane].slices;
    if (early.begin > 0 || spread->wraps)
        early.begin += reach;
    if (early.end < spread->nz || spread->wraps)
        early.end -= (uint32_t)vxs_min(reach, early.end);
    return vxs_range_length(early) ? early : (vxs_range){0};
}

typedef vxs_status launcher(vxs_spread *spread, const vxs_round *round, size_t lane, vxs_range own,
                            vxs_range early);

static vxs_status launch_slabs(vxs_spread *spread, const vxs_round *round, bool has_mail,
                               launcher *launch)
{
    const vxs_context *ctx = spread->kernel->ctx;
    for (size_t lane = 0; lane < ctx->lane_count; lane++) {
        const vxs_share *share = &spread->partition.shares[lane];
        const vxs_range early = has_mail ? early_slices(spread, round, lane) : (vxs_range){0};
        for (uint32_t i = 0; i < share->slabs; i++) {
            const vxs_range own = vxs_range_part(share->slices, i, share->slabs);
            vxs_round_bind(spread, lane, own.begin, 0);
            VXS_TRY(launch(spread, round, lane, own, early));
        }
        vxs_queue_flush(&ctx->lanes[lane]->device.queue);
    }
    return VXS_OK;
}

vxs_status vxs_round_resident(vxs_spread *spread, const vxs_round *round)
{
    const vxs_context *ctx = spread->kernel->ctx;
    const bool has_mail = !vxs_context_is_alone(ctx) && vxs_round_has_stale_halos(spread);
    for (size_t lane = 0; lane < ctx->lane_count; lane++)
        VXS_TRY(fill_all_halos(spread, lane, false));
    if (has_mail) {
        for (size_t lane = 0; lane < ctx->lane_count; lane++)
            VXS_TRY(vxs_cl_check(vxs_event_finish(&spread->mail_read[lane]), "filling a halo"));
        VXS_TRY(vxs_round_post_halos(spread));
        VXS_TRY(launch_slabs(spread, round, true, vxs_round_launch_early));
        VXS_TRY(receive(spread));
    }
    return launch_slabs(spread, round, has_mail, vxs_round_launch);
}
