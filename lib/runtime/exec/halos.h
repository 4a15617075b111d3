// Exchanges the halos that the last round used up, between devices and ranks.
#pragma once

#include "runtime/planner/plan.h"

static inline vxs_span vxs_halo_span(const vxs_plan *plan, vxs_range own, uint32_t halo)
{
    return vxs_span_around(own, halo, plan->nz, plan->wraps);
}

static inline bool vxs_halo_is_stale(const vxs_run_volume *v)
{
    return v->halo > v->fresh_halo;
}

// Starts to fetch the stale halos from the devices that own them.
vxs_status vxs_halos_begin(vxs_plan *plan);

// Waits for that, and for the other ranks. Each volume's messages then hold its halos.
vxs_status vxs_halos_receive(const vxs_plan *plan);

// Waits until no device reads those messages any more.
vxs_status vxs_halos_wait_until_read(vxs_plan *plan);
