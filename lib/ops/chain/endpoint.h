// Moves slices between a volume and a callback or a scratch file, through a buffer on the host.
#pragma once

#include "ops/chain/chain.h"
#include "support/worker.h"

// Two cursors serve the chunks that overhang an end. Each round of a prescan has its own.
enum { VXS_CURSOR_MAIN, VXS_CURSOR_FAR_END, VXS_CURSOR_NEAR_END, VXS_CURSOR_PRESCAN };

// A job of an endpoint's worker.
typedef struct vxs_batch {
    const struct vxs_endpoint *end;
    uint32_t z, count, place; // The place is in the buffer.
} vxs_batch;

typedef struct vxs_endpoint {
    const vxs_file *file; // NULL for the callbacks.
    vxs_read_fn read;
    vxs_status (*write)(void *user, uint32_t z, uint32_t count, const void *values);
    void *user;
    bool async_io; // Whether the callbacks of a whole volume may run on another thread.
    uint32_t type, nz;
    uint64_t slice_bytes;
    vxs_losses *lost; // Unless NULL, what the slices that are read lose in `stored_type`.
    uint32_t stored_type;
    vxs_volume *volume; // Unless NULL, a whole volume is copied from or to it instead.

    char *buffer; // The rest starts as zeros.
    vxs_worker worker;
    vxs_batch batches[2];
    vxs_held slices; // The chunk to read.
    int64_t next_slice;
} vxs_endpoint;

// Told how many slices of a whole volume have been moved. A failure ends the move.
typedef struct vxs_slice_report {
    vxs_status (*tell)(void *user, uint64_t slices);
    void *user;
} vxs_slice_report;

// Waits for the worker, as vxs_worker_end() does, and frees the buffer.
vxs_status vxs_endpoint_end(vxs_endpoint *p, vxs_status status);

// All slices, in batches. The last of a store may still be on their way.
vxs_status vxs_endpoint_load_whole(vxs_endpoint *p, vxs_volume *vol, vxs_slice_report report);
vxs_status vxs_endpoint_store_whole(vxs_endpoint *p, vxs_volume *vol, vxs_slice_report report);
vxs_status vxs_endpoint_copy_whole(vxs_endpoint *p, const vxs_file *to, vxs_slice_report report);

// Chunks need a buffer of their slices first. It is a ring, so that halos stay for the next chunk.
vxs_status vxs_endpoint_allocate(vxs_endpoint *p, uint32_t slices);
void vxs_endpoint_start_chunk(vxs_endpoint *p, vxs_held slices);
vxs_status vxs_endpoint_load_chunk(vxs_endpoint *p, vxs_volume *vol);

// Fills the volume from slice `z` on at once, before any chunk has been started.
vxs_status vxs_endpoint_load_piece(vxs_endpoint *p, uint32_t cursor, uint32_t z, vxs_volume *vol);

// Starts to write slices from `z` on, which are in the volume from `first` on.
vxs_status vxs_endpoint_store_chunk(vxs_endpoint *p, vxs_volume *vol, uint32_t first, uint32_t z,
                                    uint32_t count);
