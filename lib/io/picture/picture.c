// Checks what a picture is to show, takes it, and saves it as a PNG.
#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include <voxslab/ranks.h>

#include "io/bytes/sink.h"
#include "io/picture/fetch.h"
#include "io/samples/geometry.h"

enum { CAST_SIDE = 768 };

struct vxs_picture {
    vxs_picture_info info;
    float *rgba; // The pixels of a ray-cast. Other kinds of picture use `planes` and `style`.
    vxs_planes planes;
    vxs_planes_style style;
};

static vxs_status open_png(const char *path, vxs_sink **sink)
{
    *sink = NULL;
    if (!path)
        return vxs_fail_in(VXS_ERR_INVALID, NULL, "a picture needs a path");
    if (!vxs_path_has_extension(path, ".png"))
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, path, "a picture's name must end in .png");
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
            : vxs_fail_in(VXS_ERR_IO, path, "cannot make the PNG: %s", image.message);
    free(bytes);
    return status == VXS_OK ? vxs_sink_commit(sink) : status;
}

static bool is_side(uint32_t pixels)
{
    return pixels >= VXS_PICTURE_LEAST_SIDE && pixels <= VXS_PICTURE_MOST_SIDE;
}

static void apply_preset(vxs_picture_desc *d)
{
    static const struct {
        float level, width;
    } presets[] = {
        [VXS_WINDOW_LUNG] = {-600, 1500},     [VXS_WINDOW_MEDIASTINUM] = {50, 350},
        [VXS_WINDOW_SOFT_TISSUE] = {50, 400}, [VXS_WINDOW_LIVER] = {30, 150},
        [VXS_WINDOW_BONE] = {400, 1800},      [VXS_WINDOW_BRAIN] = {40, 80},
        [VXS_WINDOW_STROKE] = {40, 40},
    };
    if (!d->window_preset || vxs_is_window(d->window))
        return;
    d->window[0] = presets[d->window_preset].level - presets[d->window_preset].width / 2;
    d->window[1] = d->window[0] + presets[d->window_preset].width;
}

static vxs_status check_labels(const char *path, const vxs_picture_desc *d, const uint32_t size[3])
{
    if (d->colours == VXS_COLOURS_LABELS && d->kind == VXS_PICTURE_MEAN)
        return vxs_fail_in(VXS_ERR_INVALID, path,
                           "the mean of labels is not a label; project their maximum");
    if (d->colours == VXS_COLOURS_LABELS && vxs_is_window(d->window))
        return vxs_fail_in(VXS_ERR_INVALID, path, "the colours of labels take no window");
    if (!(d->label_fill >= 0 && d->label_fill <= 1))
        return vxs_fail_in(VXS_ERR_INVALID, path, "the fill of labels must be from 0 to 1");
    if (!d->labels)
        return VXS_OK;
    const vxs_volume_info *info = vxs_volume_describe(d->labels);
    if (info->channels > 1 || info->is_array)
        return vxs_fail_in(VXS_ERR_INVALID, path, "labels have one channel, but volume '%.64s' %s",
                           info->label, info->is_array ? "is an array volume" : "has several");
    if (info->nx != size[0] || info->ny != size[1] || info->nz != size[2])
        return vxs_fail_in(VXS_ERR_INVALID, path,
                           "the labels '%.64s' are %ux%ux%u, but the volume is %ux%ux%u; the "
                           "operation like: brings them onto its grid",
                           info->label, info->nx, info->ny, info->nz, size[0], size[1], size[2]);
    return VXS_OK;
}

