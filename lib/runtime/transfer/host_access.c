#include "runtime/transfer/host_access.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/transfer/transfer.h"
#include "support/convert.h"

static bool data_is_current(const vxs_volume *vol)
{
    return vol->host.data && !vol->host.is_outdated;
}

static vxs_array data_array(const vxs_volume *vol)
{
    vxs_array data =
        vxs_array_dense(vol->host.data, VXS_FLOAT32, vxs_volume_size(vol), vol->info.channels);
    if (vol->info.host_order == VXS_ORDER_XZY) {
        data.stride[2] = data.stride[1];
        data.stride[1] *= vol->info.nz;
    }
    return data;
}

static vxs_array stored_slice(const vxs_volume *vol, void *values)
{
    return vxs_array_dense(values, vol->info.type, vxs_volume_size(vol), vol->info.channels);
}

static vxs_status transfer_slice(vxs_volume *vol, uint32_t z, vxs_array slice,
                                 vxs_direction direction)
{
    const vxs_region region = {{0, 0, z}, {vol->info.nx, vol->info.ny, 1}};
    return vxs_transfer(vol, &region, slice, direction);
}

vxs_status vxs_host_copy_flush(vxs_volume *vol)
{
    vxs_host_copy *host = &vol->host;
    vxs_async_order(vol, false);
    for (uint32_t z = 0; host->has_set_slices && z < vol->info.nz; z++) {
        if (!host->slices[z].is_set)
            continue;
        void *values = host->slices[z].values;
        const vxs_array slice =
            values ? stored_slice(vol, values) : vxs_array_at(data_array(vol), 0, 0, z);
        VXS_TRY(transfer_slice(vol, z, slice, VXS_TO_DEVICE));
        host->slices[z].is_set = false;
    }
    host->has_set_slices = false;
    return VXS_OK;
}

void vxs_host_copy_follow(vxs_volume *vol, const vxs_region *region, vxs_array array)
{
    vxs_host_copy_drop_slices(vol);
    if (!data_is_current(vol))
        return;
    const uint32_t *at = region->origin;
    vxs_array_copy_via(vxs_array_at(data_array(vol), at[0], at[1], at[2]), array, region->size,
                       vol->info.channels, vol->info.type);
}

static vxs_status fail_room(const vxs_volume *vol, uint64_t bytes)
{
    return vxs_fail(VXS_ERR_NO_MEMORY, "volume '%s': no room for %s on the host", vol->label,
                    vxs_bytes_text(bytes).text);
}

static vxs_status allocate_data(vxs_volume *vol)
{
    const uint64_t bytes = vxs_mul(vxs_host_slice_bytes(vol, VXS_FLOAT32), vol->info.nz);
    VXS_TRY(vxs_volume_check_host_limit(vol, bytes));
    if (!vxs_host_memory_reserve(&vol->ctx->device, bytes, &vol->host.memory))
        return fail_room(vol, bytes);
    vol->host.data = vol->host.memory.data;
    vol->ctx->host_bytes += bytes;
    return VXS_OK;
}

static vxs_status hold_slice(vxs_volume *vol, uint32_t z)
{
    if (vol->host.slices[z].values)
        return VXS_OK;
    const uint64_t bytes = vxs_host_slice_bytes(vol, vol->info.type);
    void *values = bytes <= SIZE_MAX / 2 ? calloc(vxs_max(bytes, 1), 1) : NULL;
    if (!values)
        return fail_room(vol, bytes);
    const vxs_status status = transfer_slice(vol, z, stored_slice(vol, values), VXS_TO_HOST);
    if (status != VXS_OK) {
        free(values);
        return status;
    }
    vol->host.slices[z].values = values;
    vol->ctx->host_bytes += bytes;
    return VXS_OK;
}

