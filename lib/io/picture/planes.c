// Fetches slices and projections.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <voxslab/ops.h>

#include "io/picture/fetch.h"
#include "support/types.h"

// Reads the slice that `desc` asks for, or a projection if `kind` is one. A projection is computed
// in a volume of `type`.
static vxs_status read_plane(vxs_volume *vol, const vxs_picture_desc *desc, uint32_t kind,
                             int across, uint32_t type, const vxs_array_desc *array)
{
    const vxs_volume_info *info = vxs_volume_describe(vol);
    uint32_t first[3] = {0}, size[3] = {info->nx, info->ny, info->nz};
    const uint32_t length = size[across];
    size[across] = 1;
    if (kind == VXS_PICTURE_SLICES || length == 1) {
        first[across] = desc->position ? desc->position[across] : length / 2;
        return vxs_volume_read_array(vol,
                                     VXS_BOX_DESC(.x = first[0], .y = first[1], .z = first[2],
                                                  .nx = size[0], .ny = size[1], .nz = size[2]),
                                     array);
    }
    vxs_volume *plane;
    vxs_status status = vxs_volume_create(vxs_volume_context(vol),
                                          VXS_VOLUME_DESC(.nx = size[0], .ny = size[1],
                                                          .nz = size[2], .channels = info->channels,
                                                          .type = type, .label = "picture"),
                                          &plane);
    if (status == VXS_OK)
        status = vxs_op_project(vol, plane, (uint32_t)across,
                                kind == VXS_PICTURE_MEAN ? VXS_PROJECT_MEAN : VXS_PROJECT_MAXIMUM);
    if (status == VXS_OK)
        status = vxs_volume_read_array(plane, NULL, array);
    vxs_volume_destroy(plane);
    return status;
}

static vxs_status fetch_values(vxs_volume *vol, const vxs_picture_desc *desc, int across,
                               vxs_planes *planes)
{
    const uint64_t count = (uint64_t)vxs_plane_voxels(planes, across) * planes->channels;
    float *values = planes->values[across] = vxs_allocate(count, sizeof *values);
    if (!values)
        return vxs_io_no_memory(NULL);
    return read_plane(vol, desc, desc->kind, across, VXS_FLOAT32,
                      VXS_ARRAY_DESC(.data = values, .bytes = count * sizeof *values));
}

// Converts doubles to integer labels in place. NaN becomes the background, 0.
static vxs_status make_whole(const char *name, uint64_t *labels, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double value;
        memcpy(&value, &labels[i], sizeof value);
        value = isnan(value) ? 0 : value;
        if (value != floor(value) || fabs(value) >= 0x1p63)
            return vxs_fail(VXS_ERR_INVALID,
                            "labels are whole numbers, but volume '%s' holds %.9g; resample labels "
                            "with the method nearest",
                            name, value);
        labels[i] = (uint64_t)(int64_t)value;
    }
    return VXS_OK;
}

// Reads labels as 64-bit values, because float32 would merge neighbouring labels past 2^24.
static vxs_status fetch_labels(vxs_volume *vol, const vxs_picture_desc *desc, int across,
                               size_t count, uint64_t **labels)
{
    *labels = vxs_allocate(count, sizeof **labels);
    if (!*labels)
        return vxs_io_no_memory(NULL);
    const vxs_volume_info *info = vxs_volume_describe(vol);
    const char kind = vxs_type_find(info->type)->kind;
    const uint32_t type = kind == 'f' ? VXS_FLOAT64 : kind == 'i' ? VXS_INT64 : VXS_UINT64;
    VXS_TRY(read_plane(
        vol, desc, desc->kind == VXS_PICTURE_SLICES ? desc->kind : VXS_PICTURE_MAXIMUM, across,
        info->type,
        VXS_ARRAY_DESC(.type = type, .data = *labels, .bytes = count * sizeof **labels)));
    return kind == 'f' ? make_whole(info->label, *labels, count) : VXS_OK;
}

vxs_status vxs_planes_fetch(vxs_volume *vol, const vxs_picture_desc *desc, vxs_planes *planes)
{
    const vxs_volume_info *info = vxs_volume_describe(vol);
    *planes = (vxs_planes){.size = {info->nx, info->ny, info->nz}, .channels = info->channels};
    for (int across = 0; across < 3; across++) {
        if (!vxs_is_plane_shown(planes->size, desc->axis, across))
            continue;
        const size_t count = vxs_plane_voxels(planes, across);
        VXS_TRY(desc->colours == VXS_COLOURS_LABELS
                    ? fetch_labels(vol, desc, across, count, &planes->labels[across])
                    : fetch_values(vol, desc, across, planes));
        if (desc->labels)
            VXS_TRY(fetch_labels(desc->labels, desc, across, count, &planes->outlined[across]));
    }
    return VXS_OK;
}

void vxs_planes_free(vxs_planes *planes)
{
    for (int across = 0; across < 3; across++) {
        free(planes->values[across]);
        free(planes->labels[across]);
        free(planes->outlined[across]);
    }
}

vxs_status vxs_fetch_windows(vxs_volume *vol, const vxs_picture_desc *desc, vxs_windows *out)
{
    vxs_planes planes;
    vxs_status status = vxs_planes_fetch(vol, desc, &planes);
    if (status == VXS_OK && !vxs_planes_windows(&planes, out))
        status = vxs_io_no_memory(NULL);
    vxs_planes_free(&planes);
    return status;
}
