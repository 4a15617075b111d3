// A round is the runs between two exchanges of halos. Each run spoils one more reach of the halo,
// so on a slab each covers fewer slices than the one before, and the last just the slab's own.
#pragma once

#include "runtime/spread.h"
#include "runtime/stage.h"

enum { VXS_MAX_LEGS = 256 };

static const uint32_t VXS_ANY_REACH = UINT32_MAX;

// How far along z the stage reads a volume, or VXS_ANY_REACH.
uint32_t vxs_param_reach(const vxs_stage *stage, size_t p);

// Runs of one stage in a row.
typedef struct vxs_leg {
    size_t stage;
    vxs_moment moment;
    uint64_t runs;
} vxs_leg;

typedef struct vxs_round {
    vxs_leg legs[VXS_MAX_LEGS];
    size_t leg_count;
    uint32_t reach; // Of all its runs together.
} vxs_round;

// What is left of a run.
typedef struct vxs_cursor {
    uint64_t steps;
    size_t stage;
    vxs_moment moment;
} vxs_cursor;

// Takes the next round, and notes in each member what it needs for that.
void vxs_round_take(vxs_spread *spread, vxs_cursor *cursor, vxs_round *round);

// Has a lane's kernel use the slabs that own slice z, or those of a slot if they are streamed.
void vxs_round_bind(vxs_spread *spread, size_t lane, uint32_t z, size_t slot);

// The first pass may be launched early, over `early` slices. The rest must then be given the same.
vxs_status vxs_round_launch_early(vxs_spread *spread, const vxs_round *round, size_t lane,
                                  vxs_range own, vxs_range early);
vxs_status vxs_round_launch(vxs_spread *spread, const vxs_round *round, size_t lane, vxs_range own,
                            vxs_range early);

// The slices of a lookup that runs over `slices` read.
vxs_span vxs_lookup_span(const vxs_spread *spread, const vxs_member *member, vxs_range slices);

static inline vxs_span vxs_halo_span(const vxs_spread *spread, vxs_range own, uint32_t halo)
{
    return vxs_span_around(own, halo, spread->nz, spread->wraps);
}

static inline bool vxs_member_is_stale(const vxs_member *member)
{
    return member->halo > member->fresh_halo;
}

// The mail for the halos that are stale.
bool vxs_round_has_stale_halos(const vxs_spread *spread);
vxs_status vxs_round_post_halos(const vxs_spread *spread);
vxs_status vxs_round_trade_halos(const vxs_spread *spread);

// Whether a sweep must leave the old slices on the host, for the halos of later slabs.
static inline bool vxs_member_has_two_blocks(const vxs_spread *spread, const vxs_member *member)
{
    return member->is_read && member->is_written && spread->partition.halo > 0;
}

vxs_status vxs_round_resident(vxs_spread *spread, const vxs_round *round);
vxs_status vxs_round_stream(vxs_spread *spread, const vxs_round *round);
