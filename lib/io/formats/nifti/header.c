#include "io/formats/nifti/header.h"

#include <stddef.h>
#include <string.h>

#include "io/samples/samples.h"
#include "support/convert.h"

typedef struct place {
    uint16_t offset, type;
} place;

#define FIELD(name) offsetof(vxs_nifti_header, name), sizeof(((vxs_nifti_header *)0)->name)

static const struct field {
    size_t member, member_size;
    place in_version[2];
} fields[] = {
    {FIELD(dim), {{40, VXS_INT16}, {16, VXS_INT64}}},
    {FIELD(datatype), {{70, VXS_INT16}, {12, VXS_INT16}}},
    {FIELD(bitpix), {{72, VXS_INT16}, {14, VXS_INT16}}},
    {FIELD(pixdim), {{76, VXS_FLOAT32}, {104, VXS_FLOAT64}}},
    {FIELD(vox_offset), {{108, VXS_FLOAT32}, {168, VXS_INT64}}},
    {FIELD(scl_slope), {{112, VXS_FLOAT32}, {176, VXS_FLOAT64}}},
    {FIELD(scl_inter), {{116, VXS_FLOAT32}, {184, VXS_FLOAT64}}},
    {FIELD(xyzt_units), {{123, VXS_UINT8}, {500, VXS_INT32}}},
    {FIELD(toffset), {{136, VXS_FLOAT32}, {216, VXS_FLOAT64}}},
    {FIELD(qform_code), {{252, VXS_INT16}, {344, VXS_INT32}}},
    {FIELD(sform_code), {{254, VXS_INT16}, {348, VXS_INT32}}},
    {FIELD(quatern), {{256, VXS_FLOAT32}, {352, VXS_FLOAT64}}},
    {FIELD(qoffset), {{268, VXS_FLOAT32}, {376, VXS_FLOAT64}}},
    {FIELD(srow), {{280, VXS_FLOAT32}, {400, VXS_FLOAT64}}},
    {FIELD(intent.code), {{68, VXS_INT16}, {504, VXS_INT32}}},
    {FIELD(intent.p), {{56, VXS_FLOAT32}, {80, VXS_FLOAT64}}},
    {FIELD(slice.code), {{122, VXS_UINT8}, {496, VXS_INT32}}},
    {FIELD(slice.start), {{74, VXS_INT16}, {224, VXS_INT64}}},
    {FIELD(slice.end), {{120, VXS_INT16}, {232, VXS_INT64}}},
    {FIELD(slice.duration), {{132, VXS_FLOAT32}, {208, VXS_FLOAT64}}},
    {FIELD(cal), {{124, VXS_FLOAT32}, {192, VXS_FLOAT64}}},
    {FIELD(dim_info), {{39, VXS_UINT8}, {524, VXS_UINT8}}},
};

static const struct text {
    size_t member, size;
    uint16_t offset_in_version[2];
} texts[] = {
    {FIELD(descrip), {148, 240}}, {FIELD(aux_file), {228, 320}}, {FIELD(intent_name), {328, 508}}};

// The magic strings of versions 1 and 2. The second ends in line breaks, to detect a transfer in
// text mode.
static const struct mark {
    size_t offset, size;
    const char *single, *pair;
} marks[] = {{344, 4, "n+1", "ni1"}, {4, 8, "n+2\0\r\n\032\n", "ni2\0\r\n\032\n"}};

enum { LONGEST_FIELD = 12 };

size_t vxs_nifti_header_size(const unsigned char bytes[4])
{
    uint32_t size;
    memcpy(&size, bytes, sizeof size);
    if (size > VXS_NIFTI2_SIZE)
        vxs_samples_swap(&size, sizeof size, 1);
    return size == VXS_NIFTI1_SIZE || size == VXS_NIFTI2_SIZE ? size : 0;
}

static bool has_mark(const unsigned char *bytes, const struct mark *mark, const char *text)
{
    static const unsigned char blank[4]; // Some writers leave the line breaks out.
    return memcmp(bytes + mark->offset, text, 4) == 0 &&
           (memcmp(bytes + mark->offset + 4, text + 4, mark->size - 4) == 0 ||
            memcmp(bytes + mark->offset + 4, blank, sizeof blank) == 0);
}

void vxs_nifti_header_decode(const unsigned char *bytes, vxs_nifti_header *header)
{
    uint32_t size;
    memcpy(&size, bytes, sizeof size);
    header->size = vxs_nifti_header_size(bytes);
    header->is_swapped = size != header->size;
    const int version = header->size == VXS_NIFTI2_SIZE;
    const struct mark *mark = &marks[version];
    header->kind = has_mark(bytes, mark, mark->single) ? VXS_NIFTI_SINGLE
                   : has_mark(bytes, mark, mark->pair) ? VXS_NIFTI_PAIR
                                                       : VXS_NIFTI_UNMARKED;
    for (const struct field *f = fields; f < fields + VXS_LENGTH(fields); f++) {
        const vxs_type_info *type = vxs_type_find(f->in_version[version].type);
        const size_t count = f->member_size / sizeof(double);
        _Alignas(double) unsigned char stored[LONGEST_FIELD * sizeof(double)];
        memcpy(stored, bytes + f->in_version[version].offset, count * type->bytes);
        if (header->is_swapped)
            vxs_samples_swap(stored, type->bytes, count);
        vxs_convert_values((char *)header + f->member, VXS_FLOAT64, stored, type->number, count);
    }
    for (const struct text *t = texts; t < texts + VXS_LENGTH(texts); t++)
        memcpy((char *)header + t->member, bytes + t->offset_in_version[version], t->size);
}

void vxs_nifti_header_encode(const vxs_nifti_header *header, unsigned char *bytes)
{
    const uint32_t size = (uint32_t)header->size;
    const int version = size == VXS_NIFTI2_SIZE;
    memcpy(bytes, &size, sizeof size);
    memcpy(bytes + marks[version].offset, marks[version].single, marks[version].size);
    for (const struct field *f = fields; f < fields + VXS_LENGTH(fields); f++) {
        const vxs_type_info *type = vxs_type_find(f->in_version[version].type);
        const size_t count = f->member_size / sizeof(double);
        vxs_convert_values(bytes + f->in_version[version].offset, type->number,
                           (const char *)header + f->member, VXS_FLOAT64, count);
    }
    for (const struct text *t = texts; t < texts + VXS_LENGTH(texts); t++)
        memcpy(bytes + t->offset_in_version[version], (const char *)header + t->member, t->size);
}
