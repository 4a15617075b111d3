// A device's memory budget. Memory is reserved in it before the driver is asked for any.
#pragma once

#include "device/memory.h"

// A copy that a download reads, so that kernels may write the original meanwhile. Snapshots use
// only what nothing else has reserved, and are freed when that is needed.
typedef struct vxs_snapshot {
    struct vxs_snapshot *next;
    cl_mem memory; // NULL if there is none.
    uint64_t bytes;
    cl_event reader; // Ends the latest download from it.
} vxs_snapshot;

bool vxs_budget_has_room(const vxs_device *device, uint64_t bytes);

// Refuses if `bytes` more would exceed the budget. `what` begins the message.
vxs_status vxs_budget_check(const vxs_device *device, uint64_t bytes, const char *what);

// The caller has checked that there is room.
void vxs_budget_reserve(vxs_device *device, uint64_t bytes);

// Starts to copy `memory`. False if the download must read the original.
bool vxs_snapshot_take(vxs_device *device, const vxs_layout *layout, cl_mem memory,
                       vxs_snapshot *snapshot);
void vxs_snapshot_free(vxs_device *device, vxs_snapshot *snapshot);
