// Starts asynchronous transfers. volume/pending.h waits for them.
#include "runtime/transfer/transfer.h"
#include "runtime/volume/placement.h"

// Enqueues one marker, and makes it the `last_use` of every volume that was used since the previous
// marker. An upload then waits only for kernels that use its own volume, and launches need no event
// of their own for that.
static vxs_status mark_uses(vxs_context *ctx)
{
    cl_event marker;
    VXS_TRY(vxs_queue_mark(&ctx->device.queue, &marker));
    for (vxs_volume *vol = ctx->volumes; vol; vol = vol->next) {
        if (!vol->async.is_used_since)
            continue;
        vxs_event_release(&vol->async.last_use);
        vol->async.last_use = vxs_event_retain(marker);
        vol->async.is_used_since = false;
    }
    vxs_event_release(&marker);
    return VXS_OK;
}

static vxs_status stage(vxs_volume *vol, vxs_array array, vxs_direction direction,
                        vxs_host_rows *rows)
{
    const vxs_layout *layout = &vol->layout;
    const vxs_region all = vxs_whole_region(layout);
    *rows = vxs_staging_rows(layout, &all);
    const uint64_t bytes = vxs_mul(rows->slice_bytes, all.size[2]);
    if (!vxs_host_memory_reserve(&vol->ctx->device, bytes, &vol->async.staging))
        return vxs_fail(VXS_ERR_NO_MEMORY, "volume '%s': no room to convert %s on the host",
                        vol->label, vxs_bytes_text(bytes).text);
    rows->first = vol->async.staging.data;
    if (direction == VXS_TO_DEVICE) {
        vxs_staging_clear_padding(layout, &all, *rows);
        vxs_staging_convert(layout, &all, array, *rows, direction);
    }
    return VXS_OK;
}

// Starts the copy once `gate`, which may be NULL, has ended.
static vxs_status send(vxs_volume *vol, cl_mem memory, vxs_host_rows rows, vxs_direction direction,
                       cl_event gate)
{
    vxs_device *device = &vol->ctx->device;
    vxs_queue *queue = &vol->ctx->device.transfer_queues[direction];
    const vxs_layout *layout = &vol->layout;
    const vxs_region region = vxs_widen_region(layout, vxs_whole_region(layout));
    if (gate)
        vxs_queue_follow(queue, gate);
    vxs_status status =
        vxs_memory_transfer(device, queue, memory, layout, &region, rows, direction);
    if (status == VXS_OK) // Another queue may wait only for a command that has been flushed.
        status = vxs_queue_submit(queue, "starting a transfer");
    if (status != VXS_OK) {
        vxs_queue_drain(queue);
        device->queue.is_lost |= queue->is_lost;
    }
    return status;
}

static vxs_status send_up(vxs_volume *vol, vxs_host_rows rows)
{
    vxs_status status = mark_uses(vol->ctx);
    if (status == VXS_OK)
        status = send(vol, vol->slabs->front, rows, VXS_TO_DEVICE, vol->async.last_use);
    vol->is_undefined = status != VXS_OK;
    return status;
}

static vxs_status send_down(vxs_volume *vol, vxs_host_rows rows)
{
    vxs_snapshot *snapshot = &vol->async.snapshot;
    cl_mem source = vol->slabs->front;
    if (vxs_snapshot_take(&vol->ctx->device, &vol->layout, source, snapshot))
        source = snapshot->memory;
    cl_event gate;
    VXS_TRY(vxs_queue_mark(&vol->ctx->device.queue, &gate));
    const vxs_status status = send(vol, source, rows, VXS_TO_HOST, gate);
    vxs_event_release(&gate);
    return status;
}

static void record(vxs_volume *vol, vxs_array array, vxs_host_rows staged, vxs_direction direction)
{
    vxs_async_transfer *async = &vol->async;
    vxs_pending_transfer *pending = &async->pending;
    const vxs_queue *kernels = &vol->ctx->device.queue;
    const bool is_download = direction == VXS_TO_HOST;
    vxs_mutex_lock(pending->mutex);
    pending->direction = direction;
    pending->done =
        vxs_event_retain(vxs_queue_latest(&vol->ctx->device.transfer_queues[direction]));
    pending->failure = is_download ? kernels->failure : CL_SUCCESS;
    for (size_t i = 0; is_download && i < VXS_WATCHED_EVENTS; i++)
        pending->causes[i] = vxs_event_retain(kernels->watched[i]);
    pending->staged = is_download ? staged : (vxs_host_rows){0};
    pending->array = array;
    pending->layout = vol->layout;
    cl_event *follower =
        is_download && async->snapshot.memory ? &async->snapshot.reader : &async->hold;
    vxs_event_release(follower);
    *follower = vxs_event_retain(pending->done);
    vxs_mutex_unlock(pending->mutex);
    async->is_pending = true;
}

vxs_status vxs_transfer_begin(vxs_volume *vol, vxs_array array, vxs_direction direction)
{
    vxs_queue *queue;
    VXS_TRY(vxs_queue_check(&vol->ctx->device.queue));
    VXS_TRY(vxs_device_transfer_queue(&vol->ctx->device, direction, &queue));

    const vxs_region all = vxs_whole_box(vol);
    vxs_host_rows staged = {0};
    if (!vxs_array_is_direct(&vol->layout, &all, array))
        VXS_TRY(stage(vol, array, direction, &staged));
    if (direction == VXS_TO_DEVICE)
        VXS_TRY(vxs_placement_allocate(vol, (vxs_range){0, all.size[2]}, true));
    if (!vxs_volume_is_whole(vol)) { // The device had no memory for it.
        vxs_host_memory_free(&vol->ctx->device, &vol->async.staging);
        vxs_async_clear_failure(vol);
        return vxs_transfer(vol, &all, array, direction);
    }
    const vxs_host_rows rows = staged.first ? staged : vxs_array_rows(array);
    VXS_TRY(direction == VXS_TO_DEVICE ? send_up(vol, rows) : send_down(vol, rows));
    record(vol, array, staged, direction);
    return VXS_OK;
}
