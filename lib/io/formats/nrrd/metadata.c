// NRRD's keys and descriptive fields, as the items of common/metadata.h.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/nrrd/nrrd.h"

enum { LABEL_SIZE = 96, NAME_SIZE = 32 };

// The value of these two items is a whole header line. The value of an item "nrrd key ROLE" is the
// rest of a line after its "axis N".
static const char line_item[] = "nrrd line", frame_item[] = "nrrd measurement frame";

enum { SEGMENTS = VXS_NEEDS_LEVELS | VXS_NEEDS_CHANNELS };
enum { SERIES = VXS_NEEDS_CHANNELS | VXS_NEEDS_FRAMES };

// Keys that become untrue when something changes, as their flags say. All other keys are always
// kept.
static const struct key {
    // `starts` lists prefixes, separated by '|'. A '#' stands for digits.
    const char *starts, *label;
    unsigned flags;
} keys[] = {
    {"Segment#_Extent", "the segments' extents", SEGMENTS | VXS_NEEDS_VALUES | VXS_NEEDS_GRID},
    {"Segmentation_ReferenceImageExtent", "the segments' extents", SEGMENTS | VXS_NEEDS_GRID},
    {"Segment#_|Segmentation_", "the segment names (Segment keys)", SEGMENTS},
    {"DWMRI_|modality:=DWMRI", "the diffusion gradients (DWMRI keys)", SERIES},
    {"MultiVolume.", "the MultiVolume keys", SERIES},
    // ITK's own keys, and its copy of the header of a NIfTI file that it has read.
    {"ITK_original_|dim[#]|pixdim[#]|srow_|qoffset_|quatern_|qfac:=|qto_xyz:=|toffset:=|dim_info:=|"
     "slice_code:=|slice_start:=|slice_end:=|slice_duration:=",
     "", VXS_NEEDS_SHAPE | VXS_IS_MINOR},
    {"bitpix:=|datatype:=|scl_slope:=|scl_inter:=|cal_min:=|cal_max:=|intent_code:=|intent_name:=|"
     "intent_p#:=",
     "", VXS_NEEDS_TYPE | VXS_NEEDS_CHANNELS | VXS_NEEDS_VALUES | VXS_IS_MINOR},
    {"ITK_|nifti_type:=|vox_offset:=|qform_code|sform_code|xyzt_units:=|descrip:=|aux_file:=", "",
     VXS_IS_MINOR},
};

static const unsigned axis_needs[NRRD_ROLES] = {VXS_NEEDS_GRID, VXS_NEEDS_GRID, VXS_NEEDS_GRID,
                                                VXS_NEEDS_CHANNELS, VXS_NEEDS_FRAMES};

static const char *axis_item(const char *field, int role, char name[NAME_SIZE])
{
    (void)snprintf(name, NAME_SIZE, "nrrd %s %d", field, role);
    return name;
}

/* Reading ------------------------------------------------------------------------------------- */

static bool starts_with(const char *line, const char *starts)
{
    for (const char *at = line; *starts && *starts != '|';) {
        const size_t length = *starts == '#' ? strspn(at, "0123456789") : *at == *starts;
        if (length == 0 && !(starts = strchr(starts, '|')))
            return false;
        at = length ? at + length : line;
        starts++;
    }
    return true;
}

// 3D Slicer's keys for a sequence name an axis by its number. That number may differ in the new
// file, so the key is stored under the axis's role.
static void read_axis_key(vxs_reader *reader, const nrrd_header *h,
                          const nrrd_axis *const axes[NRRD_ROLES], const char *line, vxs_item item)
{
    char *rest, name[NAME_SIZE];
    const unsigned long index = strtoul(line + strlen("axis "), &rest, 10);
    // Numeric frame times are kept in the geometry, so losing these keys is no loss.
    if (starts_with(rest, " index type:=| index values:=#| index values:=-#"))
        item.flags |= VXS_IS_MINOR;
    item.name = "";
    item.value = rest;
    for (int role = 0; role < NRRD_ROLES && index < h->dimension; role++) {
        if (axes[role] == &h->axes[index]) {
            item.name = axis_item("key", role, name);
            item.flags |= axis_needs[role];
        }
    }
    vxs_metadata_add(reader, item);
}

