#include "io/formats/nifti/metadata.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LABEL_SIZE = 96, EXTENSION_ALIGNMENT = 16 };

static const char intent_item[] = "nifti intent", extension_item[] = "nifti extension";

#define FIELD(name) offsetof(vxs_nifti_header, name), sizeof(((vxs_nifti_header *)0)->name)

// Members of the header that are one item each. The intent's label and flags depend on its code.
static const struct field {
    size_t member, size;
    const char *name, *label;
    unsigned flags;
    bool is_text;
} fields[] = {
    {FIELD(intent), intent_item, NULL, 0, false},
    {FIELD(intent_name), "nifti intent_name", NULL, 0, true},
    {FIELD(cal), "nifti cal", "the display range", VXS_NEEDS_QUANTITY | VXS_IS_MINOR, false},
    {FIELD(dim_info), "nifti dim_info", "dim_info", VXS_NEEDS_GRID | VXS_IS_MINOR, false},
    {FIELD(slice), "nifti slice", "the slice timing", VXS_NEEDS_GRID, false},
    {FIELD(descrip), VXS_ITEM_DESCRIPTION, "the description", VXS_IS_MINOR, true},
    {FIELD(aux_file), "nifti aux_file", "aux_file", VXS_IS_MINOR, true},
};

// What a range of intent or extension codes means. The last row of each table applies to all other
// codes.
typedef struct meaning {
    int first, last;
    const char *name;
    unsigned flags;
    const char *advice;
} meaning;

static const meaning intents[] = {
    {0, 0, "none", VXS_NEEDS_CHANNELS | VXS_IS_MINOR, NULL},
    {2, 24, "a statistic", VXS_NEEDS_VALUES | VXS_NEEDS_CHANNELS, NULL},
    {1001, 1001, "an estimate", VXS_NEEDS_QUANTITY | VXS_IS_MINOR, NULL},
    {1002, 1002, "labels", VXS_NEEDS_LEVELS, NULL},
    {1003, 1003, "NeuroNames labels", VXS_NEEDS_LEVELS, NULL},
    {1004, 1004, "matrices", VXS_NEEDS_CHANNELS, NULL},
    {1005, 1005, "symmetric matrices", VXS_NEEDS_CHANNELS,
     "the channels stay in NIfTI's order, xx, xy, yy, xz, yz, zz; NRRD's tensors have xz before "
     "yy"},
    {1006, 1006, "displacement vectors in RAS", VXS_NEEDS_CHANNELS,
     "the vectors stay in RAS, but in this format ITK takes them as LPS and reads the warp "
     "mirrored; the operation expr:'c<2?-v:v' converts them"},
    {1007, 1007, "vectors", VXS_NEEDS_CHANNELS | VXS_IS_MINOR, NULL},
    {1008, 1008, "points", VXS_NEEDS_CHANNELS, NULL},
    {1010, 1010, "quaternions", VXS_NEEDS_CHANNELS, NULL},
    {1011, 1011, "dimensionless", VXS_NEEDS_QUANTITY | VXS_IS_MINOR, NULL},
    {2001, 2001, "a time series", VXS_NEEDS_FRAMES | VXS_IS_MINOR, NULL},
    {2003, 2004, "colours", VXS_NEEDS_CHANNELS, NULL},
    {2006, 2009, "an FSL warp", VXS_NEEDS_SHAPE, NULL},
    {0, 0, NULL, VXS_NEEDS_SHAPE, NULL},
};

// Extensions without flags describe the acquisition, and stay true after any operation. AFNI's also
// holds the range and statistics of the values.
static const meaning extensions[] = {
    {0, 0, "unused", VXS_IS_MINOR, NULL},
    {2, 2, "DICOM", 0, NULL},
    {6, 6, "a comment", 0, NULL},
    {8, 8, "XCEDE", 0, NULL},
    {12, 12, "a workflow", 0, NULL},
    {4, 4, "AFNI", VXS_NEEDS_SHAPE | VXS_NEEDS_VALUES | VXS_NEEDS_TYPE, NULL},
    {18, 26, "diffusion", VXS_NEEDS_CHANNELS | VXS_NEEDS_FRAMES, NULL},
    {0, 0, NULL, VXS_NEEDS_SHAPE, NULL},
};

