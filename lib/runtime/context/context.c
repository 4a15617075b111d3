#include "runtime/context/context.h"

#include "device/launch_lock.h"

const vxs_device_info *vxs_context_device(const vxs_context *ctx)
{
    return ctx ? &ctx->device.facts.info : NULL;
}

const vxs_context_info *vxs_context_describe(const vxs_context *ctx)
{
    return ctx ? &ctx->info : NULL;
}

vxs_status vxs_context_finish_transfers(vxs_context *ctx, vxs_direction direction)
{
    for (size_t i = 0; i < ctx->device_count; i++)
        if (ctx->devices[i]->transfer_queues[direction].handle)
            VXS_TRY(vxs_queue_finish(&ctx->devices[i]->transfer_queues[direction]));
    return VXS_OK;
}

vxs_status vxs_context_launch(vxs_context *ctx, vxs_device *device, const vxs_arguments *arguments,
                              const vxs_grid *grid, bool is_brief, vxs_profile_info *profile)
{
    VXS_TRY(vxs_entry_launch(device, arguments, grid, is_brief, &profile->seconds));
    profile->launches++;
    ctx->launches++;
    return VXS_OK;
}

uint64_t vxs_context_count(vxs_context *ctx, uint32_t counter)
{
    if (!ctx)
        return 0;
    vxs_mutex_lock(ctx->mutex);
    uint64_t counts[] = {
        [VXS_COUNT_HOST_BYTES] = ctx->host_bytes,
        [VXS_COUNT_LAUNCHES] = ctx->launches,
        [VXS_COUNT_TUNING_MICROSECONDS] = (uint64_t)(1e6 * ctx->tuning_seconds),
        [VXS_COUNT_COMPILE_MICROSECONDS] = 0,
    };
    for (size_t i = 0; i < ctx->device_count; i++) {
        const vxs_device *device = ctx->devices[i];
        counts[VXS_COUNT_UPLOADED_BYTES] += device->uploaded_bytes;
        counts[VXS_COUNT_DOWNLOADED_BYTES] += device->downloaded_bytes;
        counts[VXS_COUNT_DEVICE_BYTES] += device->reserved_bytes + device->snapshot_bytes;
        counts[VXS_COUNT_COMPILATIONS] += device->compilations;
        counts[VXS_COUNT_COMPILE_MICROSECONDS] += (uint64_t)(1e6 * device->compile_seconds);
    }
    vxs_mutex_unlock(ctx->mutex);
    return counter < VXS_LENGTH(counts) ? counts[counter] : 0;
}

cl_context vxs_opencl_context(const vxs_context *ctx)
{
    return ctx ? ctx->device.context : NULL;
}

cl_device_id vxs_opencl_device(const vxs_context *ctx)
{
    return ctx ? ctx->device.facts.device : NULL;
}

cl_command_queue vxs_opencl_queue(const vxs_context *ctx)
{
    if (!ctx)
        return NULL;
    vxs_launch_lock_remove(&ctx->device);
    return ctx->device.queue.handle;
}
