#include "device/launch_lock.h"

#include "support/os.h"

static vxs_device *devices; // Under the process lock.

void vxs_launch_lock_add(vxs_device *device)
{
    if (!device->facts.quirks.shared_kernels)
        return;
    vxs_process_lock();
    device->next_in_process = devices;
    devices = device;
    vxs_process_unlock();
}

void vxs_launch_lock_remove(const vxs_device *device)
{
    if (!device->facts.quirks.shared_kernels)
        return;
    vxs_process_lock();
    vxs_device **link = &devices;
    while (*link && *link != device)
        link = &(*link)->next_in_process;
    if (*link)
        *link = device->next_in_process;
    vxs_process_unlock();
}

// A failure is left for each queue's owner to find in its events.
static void finish_all_unless_alone(const vxs_device *device)
{
    if (devices == device && !device->next_in_process)
        return;
    for (const vxs_device *other = devices; other; other = other->next_in_process)
        vxs_cl.clFinish(other->queue.handle);
}

void vxs_launch_lock(const vxs_device *device, bool exclusive)
{
    if (!device->facts.quirks.shared_kernels)
        return;
    vxs_process_lock();
    if (exclusive)
        finish_all_unless_alone(device);
}

void vxs_launch_unlock(const vxs_device *device, bool exclusive)
{
    if (!device->facts.quirks.shared_kernels)
        return;
    if (exclusive)
        finish_all_unless_alone(device);
    vxs_process_unlock();
}
