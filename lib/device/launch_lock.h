// Works around a race in PoCL before 6.0, which aborts the process.
//
// PoCL has one table of loaded kernels for all queues, keyed by its own hash. It adds a second
// record of a kernel for a larger grid, or when the program's binary is read. A launch of that
// kernel that is running on another queue then releases the wrong record.
//
// These functions do nothing on a device without the quirk `shared_kernels`.
#pragma once

#include "device/device.h"

// Adds a device to those whose queues an exclusive lock waits for. Do not add an adopted queue: the
// caller's own events can hold it back, and the waiting thread may be the one that would release
// it.
void vxs_launch_lock_add(vxs_device *device);
void vxs_launch_lock_remove(const vxs_device *device); // Accepts one that was never added.

// Put these around each launch and each read of a binary. If that call may add a record, pass
// `exclusive` to both. It then begins after the other queues' work, and ends before their next
// launch.
void vxs_launch_lock(const vxs_device *device, bool exclusive);
void vxs_launch_unlock(const vxs_device *device, bool exclusive);
