// A round over slabs that come from host memory and return to it. Uploads, kernels and downloads
// have a queue each, and slabs take turns in two slots, so that all three go on at once.
#include "runtime/exchange/exchange.h"
#include "runtime/exec/halos.h"
#include "runtime/exec/round.h"

typedef struct sweep {
    vxs_plan *plan;
    vxs_queue *up, *kernels, *down;
    cl_event loaded[VXS_MAX_SLOTS], stored[VXS_MAX_SLOTS];
} sweep;

static vxs_range slices_of(const sweep *s, uint32_t visit)
{
    const vxs_share *share = &s->plan->partition.shares[0];
    return vxs_range_part(share->slices, visit, share->slabs);
}

static size_t slot_of(const sweep *s, uint32_t visit)
{
    return s->plan->partition.slots > 1 ? visit % VXS_MAX_SLOTS : 0;
}

static vxs_slab *slab_in(const vxs_run_volume *v, size_t slot)
{
    return &v->buffers[0].slabs[slot];
}

static vxs_status mark(vxs_queue *queue, cl_event *event)
{
    vxs_event_release(event);
    return vxs_queue_mark(queue, event);
}

// Prepares a slot for its next slab. With two copies, that slab can be uploaded into one while the
// other is still being downloaded.
static vxs_status clear_slot(sweep *s, size_t slot)
{
    VXS_TRY(vxs_queue_follow_queue(s->up, s->kernels));
    VXS_EACH_VOLUME (v, s->plan) {
        if (!v->is_loaded || !v->is_stored || !s->stored[slot])
            continue;
        if (v->copies > 1)
            vxs_slab_swap(slab_in(v, slot));
        else
            vxs_queue_follow(s->up, s->stored[slot]);
    }
    return VXS_OK;
}

// The previous slab has not been stepped yet, and overlaps this one by both their halos. So those
// slices are copied on the device, and need not cross the bus again.
static vxs_status copy_overlap(sweep *s, vxs_run_volume *v, uint32_t visit)
{
    const vxs_span before = vxs_halo_span(s->plan, slices_of(s, visit - 1), v->halo);
    for (int k = 0; k < 4; k++) {
        vxs_range *range = &v->unloaded.ranges[k / 2];
        const vxs_range common = vxs_range_common(*range, before.ranges[k % 2]);
        if (!vxs_range_length(common) || common.begin != range->begin)
            continue;
        VXS_TRY(vxs_slab_copy(slab_in(v, slot_of(s, visit - 1)), slab_in(v, slot_of(s, visit)),
                              common, s->up));
        range->begin = common.end;
    }
    return VXS_OK;
}

static vxs_status load(sweep *s, uint32_t visit)
{
    const vxs_plan *plan = s->plan;
    const size_t slot = slot_of(s, visit);
    const bool has_neighbour = visit > 0 && plan->partition.slots > 1;
    const vxs_range own = slices_of(s, visit);
    VXS_TRY(clear_slot(s, slot));
    VXS_EACH_VOLUME (v, plan) {
        if (v->is_lookup)
            continue;
        vxs_slab_position(slab_in(v, slot), vxs_halo_span(plan, own, plan->partition.halo));
        v->unloaded = v->is_loaded ? vxs_halo_span(plan, own, v->halo) : (vxs_span){0};
        if (has_neighbour)
            VXS_TRY(copy_overlap(s, v, visit));
    }
    if (has_neighbour)
        VXS_TRY(mark(s->up, &s->loaded[slot_of(s, visit - 1)]));
    VXS_EACH_VOLUME (v, plan)
        for (int i = 0; i < 2; i++)
            VXS_TRY(vxs_exchange_fill(v->volume, slab_in(v, slot), v->unloaded.ranges[i], s->up));
    return mark(s->up, &s->loaded[slot]);
}

static bool takes_second_block(const vxs_run_volume *v)
{
    return v->is_stored && v->halo > 0;
}

static vxs_status store(sweep *s, const vxs_run_volume *v, size_t slot, vxs_range slices)
{
    for (vxs_range some; slices.begin < slices.end; slices.begin = some.end) {
        vxs_slab to = *vxs_slabs_find(v->volume, slices.begin);
        to.rows = to.blocks[takes_second_block(v)].data;
        some = vxs_range_common(slices, to.slices);
        VXS_TRY(vxs_slab_transfer(slab_in(v, slot), some, vxs_slab_rows(&to, some.begin), s->down,
                                  VXS_TO_HOST));
    }
    return VXS_OK;
}

static vxs_status step_and_store(sweep *s, const vxs_round *round, uint32_t visit)
{
    vxs_plan *plan = s->plan;
    const size_t slot = slot_of(s, visit);
    const vxs_range own = slices_of(s, visit);
    vxs_queue_follow(s->kernels, s->loaded[slot]);
    if (s->stored[slot])
        vxs_queue_follow(s->kernels, s->stored[slot]);
    vxs_plan_bind(plan, 0, own.begin, slot);
    VXS_TRY(vxs_round_launch(plan, round, 0, own, (vxs_range){0}, false));
    VXS_TRY(vxs_queue_follow_queue(s->down, s->kernels));
    VXS_EACH_VOLUME (v, plan)
        if (v->is_stored)
            VXS_TRY(store(s, v, slot, own));
    return mark(s->down, &s->stored[slot]);
}

static vxs_status visit_all(sweep *s, const vxs_round *round)
{
    const vxs_partition *partition = &s->plan->partition;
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
    VXS_EACH_SLAB (slab, vol) {
        const vxs_host_memory written = slab->blocks[1];
        slab->blocks[1] = slab->blocks[0];
        slab->blocks[0] = written;
        slab->rows = written.data;
    }
}

vxs_status vxs_round_stream(vxs_plan *plan, const vxs_round *round)
{
    vxs_device *device = &plan->ctx->device;
    sweep s = {.plan = plan, .kernels = &device->queue};
    VXS_TRY(vxs_device_transfer_queue(device, VXS_TO_DEVICE, &s.up));
    VXS_TRY(vxs_device_transfer_queue(device, VXS_TO_HOST, &s.down));
    if (vxs_has_ranks(&plan->ctx->ranks) && round->has_stale_halos) {
        VXS_TRY(vxs_halos_begin(plan));
        VXS_TRY(vxs_halos_receive(plan));
    }
    const vxs_status status = visit_all(&s, round);
    for (size_t slot = 0; slot < VXS_MAX_SLOTS; slot++) {
        vxs_event_release(&s.loaded[slot]);
        vxs_event_release(&s.stored[slot]);
    }
    VXS_TRY(status);
    VXS_TRY(vxs_queue_finish(s.down));
    VXS_EACH_VOLUME (v, plan)
        if (takes_second_block(v))
            swap_blocks(v->volume);
    return VXS_OK;
}
