#include "runtime/scratch.h"

#include <string.h>

#include "support/checked.h"

static void drop(vxs_scratch *scratch)
{
    vxs_volume_destroy(scratch->volume);
    scratch->volume = NULL;
}

vxs_status vxs_scratch_take(const vxs_volume *like, const uint32_t size[3], size_t number,
                            vxs_volume **out)
{
    vxs_scratch *scratch = &like->ctx->scratch[number];
    const vxs_volume_info *old = vxs_volume_describe(scratch->volume);
    if (old && (old->nx != size[0] || old->ny != size[1] || old->nz != size[2] ||
                old->channels != like->info.channels))
        drop(scratch);
    if (!scratch->volume)
        VXS_TRY(
            vxs_volume_create(like->ctx,
                              VXS_VOLUME_DESC(.nx = size[0], .ny = size[1], .nz = size[2],
                                              .channels = like->info.channels, .label = "scratch"),
                              &scratch->volume));
    scratch->is_taken = true;
    *out = scratch->volume;
    vxs_volume_assign_boundary(*out, &like->boundary);
    return VXS_OK;
}

void vxs_scratch_return(vxs_context *ctx)
{
    for (size_t i = 0; i < VXS_LENGTH(ctx->scratch); i++)
        ctx->scratch[i].is_taken = false;
}

void vxs_scratch_make_room(vxs_context *ctx, uint64_t bytes)
{
    for (size_t i = 0; i < VXS_LENGTH(ctx->scratch); i++)
        if (!ctx->scratch[i].is_taken &&
            vxs_add(ctx->device.booked_bytes, bytes) > ctx->device.limits.max_memory)
            drop(&ctx->scratch[i]);
}