// Returns whether any key depends on the channels or frames, as diffusion gradients do.
static bool read_keys(vxs_reader *reader, const nrrd_header *h,
                      const nrrd_axis *const axes[NRRD_ROLES])
{
    bool has_series = false;
    for (size_t at = 0; at < h->keys.length; at += strlen(h->keys.data + at) + 1) {
        const char *line = h->keys.data + at, *value = strstr(line, ":=") + 2;
        char label[LABEL_SIZE];
        (void)snprintf(label, sizeof label, "the key '%.*s'",
                       (int)vxs_min((size_t)(value - 2 - line), 60), line);
        const struct key *key = keys;
        while (key < keys + VXS_LENGTH(keys) && !starts_with(line, key->starts))
            key++;
        vxs_item item = {line_item, label, *value ? 0 : VXS_IS_MINOR, .value = line};
        if (key < keys + VXS_LENGTH(keys))
            item = (vxs_item){line_item, key->label, key->flags, .value = line};
        has_series |= item.flags == SERIES;
        if (starts_with(line, "axis # "))
            read_axis_key(reader, h, axes, line, item);
        else
            vxs_metadata_add(reader, item);
    }
    return has_series;
}

static void add_field(vxs_reader *reader, const char *field, const char *value, vxs_item item)
{
    if (!value || !*value)
        return;
    vxs_text line = {0};
    vxs_text_format(&line, "%s: %s", field, value);
    item.value = vxs_text_string(&line);
    vxs_metadata_add(reader, item);
    reader->metadata.failed |= line.failed;
    vxs_text_free(&line);
}

static void add_axis_word(vxs_reader *reader, const char *field, int role, const char *word,
                          const char *label, unsigned flags)
{
    char name[NAME_SIZE];
    if (word && *word)
        vxs_metadata_add(reader,
                         (vxs_item){axis_item(field, role, name), label, flags, .value = word});
}

static void read_axes(vxs_reader *reader, const nrrd_axis *const axes[NRRD_ROLES])
{
    for (int role = 0; role < NRRD_ROLES; role++) {
        const nrrd_axis *axis = axes[role];
        if (!axis)
            continue;
        add_axis_word(reader, "labels", role, axis->label, "", axis_needs[role] | VXS_IS_MINOR);
        if (axis->center && vxs_nrrd_spells(axis->center, strlen(axis->center), "cell|node"))
            add_axis_word(reader, "centers", role, axis->center, "", VXS_IS_MINOR);
        if (!isnan(axis->thickness))
            add_axis_word(reader, "thicknesses", role, vxs_double_text(axis->thickness).text, "",
                          axis_needs[role] | VXS_IS_MINOR);
    }
}

// Returns whether the axis's kind says that the channels are not colours.
static bool read_channels(vxs_reader *reader, const nrrd_axis *axis)
{
    if (!axis || axis->size == 1)
        return false;
    add_axis_word(reader, "units", NRRD_CHANNELS, axis->unit, "",
                  VXS_NEEDS_CHANNELS | VXS_NEEDS_QUANTITY | VXS_IS_MINOR);
    if (axis->kind != NRRD_KIND_COMPONENTS && axis->kind != NRRD_KIND_LIST)
        return false;
    const char *kind = axis->kind_name;
    const bool is_colour =
        vxs_nrrd_spells(kind, strlen(kind), "RGB-color|RGBA-color|3-color|4-color");
    const bool is_plain =
        vxs_nrrd_spells(kind, strlen(kind), "list|vector|2-vector|3-vector|4-vector");
    char label[LABEL_SIZE];
    (void)snprintf(label, sizeof label, "the channels' kind '%.60s'", kind);
    add_axis_word(reader, "kinds", NRRD_CHANNELS, kind, label,
                  VXS_NEEDS_CHANNELS | (is_colour || is_plain ? VXS_IS_MINOR : 0));
    if (vxs_nrrd_spells(kind, strlen(kind), "3D-symmetric-matrix|3D-masked-symmetric-matrix"))
        add_axis_word(reader, "advice", NRRD_CHANNELS, kind,
                      "the channels stay in NRRD's order, xx, xy, xz, yy, yz, zz, after any mask; "
                      "NIfTI's tensors have yy before xz",
                      VXS_NEEDS_CHANNELS | VXS_NEEDS_QUANTITY | VXS_IS_ADVICE);
    if (!is_colour)
        vxs_metadata_add(reader, (vxs_item){VXS_ITEM_COMPONENTS, "",
                                            VXS_NEEDS_CHANNELS | VXS_IS_MINOR, .value = ""});
    return !is_colour;
}

static bool is_identity(char *columns)
{
    for (unsigned column = 0; *columns; column++) {
        nrrd_vector vector = {0};
        if (!vxs_nrrd_take_vector(&columns, &vector))
            return false;
        for (unsigned row = 0; row < vector.length; row++)
            if (vector.at[row] != (row == column))
                return false;
    }
    return true;
}