static vxs_status begin_access(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z,
                               uint32_t channel)
{
    const vxs_volume_info *info = &vol->info;
    if (x >= info->nx || y >= info->ny || z >= info->nz || channel >= info->channels)
        return vxs_fail(VXS_ERR_INVALID,
                        "voxel (%u, %u, %u), channel %u, is outside volume '%s', which is %s with "
                        "%u channel%s",
                        x, y, z, channel, vol->label, vxs_size_name(vxs_volume_size(vol)).text,
                        info->channels, info->channels == 1 ? "" : "s");
    VXS_TRY(vxs_async_complete(vol));
    VXS_TRY(vxs_volume_check_defined(vol));
    vxs_host_copy *host = &vol->host;
    if (!host->slices && !(host->slices = calloc(info->nz, sizeof *host->slices)))
        return vxs_fail_memory();
    return VXS_OK;
}

static void *held_value(const vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z, uint32_t channel)
{
    const vxs_array slice = stored_slice(vol, vol->host.slices[z].values);
    return vxs_array_at(slice, x, y, 0).first + channel * slice.channel_stride;
}

static vxs_status get(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z, uint32_t channel,
                      float *value)
{
    VXS_TRY(begin_access(vol, x, y, z, channel));
    if (data_is_current(vol)) {
        *value = vol->host.data[vxs_volume_index(vol, x, y, z) + channel];
        return VXS_OK;
    }
    VXS_TRY(hold_slice(vol, z));
    vxs_convert_values(value, VXS_FLOAT32, held_value(vol, x, y, z, channel), vol->info.type, 1);
    return VXS_OK;
}

static vxs_status set(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z, uint32_t channel,
                      float value)
{
    VXS_TRY(vxs_volume_check_writable(vol));
    VXS_TRY(begin_access(vol, x, y, z, channel));
    const uint32_t type = vol->info.type;
    uint64_t rounded;
    void *stored = &rounded;
    if (!data_is_current(vol) || !vxs_type_fits_float(type)) {
        VXS_TRY(hold_slice(vol, z));
        stored = held_value(vol, x, y, z, channel);
    }
    vxs_convert_values(stored, type, &value, VXS_FLOAT32, 1);
    if (data_is_current(vol))
        vxs_convert_values(vol->host.data + vxs_volume_index(vol, x, y, z) + channel, VXS_FLOAT32,
                           stored, type, 1);
    vol->host.slices[z].is_set = vol->host.has_set_slices = true;
    return VXS_OK;
}

vxs_status vxs_volume_get(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z, uint32_t channel,
                          float *value)
{
    if (!vol || !value)
        return vxs_fail(VXS_ERR_INVALID, "getting a value needs vol and value");
    return VXS_LOCKED(vol->ctx, get(vol, x, y, z, channel, value));
}

vxs_status vxs_volume_set(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z, uint32_t channel,
                          float value)
{
    if (!vol)
        return vxs_fail(VXS_ERR_INVALID, "setting a value needs a volume");
    return VXS_LOCKED(vol->ctx, set(vol, x, y, z, channel, value));
}

static vxs_status transfer_data(vxs_volume *vol, vxs_direction direction, bool overlaps)
{
    if (overlaps && vxs_volume_is_whole(vol))
        return vxs_transfer_begin(vol, data_array(vol), direction);
    const vxs_region all = vxs_whole_box(vol);
    VXS_TRY(vxs_transfer(vol, &all, data_array(vol), direction));
    vxs_async_clear_failure(vol);
    return VXS_OK;
}

static vxs_status download(vxs_volume *vol, bool overlaps)
{
    VXS_TRY(vxs_async_complete(vol));
    VXS_TRY(vxs_volume_check_defined(vol));
    VXS_TRY(vxs_host_copy_flush(vol));
    const bool is_new = !vol->host.data;
    if (is_new)
        VXS_TRY(allocate_data(vol));
    vxs_host_copy_outdate(vol); // It stays outdated if the transfer fails.
    const bool are_zeros = vxs_volume_is_whole(vol) && !vol->slabs->front && is_new;
    if (!are_zeros || vol->host.memory.pinned)
        VXS_TRY(transfer_data(vol, VXS_TO_HOST, overlaps && vol->slabs->front));
    vol->host.is_outdated = false;
    return VXS_OK;
}

