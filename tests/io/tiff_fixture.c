#include "tiff_fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char assumed[2048];

static page with_defaults(page p)
{
    p.width = p.width ? p.width : 5;
    p.height = p.height ? p.height : 3;
    p.samples = p.samples ? p.samples : 1;
    p.bits = p.bits ? p.bits : 8;
    p.format = p.format ? p.format : SAMPLEFORMAT_UINT;
    p.compression = p.compression ? p.compression : COMPRESSION_NONE;
    p.rows_in_strip = p.rows_in_strip ? p.rows_in_strip : p.height;
    if (!p.photometric && !p.is_white)
        p.photometric = p.samples == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK;
    return p;
}

unsigned page_value(const page *p, unsigned number, uint32_t x, uint32_t y, uint32_t c)
{
    const unsigned value = (x + 3 * y + 50 * c + 17 * number) % 251;
    return p->bits && p->bits < 8 ? value % (1U << p->bits) : value;
}

// Signed types hold the value less 100.
static double sample_at(const page *p, unsigned number, uint32_t x, uint32_t y, uint32_t c)
{
    const double value = page_value(p, number, x, y, c);
    return p->format == SAMPLEFORMAT_UINT ? value : value - 100;
}

static uint64_t encode(const page *p, double value)
{
    uint64_t bits = (uint64_t)(int64_t)value;
    if (p->format != SAMPLEFORMAT_IEEEFP || value == 0)
        return bits;
    memcpy(&bits, &value, sizeof bits);
    const int exponent_bits = p->bits == 16 ? 5 : p->bits == 24 ? 7 : p->bits == 32 ? 8 : 11;
    const int fraction_bits = p->bits - 1 - exponent_bits;
    const uint64_t exponent = (bits >> 52 & 2047) - 1024 + (1U << (exponent_bits - 1));
    return bits >> 63 << (p->bits - 1) | exponent << fraction_bits |
           bits << 12 >> (64 - fraction_bits);
}

static void put_sample(const page *p, unsigned char *row, size_t index, uint64_t bits)
{
    const uint16_t one = 1;
    if (p->bits % 8 == 0) {
        put_bits(row + index * p->bits / 8, bits, p->bits / 8, *(const char *)&one == 0);
        return;
    }
    for (size_t i = 0, at = index * p->bits; i < p->bits; i++, at++)
        row[at / 8] |= (unsigned char)((bits >> (p->bits - 1 - i) & 1) << (7 - at % 8));
}

static void set_tags(TIFF *tiff, const page *p)
{
    static const uint16_t colours[256] = {0, 65535, 300};
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, p->width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, p->height);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, p->samples);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, p->bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, p->format);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, 1 + p->is_planar);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, p->photometric);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, p->compression);
    TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, p->subfile_type);
    if (p->photometric == PHOTOMETRIC_YCBCR)
        TIFFSetField(tiff, TIFFTAG_YCBCRSUBSAMPLING, 1 + (p->compression == COMPRESSION_JPEG), 1);
    if (p->compression == COMPRESSION_JPEG) {
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        TIFFSetField(tiff, TIFFTAG_JPEGQUALITY, 100);
    }
    if (p->compression == COMPRESSION_WEBP)
        TIFFSetField(tiff, TIFFTAG_WEBP_LOSSLESS, 1);
    if (p->predictor)
        TIFFSetField(tiff, TIFFTAG_PREDICTOR, p->predictor);
    if (p->photometric == PHOTOMETRIC_PALETTE)
        TIFFSetField(tiff, TIFFTAG_COLORMAP, colours, colours, colours);
    if (p->description)
        TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, p->description);
    if (p->resolution != 0) {
        TIFFSetField(tiff, TIFFTAG_XRESOLUTION, p->resolution);
        TIFFSetField(tiff, TIFFTAG_YRESOLUTION, p->resolution);
        TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, p->resolution_unit ? p->resolution_unit : 1);
    }
    if (p->tile) {
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, p->tile);
        TIFFSetField(tiff, TIFFTAG_TILELENGTH, p->tile);
    } else {
        TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, p->rows_in_strip);
    }
}

