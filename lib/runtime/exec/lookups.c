#include "runtime/exec/lookups.h"

#include <math.h>

#include "runtime/exchange/exchange.h"

// The slices of a lookup that are read in computing `slices`.
static vxs_span span_read(const vxs_plan *plan, const vxs_run_volume *v, vxs_range slices)
{
    const vxs_footprint *footprint = &plan->footprint;
    const uint32_t nz = v->volume->info.nz;
    if (!vxs_range_length(slices))
        return (vxs_span){0};
    if (!footprint->is_known)
        return (vxs_span){{{0, nz}}};
    const double a = footprint->slope * slices.begin, b = footprint->slope * (slices.end - 1);
    return vxs_span_between((int64_t)floor(fmin(a, b) + footprint->low),
                            (int64_t)floor(fmax(a, b) + footprint->high), nz, v->z_rule);
}

vxs_status vxs_lookups_fetch(vxs_plan *plan)
{
    vxs_ranks *ranks = &plan->ctx->ranks;
    VXS_EACH_VOLUME (v, plan) {
        if (!v->is_lookup || !vxs_has_ranks(ranks) || plan->has_fetched_lookups)
            continue;
        for (uint32_t rank = 0; rank < ranks->link.count; rank++)
            ranks->reports[rank].wanted = span_read(plan, v, vxs_rank_share(ranks, rank, plan->nz));
        VXS_TRY(vxs_exchange_fetch(v->volume));
    }
    plan->has_fetched_lookups = true;
    return VXS_OK;
}

static bool needs_filling(const vxs_run_volume *v, const vxs_device *device)
{
    return vxs_has_window(v, device->index) && !v->buffers[device->index].is_window_full;
}

// Shortens `slices` to what the device's windows can serve at once.
static vxs_status fill_windows(vxs_plan *plan, vxs_device *device, vxs_range *slices)
{
    VXS_EACH_VOLUME (v, plan)
        while (needs_filling(v, device) && vxs_range_length(*slices) > 1 &&
               vxs_span_length(span_read(plan, v, *slices)) > v->window_slices)
            slices->end = slices->begin + vxs_range_length(*slices) * 3 / 4;
    VXS_EACH_VOLUME (v, plan) {
        if (!needs_filling(v, device))
            continue;
        vxs_run_buffers *buffers = &v->buffers[device->index];
        const vxs_span span = span_read(plan, v, *slices);
        VXS_TRY(vxs_exchange_load(v->volume, &buffers->slabs[0], span, &device->queue));
        buffers->is_window_full = vxs_span_length(span) == v->volume->info.nz;
    }
    return VXS_OK;
}

vxs_status vxs_lookups_launch(vxs_plan *plan, vxs_node *node, vxs_launch launch)
{
    for (const uint32_t end = launch.slices.end; launch.slices.begin < end;) {
        VXS_TRY(fill_windows(plan, node->device, &launch.slices));
        VXS_TRY(node->launch(node, launch));
        launch.slices = (vxs_range){launch.slices.end, end};
        launch.is_counted = false;
    }
    return VXS_OK;
}
