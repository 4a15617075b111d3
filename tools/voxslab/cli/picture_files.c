// Checks the options of pictures against a volume, and draws the volume with the outlines of a
// file's labels.
#include "cli/picture_options.h"
#include "cli/report.h"

#include <string.h>

uint32_t label_type(const vxs_file_info *file)
{
    return file->is_scaled ? VXS_FLOAT32 : file->type;
}

// Leaves `*reader` NULL if there are no labels.
static vxs_status open_labels(const picture_options *options, vxs_reader **reader)
{
    *reader = NULL;
    return options->labels
               ? vxs_reader_open(options->labels, VXS_READER_DESC(.max_bytes = UINT64_MAX), reader)
               : VXS_OK;
}

// The volume's geometry, with the labels' spacing if it has none. It is valid while `labels` is.
static vxs_geometry shown_geometry(const vxs_geometry *own, const vxs_reader *labels)
{
    vxs_geometry shown = *own;
    const vxs_geometry *other = labels ? vxs_reader_describe(labels)->geometry : own;
    if (!(own->spacing[0] > 0) && other->spacing[0] > 0) {
        memcpy(shown.spacing, other->spacing, sizeof shown.spacing);
        shown.unit = other->unit;
    }
    return shown;
}

static int check_labels(const picture_options *options, const vxs_file_info *file,
                        const uint32_t size[3], const vxs_geometry *geometry)
{
    const char *path = options->labels;
    if (file->channels > 1 || (file->frames > 1 && !options->has_labels_frame))
        return fail("--labels %s has several %s; 'voxslab convert' picks one", path,
                    file->channels > 1 ? "channels" : "frames");
    if (vxs_geometry_check_same(size, geometry, (uint32_t[]){file->nx, file->ny, file->nz},
                                file->geometry) != VXS_OK)
        return fail("the volume and --labels %s lie on different grids: %s; 'voxslab filter "
                    "LABELS OUT like:IMAGE:nearest' moves labels onto an image's grid",
                    path, vxs_last_error());
    return EXIT_DONE;
}

static int check_picture(const picture_options *options, const vxs_volume_desc *volume,
                         const vxs_geometry *geometry, const vxs_reader *labels, const char *path)
{
    const uint32_t size[3] = {volume->nx, volume->ny, volume->nz};
    const vxs_geometry shown = shown_geometry(geometry, labels);
    const vxs_picture_desc desc = picture_options_desc(options, &shown);
    if (vxs_picture_check_desc(VXS_PICTURE_DESC(.axis = desc.axis, .position = desc.position),
                               size) != VXS_OK)
        return fail_usage("--position: %s", vxs_last_error());
    if (vxs_picture_check_desc(&desc, size) != VXS_OK)
        return fail_usage("%s: %s", path, vxs_last_error());
    if (labels)
        EXIT_TRY(check_labels(options, vxs_reader_describe(labels), size, geometry));
    if (desc.colours != VXS_COLOURS_AUTO && volume->channels > 1)
        report_warning("each channel is drawn in its own colour, so --colours has no effect on %s",
                       path);
    if (options->has_scale_bar && !(shown.unit && *shown.unit))
        report_warning("the file names no unit for its spacing, so the scale bar takes it as mm");
    return EXIT_DONE;
}

int picture_options_fit(const picture_options *options, const vxs_volume_desc *volume,
                        const vxs_geometry *geometry, const char *path)
{
    vxs_reader *labels;
    if (open_labels(options, &labels) != VXS_OK)
        return fail_library();
    const int status = check_picture(options, volume, geometry, labels, path);
    vxs_reader_destroy(labels);
    return status;
}

// The caller destroys `*labels`, also on failure.
static vxs_status load_labels(const picture_options *options, vxs_reader *reader, vxs_context *ctx,
                              vxs_volume **labels)
{
    const vxs_file_info *file = vxs_reader_describe(reader);
    vxs_status status =
        vxs_volume_create(ctx,
                          VXS_VOLUME_DESC(.nx = file->nx, .ny = file->ny, .nz = file->nz,
                                          .type = label_type(file), .label = options->labels),
                          labels);
    if (status == VXS_OK && file->frames > 1)
        status = vxs_reader_seek(reader, options->labels_frame, 0);
    if (status == VXS_OK)
        status = vxs_reader_load(reader, *labels);
    return status;
}

vxs_status picture_options_draw(const picture_options *options, vxs_volume *volume,
                                const vxs_geometry *geometry, const char *path,
                                vxs_picture_info *info)
{
    vxs_reader *labels;
    VXS_TRY(open_labels(options, &labels));
    const vxs_geometry shown = shown_geometry(geometry, labels);
    vxs_picture_desc desc = picture_options_desc(options, &shown);
    vxs_picture *picture = NULL;
    vxs_status status = VXS_OK;
    if (labels)
        status = load_labels(options, labels, vxs_volume_context(volume), &desc.labels);
    if (status == VXS_OK)
        status = vxs_picture_create(volume, &desc, &picture);
    if (status == VXS_OK)
        status = vxs_picture_write(picture, path);
    if (status == VXS_OK && info)
        *info = *vxs_picture_describe(picture);
    vxs_picture_destroy(picture);
    vxs_volume_destroy(desc.labels);
    vxs_reader_destroy(labels);
    return status;
}
