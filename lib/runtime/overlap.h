// Transfers of a whole volume that run beside kernels, on a queue for each direction. A volume has
// at most one in flight. Events order it against the kernels that use the same volume.
#pragma once

#include "device/host_memory.h"
#include "runtime/transfer.h"
#include "support/os.h"

// Guarded by its own mutex, so that one thread can wait for it while another runs a kernel. The
// context's mutex is never taken after this one.
typedef struct vxs_flight {
    vxs_mutex *mutex;
    vxs_direction direction;
    cl_event done;                       // NULL once it has been waited for.
    cl_event causes[VXS_WATCHED_EVENTS]; // Commands whose failure spoils a download.
    cl_int failure;

    // A download that needs converting goes from `staged` to `array` when it is waited for.
    vxs_host_rows staged;
    vxs_array array;
    vxs_layout layout;
} vxs_flight;

typedef struct vxs_overlap {
    vxs_flight flight;
    bool is_pending;   // The volume's state does not yet reflect how the flight ended.
    cl_event hold;     // Ends a transfer that uses the front copy, until kernels wait for it.
    cl_event last_use; // Follows the kernels that have used the volume, unless `is_used_since`.
    bool is_used_since;
    cl_mem snapshot; // What downloads read, so that kernels may write the volume meanwhile.
    uint64_t snapshot_bytes;
    vxs_host_memory staging;
} vxs_overlap;

// Starts a transfer of all of the volume, which has none in flight. Knows nothing of the host copy.
vxs_status vxs_overlap_begin(vxs_volume *vol, vxs_array array, vxs_direction direction);

// Waits for the latest transfer, and says whether it succeeded. Needs no lock on the context.
bool vxs_overlap_await(vxs_volume *vol);

// Also reports a failure, once, and marks what it spoilt.
vxs_status vxs_overlap_land(vxs_volume *vol);

// Why vxs_overlap_await() returned false. It does so until the next transfer, or until cleared.
vxs_status vxs_overlap_failure(vxs_volume *vol);
void vxs_overlap_clear_failure(vxs_volume *vol);

// Call before enqueueing a command that uses the volume on the context's queue.
void vxs_overlap_order(vxs_volume *vol, bool writes);

// Frees snapshots until `bytes` more fit in the budget. They are never a reason to refuse.
void vxs_overlap_make_room(vxs_context *ctx, uint64_t bytes);

// No download may be reading it.
void vxs_overlap_free_snapshot(vxs_volume *vol);

void vxs_overlap_free(vxs_volume *vol);
