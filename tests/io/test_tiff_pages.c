// How pages store their samples, and files that are damaged.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tiff_fixture.h"

static unsigned char bytes[1 << 16];

static const loaded *check_stack(const char *mode, page p)
{
    put_pages("a.tif", mode, p, 0, 2);
    const loaded *file = LOAD("a.tif");
    expect_shape(file, p.width, p.height, 2, p.samples ? p.samples : 1, 1);
    expect_pages(file, p, 0, STRIDES(0, 1, 0));
    assert_string_equal(warnings, "");
    return file;
}

static void every_type_reads_in_every_arrangement(void **state)
{
    (void)state;
    static const struct {
        uint16_t format, bits;
        uint32_t type;
    } types[] = {
        {1, 1, VXS_BOOL},     {1, 2, VXS_UINT8},    {1, 4, VXS_UINT8},    {1, 8, VXS_UINT8},
        {1, 12, VXS_UINT16},  {1, 16, VXS_UINT16},  {1, 24, VXS_UINT32},  {1, 32, VXS_UINT32},
        {1, 64, VXS_UINT64},  {2, 12, VXS_INT16},   {2, 16, VXS_INT16},   {2, 24, VXS_INT32},
        {2, 32, VXS_INT32},   {2, 64, VXS_INT64},   {3, 16, VXS_FLOAT16}, {3, 24, VXS_FLOAT32},
        {3, 32, VXS_FLOAT32}, {3, 64, VXS_FLOAT64}, {2, 8, VXS_INT8},
    };
    static const char *const modes[] = {"wl", "wb", "wl8", "wb8"};
    for (size_t i = 0; i < COUNT(types); i++) {
        for (unsigned form = 0; form < 24; form++) {
            const page p = {.width = 19,
                            .height = 18,
                            .format = types[i].format,
                            .bits = types[i].bits,
                            .tile = form & 4 ? 16 : 0,
                            .rows_in_strip = 4,
                            .samples = form < 8 ? 1 : 3,
                            .is_planar = form >= 16};
            const loaded *file = check_stack(modes[form % 4], p);
            assert_int_equal(file->info.type, types[i].type);
            assert_int_equal(file->info.is_wide, form % 4 >= 2);
        }
    }
}

static void every_compression_reads(void **state)
{
    (void)state;
    static const page pages[] = {
        {.compression = COMPRESSION_PACKBITS, .bits = 16},
        {.compression = COMPRESSION_LZW, .bits = 16, .predictor = 2},
        {.compression = COMPRESSION_LZW, .samples = 3, .predictor = 2},
        {.compression = COMPRESSION_ADOBE_DEFLATE, .bits = 32, .predictor = 2},
        {.compression = COMPRESSION_ADOBE_DEFLATE, .bits = 32, .format = 3, .predictor = 3},
        {.compression = COMPRESSION_ZSTD, .bits = 64, .format = 3, .predictor = 3},
        {.compression = COMPRESSION_LZMA, .bits = 16},
        {.compression = COMPRESSION_LERC, .bits = 16},
        {.compression = COMPRESSION_WEBP, .samples = 3},
        {.compression = COMPRESSION_CCITTFAX4, .bits = 1},
        {.compression = COMPRESSION_JPEG},
        {.compression = COMPRESSION_JPEG, .samples = 3, .photometric = PHOTOMETRIC_YCBCR},
    };
    for (size_t i = 0; i < 4 * COUNT(pages); i++) {
        page p = pages[i / 4];
        p.width = 21, p.height = 19, p.rows_in_strip = 16, p.tile = i & 1 ? 16 : 0;
        // libtiff 4.5 writes the float predictor wrongly in the other byte order.
        if (TIFFIsCODECConfigured(p.compression))
            check_stack(i & 2 && p.predictor != 3 ? "wb" : "w", p);
    }
}

