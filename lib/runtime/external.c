#include "runtime/external.h"

#include <inttypes.h>
#include <stdlib.h>

#include "device/external.h"
#include "runtime/launch/pixels.h"
#include "runtime/transfer/host_access.h"
#include "runtime/volume/placement.h"
#include "runtime/volume/scratch.h"
#include "support/desc.h"

struct vxs_external {
    vxs_context *ctx; // NULL once that is destroyed.
    vxs_external *next;
    vxs_imported imported;
    uint64_t bytes;
};

static vxs_status import(vxs_context *ctx, int fd, vxs_external *memory)
{
    vxs_device *device = &ctx->device;
    const uint64_t most = vxs_min(device->limits.max_alloc, SIZE_MAX);
    if (memory->bytes > most)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "external memory of %s must be one allocation, and this device allows %s",
                        vxs_bytes_text(memory->bytes).text, vxs_bytes_text(most).text);
    vxs_scratch_make_room(ctx, memory->bytes);
    VXS_TRY(vxs_budget_check(device, memory->bytes, "external memory", false));
    VXS_TRY(vxs_imported_create(device, fd, (size_t)memory->bytes, &memory->imported));
    vxs_budget_reserve(device, memory->bytes);
    device->imported_bytes += memory->bytes;
    memory->next = ctx->externals;
    ctx->externals = memory;
    ctx->revision++;
    return VXS_OK;
}

vxs_status vxs_external_import_fd(vxs_context *ctx, int fd, uint64_t bytes, vxs_external **out)
{
    if (out)
        *out = NULL;
    if (!ctx || fd < 0 || !bytes || !out)
        return vxs_fail(VXS_ERR_INVALID, "importing memory needs ctx, fd, bytes and out");
    vxs_external *memory = malloc(sizeof *memory);
    if (!memory)
        return vxs_fail_memory();
    *memory = (vxs_external){.ctx = ctx, .bytes = bytes};
    const vxs_status status = VXS_LOCKED(ctx, import(ctx, fd, memory));
    if (status == VXS_OK)
        *out = memory;
    else
        free(memory);
    return status;
}

// No command can still be using the memory, because every copy waits for its own completion.
static void detach(vxs_context *ctx, vxs_external *memory)
{
    vxs_external **place = &ctx->externals;
    while (*place != memory)
        place = &(*place)->next;
    *place = memory->next;
    vxs_memory_release(&memory->imported.buffer);
    ctx->device.reserved_bytes -= memory->bytes;
    ctx->device.imported_bytes -= memory->bytes;
    ctx->revision++;
    memory->ctx = NULL;
}

void vxs_externals_detach(vxs_context *ctx)
{
    while (ctx->externals)
        detach(ctx, ctx->externals);
}

void vxs_external_destroy(vxs_external *memory)
{
    vxs_context *ctx = memory ? memory->ctx : NULL;
    if (ctx) {
        vxs_mutex_lock(ctx->mutex);
        detach(ctx, memory);
        vxs_mutex_unlock(ctx->mutex);
    }
    free(memory);
}

static vxs_status resolve_pixels(const vxs_volume_info *vol, const vxs_pixels_desc *desc,
                                 uint64_t room, vxs_pixels_desc *pixels)
{
    VXS_TRY(vxs_desc_copy(desc, "vxs_pixels_desc", pixels, sizeof *pixels));
    if (pixels->unused)
        return vxs_fail(VXS_ERR_INVALID, "vxs_pixels_desc.unused must be zero");
    const uint32_t columns = pixels->tile_columns = pixels->tile_columns ? pixels->tile_columns : 1;
    if (columns > VXS_MAX_AXIS)
        return vxs_fail(VXS_ERR_INVALID, "tile_columns is %u, and the limit is %d", columns,
                        VXS_MAX_AXIS);
    pixels->components = pixels->components ? pixels->components : vol->channels;
    if (pixels->components < vol->channels || pixels->components > 4)
        return vxs_fail(VXS_ERR_INVALID, "components is %u, and must be %u to 4",
                        pixels->components, vol->channels);
    const uint64_t bytes = vxs_mul(vxs_mul((uint64_t)vol->nx * vol->ny, sizeof(float)),
                                   vxs_round_up(vol->nz, columns) * pixels->components);
    if (bytes > room)
        return vxs_fail(VXS_ERR_INVALID,
                        "its pixels take %" PRIu64 " bytes, and the external memory has %" PRIu64,
                        bytes, room);
    return VXS_OK;
}

