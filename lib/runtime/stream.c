// A round over slabs that come from host memory and return to it. Uploads, kernels and downloads
// have a queue each, and slabs take turns in two slots, so that all three go on at once.
#include "runtime/round.h"

typedef struct sweep {
    vxs_spread *spread;
    vxs_queue *up, *kernels, *down;
    cl_event loaded[VXS_MAX_SLOTS], stored[VXS_MAX_SLOTS];
} sweep;

static vxs_range slices_of(const sweep *s, uint32_t visit)
{
    const vxs_share *share = &s->spread->partition.shares[0];
    return vxs_range_part(share->slices, visit, share->slabs);
}

static size_t slot_of(const sweep *s, uint32_t visit)
{
    return s->spread->partition.slots > 1 ? visit % VXS_MAX_SLOTS : 0;
}

static vxs_status mark(vxs_queue *queue, cl_event *event)
{
    vxs_event_release(event);
    return vxs_queue_mark(queue, event);
}

// While a slot's front copy is downloaded, its next slab can arrive in the other.
static vxs_status clear_slot(sweep *s, size_t slot)
{
    VXS_TRY(vxs_queue_follow_queue(s->up, s->kernels));
    VXS_EACH_MEMBER (member, s->spread) {
        if (!member->is_loaded || !member->is_stored || !s->stored[slot])
            continue;
        if (member->copies > 1)
            vxs_slab_swap(&member->windows[slot]->slab);
        else
            vxs_queue_follow(s->up, s->stored[slot]);
    }
    return VXS_OK;
}

// The slab before, which has not been stepped yet, overlaps this one by both their halos. Those
// slices need not cross the bus again. Takes them off `needed`.
static vxs_status copy_overlap(sweep *s, const vxs_member *member, uint32_t visit, vxs_span *needed)
{
    const vxs_span before = vxs_halo_span(s->spread, slices_of(s, visit - 1), member->halo);
    for (int k = 0; k < 4; k++) {
        vxs_range *range = &needed->ranges[k / 2];
        const vxs_range common = vxs_range_common(*range, before.ranges[k % 2]);
        if (!vxs_range_length(common) || common.begin != range->begin)
            continue;
        VXS_TRY(vxs_slab_copy(member->volume, member->windows[(visit - 1) % VXS_MAX_SLOTS],
                              member->windows[visit % VXS_MAX_SLOTS], common, s->up));
        range->begin = common.end;
    }
    return VXS_OK;
}

static vxs_status load(sweep *s, uint32_t visit)
{
    const vxs_spread *spread = s->spread;
    const size_t slot = slot_of(s, visit);
    const bool has_neighbour = visit > 0 && spread->partition.slots > 1;
    const vxs_range own = slices_of(s, visit);
    VXS_TRY(clear_slot(s, slot));
    VXS_EACH_MEMBER (member, spread) {
        if (member->is_lookup)
            continue;
        vxs_slab_aim(member->volume, member->windows[slot],
                     vxs_halo_span(spread, own, spread->partition.halo));
        member->unloaded =
            member->is_loaded ? vxs_halo_span(spread, own, member->halo) : (vxs_span){0};
        if (has_neighbour)
            VXS_TRY(copy_overlap(s, member, visit, &member->unloaded));
    }
    if (has_neighbour)
        VXS_TRY(mark(s->up, &s->loaded[(visit - 1) % VXS_MAX_SLOTS]));
    VXS_EACH_MEMBER (member, spread)
        for (int i = 0; i < 2; i++)
            VXS_TRY(vxs_slab_fill(member->volume, member->windows[slot], member->unloaded.ranges[i],
                                  s->up));
    return mark(s->up, &s->loaded[slot]);
}

static bool takes_second_block(const vxs_member *member)
{
    return member->is_stored && member->halo > 0;
}

static vxs_status step_and_store(sweep *s, const vxs_round *round, uint32_t visit)
{
    vxs_spread *spread = s->spread;
    const size_t slot = slot_of(s, visit);
    const vxs_range own = slices_of(s, visit);
    vxs_queue_follow(s->kernels, s->loaded[slot]);
    if (s->stored[slot])
        vxs_queue_follow(s->kernels, s->stored[slot]);
    vxs_round_bind(spread, 0, own.begin, slot);
    VXS_TRY(vxs_round_launch(spread, round, 0, own, (vxs_range){0}));
    VXS_TRY(vxs_queue_follow_queue(s->down, s->kernels));
    VXS_EACH_MEMBER (member, spread)
        if (member->is_stored)
            VXS_TRY(vxs_slab_store(member->volume, member->windows[slot], own,
                                   takes_second_block(member), s->down));
    return mark(s->down, &s->stored[slot]);
}

static vxs_status visit_all(sweep *s, const vxs_round *round)
{
    const vxs_partition *partition = &s->spread->partition;
    const uint32_t visits = partition->shares[0].slabs;
    for (uint32_t visit = 0, loads = 0; visit < visits; visit++) {
        for (; loads < visits && loads < visit + partition->slots; loads++)
            VXS_TRY(load(s, loads));
        VXS_TRY(step_and_store(s, round, visit));
    }
    return VXS_OK;
}

static void swap_blocks(vxs_volume *vol)
{
    for (vxs_part *part = vol->parts.list; part < vol->parts.list + vol->parts.count; part++) {
        const vxs_host_memory written = part->blocks[1];
        part->blocks[1] = part->blocks[0];
        part->blocks[0] = written;
        part->rows = written.data;
    }
}

vxs_status vxs_round_stream(vxs_spread *spread, const vxs_round *round)
{
    vxs_context *ctx = spread->kernel->ctx;
    sweep s = {.spread = spread, .kernels = &ctx->device.queue};
    VXS_TRY(vxs_context_transfer_queue(ctx, VXS_TO_DEVICE, &s.up));
    VXS_TRY(vxs_context_transfer_queue(ctx, VXS_TO_HOST, &s.down));
    if (vxs_has_ranks(&ctx->ranks) && vxs_round_has_stale_halos(spread)) {
        VXS_TRY(vxs_round_post_halos(spread));
        VXS_TRY(vxs_round_trade_halos(spread));
    }
    const vxs_status status = visit_all(&s, round);
    for (size_t slot = 0; slot < VXS_MAX_SLOTS; slot++) {
        vxs_event_release(&s.loaded[slot]);
        vxs_event_release(&s.stored[slot]);
    }
    VXS_TRY(status);
    VXS_TRY(vxs_queue_finish(s.down));
    VXS_EACH_MEMBER (member, spread)
        if (takes_second_block(member))
            swap_blocks(member->volume);
    return VXS_OK;
}
