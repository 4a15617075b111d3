#include "runtime/host_copy.h"

#include <stdlib.h>

#include "runtime/convert.h"
#include "runtime/volume.h"
#include "support/checked.h"

static uint64_t slice_bytes(const vxs_volume *vol)
{
    return (uint64_t)vol->info.nx * vol->info.ny * vol->info.channels * sizeof(float);
}

static bool data_is_current(const vxs_volume *vol)
{
    return vol->host.data && !vol->host.is_outdated;
}

static vxs_floats data_floats(const vxs_volume *vol)
{
    const vxs_volume_info *info = &vol->info;
    const ptrdiff_t row = (ptrdiff_t)info->nx * info->channels;
    const bool z_before_y = info->host_order == VXS_ORDER_XZY;
    return (vxs_floats){
        vol->host.data,
        1,
        {info->channels, z_before_y ? row * info->nz : row, z_before_y ? row : row * info->ny}};
}

static vxs_region slices_from(const vxs_volume *vol, uint32_t z, uint32_t count)
{
    return (vxs_region){{0, 0, z}, {vol->info.nx, vol->info.ny, count}};
}

// Slice z, wherever it is kept.
static vxs_floats slice_floats(const vxs_volume *vol, uint32_t z)
{
    vxs_floats floats = data_floats(vol);
    if (data_is_current(vol)) {
        floats.first = vxs_floats_at(floats, 0, 0, z);
    } else {
        floats.first = vol->host.slices[z].values;
        floats.stride[1] = floats.stride[0] * vol->info.nx;
        floats.stride[2] = floats.stride[1] * vol->info.ny;
    }
    return floats;
}

static void drop_slices(vxs_volume *vol)
{
    vxs_host_copy *host = &vol->host;
    for (size_t z = 0; host->slices && z < vol->info.nz; z++) {
        vol->ctx->host_bytes -= host->slices[z].values ? slice_bytes(vol) : 0;
        free(host->slices[z].values);
    }
    free(host->slices);
    host->slices = NULL;
    host->has_set_slices = false;
}

vxs_status vxs_host_copy_flush(vxs_volume *vol)
{
    vxs_host_copy *host = &vol->host;
    vxs_overlap_order(vol, false);
    for (uint32_t z = 0; host->has_set_slices && z < vol->info.nz; z++) {
        if (!host->slices[z].is_set)
            continue;
        const vxs_region region = slices_from(vol, z, 1);
        VXS_TRY(vxs_transfer(vol, &region, slice_floats(vol, z), VXS_TO_DEVICE));
        host->slices[z].is_set = false;
    }
    host->has_set_slices = false;
    return VXS_OK;
}

void vxs_host_copy_outdate(vxs_volume *vol)
{
    drop_slices(vol);
    vol->host.is_outdated = true;
}

void vxs_host_copy_follow(vxs_volume *vol, const vxs_region *region, vxs_floats floats)
{
    drop_slices(vol);
    if (!data_is_current(vol))
        return;
    vxs_floats part = data_floats(vol);
    part.first = vxs_floats_at(part, region->origin[0], region->origin[1], region->origin[2]);
    vxs_floats_assign(part, floats, region->size, vol->info.channels, vol->info.type);
}

void vxs_host_copy_free(vxs_volume *vol)
{
    drop_slices(vol);
    vol->ctx->host_bytes -= vol->host.memory.bytes;
    vxs_host_memory_free(&vol->ctx->device, &vol->host.memory);
}

static vxs_status fail_room(const vxs_volume *vol, uint64_t bytes)
{
    return vxs_fail(VXS_ERR_NO_MEMORY, "volume '%s': no room for %s on the host", vol->label,
                    vxs_bytes_text(bytes).text);
}