static const meaning *look_up(const meaning *m, const char *noun, int code, char label[LABEL_SIZE])
{
    while (m->name && (code < m->first || code > m->last))
        m++;
    (void)snprintf(label, LABEL_SIZE, m->name ? "the %s %d (%s)" : "the %s %d", noun, code,
                   m->name);
    return m;
}

static bool is_colour(double intent_code)
{
    return intent_code == 2003 || intent_code == 2004;
}

/* Reading ------------------------------------------------------------------------------------- */

// Returns whether the field is set, that is, neither empty nor zero.
static bool print_field(const vxs_nifti_header *h, const struct field *f, vxs_text *value)
{
    const char *member = (const char *)h + f->member;
    if (f->is_text) {
        vxs_text_format(value, "%.*s", (int)f->size, member);
        return *member != '\0';
    }
    bool is_set = false;
    for (size_t at = 0; at < f->size; at += sizeof(double)) {
        double number;
        memcpy(&number, member + at, sizeof number);
        vxs_header_add_number(value, " ", number);
        is_set |= number != 0;
    }
    return is_set;
}

static void read_fields(vxs_reader *reader, const vxs_nifti_header *h, bool has_colours)
{
    char label[LABEL_SIZE];
    const meaning *intent = look_up(intents, "intent", (int)h->intent.code, label);
    const bool has_channel_axis = reader->shape.channels > 1 && !has_colours;
    for (const struct field *f = fields; f < fields + VXS_LENGTH(fields); f++) {
        vxs_text value = {0};
        vxs_item item = {f->name, f->label ? f->label : label, f->label ? f->flags : intent->flags,
                         .value = NULL};
        if (f->member == offsetof(vxs_nifti_header, slice) && h->slice.code == 0)
            item.flags |= VXS_IS_MINOR; // Many writers set only slice_end.
        // With channels, even intent 0 is kept: a writer would otherwise mark them as vectors.
        if (print_field(h, f, &value) || (f->name == intent_item && has_channel_axis)) {
            item.value = vxs_text_string(&value);
            vxs_metadata_add(reader, item);
        }
        reader->metadata.failed |= value.failed;
        vxs_text_free(&value);
    }
    if (has_channel_axis && intent->advice)
        vxs_metadata_add(reader, (vxs_item){"nifti advice", intent->advice,
                                            intent->flags | VXS_NEEDS_QUANTITY | VXS_IS_ADVICE,
                                            .value = ""});
    if (has_channel_axis && !is_colour(h->intent.code))
        vxs_metadata_add(reader, (vxs_item){VXS_ITEM_COMPONENTS, "",
                                            VXS_NEEDS_CHANNELS | VXS_IS_MINOR, .value = ""});
}

// The item's value is the code in decimal, a space, and the content.
static vxs_status read_extension(vxs_reader *reader, uint64_t offset, size_t size, int32_t code,
                                 bool *is_whole)
{
    char label[LABEL_SIZE], *value = malloc(VXS_NUMBER_SIZE + size);
    if (!value)
        return vxs_io_no_memory(reader->path);
    const size_t start = (size_t)snprintf(value, VXS_NUMBER_SIZE, "%d ", (int)code);
    size_t got;
    const vxs_status status = vxs_source_peek(reader->source, offset, value + start, size, &got);
    const unsigned flags = look_up(extensions, "extension", code, label)->flags;
    *is_whole = status == VXS_OK && got == size;
    if (*is_whole)
        vxs_metadata_add(reader,
                         (vxs_item){extension_item, label, flags, value, .size = start + size});
    free(value);
    return status;
}