// Copies and checks the descriptor and its geometry. Lays out `sheet`, except for a ray-cast.
static vxs_status resolve(const char *path, const vxs_picture_desc *desc, const uint32_t size[3],
                          vxs_picture_desc *d, vxs_geometry *geometry, vxs_sheet *sheet)
{
    VXS_TRY(vxs_io_resolve(path, "vxs_picture_desc", desc, d, sizeof *d));
    VXS_TRY(vxs_io_resolve_geometry(path, d->geometry, geometry));
    d->geometry = geometry;
    const char *unknown = d->kind > VXS_PICTURE_RAYCAST          ? "kind"
                          : d->axis > VXS_ACROSS_Z               ? "axis"
                          : d->colours > VXS_COLOURS_LABELS      ? "colours"
                          : d->window_preset > VXS_WINDOW_STROKE ? "window_preset"
                          : d->annotations > (VXS_ANNOTATE_SCALE_BAR | VXS_ANNOTATE_ORIENTATION)
                              ? "annotations"
                              : NULL;
    if (unknown)
        return vxs_fail_in(VXS_ERR_INVALID, path, "vxs_picture_desc.%s is unknown", unknown);
    if (!isfinite(d->window[0]) || !isfinite(d->window[1]))
        return vxs_fail_in(VXS_ERR_INVALID, path, "the window holds a NaN or an infinity");
    for (int c = 0; c < 3; c++) {
        const float *ends = d->channel_windows[c];
        if (!isfinite(ends[0]) || !isfinite(ends[1]) || ends[0] > ends[1])
            return vxs_fail_in(VXS_ERR_INVALID, path,
                               "the window of channel %d must be finite, and rise", c);
    }
    if ((d->width || d->height) && !(is_side(d->width) && is_side(d->height)))
        return vxs_fail_in(VXS_ERR_INVALID, path,
                           "a picture's sides are %d to %d pixels, not %ux%u",
                           VXS_PICTURE_LEAST_SIDE, VXS_PICTURE_MOST_SIDE, d->width, d->height);
    if (d->kind == VXS_PICTURE_RAYCAST && d->zoom != 0 && !(d->zoom >= 0.01 && d->zoom <= 100))
        return vxs_fail_in(VXS_ERR_INVALID, path, "the zoom must be from 0.01 to 100");
    for (uint32_t axis = 0; d->position && axis < 3; axis++) {
        if ((d->axis == VXS_ACROSS_ALL || d->axis == VXS_ACROSS_X + axis) &&
            d->position[axis] >= size[axis])
            return vxs_fail_in(VXS_ERR_INVALID, path, "%c runs from 0 to %u, and has no slice %u",
                               "xyz"[axis], size[axis] - 1, d->position[axis]);
    }
    apply_preset(d);
    VXS_TRY(check_labels(path, d, size));
    if (d->kind != VXS_PICTURE_RAYCAST)
        return vxs_sheet_lay_out(path, d, size, sheet);
    if (d->annotations || d->labels || d->colours == VXS_COLOURS_LABELS)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, path,
                           "a ray-cast has no labels, scale bar or "
                           "orientation letters; slices and projections do");
    return VXS_OK;
}

vxs_status vxs_picture_check_desc(const vxs_picture_desc *desc, const uint32_t size[3])
{
    if (!size)
        return vxs_fail(VXS_ERR_INVALID, "checking a picture needs its volume's size");
    return resolve(NULL, desc, size, &(vxs_picture_desc){0}, &(vxs_geometry){0}, &(vxs_sheet){0});
}

static vxs_status take_planes(vxs_volume *vol, const vxs_picture_desc *d, vxs_picture *picture)
{
    vxs_picture_info *info = &picture->info;
    VXS_TRY(vxs_planes_fetch(vol, d, &picture->planes));
    vxs_windows windows;
    if (!vxs_is_window(d->window) && d->colours != VXS_COLOURS_LABELS) {
        if (!vxs_planes_windows(&picture->planes, &windows))
            return vxs_io_no_memory(NULL);
        if (d->colours == VXS_COLOURS_SIGNED) {
            windows.shared[1] = fmaxf(-windows.shared[0], windows.shared[1]);
            windows.shared[0] = -windows.shared[1];
        }
        vxs_windows_apply(&windows, info);
    }
    vxs_planes_style *style = &picture->style;
    style->colours = d->colours;
    style->label_fill = d->label_fill;
    for (uint32_t c = 0; c < 3; c++)
        for (int end = 0; end < 2; end++)
            style->windows[c][end] = vxs_channel_window(info, c)[end];
    info->width = style->sheet.width;
    info->height = style->sheet.height;
    info->scale_bar = style->sheet.bar.length;
    info->scale_unit = style->sheet.bar.unit;
    return VXS_OK;
}

