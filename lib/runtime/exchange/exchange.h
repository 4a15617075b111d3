// Slices of a volume that travel between devices and ranks, through host memory.
#pragma once

#include "runtime/volume/slab_list.h"

// Starts to fetch, beside later kernels, what each rank's report wants, and what each device wants
// of other devices if `device_wants` is not NULL. Nothing may be reading the last messages.
vxs_status vxs_exchange_begin(vxs_volume *vol, const vxs_span *device_wants);

// Waits for all that this rank has begun to fetch, and for the other ranks. Then each volume's
// messages are sent and received.
vxs_status vxs_exchange_wait(vxs_context *ctx);
vxs_status vxs_exchange_send(vxs_volume *vol);

// All three, between ranks alone.
vxs_status vxs_exchange_fetch(vxs_volume *vol);

// Notes that a halo buffer, which stays the caller's, now has these slices of the messages.
void vxs_exchange_note_buffer(vxs_volume *vol, const vxs_slab *buffer, vxs_range slices);

// The slab or message from which a device gets slice z most cheaply. NULL stands for the host.
vxs_slab *vxs_exchange_source(const vxs_volume *vol, const vxs_device *device, uint32_t z);

// Starts to copy slices into `slab`, from the volume's own, which are allocated, or its messages.
vxs_status vxs_exchange_fill(const vxs_volume *vol, const vxs_slab *slab, vxs_range slices,
                             vxs_queue *queue);

// Positions the slab, and fills it.
vxs_status vxs_exchange_load(const vxs_volume *vol, vxs_slab *slab, vxs_span slices,
                             vxs_queue *queue);

// Forgets the messages, which no transfer may be using. Keeps a little memory for the next.
void vxs_exchange_end(vxs_volume *vol);
