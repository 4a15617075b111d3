#include "runtime/context.h"

#include <stdlib.h>

#include "runtime/builtin.h"
#include "runtime/lanes.h"
#include "runtime/load.h"
#include "runtime/profile.h"
#include "runtime/volume.h"
#include "support/desc.h"

static vxs_status open_context(const vxs_context_desc *desc, cl_command_queue queue,
                               vxs_context *ctx)
{
    ctx->owner = ctx->lanes[ctx->lane_count++] = ctx;
    ctx->ranks.link.count = 1;
    ctx->keeps_whole = desc->keep_whole;
    ctx->info = (vxs_context_info){desc->fast_math, desc->keep_whole, desc->log, desc->log_user};
    if (desc->unused)
        return vxs_fail(VXS_ERR_INVALID, "vxs_context_desc.unused must be zero");
    ctx->mutex = vxs_mutex_create();
    if (!ctx->mutex)
        return vxs_fail_memory();
    VXS_TRY(vxs_lanes_open(desc, queue, ctx));
    return desc->kernel_path ? vxs_load_path_list(ctx, desc->kernel_path) : VXS_OK;
}

static vxs_status create_context(const vxs_context_desc *desc, cl_command_queue queue,
                                 vxs_context **out)
{
    if (!out)
        return vxs_fail(VXS_ERR_INVALID, "creating a context needs out");
    *out = NULL;
    vxs_context_desc d;
    VXS_TRY(vxs_desc_copy(desc, "vxs_context_desc", &d, sizeof d));
    vxs_context *ctx = calloc(1, sizeof *ctx);
    if (!ctx)
        return vxs_fail_memory();
    const vxs_status status = open_context(&d, queue, ctx);
    if (status == VXS_OK)
        *out = ctx;
    else
        vxs_context_destroy(ctx);
    return status;
}

vxs_status vxs_context_create(const vxs_context_desc *desc, vxs_context **out)
{
    return create_context(desc, NULL, out);
}

vxs_status vxs_opencl_adopt(cl_command_queue queue, const vxs_context_desc *desc, vxs_context **out)
{
    if (out)
        *out = NULL;
    if (!queue)
        return vxs_fail(VXS_ERR_INVALID, "adopting needs a queue");
    return create_context(desc, queue, out);
}

void vxs_context_destroy(vxs_context *ctx)
{
    if (!ctx)
        return;
    vxs_ranks_leave(&ctx->ranks);
    vxs_context_abandon(ctx);
    while (ctx->kernels)
        vxs_kernel_destroy(ctx->kernels);
    while (ctx->volumes)
        vxs_volume_destroy(ctx->volumes);
    vxs_unload_all(ctx);
    vxs_builtins_free(ctx);
    vxs_lanes_close(ctx);
    vxs_host_memory_free(&ctx->device, &ctx->staging);
    vxs_host_memory_free(&ctx->device, &ctx->results);
    for (size_t i = 0; i < VXS_LENGTH(ctx->transfer_queues); i++)
        vxs_queue_close(&ctx->transfer_queues[i]);
    vxs_device_close(&ctx->device);
    vxs_profile_free(ctx);
    vxs_mutex_destroy(ctx->mutex);
    free(ctx);
}

const vxs_device_info *vxs_context_device(const vxs_context *ctx)
{
    return ctx ? &ctx->device.facts.info : NULL;
}

const vxs_context_info *vxs_context_describe(const vxs_context *ctx)
{
    return ctx ? &ctx->info : NULL;
}

static void resolve_writes(vxs_context *ctx, bool failed)
{
    for (vxs_volume *vol = ctx->volumes; vol; vol = vol->next) {
        vol->is_undefined |= failed && vol->is_being_written;
        vol->is_being_written = false;
    }
}

vxs_status vxs_context_settle(vxs_context *ctx)
{
    vxs_status status = VXS_OK;
    for (size_t i = 0; i < ctx->lane_count; i++) {
        const vxs_status finished = vxs_queue_finish(&ctx->lanes[i]->device.queue);
        status = finished == VXS_OK ? status : finished;
    }
    resolve_writes(ctx, status != VXS_OK);
    return status;
}

void vxs_context_abandon(vxs_context *ctx)
{
    bool failed = false;
    for (size_t i = 0; i < ctx->lane_count; i++) {
        failed |= !vxs_queue_drain(&ctx->lanes[i]->device.queue);
        vxs_queue_drain(&ctx->lanes[i]->transfer_queues[VXS_TO_DEVICE]);
        vxs_queue_drain(&ctx->lanes[i]->transfer_queues[VXS_TO_HOST]);
    }
    resolve_writes(ctx, failed);
}

vxs_status vxs_context_transfer_queue(vxs_context *ctx, vxs_direction direction, vxs_queue **out)
{
    *out = &ctx->transfer_queues[direction];
    return (*out)->handle
               ? VXS_OK
               : vxs_queue_open(ctx->device.context, ctx->device.facts.device, false, *out);
}

vxs_status vxs_context_finish_transfers(vxs_context *ctx, vxs_direction direction)
{
    for (size_t i = 0; i < ctx->lane_count; i++)
        if (ctx->lanes[i]->transfer_queues[direction].handle)
            VXS_TRY(vxs_queue_finish(&ctx->lanes[i]->transfer_queues[direction]));
    return VXS_OK;
}

static vxs_status finish(vxs_context *ctx)
{
    vxs_status status = vxs_context_settle(ctx);
    for (vxs_volume *vol = ctx->volumes; vol; vol = vol->next) {
        const vxs_status landed = vxs_overlap_land(vol);
        status = landed == VXS_OK ? status : landed;
    }
    return status;
}

vxs_status vxs_context_finish(vxs_context *ctx)
{
    if (!ctx)
        return vxs_fail(VXS_ERR_INVALID, "finishing needs a context");
    return VXS_LOCKED(ctx, finish(ctx));
}

static uint64_t count_on_lane(const vxs_context *ctx, uint32_t counter)
{
    const uint64_t counts[] = {
        [VXS_COUNT_UPLOADED_BYTES] = ctx->device.uploaded_bytes,
        [VXS_COUNT_DOWNLOADED_BYTES] = ctx->device.downloaded_bytes,
        [VXS_COUNT_DEVICE_BYTES] = ctx->device.booked_bytes + ctx->snapshot_bytes,
        [VXS_COUNT_HOST_BYTES] = ctx->host_bytes,
        [VXS_COUNT_LAUNCHES] = ctx->launches,
        [VXS_COUNT_COMPILATIONS] = ctx->device.compilations,
        [VXS_COUNT_TUNING_MICROSECONDS] = (uint64_t)(1e6 * ctx->tuning_seconds),
    };
    return counter < VXS_LENGTH(counts) ? counts[counter] : 0;
}

uint64_t vxs_context_count(vxs_context *ctx, uint32_t counter)
{
    if (!ctx)
        return 0;
    uint64_t count = 0;
    vxs_mutex_lock(ctx->mutex);
    for (size_t i = 0; i < ctx->lane_count; i++)
        count += count_on_lane(ctx->lanes[i], counter);
    vxs_mutex_unlock(ctx->mutex);
    return count;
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
    return ctx ? ctx->device.queue.handle : NULL;
}
