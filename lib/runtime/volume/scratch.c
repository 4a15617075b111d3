#include "runtime/volume/scratch.h"

#include <string.h>

#include "runtime/volume/create.h"

static void drop(vxs_scratch *scratch)
{
    vxs_volume_remove(scratch->volume);
    scratch->volume = NULL;
}

void vxs_scratch_begin(vxs_context *ctx)
{
    ctx->scratch_scope++;
}

void vxs_scratch_end(vxs_context *ctx)
{
    for (size_t i = 0; i < VXS_LENGTH(ctx->scratch); i++)
        if (ctx->scratch[i].scope == ctx->scratch_scope)
            ctx->scratch[i].scope = 0;
    ctx->scratch_scope--;
}

// Ranks an idle entry for reuse. A volume that matches is best. Failing that, the largest idle one
// is replaced, so that the pool never has more volumes than were once in use together.
static uint64_t merit(const vxs_volume *vol, const vxs_volume_desc *wanted)
{
    if (!vol)
        return 0;
    const uint32_t size[3] = {wanted->nx, wanted->ny, wanted->nz};
    const bool matches = memcmp(vxs_volume_size(vol), size, sizeof size) == 0 &&
                         vol->info.channels == wanted->channels && vol->info.type == wanted->type;
    return matches ? UINT64_MAX : vol->info.bytes + 1;
}

bool vxs_scratch_has(const vxs_context *ctx, const uint32_t size[3], uint32_t channels,
                     uint32_t type)
{
    const vxs_volume_desc *wanted = VXS_VOLUME_DESC(.nx = size[0], .ny = size[1], .nz = size[2],
                                                    .channels = channels, .type = type);
    for (const vxs_scratch *s = ctx->scratch; s < ctx->scratch + VXS_LENGTH(ctx->scratch); s++)
        if (!s->scope && merit(s->volume, wanted) == UINT64_MAX)
            return true;
    return false;
}

vxs_status vxs_scratch_take(vxs_context *ctx, const uint32_t size[3], uint32_t channels,
                            uint32_t type, vxs_volume **out)
{
    const vxs_volume_desc *wanted =
        VXS_VOLUME_DESC(.nx = size[0], .ny = size[1], .nz = size[2], .channels = channels,
                        .type = type, .label = "scratch");
    vxs_scratch *best = NULL;
    for (vxs_scratch *s = ctx->scratch; s < ctx->scratch + VXS_LENGTH(ctx->scratch); s++)
        if (!s->scope && (!best || merit(s->volume, wanted) > merit(best->volume, wanted)))
            best = s;
    if (!best)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "all %zu scratch volumes are in use; operations are nested too deeply",
                        VXS_LENGTH(ctx->scratch));
    if (merit(best->volume, wanted) != UINT64_MAX) {
        drop(best);
        VXS_TRY(vxs_volume_create(ctx, wanted, &best->volume));
    }
    best->scope = ctx->scratch_scope;
    *out = best->volume;
    return VXS_OK;
}

void vxs_scratch_make_room(vxs_context *ctx, uint64_t bytes)
{
    for (size_t i = 0; i < VXS_LENGTH(ctx->scratch); i++)
        if (!ctx->scratch[i].scope && !vxs_budget_has_room(&ctx->device, bytes))
            drop(&ctx->scratch[i]);
}

uint64_t vxs_scratch_room(vxs_context *ctx)
{
    vxs_scratch_make_room(ctx, UINT64_MAX);
    uint64_t room = 0;
    for (size_t i = 0; i < ctx->device_count; i++) {
        const vxs_device *device = ctx->devices[i];
        const uint64_t limit = device->limits.max_memory;
        room = vxs_add(room, limit - vxs_min(device->reserved_bytes, limit));
    }
    return room;
}
