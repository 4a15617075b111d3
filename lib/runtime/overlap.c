#include "runtime/overlap.h"

#include "runtime/volume.h"
#include "support/checked.h"

// Waiting ----------------------------------------------------------------------------------------

static void note_end(vxs_flight *flight, cl_event *event)
{
    const cl_int failure = vxs_event_finish(event);
    if (flight->failure == CL_SUCCESS)
        flight->failure = failure;
}

static void complete(vxs_flight *flight)
{
    note_end(flight, &flight->done);
    for (size_t i = 0; i < VXS_WATCHED_EVENTS; i++)
        note_end(flight, &flight->causes[i]);
    if (flight->staged.first && flight->failure == CL_SUCCESS) {
        const vxs_region all = vxs_whole_region(&flight->layout);
        vxs_staging_convert(&flight->layout, &all, flight->array, flight->staged, VXS_TO_HOST);
    }
}

static cl_int await_failure(vxs_flight *flight)
{
    vxs_mutex_lock(flight->mutex);
    if (flight->done)
        complete(flight);
    const cl_int failure = flight->failure;
    vxs_mutex_unlock(flight->mutex);
    return failure;
}

bool vxs_overlap_await(vxs_volume *vol)
{
    return await_failure(&vol->overlap.flight) == CL_SUCCESS;
}

vxs_status vxs_overlap_failure(vxs_volume *vol)
{
    vxs_flight *flight = &vol->overlap.flight;
    VXS_TRY(vxs_queue_check(&vol->ctx->device.queue));
    const vxs_status status =
        vxs_cl_check(await_failure(flight), flight->direction == VXS_TO_DEVICE
                                                ? "uploading it"
                                                : "downloading it, or in a kernel before that");
    return status == VXS_OK ? status
                            : vxs_fail(status, "volume '%s': %s", vol->label, vxs_last_error());
}

void vxs_overlap_clear_failure(vxs_volume *vol)
{
    vxs_flight *flight = &vol->overlap.flight;
    vxs_mutex_lock(flight->mutex);
    flight->failure = CL_SUCCESS;
    vxs_mutex_unlock(flight->mutex);
}

vxs_status vxs_overlap_land(vxs_volume *vol)
{
    vxs_overlap *overlap = &vol->overlap;
    if (!overlap->is_pending)
        return VXS_OK;
    const bool succeeded = vxs_overlap_await(vol);
    overlap->is_pending = false;
    vxs_event_release(&overlap->hold);
    if (succeeded)
        return VXS_OK;
    if (overlap->flight.direction == VXS_TO_DEVICE)
        vol->is_undefined = true;
    else
        vol->host.is_outdated = true;
    VXS_TRY(vxs_context_settle(vol->ctx)); // Kernels may have caused it, or suffered from it.
    return vxs_overlap_failure(vol);
}

// Ordering ---------------------------------------------------------------------------------------

void vxs_overlap_order(vxs_volume *vol, bool writes)
{
    vxs_overlap *overlap = &vol->overlap;
    overlap->is_used_since = true;
    const bool is_upload = overlap->flight.direction == VXS_TO_DEVICE;
    if (!overlap->hold || !(writes || is_upload))
        return;
    vxs_queue *queue = &vol->ctx->device.queue;
    vxs_queue_follow(queue, overlap->hold);
    if (is_upload) // What kernels make of a failed upload is undefined too.
        vxs_queue_watch(queue, vxs_event_retain(overlap->hold), NULL);
    vxs_event_release(&overlap->hold);
}

// One marker serves every volume that was used since the last. So an upload need not wait for the
// latest kernels unless they use its volume, and runs pay nothing for knowing that.
static vxs_status mark_uses(vxs_context *ctx)
{
    cl_event marker;
    VXS_TRY(vxs_queue_mark(&ctx->device.queue, &marker));
    for (vxs_volume *vol = ctx->volumes; vol; vol = vol->next) {
        if (!vol->overlap.is_used_since)
            continue;
        vxs_event_release(&vol->overlap.last_use);
        vol->overlap.last_use = vxs_event_retain(marker);
        vol->overlap.is_used_since = false;
    }
    vxs_event_release(&marker);
    return VXS_OK;
}

// Snapshots --------------------------------------------------------------------------------------

static bool has_room(const vxs_context *ctx, uint64_t bytes)
{
    return vxs_add(ctx->device.booked_bytes + ctx->snapshot_bytes, bytes) <=
           ctx->device.limits.max_memory;
}

void vxs_overlap_free_snapshot(vxs_volume *vol)
{
    vxs_memory_release(&vol->overlap.snapshot);
    vol->ctx->snapshot_bytes -= vol->overlap.snapshot_bytes;
    vol->overlap.snapshot_bytes = 0;
}

void vxs_overlap_make_room(vxs_context *ctx, uint64_t bytes)
{
    for (vxs_volume *vol = ctx->volumes; vol && !has_room(ctx, bytes); vol = vol->next) {
        if (!vol->overlap.snapshot)
            continue;
        vxs_overlap_await(vol);
        vxs_overlap_free_snapshot(vol);
    }
}

