// Keeps queues apart at the moments when PoCL before 6.0 would abort the process.
//
// PoCL has one table of loaded kernels for all queues. It adds a second record of a kernel for a
// larger grid, or when the program's binary is read. A launch of that kernel that is running on
// another queue then releases the wrong record. Its own hash decides what is the same kernel.
//
// These do nothing on a device without the quirk `shared_kernels`.
#pragma once

#include "device/device.h"

// The devices whose queues are waited for. One that the caller's own commands or events can hold
// back must not be among them, since the thread that would release it may be the one that waits.
void vxs_launch_lock_add(vxs_device *device);
void vxs_launch_lock_remove(const vxs_device *device); // Accepts one that is not there.

// Put these around each launch and each read of a binary. If it may add a record, pass `exclusive`
// to both: it then begins after the other queues' work, and ends before their next launch.
void vxs_launch_lock(const vxs_device *device, bool exclusive);
void vxs_launch_unlock(const vxs_device *device, bool exclusive);
