// Writes NRRD as 3D Slicer does: channels first, frames last, by default in LPS coordinates.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/nrrd/nrrd.h"

enum { TEXT_BUFFER_SIZE = 16 << 10, MOST_LISTED_FRAMES = 65536 };

static const struct encoding {
    const char *name, *extension;
} encodings[] = {
    [VXS_ENCODING_AUTO] = {"raw", ".raw"},
    [VXS_ENCODING_RAW] = {"raw", ".raw"},
    [VXS_ENCODING_COMPRESSED] = {"gzip", ".raw.gz"},
    [VXS_ENCODING_TEXT] = {"ascii", ".txt"},
};

typedef struct out_axis {
    int role;
    uint64_t size;
    const char *kind, *label, *unit;
    double spacing, min; // NaN for none.
} out_axis;

typedef struct out_header {
    vxs_text text;
    const vxs_writer *writer;
    const vxs_geometry *geometry;
    vxs_placement placement;
    nrrd_space space;
    out_axis axes[NRRD_ROLES], *end;
} out_header;

static double or_nan(double value)
{
    return value != 0 ? value : NAN;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static const char *channel_kind(const vxs_writer *writer)
{
    const bool has_colours =
        writer->type->number == VXS_UINT8 && !vxs_metadata_find(writer, VXS_ITEM_COMPONENTS, NULL);
    const uint64_t colours = has_colours ? writer->shape.channels : 0;
    return vxs_nrrd_take_axis_word(writer, "kinds", NRRD_CHANNELS,
                                   colours == 3   ? "RGB-color"
                                   : colours == 4 ? "RGBA-color"
                                                  : "vector");
}

// Frames get the kind "list" and a label, because ITK refuses the kind "time" beside three spatial
// axes.
static void list_axes(out_header *h)
{
    const vxs_shape *shape = &h->writer->shape;
    const vxs_geometry *g = h->geometry;
    const uint64_t sizes[3] = {shape->nx, shape->ny, shape->nz};
    h->end = h->axes;
    if (shape->channels > 1)
        *h->end++ = (out_axis){NRRD_CHANNELS,
                               shape->channels,
                               channel_kind(h->writer),
                               "",
                               vxs_nrrd_take_axis_word(h->writer, "units", NRRD_CHANNELS, ""),
                               NAN,
                               NAN};
    for (int role = NRRD_X; role <= NRRD_Z; role++) {
        const bool is_placed = h->placement.space != VXS_SPACE_NONE;
        *h->end++ = (out_axis){role,
                               sizes[role],
                               "domain",
                               "",
                               is_placed ? "" : or_empty(g->unit),
                               is_placed ? NAN : or_nan(g->spacing[role]),
                               NAN};
    }
    if (shape->frames > 1)
        *h->end++ = (out_axis){NRRD_FRAMES,
                               shape->frames,
                               "list",
                               g->time_step != 0 ? "time" : "frame",
                               or_empty(g->time_unit),
                               or_nan(g->time_step),
                               or_nan(g->time_origin)};
    for (out_axis *axis = h->axes; axis < h->end; axis++)
        axis->label = vxs_nrrd_take_axis_word(h->writer, "labels", axis->role, axis->label);
}

static bool is_control(char c)
{
    return (unsigned char)c < ' ' || c == 0x7f;
}

// NRRD can escape a quote, but no line break, and no backslash before the closing quote.
static void add_quoted(out_header *h, const char *string)
{
    vxs_text_format(&h->text, " \"");
    for (const char *c = string; *c; c++)
        vxs_text_format(&h->text, "%s%c%s", *c == '"' ? "\\" : "", is_control(*c) ? ' ' : *c,
                        *c == '\\' && !c[1] ? " " : "");
    vxs_text_format(&h->text, "\"");
}

static void warn_of_spaces(const vxs_writer *writer, const char *unit)
{
    const char *c = or_empty(unit);
    while (*c && !is_control(*c) && !(*c == '\\' && !c[1]))
        c++;
    if (*c)
        vxs_log(&writer->log, VXS_LOG_WARNING,
                "NRRD cannot keep the unit '%.64s' exactly: it gets spaces for control "
                "characters, and after a final backslash",
                unit);
}

static void add_vector(out_header *h, double right, double anterior, double superior)
{
    vxs_header_add_number(&h->text, " (", h->space == NRRD_RAS ? right : -right);
    vxs_header_add_number(&h->text, ",", h->space == NRRD_LPS ? -anterior : anterior);
    vxs_header_add_number(&h->text, ",", superior);
    vxs_text_format(&h->text, ")");
}

static void add_space(out_header *h)
{
    const vxs_placement *p = &h->placement;
    h->space = vxs_nrrd_take_space(h->writer);
    vxs_text_format(&h->text, "\nspace: %s-%s-superior\nspace directions:",
                    h->space == NRRD_RAS ? "right" : "left",
                    h->space == NRRD_LPS ? "posterior" : "anterior");
    for (const out_axis *axis = h->axes; axis < h->end; axis++) {
        const int i = axis->role;
        if (i > NRRD_Z)
            vxs_text_format(&h->text, " none");
        else
            add_vector(h, p->direction[0][i] * p->spacing[i], p->direction[1][i] * p->spacing[i],
                       p->direction[2][i] * p->spacing[i]);
    }
    vxs_text_format(&h->text, "\nspace origin:");
    add_vector(h, p->origin[0], p->origin[1], p->origin[2]);
    if (*or_empty(h->geometry->unit)) {
        vxs_text_format(&h->text, "\nspace units:");
        for (int i = 0; i < 3; i++)
            add_quoted(h, h->geometry->unit);
    }
}

// Adds a per-axis field whose values come only from the source file's metadata.
static void add_kept_field(out_header *h, const char *field, const char *unknown)
{
    bool is_known = false;
    for (const out_axis *axis = h->axes; axis < h->end; axis++)
        is_known |= vxs_nrrd_take_axis_word(h->writer, field, axis->role, NULL) != NULL;
    if (is_known)
        vxs_text_format(&h->text, "\n%s:", field);
    for (const out_axis *axis = h->axes; is_known && axis < h->end; axis++)
        vxs_text_format(&h->text, " %s",
                        vxs_nrrd_take_axis_word(h->writer, field, axis->role, unknown));
}

static void add_axes(out_header *h)
{
    bool has_spacings = false, has_mins = false, has_labels = false, has_units = false;
    vxs_text_format(&h->text, "\ndimension: %d\nsizes:", (int)(h->end - h->axes));
    for (const out_axis *axis = h->axes; axis < h->end; axis++) {
        vxs_text_format(&h->text, " %" PRIu64, axis->size);
        has_spacings |= !isnan(axis->spacing);
        has_mins |= !isnan(axis->min);
        has_labels |= *axis->label != '\0';
        has_units |= *axis->unit != '\0';
    }
    for (const out_axis *axis = h->axes; axis < h->end; axis++)
        vxs_text_format(&h->text, "%s %s", axis == h->axes ? "\nkinds:" : "", axis->kind);
    for (const out_axis *axis = h->axes; has_spacings && axis < h->end; axis++)
        vxs_header_add_number(&h->text, axis == h->axes ? "\nspacings: " : " ", axis->spacing);
    for (const out_axis *axis = h->axes; has_mins && axis < h->end; axis++)
        vxs_header_add_number(&h->text, axis == h->axes ? "\naxis mins: " : " ", axis->min);
    for (const out_axis *axis = h->axes; has_labels && axis < h->end; axis++) {
        vxs_text_format(&h->text, "%s", axis == h->axes ? "\nlabels:" : "");
        add_quoted(h, axis->label);
    }
    for (const out_axis *axis = h->axes; has_units && axis < h->end; axis++) {
        vxs_text_format(&h->text, "%s", axis == h->axes ? "\nunits:" : "");
        add_quoted(h, axis->unit);
    }
    add_kept_field(h, "centers", "???");
    add_kept_field(h, "thicknesses", "nan");
}

// Adds the keys by which 3D Slicer recognises a sequence.
static void add_frame_times(out_header *h)
{
    const vxs_geometry *g = h->geometry;
    const uint64_t frames = h->writer->shape.frames;
    const int axis = (int)(h->end - h->axes) - 1;
    vxs_text_format(&h->text, "\naxis %d index type:=numeric", axis);
    if (frames > MOST_LISTED_FRAMES || g->time_step == 0)
        return;
    vxs_text_format(&h->text, "\naxis %d index values:=", axis);
    for (uint64_t frame = 0; frame < frames; frame++)
        vxs_header_add_number(&h->text, frame ? " " : "",
                              g->time_origin + (double)frame * g->time_step);
}

static const char *type_name(const vxs_type_info *type)
{
    return type->kind != 'f' ? type->name : type->number == VXS_FLOAT32 ? "float" : "double";
}

// Composes the header. `pair` is NULL if the data follows in the same file.
static vxs_text compose(const vxs_writer *writer, const vxs_geometry *geometry, nrrd_pair *pair)
{
    out_header h = {
        .writer = writer, .geometry = geometry, .placement = vxs_geometry_placement(geometry)};
    list_axes(&h);
    const bool has_space = h.placement.space != VXS_SPACE_NONE;
    vxs_text_format(&h.text, "NRRD000%d\ntype: %s\nendian: %s\nencoding: %s",
                    has_space && vxs_nrrd_has_frame(writer) ? 5 : 4, type_name(writer->type),
                    vxs_host_is_big_endian() ? "big" : "little", encodings[writer->encoding].name);
    add_axes(&h);
    if (has_space)
        add_space(&h);
    if (pair) { // The "./" keeps a name from reading as LIST, and keeps its leading spaces.
        vxs_text_format(&h.text, "\ndata file: ./%s", vxs_path_name(pair->data_path.data));
        pair->name_end = h.text.length;
    }
    vxs_nrrd_add_metadata(writer, has_space, &h.text);
    for (const out_axis *axis = h.axes; axis < h.end; axis++)
        if (!vxs_nrrd_add_axis_keys(writer, axis->role, (int)(axis - h.axes), &h.text) &&
            axis->role == NRRD_FRAMES)
            add_frame_times(&h);
    vxs_text_format(&h.text, "%s", pair ? "\n" : "\n\n");
    return h.text;
}

static vxs_status start_data(vxs_writer *writer, const char *path, const char *header, size_t size)
{
    return vxs_dense_create_after(writer, path, header, size, VXS_DENSE_INTERLEAVED,
                                  writer->encoding == VXS_ENCODING_COMPRESSED);
}

static vxs_status start_attached(vxs_writer *writer, const vxs_geometry *geometry)
{
    vxs_text header = compose(writer, geometry, NULL);
    const vxs_status status = header.failed
                                  ? vxs_io_no_memory(writer->path)
                                  : start_data(writer, writer->path, header.data, header.length);
    vxs_text_free(&header);
    return status;
}

// The data file of a.nhdr is named a.nhdr.raw, because a.raw may be one of the user's files, or
// even the input.
static vxs_status start_detached(vxs_writer *writer, const vxs_geometry *geometry)
{
    const char *name = vxs_path_name(writer->path);
    for (const char *c = name; *c; c++) {
        if (is_control(*c) || *c == '%')
            return vxs_fail_in(VXS_ERR_INVALID, writer->path,
                               "a header cannot name a data file with a '%%' or a control "
                               "character; use another name, or .nrrd");
    }
    nrrd_pair *pair = writer->state = calloc(1, sizeof *pair);
    if (!pair)
        return vxs_io_no_memory(writer->path);
    vxs_text_format(&pair->data_path, "%s%s", writer->path, encodings[writer->encoding].extension);
    if (!pair->data_path.failed)
        pair->header = compose(writer, geometry, pair);
    if (pair->data_path.failed || pair->header.failed)
        return vxs_io_no_memory(writer->path);
    VXS_TRY(vxs_atomic_file_open(&pair->file, writer->path, pair->header.length));
    VXS_TRY(vxs_file_write_at(&pair->file.file, 0, pair->header.data, pair->header.length));
    return start_data(writer, pair->data_path.data, "", 0);
}

vxs_status vxs_nrrd_create(vxs_writer *writer, const vxs_geometry *geometry)
{
    vxs_writer_widen_rare_types(writer, "NRRD");
    vxs_geometry_warn_of_loss(&writer->log, geometry, writer->shape.frames, "NRRD",
                              ~(unsigned)VXS_KEEPS_SECOND_TRANSFORM);
    warn_of_spaces(writer, geometry->unit);
    warn_of_spaces(writer, writer->shape.frames > 1 ? geometry->time_unit : NULL);
    if (vxs_path_has_extension(writer->path, ".nhdr"))
        return start_detached(writer, geometry);
    return start_attached(writer, geometry);
}

// Writes one line for each row of voxels. `dense.offset` tracks the end of the text.
static vxs_status write_text(vxs_writer *writer, const unsigned char *samples)
{
    const size_t count = vxs_shape_slice_samples(&writer->shape), row = count / writer->shape.ny;
    char text[TEXT_BUFFER_SIZE];
    size_t used = 0;
    vxs_status status = VXS_OK;
    for (size_t i = 0; status == VXS_OK && i < count; i++) {
        vxs_nrrd_print_sample(samples + i * writer->type->bytes, writer->type, text + used);
        used += strlen(text + used);
        text[used++] = (i + 1) % row ? ' ' : '\n';
        if (i + 1 == count || sizeof text - used < VXS_NUMBER_SIZE) {
            status = vxs_sink_write(writer->sink, writer->dense.offset, text, used);
            writer->dense.offset += used;
            used = 0;
        }
    }
    return status;
}

vxs_status vxs_nrrd_write_slice(vxs_writer *writer, uint64_t index, const void *samples)
{
    return writer->encoding == VXS_ENCODING_TEXT ? write_text(writer, samples)
                                                 : vxs_dense_write_slice(writer, index, samples);
}