static void plain_ycbcr_becomes_rgb(void **state)
{
    (void)state;
    const page p = {.samples = 3, .photometric = PHOTOMETRIC_YCBCR};
    put_pages("a.tif", "w", p, 5, 1);
    const loaded *file = LOAD("a.tif");
    expect_shape(file, 5, 3, 1, 3, 1);
    for (uint32_t i = 0; i < 15; i++) {
        const double y = page_value(&p, 5, i % 5, i / 5, 0), cb = y + 50 - 128, cr = y + 100 - 128;
        expect_near(file->values[3 * i], y + 1.402 * cr, 1);
        expect_near(file->values[3 * i + 1], y - 0.344 * cb - 0.714 * cr, 1);
        expect_near(file->values[3 * i + 2], y + 1.772 * cb, 1);
    }
}

static void palettes_and_white_zeros_keep_the_stored_values(void **state)
{
    (void)state;
    check_stack("w", (page){.width = 5, .height = 3, .photometric = PHOTOMETRIC_PALETTE});
    assert_contains(assumed, "indices");
    check_stack("w", (page){.width = 5, .height = 3, .is_white = true});
    assert_contains(assumed, "0 as white");
}

static void a_gzipped_file_reads_by_its_content(void **state)
{
    (void)state;
    put_pages("a.tif", "w", (page){0}, 0, 3);
    append_gzip_member("scan", bytes, read_bytes("a.tif", bytes, sizeof bytes));
    expect_pages(LOAD("scan"), (page){0}, 0, STRIDES(0, 1, 0));
}

static vxs_status read_all(const char *path)
{
    static float values[1 << 12];
    vxs_reader *reader;
    vxs_status status = vxs_reader_open(path, NULL, &reader);
    if (status == VXS_OK)
        status = vxs_reader_read(reader, vxs_reader_describe(reader)->nz, values);
    vxs_reader_destroy(reader);
    return status;
}

static void a_file_cut_anywhere_is_refused_in_silence(void **state)
{
    (void)state;
    static const float zeros[45];
    put_pages("0.tif", "w", (page){.description = "at the end", .resolution = 2}, 0, 1);
    put_pages("1.tif", "wb8", (page){.compression = COMPRESSION_LZW, .rows_in_strip = 1}, 0, 3);
    put_pages("2.tif", "w", (page){0}, 0, 3);
    save("3.tif", VXS_WRITER_DESC(.nx = 5, .ny = 3, .nz = 3), zeros);
    const int kept = dup(STDERR_FILENO);
    FILE *printed = tmpfile();
    assert_true(kept >= 0 && printed && dup2(fileno(printed), STDERR_FILENO) >= 0);
    size_t accepted = 0, unexplained = 0;
    for (char name[] = "0.tif"; name[0] <= '3'; name[0]++) {
        for (size_t size = read_bytes(name, bytes, sizeof bytes) - 1; size >= 4; size--) {
            accepted += truncate(name, (off_t)size) != 0 || read_all(name) != VXS_ERR_IO;
            unexplained += !strstr(vxs_last_error(), ".tif: cut off");
        }
    }
    const off_t printed_size = lseek(fileno(printed), 0, SEEK_END);
    assert_true(dup2(kept, STDERR_FILENO) >= 0 && close(kept) == 0 && fclose(printed) == 0);
    assert_int_equal(accepted, 0);
    assert_int_equal(unexplained, 0);
    assert_int_equal(printed_size, 0);
}

// Replaces an entry of the first directory, in a little-endian file.
static void replace_tag(const char *path, unsigned old_tag, unsigned tag, uint32_t value)
{
    const size_t size = read_bytes(path, bytes, sizeof bytes);
    unsigned char *entry = bytes + (bytes[4] | bytes[5] << 8) + 2;
    while ((unsigned)(entry[0] | entry[1] << 8) != old_tag)
        entry += 12;
    put_bits(entry, tag, 2, false);
    put_bits(entry + 2, TIFF_LONG, 2, false);
    put_bits(entry + 8, value, 4, false);
    write_bytes(path, bytes, size);
}

static void change_tag(const char *path, unsigned tag, uint32_t value)
{
    replace_tag(path, tag, tag, value);
}

