#include "runtime/volume/pending.h"

#include "runtime/volume/volume.h"

// Waiting ----------------------------------------------------------------------------------------

static void note_end(vxs_pending_transfer *pending, cl_event *event)
{
    const cl_int failure = vxs_event_finish(event);
    if (pending->failure == CL_SUCCESS)
        pending->failure = failure;
}

static void complete(vxs_pending_transfer *pending)
{
    note_end(pending, &pending->done);
    for (size_t i = 0; i < VXS_WATCHED_EVENTS; i++)
        note_end(pending, &pending->causes[i]);
    if (pending->staged.first && pending->failure == CL_SUCCESS) {
        const vxs_region all = vxs_whole_region(&pending->layout);
        vxs_staging_convert(&pending->layout, &all, pending->array, pending->staged, VXS_TO_HOST);
    }
}

static cl_int await_failure(vxs_pending_transfer *pending)
{
    vxs_mutex_lock(pending->mutex);
    if (pending->done)
        complete(pending);
    const cl_int failure = pending->failure;
    vxs_mutex_unlock(pending->mutex);
    return failure;
}

bool vxs_async_wait(vxs_volume *vol)
{
    return await_failure(&vol->async.pending) == CL_SUCCESS;
}

vxs_status vxs_async_failure(vxs_volume *vol)
{
    vxs_pending_transfer *pending = &vol->async.pending;
    VXS_TRY(vxs_queue_check(&vol->ctx->device.queue));
    const char *doing = pending->direction == VXS_TO_DEVICE
                            ? "uploading it"
                            : "downloading it, or in a kernel before that";
    return vxs_volume_prefix_error(vol->label, vxs_cl_check(await_failure(pending), doing));
}

void vxs_async_clear_failure(vxs_volume *vol)
{
    vxs_pending_transfer *pending = &vol->async.pending;
    vxs_mutex_lock(pending->mutex);
    pending->failure = CL_SUCCESS;
    vxs_mutex_unlock(pending->mutex);
}

vxs_status vxs_async_complete(vxs_volume *vol)
{
    vxs_async_transfer *async = &vol->async;
    if (!async->is_pending)
        return VXS_OK;
    const bool succeeded = vxs_async_wait(vol);
    async->is_pending = false;
    vxs_event_release(&async->hold);
    if (succeeded)
        return VXS_OK;
    if (async->pending.direction == VXS_TO_DEVICE)
        vol->is_undefined = true;
    else
        vol->host.is_outdated = true;
    // The failure may have affected kernels, or come from one.
    VXS_TRY(vxs_context_wait_all(vol->ctx));
    return vxs_async_failure(vol);
}

// Ordering ---------------------------------------------------------------------------------------

void vxs_async_order(vxs_volume *vol, bool writes)
{
    vxs_async_transfer *async = &vol->async;
    async->is_used_since = true;
    const bool is_upload = async->pending.direction == VXS_TO_DEVICE;
    if (!async->hold || !(writes || is_upload))
        return;
    vxs_queue *queue = &vol->ctx->device.queue;
    vxs_queue_follow(queue, async->hold);
    if (is_upload) // If the upload fails, the results of kernels that read it are undefined too.
        vxs_queue_watch(queue, vxs_event_retain(async->hold), NULL);
    vxs_event_release(&async->hold);
}

void vxs_async_free(vxs_volume *vol)
{
    vxs_async_transfer *async = &vol->async;
    async->pending.staged.first = NULL; // Nobody will read the result.
    vxs_async_wait(vol);
    vxs_event_release(&async->hold);
    vxs_event_release(&async->last_use);
    vxs_host_memory_free(&vol->ctx->device, &async->staging);
    vxs_mutex_destroy(async->pending.mutex);
}