static vxs_status allocate_data(vxs_volume *vol)
{
    const uint64_t bytes = vxs_mul(slice_bytes(vol), vol->info.nz);
    if (!vxs_host_memory_reserve(&vol->ctx->device, bytes, &vol->host.memory))
        return fail_room(vol, bytes);
    vol->host.data = vol->host.memory.data;
    vol->ctx->host_bytes += bytes;
    return VXS_OK;
}

static vxs_status fetch_slice(vxs_volume *vol, uint32_t z)
{
    float **values = &vol->host.slices[z].values;
    const uint64_t bytes = slice_bytes(vol);
    *values = bytes <= SIZE_MAX / 2 ? calloc(vxs_max(bytes, 1), 1) : NULL;
    if (!*values)
        return fail_room(vol, bytes);
    vol->ctx->host_bytes += bytes;
    const vxs_region region = slices_from(vol, z, 1);
    const vxs_status status = vxs_transfer(vol, &region, slice_floats(vol, z), VXS_TO_HOST);
    if (status != VXS_OK) {
        vol->ctx->host_bytes -= bytes;
        free(*values);
        *values = NULL;
    }
    return status;
}

static vxs_status locate(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z, uint32_t channel,
                         float **out)
{
    const vxs_volume_info *info = &vol->info;
    if (x >= info->nx || y >= info->ny || z >= info->nz || channel >= info->channels)
        return vxs_fail(VXS_ERR_INVALID,
                        "voxel (%u, %u, %u), channel %u, is outside volume '%s', which is %s with "
                        "%u channel%s",
                        x, y, z, channel, vol->label, vxs_size_name(vol->slab.layout.size).text,
                        info->channels, info->channels == 1 ? "" : "s");
    VXS_TRY(vxs_overlap_land(vol));
    VXS_TRY(vxs_volume_check_defined(vol));
    vxs_host_copy *host = &vol->host;
    if (!host->slices && !(host->slices = calloc(info->nz, sizeof *host->slices)))
        return vxs_fail_memory();
    if (!data_is_current(vol) && !host->slices[z].values)
        VXS_TRY(fetch_slice(vol, z));
    *out = vxs_floats_at(slice_floats(vol, z), x, y, 0) + channel;
    return VXS_OK;
}

vxs_status vxs_volume_get(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z, uint32_t channel,
                          float *value)
{
    if (!vol || !value)
        return vxs_fail(VXS_ERR_INVALID, "getting a value needs vol and value");
    float *place;
    vxs_mutex_lock(vol->ctx->mutex);
    const vxs_status status = locate(vol, x, y, z, channel, &place);
    if (status == VXS_OK)
        *value = *place;
    return vxs_context_leave(vol->ctx, status);
}

vxs_status vxs_volume_set(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z, uint32_t channel,
                          float value)
{
    if (!vol)
        return vxs_fail(VXS_ERR_INVALID, "setting a value needs a volume");
    float *place;
    vxs_mutex_lock(vol->ctx->mutex);
    const vxs_status status = locate(vol, x, y, z, channel, &place);
    if (status == VXS_OK) {
        *place = vxs_round_to(vol->info.type, value);
        vol->host.slices[z].is_set = vol->host.has_set_slices = true;
    }
    return vxs_context_leave(vol->ctx, status);
}

static vxs_status transfer_data(vxs_volume *vol, vxs_direction direction, bool overlaps)
{
    if (overlaps && vxs_volume_is_whole(vol))
        return vxs_overlap_begin(vol, data_floats(vol), direction);
    const vxs_region all = slices_from(vol, 0, vol->info.nz);
    VXS_TRY(vxs_transfer(vol, &all, data_floats(vol), direction));
    vxs_overlap_clear_failure(vol);
    return VXS_OK;
}

