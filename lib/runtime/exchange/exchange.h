// Exchanges slices of a volume between devices and ranks, through host memory. A "message" is a
// range of slices in transit.
#pragma once

#include "runtime/volume/slab_list.h"

// Starts to download the slices that other ranks want, as listed in their reports. If
// `device_wants` is not NULL, it also downloads those that each device wants from the other
// devices. The downloads overlap with later kernels. The previous messages must no longer be in
// use.
vxs_status vxs_exchange_begin(vxs_volume *vol, const vxs_span *device_wants);

// Waits for this rank's downloads, and for the other ranks. After that, call vxs_exchange_send()
// for each volume to send and receive its messages.
vxs_status vxs_exchange_wait(vxs_context *ctx);
vxs_status vxs_exchange_send(vxs_volume *vol);

// Begins, waits and sends in one call, for an exchange between ranks only.
vxs_status vxs_exchange_fetch(vxs_volume *vol);

// Records that these slices have been uploaded into a halo buffer, so that they are copied from
// there. The caller still owns the buffer.
void vxs_exchange_note_buffer(vxs_volume *vol, const vxs_slab *buffer, vxs_range slices);

// The slab or message from which `device` can copy slice z most cheaply. A NULL device is the host.
vxs_slab *vxs_exchange_source(const vxs_volume *vol, const vxs_device *device, uint32_t z);

// Enqueues copies of `slices` into `slab`, from the volume's messages or its own slabs, which must
// be allocated.
vxs_status vxs_exchange_fill(const vxs_volume *vol, const vxs_slab *slab, vxs_range slices,
                             vxs_queue *queue);

// Calls vxs_slab_position(), and then fills the slab.
vxs_status vxs_exchange_load(const vxs_volume *vol, vxs_slab *slab, vxs_span slices,
                             vxs_queue *queue);

// Drops the messages, which no transfer may still be using. A small buffer is kept for reuse.
void vxs_exchange_end(vxs_volume *vol);
