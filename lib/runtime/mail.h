// Slices of a volume that travel between devices and ranks, through host memory.
#pragma once

#include "runtime/parts.h"

typedef enum vxs_route { VXS_STAYS, VXS_LEAVES, VXS_ARRIVES } vxs_route;

typedef struct vxs_letter {
    vxs_part part;
    vxs_route route; // As to other ranks.
    uint32_t rank;
} vxs_letter;

typedef struct vxs_mail {
    vxs_letter *letters;
    vxs_message *messages;
    size_t count;
    vxs_host_memory memory;
} vxs_mail;

// Starts to fetch, beside later kernels, what each rank's report wants, and what each lane wants of
// other lanes if `lane_wants` is not NULL. Nothing may be reading the volume's last mail.
vxs_status vxs_mail_post(vxs_volume *vol, const vxs_span *lane_wants);

// Waits for all that this rank has posted, and for the other ranks. Then each volume's is traded.
vxs_status vxs_mail_await(vxs_context *ctx);
vxs_status vxs_mail_trade(vxs_volume *vol);

// All three.
vxs_status vxs_mail_fetch(vxs_volume *vol);

// Notes that a slab, which stays the caller's, now has these slices of the mail.
void vxs_mail_forward(vxs_volume *vol, vxs_volume *inbox, vxs_range slices);

// The part or letter from which a lane gets slice z most cheaply. A NULL lane stands for the host.
const vxs_part *vxs_mail_find(const vxs_volume *vol, const vxs_context *lane, uint32_t z);

// No transfer may be using it. Discarding keeps a little memory for the next.
void vxs_mail_discard(vxs_volume *vol);
void vxs_mail_free(vxs_volume *vol);