// Damaged extensions do not affect the samples, so reading succeeds, and only a writer warns that
// they are lost.
static vxs_status read_extensions(vxs_reader *reader, const vxs_nifti_header *h)
{
    const uint64_t end = h->kind == VXS_NIFTI_SINGLE ? (uint64_t)h->vox_offset : UINT64_MAX;
    unsigned char extender[VXS_NIFTI_EXTENDER_SIZE] = {0};
    size_t got;
    VXS_TRY(vxs_source_peek(reader->source, h->size, extender, sizeof extender, &got));
    bool is_whole = true;
    int32_t head[2]; // The extension's size, including these 8 bytes, and its code.
    for (uint64_t at = h->size + sizeof extender; *extender && is_whole && at + sizeof head <= end;
         at += (uint32_t)head[0]) {
        VXS_TRY(vxs_source_peek(reader->source, at, head, sizeof head, &got));
        if (got < sizeof head || head[0] == 0) // The rest is padding.
            break;
        if (h->is_swapped)
            vxs_samples_swap(head, sizeof *head, 2);
        is_whole = head[0] >= (int)sizeof head &&
                   at + (uint32_t)head[0] <= vxs_min(end, VXS_METADATA_MAX_BYTES);
        if (is_whole)
            VXS_TRY(read_extension(reader, at + sizeof head, (size_t)head[0] - sizeof head, head[1],
                                   &is_whole));
    }
    if (!is_whole)
        vxs_metadata_add(reader,
                         (vxs_item){"", "extensions that are damaged or past 16 MiB", .value = ""});
    return VXS_OK;
}

vxs_status vxs_nifti_read_metadata(vxs_reader *reader, const vxs_nifti_header *header,
                                   bool has_colours)
{
    read_fields(reader, header, has_colours);
    return header->kind == VXS_NIFTI_UNMARKED ? VXS_OK : read_extensions(reader, header);
}

/* Writing ------------------------------------------------------------------------------------- */

bool vxs_nifti_needs_channel_axis(const vxs_writer *writer)
{
    const vxs_item *intent = vxs_metadata_find(writer, intent_item, NULL);
    return vxs_metadata_find(writer, VXS_ITEM_COMPONENTS, NULL) ||
           (intent && is_colour((double)strtol(intent->value, NULL, 10)));
}

static void write_field(const vxs_writer *writer, const struct field *f, char *member)
{
    vxs_item *item = vxs_metadata_find(writer, f->name, NULL);
    if (!item || (f->is_text && item->size > f->size))
        return;
    item->is_taken = true;
    if (f->is_text)
        memcpy(member, item->value, item->size);
    const char *text = item->value;
    for (size_t at = 0; !f->is_text && at < f->size; at += sizeof(double))
        memcpy(member + at, &(double){vxs_parse_double(text, &text)}, sizeof(double));
}

static void write_extension(const vxs_item *item, vxs_text *bytes)
{
    static const char zeros[EXTENSION_ALIGNMENT];
    char *content;
    int32_t head[2] = {0, (int32_t)strtol(item->value, &content, 10)};
    content += *content == ' ';
    const size_t size = item->size - (size_t)(content - item->value);
    const size_t padding = (0 - (sizeof head + size)) % EXTENSION_ALIGNMENT;
    head[0] = (int32_t)(sizeof head + size + padding);
    vxs_text_append(bytes, (const char *)head, sizeof head);
    vxs_text_append(bytes, content, size);
    vxs_text_append(bytes, zeros, padding);
}

void vxs_nifti_write_metadata(const vxs_writer *writer, vxs_nifti_header *header, vxs_text *bytes)
{
    for (const struct field *f = fields; f < fields + VXS_LENGTH(fields); f++)
        write_field(writer, f, (char *)header + f->member);
    vxs_metadata_take(writer, "nifti advice", NULL);
    const vxs_item *item = vxs_metadata_take(writer, extension_item, NULL);
    vxs_text_append(bytes, (const char[VXS_NIFTI_EXTENDER_SIZE]){item ? 1 : 0},
                    VXS_NIFTI_EXTENDER_SIZE);
    for (; item; item = vxs_metadata_take(writer, extension_item, item))
        write_extension(item, bytes);
}
