// Fetches slices and projections.
#include <stdlib.h>

#include <voxslab/ops.h>

#include "io/picture/fetch.h"

static vxs_status read_projection(vxs_volume *vol, uint32_t kind, uint32_t across,
                                  const uint32_t size[3], float *values)
{
    vxs_volume *plane;
    vxs_status status = vxs_volume_create(
        vxs_volume_context(vol),
        VXS_VOLUME_DESC(.nx = size[0], .ny = size[1], .nz = size[2],
                        .channels = vxs_volume_describe(vol)->channels, .label = "picture"),
        &plane);
    if (status == VXS_OK)
        status = vxs_op_project(vol, plane, across,
                                kind == VXS_PICTURE_MEAN ? VXS_PROJECT_MEAN : VXS_PROJECT_MAXIMUM);
    if (status == VXS_OK)
        status = vxs_volume_read(plane, NULL, values);
    vxs_volume_destroy(plane);
    return status;
}

static vxs_status fetch_plane(vxs_volume *vol, const vxs_picture_desc *desc, int across,
                              vxs_planes *planes)
{
    float *values =
        vxs_allocate(vxs_plane_voxels(planes, across), planes->channels * sizeof(float));
    planes->values[across] = values;
    if (!values)
        return vxs_io_no_memory(NULL);
    uint32_t first[3] = {0}, size[3] = {planes->size[0], planes->size[1], planes->size[2]};
    size[across] = 1;
    if (desc->kind != VXS_PICTURE_SLICES && planes->size[across] > 1)
        return read_projection(vol, desc->kind, (uint32_t)across, size, values);
    first[across] = desc->position ? desc->position[across] : planes->size[across] / 2;
    return vxs_volume_read(vol,
                           VXS_BOX_DESC(.x = first[0], .y = first[1], .z = first[2], .nx = size[0],
                                        .ny = size[1], .nz = size[2]),
                           values);
}

vxs_status vxs_planes_fetch(vxs_volume *vol, const vxs_picture_desc *desc, vxs_planes *planes)
{
    const vxs_volume_info *info = vxs_volume_describe(vol);
    *planes = (vxs_planes){.size = {info->nx, info->ny, info->nz}, .channels = info->channels};
    uint32_t shown = desc->axis; // A flat volume has only one plane to show.
    for (uint32_t across = 0; shown == VXS_ACROSS_ALL && across < 3; across++)
        shown = planes->size[across] == 1 ? VXS_ACROSS_X + across : shown;
    for (int across = 0; across < 3; across++)
        if (shown == VXS_ACROSS_ALL || shown == VXS_ACROSS_X + (uint32_t)across)
            VXS_TRY(fetch_plane(vol, desc, across, planes));
    return VXS_OK;
}

void vxs_planes_free(vxs_planes *planes)
{
    for (int across = 0; across < 3; across++)
        free(planes->values[across]);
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