// False if the download must read the volume itself. Where the device shares the host's memory,
// a snapshot would take as long as the download.
static bool take_snapshot(vxs_volume *vol)
{
    vxs_context *ctx = vol->ctx;
    vxs_overlap *overlap = &vol->overlap;
    const vxs_layout *layout = &vol->slab.layout;
    if (overlap->snapshot_bytes != layout->bytes) {
        vxs_overlap_free_snapshot(vol);
        if (ctx->device.facts.shares_host_memory || !has_room(ctx, layout->bytes) ||
            vxs_memory_create_uncleared(&ctx->device, layout, &overlap->snapshot) != VXS_OK)
            return false;
        overlap->snapshot_bytes = layout->bytes;
        ctx->snapshot_bytes += layout->bytes;
    }
    if (vxs_memory_copy(&ctx->device, layout, vol->slab.front, overlap->snapshot) == VXS_OK)
        return true;
    vxs_overlap_free_snapshot(vol); // Some drivers allocate only now.
    return false;
}

// Beginning --------------------------------------------------------------------------------------

static vxs_status stage(vxs_volume *vol, vxs_array array, vxs_direction direction,
                        vxs_host_rows *rows)
{
    const vxs_layout *layout = &vol->slab.layout;
    const vxs_region all = vxs_whole_region(layout);
    *rows = vxs_staging_rows(layout, &all);
    const uint64_t bytes = vxs_mul(rows->slice_bytes, all.size[2]);
    if (!vxs_host_memory_reserve(&vol->ctx->device, bytes, &vol->overlap.staging))
        return vxs_fail(VXS_ERR_NO_MEMORY, "volume '%s': no room to convert %s on the host",
                        vol->label, vxs_bytes_text(bytes).text);
    rows->first = vol->overlap.staging.data;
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
    vxs_queue *queue = &vol->ctx->transfer_queues[direction];
    const vxs_layout *layout = &vol->slab.layout;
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
    VXS_TRY(vxs_volume_allocate_to_fill(vol));
    vxs_status status = mark_uses(vol->ctx);
    if (status == VXS_OK)
        status = send(vol, vol->slab.front, rows, VXS_TO_DEVICE, vol->overlap.last_use);
    vol->is_undefined = status != VXS_OK;
    return status;
}

static vxs_status send_down(vxs_volume *vol, vxs_host_rows rows)
{
    cl_mem source = take_snapshot(vol) ? vol->overlap.snapshot : vol->slab.front;
    cl_event gate;
    VXS_TRY(vxs_queue_mark(&vol->ctx->device.queue, &gate));
    const vxs_status status = send(vol, source, rows, VXS_TO_HOST, gate);
    vxs_event_release(&gate);
    return status;
}

static void record_flight(vxs_volume *vol, vxs_array array, vxs_host_rows staged,
                          vxs_direction direction)
{
    vxs_overlap *overlap = &vol->overlap;
    vxs_flight *flight = &overlap->flight;
    const vxs_queue *kernels = &vol->ctx->device.queue;
    const bool is_download = direction == VXS_TO_HOST;
    vxs_mutex_lock(flight->mutex);
    flight->direction = direction;
    flight->done = vxs_event_retain(vxs_queue_latest(&vol->ctx->transfer_queues[direction]));
    flight->failure = is_download ? kernels->failure : CL_SUCCESS;
    for (size_t i = 0; is_download && i < VXS_WATCHED_EVENTS; i++)
        flight->causes[i] = vxs_event_retain(kernels->watched[i]);
    flight->staged = is_download ? staged : (vxs_host_rows){0};
    flight->array = array;
    flight->layout = vol->slab.layout;
    overlap->hold = is_download && overlap->snapshot ? NULL : vxs_event_retain(flight->done);
    vxs_mutex_unlock(flight->mutex);
    overlap->is_pending = true;
}

vxs_status vxs_overlap_begin(vxs_volume *vol, vxs_array array, vxs_direction direction)
{
    vxs_queue *queue;
    VXS_TRY(vxs_queue_check(&vol->ctx->device.queue));
    VXS_TRY(vxs_context_transfer_queue(vol->ctx, direction, &queue));

    const vxs_region all = vxs_whole_region(&vol->slab.layout);
    vxs_host_rows staged = {0};
    if (!vxs_array_is_direct(&vol->slab.layout, &all, array))
        VXS_TRY(stage(vol, array, direction, &staged));
    const vxs_host_rows rows = staged.first ? staged : vxs_array_rows(array);
    VXS_TRY(direction == VXS_TO_DEVICE ? send_up(vol, rows) : send_down(vol, rows));
    record_flight(vol, array, staged, direction);
    return VXS_OK;
}

void vxs_overlap_free(vxs_volume *vol)
{
    vxs_overlap *overlap = &vol->overlap;
    overlap->flight.staged.first = NULL; // Nobody will read the result.
    vxs_overlap_await(vol);
    vxs_event_release(&overlap->hold);
    vxs_event_release(&overlap->last_use);
    vxs_overlap_free_snapshot(vol);
    vxs_host_memory_free(&vol->ctx->device, &overlap->staging);
    vxs_mutex_destroy(overlap->flight.mutex);
}
