// The other processes (ranks) that share a context's volumes.
//
// Every collective call begins with the same gather of one vxs_rank_report from each rank. A rank
// that has failed can therefore report it to the others whichever call they are waiting in, and no
// rank hangs.
#pragma once

#include <voxslab/ranks.h>

#include "plan/range.h"

enum { VXS_RANK_MESSAGE_BYTES = 16384 };

typedef struct vxs_rank_report {
    uint32_t status, number;
    vxs_span wanted;
} vxs_rank_report;

typedef struct vxs_ranks {
    vxs_ranks_desc link;      // Its count is 1 without ranks.
    vxs_rank_report *reports; // The latest report from each rank.
    vxs_message *messages;    // One for each rank.
    char *failure_text;
    vxs_status failure;   // Once it is set, every later collective call returns it.
    uint32_t failed_rank; // `link.count` if all have failed.
} vxs_ranks;

static inline bool vxs_has_ranks(const vxs_ranks *ranks)
{
    return ranks->link.count > 1;
}

static inline vxs_range vxs_rank_share(const vxs_ranks *ranks, uint32_t rank, uint32_t nz)
{
    return vxs_range_part((vxs_range){0, nz}, rank, ranks->link.count);
}

static inline vxs_range vxs_own_share(const vxs_ranks *ranks, uint32_t nz)
{
    return vxs_rank_share(ranks, ranks->link.rank, nz);
}

// Collective calls, which wait for all ranks. Without ranks they return at once.
vxs_status vxs_ranks_agree(vxs_ranks *ranks, vxs_status status);
vxs_status vxs_ranks_least(vxs_ranks *ranks, uint32_t *number);
vxs_status vxs_ranks_announce(vxs_ranks *ranks, vxs_span wanted); // Fills `reports`.

// Collective. Sets `*all` to `bytes` from each rank, in rank order. The caller frees it.
vxs_status vxs_ranks_gather(vxs_ranks *ranks, const void *own, size_t bytes, char **all);

// Tells the other ranks that this context is being destroyed. Leaves vxs_last_error() alone.
void vxs_ranks_leave(vxs_ranks *ranks);
