#include "runtime/volume/volume.h"

vxs_status vxs_volume_prefix_error(const char *label, vxs_status status)
{
    if (status != VXS_OK && label)
        return vxs_fail(status, "volume '%s': %s", label, vxs_last_error());
    return status;
}

vxs_context *vxs_volume_context(const vxs_volume *vol)
{
    return vol ? vol->ctx : NULL;
}

vxs_status vxs_volume_check_host_limit(const vxs_volume *vol, uint64_t bytes)
{
    const vxs_context *ctx = vol->ctx;
    if (!ctx->device.has_host_limit)
        return VXS_OK;
    uint64_t all = vxs_add(ctx->host_bytes, bytes);
    for (const vxs_volume *other = ctx->volumes; other; other = other->next)
        for (const vxs_slab *s = other->slabs; s < other->slabs + other->slab_count; s++)
            if (s->device && s->device->facts.shares_host_memory)
                all = vxs_add(all, vxs_slab_allocated_bytes(s));
    if (all <= ctx->device.host_memory)
        return VXS_OK;
    return vxs_fail(VXS_ERR_NO_MEMORY,
                    "volume '%s': %s more on the host would make %s, and this process's memory "
                    "limit leaves %s",
                    vol->label, vxs_bytes_text(bytes).text, vxs_bytes_text(all).text,
                    vxs_bytes_text(ctx->device.host_memory).text);
}

vxs_status vxs_volume_check_defined(const vxs_volume *vol)
{
    VXS_TRY(vxs_queue_check(&vol->ctx->device.queue));
    if (vol->is_undefined)
        return vxs_fail(VXS_ERR_DEVICE,
                        "volume '%s' is undefined, as the device failed while writing it; write or "
                        "upload all of it again",
                        vol->label);
    return VXS_OK;
}

vxs_status vxs_volume_check_writable(const vxs_volume *vol)
{
    if (vol->is_read_only && vol->wrapped_array)
        return vxs_fail(VXS_ERR_INVALID, "volume '%s' wraps a read-only array", vol->label);
    return VXS_OK;
}

void vxs_volume_begin_write(vxs_volume *vol)
{
    vxs_async_order(vol, true);
    vol->is_being_written = true;
    // If the kernel also reads it, an undefined volume was refused earlier.
    vol->is_undefined = false;
    vxs_host_copy_outdate(vol);
}

static void resolve_writes(vxs_context *ctx, bool failed)
{
    ctx->failures += failed;
    for (vxs_volume *vol = ctx->volumes; vol; vol = vol->next) {
        vol->is_undefined |= failed && vol->is_being_written;
        vol->is_being_written = false;
    }
}

vxs_status vxs_context_wait_all(vxs_context *ctx)
{
    vxs_status status = VXS_OK;
    for (size_t i = 0; i < ctx->device_count; i++) {
        const vxs_status finished = vxs_queue_finish(&ctx->devices[i]->queue);
        status = finished == VXS_OK ? status : finished;
    }
    resolve_writes(ctx, status != VXS_OK);
    return status;
}

void vxs_context_drain(vxs_context *ctx)
{
    bool failed = false;
    for (size_t i = 0; i < ctx->device_count; i++) {
        failed |= !vxs_queue_drain(&ctx->devices[i]->queue);
        vxs_queue_drain(&ctx->devices[i]->transfer_queues[VXS_TO_DEVICE]);
        vxs_queue_drain(&ctx->devices[i]->transfer_queues[VXS_TO_HOST]);
    }
    resolve_writes(ctx, failed);
}

static vxs_status finish(vxs_context *ctx)
{
    vxs_status status = vxs_context_wait_all(ctx);
    for (vxs_volume *vol = ctx->volumes; vol; vol = vol->next) {
        const vxs_status completed = vxs_async_complete(vol);
        status = completed == VXS_OK ? status : completed;
    }
    return status;
}

vxs_status vxs_context_finish(vxs_context *ctx)
{
    if (!ctx)
        return vxs_fail(VXS_ERR_INVALID, "finishing needs a context");
    return VXS_LOCKED(ctx, finish(ctx));
}