// Needs free_parts() also on failure. `path` is for messages.
static vxs_status take_picture(vxs_volume *vol, const char *path, const vxs_picture_desc *desc,
                               vxs_picture *picture)
{
    if (!vol)
        return vxs_fail_in(VXS_ERR_INVALID, path, "a picture needs a volume");
    vxs_picture_desc d;
    vxs_geometry geometry;
    const vxs_volume_info *info = vxs_volume_describe(vol);
    if (info->is_array)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, path,
                           "volume '%.64s' is an array volume, which has no picture; write an "
                           "output stencil that puts what is to be seen into another volume",
                           info->label);
    VXS_TRY(resolve(path, desc, (const uint32_t[]){info->nx, info->ny, info->nz}, &d, &geometry,
                    &picture->style.sheet));
    if (info->channels > 1 && d.colours == VXS_COLOURS_LABELS)
        // Several channels are shown as colours, so no colour map applies.
        d.colours = VXS_COLOURS_AUTO;
    picture->info = (vxs_picture_info){.window = {d.window[0], d.window[1]}};
    if (info->channels > 1)
        memcpy(picture->info.channel_windows, d.channel_windows,
               vxs_min(info->channels, 3) * sizeof d.window);
    if (d.kind != VXS_PICTURE_RAYCAST)
        return take_planes(vol, &d, picture);
    picture->info.width = d.width ? d.width : CAST_SIDE;
    picture->info.height = d.height ? d.height : CAST_SIDE;
    picture->info.opacity[0] = d.opacity[0];
    picture->info.opacity[1] = d.opacity[1];
    return vxs_scene_fetch(vol, &d, &picture->info, &picture->rgba);
}

static void free_parts(vxs_picture *picture)
{
    vxs_planes_free(&picture->planes);
    free(picture->rgba);
}

static vxs_status draw_picture(const vxs_picture *picture, const char *path, vxs_sink *sink)
{
    vxs_canvas canvas = {0};
    const bool drawn = picture->rgba ? vxs_scene_draw(picture->rgba, picture->info.width,
                                                      picture->info.height, &canvas)
                                     : vxs_planes_draw(&picture->planes, &picture->style, &canvas);
    const vxs_status status = drawn ? write_png(path, &canvas, sink) : vxs_io_no_memory(path);
    free(canvas.pixels);
    return status;
}

vxs_status vxs_picture_create(vxs_volume *vol, const vxs_picture_desc *desc, vxs_picture **out)
{
    if (!out)
        return vxs_fail_in(VXS_ERR_INVALID, NULL, "creating a picture needs out");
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

const vxs_picture_info *vxs_picture_describe(const vxs_picture *picture)
{
    return picture ? &picture->info : NULL;
}

void vxs_picture_destroy(vxs_picture *picture)
{
    if (picture)
        free_parts(picture);
    free(picture);
}

vxs_status vxs_picture_write(const vxs_picture *picture, const char *path)
{
    if (!picture)
        return vxs_fail_in(VXS_ERR_INVALID, path, "there is no picture to write");
    vxs_sink *sink;
    vxs_status status = open_png(path, &sink);
    if (status == VXS_OK)
        status = draw_picture(picture, path, sink);
    vxs_sink_close(sink);
    return status;
}

vxs_status vxs_picture_save(vxs_volume *vol, const char *path, const vxs_picture_desc *desc)
{
    vxs_context *ctx = vxs_volume_context(vol);
    const bool writes = vxs_context_rank(ctx, NULL) == 0;
    vxs_sink *sink = NULL;
    vxs_picture picture = {0};
    vxs_status status = writes ? open_png(path, &sink) : VXS_OK;
    if (status == VXS_OK)
        status = take_picture(vol, path, desc, &picture);
    if (status == VXS_OK && writes)
        status = draw_picture(&picture, path, sink);
    free_parts(&picture);
    vxs_sink_close(sink);
    return ctx ? vxs_context_agree(ctx, status) : status;
}