static void put_block(TIFF *tiff, const page *p, unsigned number, uint32_t index, uint32_t left,
                      uint32_t top, uint32_t plane)
{
    const uint32_t width = p->tile ? p->tile : p->width, together = p->is_planar ? 1 : p->samples;
    const uint32_t rest = p->height - top;
    const uint32_t rows = p->tile ? p->tile : rest < p->rows_in_strip ? rest : p->rows_in_strip;
    const size_t row_bytes = ((size_t)width * together * p->bits + 7) / 8;
    unsigned char *bytes = calloc(rows, row_bytes);
    assert_non_null(bytes);
    for (uint32_t y = 0; y < rows; y++) {
        for (uint32_t i = 0; i < width * together; i++)
            put_sample(p, bytes + y * row_bytes, i,
                       encode(p, sample_at(p, number, left + i / together, top + y,
                                           plane + i % together)));
    }
    assert_true((p->tile ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(
                    tiff, index, bytes, (tmsize_t)(rows * row_bytes)) > 0);
    free(bytes);
}

void add_page(TIFF *tiff, page p, unsigned number)
{
    p = with_defaults(p);
    set_tags(tiff, &p);
    uint32_t index = 0;
    for (uint32_t plane = 0; plane < (p.is_planar ? p.samples : 1U); plane++) {
        for (uint32_t y = 0; y < p.height; y += p.tile ? p.tile : p.rows_in_strip) {
            for (uint32_t x = 0; x < p.width; x += p.tile ? p.tile : p.width)
                put_block(tiff, &p, number, index++, x, y, plane);
        }
    }
    assert_true(TIFFWriteDirectory(tiff));
}

void put_pages(const char *path, const char *mode, page p, unsigned first, unsigned count)
{
    if (mode[0] == 'w')
        (void)remove(path); // Truncating would wait for the disk.
    TIFF *tiff = TIFFOpen(path, mode);
    assert_non_null(tiff);
    for (unsigned i = 0; i < count; i++, p.description = NULL)
        add_page(tiff, p, first + i);
    TIFFClose(tiff);
}

void expect_pages(const loaded *file, page p, unsigned first, const unsigned strides[3])
{
    p = with_defaults(p);
    const vxs_file_info *info = &file->info;
    assert_int_equal(info->nx, p.width);
    assert_int_equal(info->ny, p.height);
    for (size_t i = 0; i < file->count; i++) {
        const size_t voxel = i / info->channels, slice = voxel / info->nx / info->ny;
        const uint32_t c = (uint32_t)(i % info->channels);
        const size_t number = first + c / p.samples * strides[0] + slice % info->nz * strides[1] +
                              slice / info->nz * strides[2];
        expect_near(file->values[i],
                    sample_at(&p, (unsigned)number, (uint32_t)(voxel % info->nx),
                              (uint32_t)(voxel / info->nx % info->ny), c % p.samples),
                    p.compression == COMPRESSION_JPEG ? 4 : 0);
    }
}

const loaded *load_as(const char *path, vxs_reader_desc desc)
{
    static loaded file;
    static float values[1 << 16];
    static char unit[64], time_unit[64];
    desc.struct_size = sizeof desc;
    desc.log = note_warning;
    *warnings = *assumed = '\0';
    vxs_reader *reader;
    assert_ok(vxs_reader_open(path, &desc, &reader));
    const vxs_file_info *info = vxs_reader_describe(reader);
    file = (loaded){*info, *info->geometry, values,
                    (size_t)info->nx * info->ny * info->nz * info->channels * info->frames};
    (void)snprintf(unit, sizeof unit, "%s", file.geometry.unit ? file.geometry.unit : "");
    (void)snprintf(time_unit, sizeof time_unit, "%s",
                   file.geometry.time_unit ? file.geometry.time_unit : "");
    file.geometry.unit = unit;
    file.geometry.time_unit = time_unit;
    for (uint32_t i = 0; i < info->assumption_count; i++) {
        const vxs_assumption *a = &info->assumptions[i];
        (void)snprintf(assumed + strlen(assumed), sizeof assumed - strlen(assumed), "%s: %s\n",
                       a->text, a->flag ? a->flag : "");
    }
    assert_true(file.count <= COUNT(values));
    assert_ok(vxs_reader_read(reader, info->nz * info->frames, values));
    vxs_reader_destroy(reader);
    return &file;
}

void expect_spacing(const loaded *file, double x, double y, double z, const char *unit)
{
    expect_near(file->geometry.spacing[0], x, 1e-12 * x);
    expect_near(file->geometry.spacing[1], y, 1e-12 * y);
    expect_near(file->geometry.spacing[2], z, 1e-12 * z);
    assert_string_equal(file->geometry.unit, unit);
}
