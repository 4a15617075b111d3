// Transfers of a whole volume that run beside kernels, on a queue for each direction. A volume has
// at most one pending. Events order it against the kernels that use the same volume.
#pragma once

#include "runtime/memory/budget.h"
#include "runtime/memory/staging.h"
#include "support/os.h"

// Guarded by its own mutex, so that one thread can wait for it while another runs a kernel. The
// context's mutex is never taken after this one.
typedef struct vxs_pending_transfer {
    vxs_mutex *mutex;
    vxs_direction direction;
    cl_event done;                       // NULL once it has been waited for.
    cl_event causes[VXS_WATCHED_EVENTS]; // Commands whose failure spoils a download.
    cl_int failure;

    // A download that needs converting goes from `staged` to `array` when it is waited for.
    vxs_host_rows staged;
    vxs_array array;
    vxs_layout layout;
} vxs_pending_transfer;

typedef struct vxs_async_transfer {
    vxs_pending_transfer pending;
    bool is_pending;   // The volume's state does not yet reflect how the transfer ended.
    cl_event hold;     // Ends a transfer that uses the front copy, until kernels wait for it.
    cl_event last_use; // Follows the kernels that have used the volume, unless `is_used_since`.
    bool is_used_since;
    vxs_snapshot snapshot;
    vxs_host_memory staging;
} vxs_async_transfer;

// Waits for the latest transfer, and says whether it succeeded. Needs no lock on the context.
bool vxs_async_wait(vxs_volume *vol);

// Also reports a failure, once, and marks what it spoilt.
vxs_status vxs_async_complete(vxs_volume *vol);

// Why vxs_async_wait() returned false. It does so until the next transfer, or until cleared.
vxs_status vxs_async_failure(vxs_volume *vol);
void vxs_async_clear_failure(vxs_volume *vol);

// Call before enqueueing a command that uses the volume on the context's queue.
void vxs_async_order(vxs_volume *vol, bool writes);

void vxs_async_free(vxs_volume *vol);
