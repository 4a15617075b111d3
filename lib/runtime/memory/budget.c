#include "runtime/memory/budget.h"

#include "support/checked.h"

bool vxs_budget_has_room(const vxs_device *device, uint64_t bytes)
{
    return vxs_add(device->reserved_bytes, bytes) <= device->limits.max_memory;
}

vxs_status vxs_budget_check(const vxs_device *device, uint64_t bytes, const char *what,
                            bool keep_whole)
{
    if (vxs_budget_has_room(device, bytes))
        return VXS_OK;
    return vxs_fail(VXS_ERR_TOO_LARGE,
                    "%s needs %s, which makes %s in all, and this device allows %s; %s, or use a "
                    "smaller size or stored type",
                    what, vxs_bytes_text(bytes).text,
                    vxs_bytes_text(vxs_add(device->reserved_bytes, bytes)).text,
                    vxs_bytes_text(device->limits.max_memory).text,
                    keep_whole ? "turn off keep_whole, which forbids streaming from host memory"
                               : "destroy other volumes");
}

void vxs_budget_reserve(vxs_device *device, uint64_t bytes)
{
    device->reserved_bytes += bytes;
    while (device->snapshots && !vxs_budget_has_room(device, device->snapshot_bytes))
        vxs_snapshot_free(device, device->snapshots);
}

bool vxs_snapshot_take(vxs_device *device, const vxs_layout *layout, cl_mem memory,
                       vxs_snapshot *snapshot)
{
    if (snapshot->bytes != layout->bytes) {
        vxs_snapshot_free(device, snapshot);
        // Where the device shares the host's memory, a snapshot would take as long as the download.
        if (device->facts.shares_host_memory ||
            !vxs_budget_has_room(device, vxs_add(device->snapshot_bytes, layout->bytes)) ||
            vxs_memory_create_uncleared(device, layout, &snapshot->memory) != VXS_OK)
            return false;
        snapshot->bytes = layout->bytes;
        snapshot->next = device->snapshots;
        device->snapshots = snapshot;
        device->snapshot_bytes += layout->bytes;
    }
    if (vxs_memory_copy(device, layout, memory, snapshot->memory) == VXS_OK)
        return true;
    vxs_snapshot_free(device, snapshot); // Some drivers allocate only at first use.
    return false;
}

void vxs_snapshot_free(vxs_device *device, vxs_snapshot *snapshot)
{
    if (!snapshot->memory)
        return;
    vxs_snapshot **place = &device->snapshots;
    while (*place != snapshot)
        place = &(*place)->next;
    *place = snapshot->next;
    vxs_event_finish(&snapshot->reader); // The download reports its own failure.
    vxs_memory_release(&snapshot->memory);
    device->snapshot_bytes -= snapshot->bytes;
    *snapshot = (vxs_snapshot){0};
}