// Converts into `stored` only the floats that the application has changed, which are those that
// differ from what a download would give. Returns whether there were any.
static bool merge_row(char *stored, uint32_t type, const char *floats, uint32_t *downloaded,
                      size_t count)
{
    vxs_convert_values(downloaded, VXS_FLOAT32, stored, type, count);
    bool has_changed = false;
    for (size_t begin = 0, end; begin < count; begin = end + 1) {
        for (end = begin; end < count && memcmp(floats + end * sizeof(float), downloaded + end,
                                                sizeof(float)) != 0;)
            end++;
        if (end > begin)
            vxs_convert_values(stored + begin * vxs_type_bytes(type), type,
                               floats + begin * sizeof(float), VXS_FLOAT32, end - begin);
        has_changed |= end > begin;
    }
    return has_changed;
}

static vxs_status upload_changes(vxs_volume *vol)
{
    VXS_TRY(vxs_host_copy_flush(vol));
    const size_t count = (size_t)vol->info.nx * vol->info.channels;
    const vxs_array slice = stored_slice(vol, malloc(vxs_host_slice_bytes(vol, vol->info.type)));
    uint32_t *downloaded = calloc(count, sizeof *downloaded);
    vxs_status status = slice.first && downloaded ? VXS_OK : vxs_fail_memory();
    for (uint32_t z = 0; status == VXS_OK && z < vol->info.nz; z++) {
        bool has_changed = false;
        status = transfer_slice(vol, z, slice, VXS_TO_HOST);
        for (uint32_t y = 0; status == VXS_OK && y < vol->info.ny; y++)
            has_changed |=
                merge_row(vxs_array_at(slice, 0, y, 0).first, slice.type,
                          vxs_array_at(data_array(vol), 0, y, z).first, downloaded, count);
        if (has_changed)
            status = transfer_slice(vol, z, slice, VXS_TO_DEVICE);
    }
    free(slice.first);
    free(downloaded);
    return status;
}

static vxs_status upload(vxs_volume *vol, bool overlaps)
{
    VXS_TRY(vxs_volume_check_writable(vol));
    VXS_TRY(vxs_async_complete(vol));
    if (vol->host.is_outdated && !(vol->is_undefined && vol->host.data))
        return vxs_fail(VXS_ERR_INVALID,
                        "a kernel has written volume '%s' since its host copy was filled, and an "
                        "upload would undo that; call vxs_volume_data() or vxs_volume_download() "
                        "before changing the copy",
                        vol->label);
    if (!vol->host.data)
        return vxs_host_copy_flush(vol);
    VXS_TRY(vxs_type_fits_float(vol->info.type) || vol->is_undefined
                ? transfer_data(vol, VXS_TO_DEVICE, overlaps)
                : upload_changes(vol));
    vxs_host_copy_drop_slices(vol);
    vol->host.is_outdated = false;
    const vxs_array data = data_array(vol);
    // Round the host copy as the device's values were rounded. That is safe during an asynchronous
    // upload, which reads a staged copy for these types.
    if (vol->info.type != VXS_FLOAT32)
        vxs_array_copy_via(data, data, vxs_volume_size(vol), vol->info.channels, vol->info.type);
    return VXS_OK;
}

static vxs_status make_current(vxs_volume *vol)
{
    VXS_TRY(vxs_async_complete(vol));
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
    const vxs_volume_info *info = &vol->info;
    const size_t row =
        info->host_order == VXS_ORDER_XZY ? (size_t)y * info->nz + z : (size_t)z * info->ny + y;
    return (row * info->nx + x) * info->channels;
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
    VXS_TRY(vxs_async_complete(vol));
    return vxs_async_failure(vol);
}

// Takes the context's mutex only on failure, because a run holds that mutex until it ends.
vxs_status vxs_volume_wait(vxs_volume *vol, float **data)
{
    if (data)
        *data = NULL;
    if (!vol)
        return vxs_fail(VXS_ERR_INVALID, "waiting needs a volume");
    if (!vxs_async_wait(vol))
        VXS_TRY(VXS_LOCKED(vol->ctx, report_failed_transfer(vol)));
    if (data)
        *data = vol->host.data;
    return VXS_OK;
}