static vxs_status download(vxs_volume *vol, bool overlaps)
{
    VXS_TRY(vxs_overlap_land(vol));
    VXS_TRY(vxs_volume_check_defined(vol));
    VXS_TRY(vxs_host_copy_flush(vol));
    const bool is_new = !vol->host.data;
    if (is_new)
        VXS_TRY(allocate_data(vol));
    vxs_host_copy_outdate(vol); // And it stays so if the transfer fails.
    const bool are_zeros = vxs_volume_is_whole(vol) && !vol->slab.front && is_new;
    if (!are_zeros || vol->host.memory.pinned)
        VXS_TRY(transfer_data(vol, VXS_TO_HOST, overlaps && vol->slab.front));
    vol->host.is_outdated = false;
    return VXS_OK;
}

static vxs_status upload(vxs_volume *vol, bool overlaps)
{
    VXS_TRY(vxs_overlap_land(vol));
    if (vol->host.is_outdated && !(vol->is_undefined && vol->host.data))
        return vxs_fail(VXS_ERR_INVALID,
                        "a kernel has written volume '%s' since its host copy was filled, and an "
                        "upload would undo that; call vxs_volume_data() or vxs_volume_download() "
                        "before changing the copy",
                        vol->label);
    if (!vol->host.data)
        return vxs_host_copy_flush(vol);
    VXS_TRY(transfer_data(vol, VXS_TO_DEVICE, overlaps));
    drop_slices(vol);
    vol->host.is_outdated = false;
    const vxs_floats data = data_floats(vol);
    if (vol->info.type != VXS_FLOAT32) // Such a transfer reads a staged copy.
        vxs_floats_assign(data, data, vol->slab.layout.size, vol->info.channels, vol->info.type);
    return VXS_OK;
}

static vxs_status make_current(vxs_volume *vol)
{
    VXS_TRY(vxs_overlap_land(vol));
    return data_is_current(vol) ? VXS_OK : download(vol, false);
}

vxs_status vxs_volume_data(vxs_volume *vol, float **data)
{
    if (data)
        *data = NULL;
    if (!vol || !data)
        return vxs_fail(VXS_ERR_INVALID, "asking for the host copy needs vol and data");
    VXS_TRY(VXS_LOCKED(vol->ctx, make_current(vol)));
    *data = vol->host.data;
    return VXS_OK;
}

size_t vxs_volume_index(const vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z)
{
    if (!vol)
        return 0;
    const vxs_floats data = data_floats(vol);
    return x * (size_t)data.stride[0] + y * (size_t)data.stride[1] + z * (size_t)data.stride[2];
}

vxs_status vxs_volume_upload(vxs_volume *vol)
{
    if (!vol)
        return vxs_fail(VXS_ERR_INVALID, "uploading needs a volume");
    return VXS_LOCKED(vol->ctx, upload(vol, false));
}

vxs_status vxs_volume_download(vxs_volume *vol)
{
    if (!vol)
        return vxs_fail(VXS_ERR_INVALID, "downloading needs a volume");
    return VXS_LOCKED(vol->ctx, download(vol, false));
}

vxs_status vxs_volume_begin_upload(vxs_volume *vol)
{
    if (!vol)
        return vxs_fail(VXS_ERR_INVALID, "uploading needs a volume");
    return VXS_LOCKED(vol->ctx, upload(vol, true));
}

vxs_status vxs_volume_begin_download(vxs_volume *vol)
{
    if (!vol)
        return vxs_fail(VXS_ERR_INVALID, "downloading needs a volume");
    return VXS_LOCKED(vol->ctx, download(vol, true));
}

static vxs_status report_failed_transfer(vxs_volume *vol)
{
    VXS_TRY(vxs_overlap_land(vol));
    return vxs_overlap_failure(vol);
}

// Only a failure takes the context's mutex, which a run holds for as long as it lasts.
vxs_status vxs_volume_wait(vxs_volume *vol, float **data)
{
    if (data)
        *data = NULL;
    if (!vol)
        return vxs_fail(VXS_ERR_INVALID, "waiting needs a volume");
    if (!vxs_overlap_await(vol))
        VXS_TRY(VXS_LOCKED(vol->ctx, report_failed_transfer(vol)));
    if (data)
        *data = vol->host.data;
    return VXS_OK;
}
