#include "runtime/exec/halos.h"

#include "runtime/exchange/exchange.h"

vxs_status vxs_halos_wait_until_read(vxs_plan *plan)
{
    for (size_t d = 0; d < plan->ctx->device_count; d++)
        VXS_TRY(vxs_cl_check(vxs_event_finish(&plan->halos_read[d]), "filling a halo"));
    return VXS_OK;
}

vxs_status vxs_halos_begin(vxs_plan *plan)
{
    vxs_ranks *ranks = &plan->ctx->ranks;
    VXS_TRY(vxs_halos_wait_until_read(plan));
    VXS_EACH_VOLUME (v, plan) {
        if (!vxs_halo_is_stale(v))
            continue;
        vxs_span wants[VXS_MAX_DEVICES];
        for (size_t d = 0; d < plan->ctx->device_count; d++)
            wants[d] = vxs_halo_span(plan, plan->partition.shares[d].slices, v->halo);
        for (uint32_t rank = 0; vxs_has_ranks(ranks) && rank < ranks->link.count; rank++)
            ranks->reports[rank].wanted =
                vxs_halo_span(plan, vxs_rank_share(ranks, rank, plan->nz), v->halo);
        VXS_TRY(vxs_exchange_begin(v->volume, wants));
    }
    return VXS_OK;
}

vxs_status vxs_halos_receive(const vxs_plan *plan)
{
    VXS_TRY(vxs_exchange_wait(plan->ctx));
    VXS_EACH_VOLUME (v, plan)
        if (vxs_halo_is_stale(v))
            VXS_TRY(vxs_exchange_send(v->volume));
    return VXS_OK;
}
