// Fetches a volume's middle planes, and saves their picture as a PNG.
#include <math.h>
#include <png.h>
#include <stdlib.h>

#include "draw.h"
#include "sink.h"

static vxs_status fetch_plane(vxs_volume *vol, const char *path, int across, vxs_planes *planes)
{
    float *values =
        vxs_io_alloc(vxs_plane_voxels(planes, across), planes->channels * sizeof(float));
    planes->values[across] = values;
    if (!values)
        return vxs_io_no_memory(path);
    uint32_t first[3] = {0}, size[3] = {planes->size[0], planes->size[1], planes->size[2]};
    first[across] = size[across] / 2;
    size[across] = 1;
    return vxs_volume_read(vol,
                           VXS_BOX_DESC(.x = first[0], .y = first[1], .z = first[2], .nx = size[0],
                                        .ny = size[1], .nz = size[2]),
                           values);
}

// Needs free_planes() also on failure.
static vxs_status fetch_planes(vxs_volume *vol, const char *path, vxs_planes *planes)
{
    const vxs_volume_info *info = vxs_volume_describe(vol);
    *planes = (vxs_planes){.size = {info->nx, info->ny, info->nz}, .channels = info->channels};
    for (int across = 0; across < 3; across++) {
        if (planes->size[across] == 1)
            return fetch_plane(vol, path, across, planes);
    }
    vxs_status status = VXS_OK;
    for (int across = 0; status == VXS_OK && across < 3; across++)
        status = fetch_plane(vol, path, across, planes);
    return status;
}

static void free_planes(vxs_planes *planes)
{
    for (int across = 0; across < 3; across++)
        free(planes->values[across]);
}

vxs_status vxs_picture_window(vxs_volume *vol, float window[2])
{
    if (!vol || !window)
        return vxs_io_fail(VXS_ERR_INVALID, NULL, "choosing a window needs vol and window");
    vxs_planes planes;
    vxs_status status = fetch_planes(vol, NULL, &planes);
    if (status == VXS_OK && !vxs_planes_window(&planes, window))
        status = vxs_io_no_memory(NULL);
    free_planes(&planes);
    return status;
}

static vxs_status open_png(const char *path, vxs_sink **sink)
{
    *sink = NULL;
    if (!path)
        return vxs_io_fail(VXS_ERR_INVALID, NULL, "a picture needs a path");
    if (!vxs_io_has_extension(path, ".png"))
        return vxs_io_fail(VXS_ERR_UNSUPPORTED, path, "a picture's name must end in .png");
    return vxs_sink_open(path, (vxs_sink_plan){.size = 1}, sink);
}

vxs_status vxs_picture_check(const char *path)
{
    vxs_sink *sink;
    const vxs_status status = open_png(path, &sink);
    vxs_sink_close(sink);
    return status;
}

static vxs_status write_png(const char *path, const vxs_canvas *canvas, vxs_sink *sink)
{
    png_image image = {
        .version = PNG_IMAGE_VERSION,
        .width = canvas->width,
        .height = canvas->height,
        .format = canvas->colours == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB,
    };
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *bytes = malloc(size);
    if (!bytes)
        return vxs_io_no_memory(path);
    const vxs_status status =
        png_image_write_to_memory(&image, bytes, &size, 0, canvas->pixels, 0, NULL)
            ? vxs_sink_write(sink, 0, bytes, size)
            : vxs_io_fail(VXS_ERR_IO, path, "cannot make the PNG: %s", image.message);
    free(bytes);
    return status == VXS_OK ? vxs_sink_commit(sink) : status;
}

static vxs_status draw_volume(vxs_volume *vol, const char *path, const vxs_picture_desc *desc,
                              vxs_canvas *canvas)
{
    vxs_picture_desc d;
    vxs_geometry geometry;
    vxs_status status = vxs_io_resolve(path, "vxs_picture_desc", desc, &d, sizeof d);
    if (status == VXS_OK)
        status = vxs_io_resolve_geometry(path, d.geometry, &geometry);
    if (status != VXS_OK)
        return status;
    if (d.unused)
        return vxs_io_fail(VXS_ERR_INVALID, path, "vxs_picture_desc.unused must be zero");
    if (!isfinite(d.window[0]) || !isfinite(d.window[1]))
        return vxs_io_fail(VXS_ERR_INVALID, path, "the window holds a NaN or an infinity");

    vxs_planes planes;
    status = fetch_planes(vol, path, &planes);
    if (status == VXS_OK && d.window[0] == d.window[1] && !vxs_planes_window(&planes, d.window))
        status = vxs_io_no_memory(path);
    if (status == VXS_OK && !vxs_planes_draw(&planes, &geometry, d.window, canvas))
        status = vxs_io_no_memory(path);
    free_planes(&planes);
    return status;
}

vxs_status vxs_picture_save(vxs_volume *vol, const char *path, const vxs_picture_desc *desc)
{
    if (!vol)
        return vxs_io_fail(VXS_ERR_INVALID, path, "a picture needs a volume");
    vxs_sink *sink;
    vxs_canvas canvas = {0};
    vxs_status status = open_png(path, &sink);
    if (status == VXS_OK)
        status = draw_volume(vol, path, desc, &canvas);
    if (status == VXS_OK)
        status = write_png(path, &canvas, sink);
    free(canvas.pixels);
    vxs_sink_close(sink);
    return status;
}