static vxs_status check_whole(const vxs_volume *vol)
{
    if (vxs_volume_is_whole(vol))
        return VXS_OK;
    return vxs_fail(VXS_ERR_UNSUPPORTED,
                    "volume '%s' is %s, and only a whole one is copied on the device", vol->label,
                    vol->partition.placement == VXS_PLACEMENT_SPLIT ? "split" : "streamed");
}

static vxs_status make_ready(vxs_volume *vol, bool writes)
{
    VXS_TRY(check_whole(vol));
    VXS_TRY(vxs_async_complete(vol));
    VXS_TRY(writes ? vxs_queue_check(&vol->ctx->device.queue) : vxs_volume_check_defined(vol));
    if (!vol->is_undefined)
        VXS_TRY(vxs_host_copy_flush(vol));
    VXS_TRY(vxs_placement_allocate(vol, (vxs_range){0, vol->info.nz}, false));
    return check_whole(vol); // The device may have had less memory than it seemed to.
}

static vxs_status launch(vxs_volume *vol, const vxs_pixels_desc *pixels,
                         const vxs_imported *imported, bool writes)
{
    vxs_device *device = &vol->ctx->device;
    vxs_entry *entry;
    VXS_TRY(vxs_pixels_prepare(vol, writes, &entry));
    VXS_TRY(vxs_imported_acquire(device, imported));
    vxs_async_order(vol, writes);
    const vxs_status status = vxs_pixels_launch(vol, entry, pixels, imported->buffer);
    if (status == VXS_OK && writes)
        vxs_volume_begin_write(vol);
    const vxs_status released = vxs_imported_release(device, imported);
    return released == VXS_OK ? status : released;
}

static vxs_status copy(vxs_volume *vol, const vxs_pixels_desc *desc, const vxs_external *memory,
                       bool writes)
{
    if (memory->ctx != vol->ctx)
        return vxs_fail(VXS_ERR_INVALID, "the external memory was imported by another context");
    if (vol->info.is_array || (writes && vol->is_read_only))
        return vxs_fail(VXS_ERR_UNSUPPORTED, "volume '%s' is %s", vol->label,
                        vol->info.is_array ? "an array volume, which cannot be copied as pixels"
                                           : "read-only for kernels");
    vxs_pixels_desc pixels;
    VXS_TRY(vxs_volume_prefix_error(vol->label,
                                    resolve_pixels(&vol->info, desc, memory->bytes, &pixels)));
    VXS_TRY(make_ready(vol, writes));
    const vxs_status status = launch(vol, &pixels, &memory->imported, writes);
    if (status == VXS_OK)
        return vxs_context_wait_all(vol->ctx);
    vxs_context_drain(vol->ctx);
    return status;
}

vxs_status vxs_volume_read_external(vxs_volume *vol, const vxs_pixels_desc *pixels,
                                    vxs_external *memory)
{
    if (!vol || !memory)
        return vxs_fail(VXS_ERR_INVALID, "copying to external memory needs vol and memory");
    return VXS_LOCKED(vol->ctx, copy(vol, pixels, memory, false));
}

vxs_status vxs_volume_write_external(vxs_volume *vol, const vxs_pixels_desc *pixels,
                                     vxs_external *memory)
{
    if (!vol || !memory)
        return vxs_fail(VXS_ERR_INVALID, "copying from external memory needs vol and memory");
    return VXS_LOCKED(vol->ctx, copy(vol, pixels, memory, true));
}
