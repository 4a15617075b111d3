// A round over slabs that stay on the devices. Halos from other devices and ranks travel while the
// first pass computes the slices that do not need them.
#include "runtime/exchange/exchange.h"
#include "runtime/exec/halos.h"
#include "runtime/exec/round.h"

// Fills the halo slices that other devices and ranks own if `is_foreign`, and else those that this
// device owns.
static vxs_status fill_halos_of(const vxs_plan *plan, const vxs_run_volume *v, size_t device,
                                bool is_foreign)
{
    const vxs_range share = plan->partition.shares[device].slices;
    VXS_EACH_SLAB (slab, v->volume) {
        if (slab->device->index != device)
            continue;
        const vxs_span span = vxs_halo_span(plan, slab->slices, v->halo);
        for (int i = 0; i < (is_foreign ? VXS_SPAN_PIECES : 2); i++)
            VXS_TRY(vxs_exchange_fill(v->volume, slab,
                                      is_foreign ? vxs_span_outside(span, share, i)
                                                 : vxs_range_common(span.ranges[i], share),
                                      &slab->device->queue));
    }
    return VXS_OK;
}

static vxs_status fill_halos(const vxs_plan *plan, size_t device, bool is_foreign)
{
    VXS_EACH_VOLUME (v, plan)
        if (vxs_halo_is_stale(v))
            VXS_TRY(fill_halos_of(plan, v, device, is_foreign));
    return VXS_OK;
}

// OpenCL does not let one queue write a buffer that another queue is using. So halos are uploaded
// into separate buffers while the kernels run, and copied from there.
static vxs_status fill_halo_buffers(const vxs_plan *plan, const vxs_run_volume *v, size_t d)
{
    vxs_device *device = plan->ctx->devices[d];
    const vxs_range share = plan->partition.shares[d].slices;
    const vxs_span span = vxs_halo_span(plan, share, v->halo);
    vxs_queue *uploads = &device->transfer_queues[VXS_TO_DEVICE];
    for (int i = 0, used = 0; i < VXS_SPAN_PIECES && used < 2; i++) {
        const vxs_range slices = vxs_span_outside(span, share, i);
        vxs_slab *buffer = &v->buffers[d].slabs[used];
        if (!vxs_range_length(slices) || vxs_range_length(slices) > buffer->layout.size[2])
            continue;
        VXS_TRY(vxs_exchange_load(v->volume, buffer, (vxs_span){{slices}}, uploads));
        vxs_exchange_note_buffer(v->volume, buffer, slices);
        used++;
    }
    return vxs_queue_follow_queue(&device->queue, uploads);
}

static vxs_status receive(vxs_plan *plan)
{
    VXS_TRY(vxs_halos_receive(plan));
    for (size_t d = 0; d < plan->ctx->device_count; d++) {
        VXS_EACH_VOLUME (v, plan)
            if (vxs_halo_is_stale(v) && v->buffers[d].slabs[0].front)
                VXS_TRY(fill_halo_buffers(plan, v, d));
        VXS_TRY(fill_halos(plan, d, true));
        VXS_TRY(vxs_queue_mark(&plan->ctx->devices[d]->queue, &plan->halos_read[d]));
    }
    return VXS_OK;
}

// The device's slices on which the first pass can start before the halos arrive. There are none if
// that pass would overwrite memory from which halos are being downloaded.
static vxs_range early_slices(const vxs_plan *plan, const vxs_round *round, size_t device)
{
    const vxs_plan_stage *stage = &plan->stages[round->runs->stage];
    for (const vxs_use *use = stage->uses; use < stage->uses + stage->use_count; use++)
        if (use->writes_front && vxs_halo_is_stale(use->volume))
            return (vxs_range){0};
    const uint32_t reach = (uint32_t)vxs_min(round->runs->count, stage->depth) * stage->reach;
    vxs_range early = plan->partition.shares[device].slices;
    if (early.begin > 0 || plan->wraps)
        early.begin += reach;
    if (early.end < plan->nz || plan->wraps)
        early.end -= (uint32_t)vxs_min(reach, early.end);
    return vxs_range_length(early) ? early : (vxs_range){0};
}

static vxs_status launch_slabs(vxs_plan *plan, const vxs_round *round, bool exchanges,
                               bool is_early)
{
    for (size_t d = 0; d < plan->ctx->device_count; d++) {
        const vxs_share *share = &plan->partition.shares[d];
        const vxs_range early = exchanges ? early_slices(plan, round, d) : (vxs_range){0};
        for (uint32_t i = 0; i < share->slabs; i++) {
            const vxs_range own = vxs_range_part(share->slices, i, share->slabs);
            vxs_plan_bind(plan, d, own.begin, 0);
            VXS_TRY(vxs_round_launch(plan, round, d, own, early, is_early));
        }
        if (plan->is_split)
            vxs_queue_flush(&plan->ctx->devices[d]->queue);
    }
    return VXS_OK;
}

vxs_status vxs_round_resident(vxs_plan *plan, const vxs_round *round)
{
    const bool exchanges = !vxs_context_is_alone(plan->ctx) && round->has_stale_halos;
    for (size_t d = 0; round->has_stale_halos && d < plan->ctx->device_count; d++)
        VXS_TRY(fill_halos(plan, d, false));
    if (exchanges) {
        VXS_TRY(vxs_halos_begin(plan));
        VXS_TRY(launch_slabs(plan, round, exchanges, true));
        VXS_TRY(receive(plan));
    }
    return launch_slabs(plan, round, exchanges, false);
}
