// Fetches a volume's middle planes, and saves their picture as a PNG.
#include <math.h>
#include <png.h>
#include <stdlib.h>

#include "draw.h"
#include "sink.h"

struct vxs_picture {
    vxs_planes planes;
    vxs_geometry geometry;
    float window[2];
};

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

// Needs free_planes() also on failure. `path` is for messages.
static vxs_status take_picture(vxs_volume *vol, const char *path, const vxs_picture_desc *desc,
                               vxs_picture *picture)
{
    if (!vol)
        return vxs_io_fail(VXS_ERR_INVALID, path, "a picture needs a volume");
    vxs_picture_desc d;
    vxs_status status = vxs_io_resolve(path, "vxs_picture_desc", desc, &d, sizeof d);
    if (status == VXS_OK)
        status = vxs_io_resolve_geometry(path, d.geometry, &picture->geometry);
    if (status != VXS_OK)
        return status;
    if (d.unused)
        return vxs_io_fail(VXS_ERR_INVALID, path, "vxs_picture_desc.unused must be zero");
    if (!isfinite(d.window[0]) || !isfinite(d.window[1]))
        return vxs_io_fail(VXS_ERR_INVALID, path, "the window holds a NaN or an infinity");
    picture->geometry.unit = picture->geometry.time_unit = NULL; // The caller's, and not drawn.
    picture->window[0] = d.window[0];
    picture->window[1] = d.window[1];
    return fetch_planes(vol, path, &picture->planes);
}

static vxs_status draw_picture(const vxs_picture *picture, const char *path, vxs_sink *sink)
{
    float window[2] = {picture->window[0], picture->window[1]};
    vxs_canvas canvas = {0};
    const bool drawn = (window[0] != window[1] || vxs_planes_window(&picture->planes, window)) &&
                       vxs_planes_draw(&picture->planes, &picture->geometry, window, &canvas);
    const vxs_status status = drawn ? write_png(path, &canvas, sink) : vxs_io_no_memory(path);
    free(canvas.pixels);
    return status;
}

vxs_status vxs_picture_create(vxs_volume *vol, const vxs_picture_desc *desc, vxs_picture **out)
{
    if (!out)
        return vxs_io_fail(VXS_ERR_INVALID, NULL, "creating a picture needs out");
    *out = NULL;
    vxs_picture *picture = calloc(1, sizeof *picture);
    if (!picture)
        return vxs_io_no_memory(NULL);
    const vxs_status status = take_picture(vol, NULL, desc, picture);
    if (status == VXS_OK)
        *out = picture;
    else
        vxs_picture_destroy(picture);
    return status;
}

void vxs_picture_destroy(vxs_picture *picture)
{
    if (picture)
        free_planes(&picture->planes);
    free(picture);
}

vxs_status vxs_picture_write(const vxs_picture *picture, const char *path)
{
    if (!picture)
        return vxs_io_fail(VXS_ERR_INVALID, path, "there is no picture to write");
    vxs_sink *sink;
    vxs_status status = open_png(path, &sink);
    if (status == VXS_OK)
        status = draw_picture(picture, path, sink);
    vxs_sink_close(sink);
    return status;
}

vxs_status vxs_picture_save(vxs_volume *vol, const char *path, const vxs_picture_desc *desc)
{
    vxs_sink *sink;
    vxs_picture picture = {0};
    vxs_status status = open_png(path, &sink);
    if (status == VXS_OK)
        status = take_picture(vol, path, desc, &picture);
    if (status == VXS_OK)
        status = draw_picture(&picture, path, sink);
    free_planes(&picture.planes);
    vxs_sink_close(sink);
    return status;
}
