// What a TIFF file says besides its axes and geometry. No writer can keep any of it, so the items
// (see common/metadata.h) have only labels, for the warning.
#include "io/formats/tiff/stack.h"

#define CODE(a, b, c, d) ((uint32_t)(a) << 24 | (b) << 16 | (c) << 8 | (d))

static const char *const labels[VXS_TIFF_NOTES] = {
    [VXS_TIFF_CHANNEL_NAMES] = "the channel names",
    [VXS_TIFF_SLICE_LABELS] = "the slice labels",
    [VXS_TIFF_VALUE_UNIT] = "the unit of the values",
    [VXS_TIFF_PLANES] = "the planes' positions and times",
    [VXS_TIFF_REGIONS] = "the regions of interest",
    [VXS_TIFF_ANNOTATIONS] = "the annotations",
    [VXS_TIFF_INFO] = "ImageJ's Info text",
    [VXS_TIFF_SETTINGS] = "the microscope's settings",
};

// Ranges, colour tables and plots are only for display.
static const struct block {
    uint32_t code;
    unsigned notes;
} blocks[] = {
    {CODE('i', 'n', 'f', 'o'), 1u << VXS_TIFF_INFO},
    {CODE('p', 'r', 'o', 'p'), 1u << VXS_TIFF_ANNOTATIONS},
    {CODE('l', 'a', 'b', 'l'), 1u << VXS_TIFF_SLICE_LABELS},
    {CODE('r', 'o', 'i', ' '), 1u << VXS_TIFF_REGIONS},
    {CODE('o', 'v', 'e', 'r'), 1u << VXS_TIFF_REGIONS},
    {CODE('r', 'a', 'n', 'g'), 0},
    {CODE('l', 'u', 't', 's'), 0},
    {CODE('p', 'l', 'o', 't'), 0},
};

// ImageJ's record starts with a mark, and the code and count of each kind of block that it holds.
static vxs_status note_imagej_blocks(vxs_tiff_file *file, vxs_tiff_record record, unsigned *notes)
{
    enum { MARK_BYTES = 4, ENTRY_BYTES = 8 };
    unsigned char head[MARK_BYTES + ENTRY_BYTES * VXS_LENGTH(blocks)];
    size_t size = 0;
    if (record.count && record.offset < file->size)
        VXS_TRY(vxs_source_peek(file->source, record.offset, head,
                                vxs_min(record.count, sizeof head), &size));
    for (size_t at = MARK_BYTES; at + ENTRY_BYTES <= size; at += ENTRY_BYTES) {
        const uint64_t code = vxs_tiff_unpack(file, head + at, 4);
        size_t i = 0;
        while (i < VXS_LENGTH(blocks) && blocks[i].code != code)
            i++;
        if (i == VXS_LENGTH(blocks))
            break;
        *notes |= blocks[i].notes;
    }
    return VXS_OK;
}

vxs_status vxs_tiff_read_metadata(vxs_reader *reader, vxs_tiff_file *file,
                                  const vxs_tiff_description *description,
                                  const vxs_tiff_extras *extras)
{
    unsigned notes = description->notes;
    VXS_TRY(note_imagej_blocks(file, extras->imagej, &notes));
    for (unsigned i = 0; i < VXS_TIFF_NOTES; i++) {
        if (notes >> i & 1)
            vxs_metadata_add(reader, (vxs_item){"", labels[i], .value = ""});
    }
    return VXS_OK;
}
