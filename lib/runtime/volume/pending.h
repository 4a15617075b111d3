// Asynchronous transfers of a whole volume. They overlap with kernels, using one queue for each
// direction. A volume has at most one pending transfer, and events order it against the kernels
// that use the same volume.
#pragma once

#include "runtime/memory/budget.h"
#include "runtime/memory/staging.h"
#include "support/os.h"

// Has its own mutex, so that one thread can wait for a transfer while another runs a kernel. Never
// lock the context's mutex while holding this one.
typedef struct vxs_pending_transfer {
    vxs_mutex *mutex;
    vxs_direction direction;
    cl_event done;                       // NULL once it has been waited for.
    cl_event causes[VXS_WATCHED_EVENTS]; // Earlier commands. If one fails, so does the download.
    cl_int failure;

    // A download that needs converting arrives in `staged`. The wait converts it into `array`.
    vxs_host_rows staged;
    vxs_array array;
    vxs_layout layout;
} vxs_pending_transfer;

typedef struct vxs_async_transfer {
    vxs_pending_transfer pending;
    bool is_pending; // vxs_async_complete() has not yet processed the transfer's result.
    // The end of a transfer that uses the front copy. NULL once the kernels' queue waits for it.
    cl_event hold;
    // Completes after the kernels that use the volume. It is out of date if `is_used_since`.
    cl_event last_use;
    bool is_used_since;
    vxs_snapshot snapshot;
    vxs_host_memory staging;
} vxs_async_transfer;

// Waits for the latest transfer, and returns whether it succeeded. Needs no lock on the context.
bool vxs_async_wait(vxs_volume *vol);

// Waits too. A failure is reported once, and marks the transfer's destination as invalid.
vxs_status vxs_async_complete(vxs_volume *vol);

// The error for which vxs_async_wait() returned false. That error stays until the next transfer, or
// until it is cleared.
vxs_status vxs_async_failure(vxs_volume *vol);
void vxs_async_clear_failure(vxs_volume *vol);

// Call before enqueueing a command that uses the volume on the context's queue.
void vxs_async_order(vxs_volume *vol, bool writes);

void vxs_async_free(vxs_volume *vol);