// Vectors, gradients and the measurement frame are given in the file's coordinate system. If the
// file has any, its "space" is kept, so that a NRRD writer does not convert to LPS.
static void read_frame(vxs_reader *reader, const nrrd_header *h, bool has_vectors)
{
    const bool is_turned = h->space == NRRD_LAS || h->space == NRRD_RAS;
    // In another format, a vector field would be taken as LPS, so losing the space needs a warning.
    const bool is_field = has_vectors && reader->shape.channels == 3 && reader->type->kind == 'f' &&
                          !h->measurement_frame && h->has_directions;
    if (is_turned && (has_vectors || h->measurement_frame))
        vxs_metadata_add(reader,
                         (vxs_item){"nrrd space", "the note that its vectors are not in LPS",
                                    is_field ? VXS_NEEDS_CHANNELS : VXS_IS_MINOR,
                                    .value = h->space == NRRD_RAS ? "RAS" : "LAS"});
    char *columns = h->measurement_frame ? vxs_string_copy(h->measurement_frame) : NULL;
    const bool matters = columns && (is_turned || !is_identity(columns)) &&
                         reader->shape.channels * reader->shape.frames > 1;
    reader->metadata.failed |= h->measurement_frame && !columns;
    free(columns);
    add_field(reader, "measurement frame", h->measurement_frame,
              (vxs_item){h->space_dimension == 3 ? frame_item : "", "the measurement frame",
                         .flags = matters ? 0 : VXS_IS_MINOR});
}

void vxs_nrrd_read_metadata(vxs_reader *reader, const nrrd_header *h,
                            const nrrd_axis *const axes[NRRD_ROLES])
{
    if (h->content && *h->content)
        vxs_metadata_add(reader, (vxs_item){VXS_ITEM_DESCRIPTION, "the content", VXS_IS_MINOR,
                                            .value = h->content});
    add_field(reader, "sample units", h->sample_units,
              (vxs_item){line_item, "the sample units", .flags = VXS_NEEDS_QUANTITY});
    const vxs_item range = {line_item, "the range before quantising (old min, old max)",
                            .flags = VXS_NEEDS_QUANTITY | VXS_NEEDS_TYPE};
    add_field(reader, "old min", h->old_min, range);
    add_field(reader, "old max", h->old_max, range);
    read_axes(reader, axes);
    const bool has_components = read_channels(reader, axes[NRRD_CHANNELS]);
    read_frame(reader, h, read_keys(reader, h, axes) || has_components);
}

/* Writing ------------------------------------------------------------------------------------- */

const char *vxs_nrrd_take_axis_word(const vxs_writer *writer, const char *field, int role,
                                    const char *otherwise)
{
    char name[NAME_SIZE];
    const vxs_item *item = vxs_metadata_take(writer, axis_item(field, role, name), NULL);
    return item ? item->value : otherwise;
}

nrrd_space vxs_nrrd_take_space(const vxs_writer *writer)
{
    const vxs_item *item = vxs_metadata_take(writer, "nrrd space", NULL);
    return !item ? NRRD_LPS : strcmp(item->value, "RAS") == 0 ? NRRD_RAS : NRRD_LAS;
}

bool vxs_nrrd_has_frame(const vxs_writer *writer)
{
    return vxs_metadata_find(writer, frame_item, NULL) != NULL;
}

// Adds a header line for each item of that name. Line breaks in a value, as NIfTI's description may
// have, become spaces. So does a lone CR, at which Teem ends a line too.
static void add_lines(const vxs_writer *writer, const char *name, const char *start, vxs_text *text)
{
    for (const vxs_item *item = NULL; (item = vxs_metadata_take(writer, name, item));) {
        vxs_text_format(text, "\n%s", start);
        for (const char *c = item->value; *c; c++)
            vxs_text_append(text, *c == '\n' || *c == '\r' ? " " : c, 1);
    }
}

bool vxs_nrrd_add_axis_keys(const vxs_writer *writer, int role, int index, vxs_text *text)
{
    char name[NAME_SIZE], start[NAME_SIZE];
    (void)snprintf(start, sizeof start, "axis %d", index);
    add_lines(writer, axis_item("key", role, name), start, text);
    const vxs_item *item = NULL;
    while ((item = vxs_metadata_find(writer, name, item)) &&
           !starts_with(item->value, " index type:="))
        continue;
    return item != NULL;
}

void vxs_nrrd_add_metadata(const vxs_writer *writer, bool has_space, vxs_text *text)
{
    vxs_nrrd_take_axis_word(writer, "advice", NRRD_CHANNELS, NULL);
    add_lines(writer, VXS_ITEM_DESCRIPTION, "content: ", text);
    if (has_space)
        add_lines(writer, frame_item, "", text);
    add_lines(writer, line_item, "", text);
}
