// Moves slices between a volume and a callback or a scratch file, through a buffer on the host.
#pragma once

#include "ops/chain/chain.h"
#include "support/worker.h"

// Each cursor reads its slices in order. Two extra ones serve the wrapped halos past the ends, and
// each round of a prescan has its own.
enum { VXS_CURSOR_MAIN, VXS_CURSOR_FAR_END, VXS_CURSOR_NEAR_END, VXS_CURSOR_PRESCAN };

// A job of an endpoint's worker.
typedef struct vxs_batch {
    const struct vxs_endpoint *end;
    uint32_t z, count, place; // `place` is the index of its first slice in the buffer.
} vxs_batch;

typedef struct vxs_endpoint {
    const vxs_file *file; // NULL for the callbacks.
    vxs_read_fn read;
    vxs_status (*write)(void *user, uint32_t z, uint32_t count, const void *values);
    void *user;
    bool async_io; // Whether the callbacks of a whole volume may run on another thread.
    uint32_t type, nz;
    uint64_t slice_bytes;
    vxs_losses *lost; // If not NULL, counts the values read that `stored_type` cannot hold.
    uint32_t stored_type;
    vxs_volume *volume; // If not NULL, whole volumes are copied from or to this, not the callbacks.

    char *buffer; // The caller initialises this and the following fields to zero.
    vxs_worker worker;
    vxs_batch batches[2];
    vxs_held slices; // The chunk to read.
    int64_t next_slice;
} vxs_endpoint;

// A callback for the number of slices of a whole volume that have been moved. If it fails, the move
// stops.
typedef struct vxs_slice_report {
    vxs_status (*tell)(void *user, uint64_t slices);
    void *user;
} vxs_slice_report;

// Waits for the worker, as vxs_worker_end() does, and frees the buffer.
vxs_status vxs_endpoint_end(vxs_endpoint *p, vxs_status status);

// These move all slices, in batches. After a store, the last batches may still be being written
// until vxs_endpoint_end().
vxs_status vxs_endpoint_load_whole(vxs_endpoint *p, vxs_volume *vol, vxs_slice_report report);
vxs_status vxs_endpoint_store_whole(vxs_endpoint *p, vxs_volume *vol, vxs_slice_report report);
vxs_status vxs_endpoint_copy_whole(vxs_endpoint *p, const vxs_file *to, vxs_slice_report report);

// Call this before the functions for chunks. The buffer is a ring, so that the halo slices stay in
// it for the next chunk.
vxs_status vxs_endpoint_allocate(vxs_endpoint *p, uint32_t slices);
void vxs_endpoint_start_chunk(vxs_endpoint *p, vxs_held slices);
vxs_status vxs_endpoint_load_chunk(vxs_endpoint *p, vxs_volume *vol);

// Fills the volume with the slices from `z` on, synchronously. Use it only before the first chunk
// is started.
vxs_status vxs_endpoint_load_piece(vxs_endpoint *p, uint32_t cursor, uint32_t z, vxs_volume *vol);

// Starts to write `count` slices, from the volume's slice `first` on, as the result's slices from
// `z` on.
vxs_status vxs_endpoint_store_chunk(vxs_endpoint *p, vxs_volume *vol, uint32_t first, uint32_t z,
                                    uint32_t count);
