// A device's memory budget. Memory is reserved in it before the driver is asked for any.
#pragma once

#include "device/memory.h"

// A device-side copy of a volume. An asynchronous download reads it, so that kernels may write the
// original meanwhile. Snapshots use only unreserved memory, and are freed when a reservation needs
// it.
typedef struct vxs_snapshot {
    struct vxs_snapshot *next;
    cl_mem memory; // NULL if there is none.
    uint64_t bytes;
    cl_event reader; // Completes when the latest download from it has finished.
} vxs_snapshot;

bool vxs_budget_has_room(const vxs_device *device, uint64_t bytes);

// Fails if `bytes` more would exceed the budget. `what` is the subject of the error message,
// and `keep_whole` says that the context's option of that name is why the bytes must fit.
vxs_status vxs_budget_check(const vxs_device *device, uint64_t bytes, const char *what,
                            bool keep_whole);

// The caller has checked that there is room.
void vxs_budget_reserve(vxs_device *device, uint64_t bytes);

// Enqueues a copy of `memory` into the snapshot. Returns false if that is impossible or not
// worthwhile, and the download must then read the original.
bool vxs_snapshot_take(vxs_device *device, const vxs_layout *layout, cl_mem memory,
                       vxs_snapshot *snapshot);
void vxs_snapshot_free(vxs_device *device, vxs_snapshot *snapshot);
