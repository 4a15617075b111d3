// Reads a directory's entries without libtiff, which rounds, rejects or does not know some tags.
#include "io/formats/tiff/file.h"

enum {
    TAG_METAMORPH_SETTINGS = 33628,
    TAG_METAMORPH_PLANES = 33629,
    TAG_FLUOVIEW = 34361,
    TAG_IMAGEJ = 50839
};

uint64_t vxs_tiff_unpack(const vxs_tiff_file *file, const unsigned char *bytes, size_t size)
{
    const bool is_big_endian = TIFFIsBigEndian(file->tiff);
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[is_big_endian ? i : size - 1 - i];
    return value;
}

static void note_next_metadata(const vxs_tiff_file *file, uint64_t offset, vxs_tiff_extras *extras)
{
    if (offset >= file->page.data_end && offset < extras->next_metadata)
        extras->next_metadata = offset;
}

// An entry is a tag, a type, a count, and a value or its offset; the last two are a `word` long.
static vxs_status read_entry(vxs_tiff_file *file, uint64_t offset, size_t word,
                             vxs_tiff_extras *extras)
{
    unsigned char entry[20];
    VXS_TRY(vxs_source_read(file->source, offset, entry, 4 + 2 * word));
    const uint64_t tag = vxs_tiff_unpack(file, entry, 2);
    const TIFFDataType type = (TIFFDataType)vxs_tiff_unpack(file, entry + 2, 2);
    vxs_tiff_record value = {offset + 4 + word, vxs_tiff_unpack(file, entry + 4, word)};
    if (vxs_mul(value.count, (uint64_t)TIFFDataWidth(type)) > word)
        value.offset = vxs_tiff_unpack(file, entry + 4 + word, word);
    note_next_metadata(file, value.offset, extras);

    // A setting is two LONGs but counts as one, so the entry always holds an offset.
    if (tag == TAG_METAMORPH_SETTINGS && type == TIFF_LONG)
        extras->metamorph_settings =
            (vxs_tiff_record){vxs_tiff_unpack(file, entry + 4 + word, word), value.count};
    if (tag == TAG_METAMORPH_PLANES && type == TIFF_RATIONAL)
        extras->metamorph_planes = value;
    if (tag == TAG_FLUOVIEW)
        extras->fluoview = value;
    if (tag == VXS_TIFF_TAG_LSM)
        extras->lsm = value;
    if (tag == TAG_IMAGEJ)
        extras->imagej = value;
    if (tag == TIFFTAG_RESOLUTIONUNIT && type == TIFF_SHORT)
        extras->resolution_unit = (uint16_t)vxs_tiff_unpack(file, entry + 4 + word, 2);
    if ((tag != TIFFTAG_XRESOLUTION && tag != TIFFTAG_YRESOLUTION) || type != TIFF_RATIONAL ||
        value.count != 1)
        return VXS_OK;

    unsigned char ratio[8];
    VXS_TRY(vxs_source_read(file->source, value.offset, ratio, sizeof ratio));
    const double pixels = (double)vxs_tiff_unpack(file, ratio, 4),
                 units = (double)vxs_tiff_unpack(file, ratio + 4, 4);
    extras->pixel_size[tag == TIFFTAG_YRESOLUTION] = pixels > 0 ? units / pixels : 0;
    return VXS_OK;
}

vxs_status vxs_tiff_file_extras(vxs_tiff_file *file, vxs_tiff_extras *extras)
{
    *extras = (vxs_tiff_extras){.resolution_unit = RESUNIT_INCH, .next_metadata = file->size};
    const size_t word = TIFFIsBigTIFF(file->tiff) ? 8 : 4, count_size = word == 8 ? 8 : 2;
    unsigned char bytes[8];
    VXS_TRY(vxs_source_read(file->source, file->selected, bytes, count_size));
    const uint64_t count = vxs_tiff_unpack(file, bytes, count_size);
    for (uint64_t i = 0; i < count; i++)
        VXS_TRY(read_entry(file, file->selected + count_size + i * (4 + 2 * word), word, extras));
    for (size_t i = 0; i < file->count; i++)
        note_next_metadata(file, file->directories[i].offset, extras);
    return VXS_OK;
}

vxs_status vxs_tiff_file_run(vxs_tiff_file *file, vxs_tiff_run *run)
{
    vxs_tiff_extras extras;
    VXS_TRY(vxs_tiff_file_extras(file, &extras));
    const vxs_tiff_page *page = &file->page;
    const uint64_t spare = extras.next_metadata - page->data_end;
    run->pages = 1 + (page->run_offset ? spare / page->run_bytes : 0);
    // A truncated stack ends in the middle of samples. A complete page is followed by metadata, or
    // by at most one byte of padding.
    run->is_alone =
        run->pages == 1 && (extras.next_metadata < file->size || spare <= page->data_end % 2);
    return VXS_OK;
}