static void sizes_are_checked_against_the_file(void **state)
{
    (void)state;
    put_pages("a.tif", "wl", (page){0}, 0, 1);
    change_tag("a.tif", TIFFTAG_IMAGEWIDTH, 1 << 28);
    expect_unreadable("a.tif", VXS_ERR_IO, "cut off");
    put_pages("a.tif", "wl", (page){.compression = COMPRESSION_ADOBE_DEFLATE}, 0, 1);
    change_tag("a.tif", TIFFTAG_IMAGEWIDTH, 1 << 28);
    expect_unreadable("a.tif", VXS_ERR_IO, "cannot hold");
    put_pages("a.tif", "wl", (page){.compression = COMPRESSION_LZW}, 0, 1);
    change_tag("a.tif", TIFFTAG_IMAGELENGTH, 6);
    expect_unreadable("a.tif", VXS_ERR_IO, "lacks its strip 1");
    // Without RowsPerStrip, libtiff counts zero strips in so tall a page.
    put_pages("a.tif", "wl", (page){0}, 0, 1);
    replace_tag("a.tif", TIFFTAG_ROWSPERSTRIP, TIFFTAG_SUBFILETYPE, 0);
    change_tag("a.tif", TIFFTAG_IMAGELENGTH, 3U << 30);
    expect_unreadable("a.tif", VXS_ERR_IO, "cut off");
    put_pages("a.tif", "wl", (page){.tile = 16}, 0, 1);
    change_tag("a.tif", TIFFTAG_TILEWIDTH, 1 << 30);
    expect_unreadable("a.tif", VXS_ERR_TOO_LARGE, "limit");

    put_pages("a.tif", "wl", (page){0}, 0, 2);
    vxs_reader *reader;
    expect_failure(vxs_reader_open("a.tif", VXS_READER_DESC(.max_bytes = 119), &reader),
                   VXS_ERR_TOO_LARGE, "a.tif", "119");
}

static void what_is_unsupported_is_named(void **state)
{
    (void)state;
    put_pages("a.tif", "wl", (page){0}, 0, 1);
    change_tag("a.tif", TIFFTAG_COMPRESSION, 33003);
    expect_unreadable("a.tif", VXS_ERR_UNSUPPORTED, "compression 33003");
    put_pages("a.tif", "wl", (page){.bits = 64, .format = SAMPLEFORMAT_COMPLEXIEEEFP}, 0, 1);
    expect_unreadable("a.tif", VXS_ERR_UNSUPPORTED, "complex64");
    write_bytes("a.tif", "II*\0\0\0\0\0", 8);
    expect_unreadable("a.tif", VXS_ERR_IO, "no directory");
}

static void a_loop_of_directories_is_refused(void **state)
{
    (void)state;
    put_pages("a.tif", "wl", (page){0}, 0, 3);
    const size_t size = read_bytes("a.tif", bytes, sizeof bytes);
    memcpy(bytes + size - 4, bytes + 4, 4);
    write_bytes("a.tif", bytes, size);
    expect_unreadable("a.tif", VXS_ERR_IO, "damaged");
}

static void damaged_data_is_refused(void **state)
{
    (void)state;
    static const uint16_t compressions[] = {COMPRESSION_ADOBE_DEFLATE, COMPRESSION_LZW,
                                            COMPRESSION_PACKBITS, COMPRESSION_JPEG};
    for (size_t i = 0; i < COUNT(compressions); i++) {
        if (!TIFFIsCODECConfigured(compressions[i]))
            continue;
        put_pages("a.tif", "wl", (page){.width = 64, .height = 8, .compression = compressions[i]},
                  0, 1);
        change_tag("a.tif", TIFFTAG_STRIPBYTECOUNTS, 50);
        expect_failure(read_all("a.tif"), VXS_ERR_IO, "a.tif", "damaged");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_type_reads_in_every_arrangement),
        TEST(every_compression_reads),
        TEST(plain_ycbcr_becomes_rgb),
        TEST(palettes_and_white_zeros_keep_the_stored_values),
        TEST(a_gzipped_file_reads_by_its_content),
        TEST(a_file_cut_anywhere_is_refused_in_silence),
        TEST(sizes_are_checked_against_the_file),
        TEST(what_is_unsupported_is_named),
        TEST(a_loop_of_directories_is_refused),
        TEST(damaged_data_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
