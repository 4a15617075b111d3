// Which pages make the volume: plain stacks, ImageJ's, tifffile's, and folders.
#include <stdio.h>
#include <string.h>

#include "tiff_fixture.h"

static const page grey = {0};

static void describe(const char *text, unsigned pages)
{
    put_pages("a.tif", "w", (page){.description = text, .resolution = 4}, 0, pages);
}

static void three_grey_pages_are_slices_unless_told(void **state)
{
    (void)state;
    put_pages("a.tif", "w", grey, 0, 3);
    const loaded *file = LOAD("a.tif");
    expect_shape(file, 5, 3, 3, 1, 1);
    assert_contains(assumed, "taken as 3 slices: --pages");
    expect_shape(LOAD("a.tif", .pages = VXS_PAGES_FRAMES), 5, 3, 1, 1, 3);
    expect_pages(file, grey, 0, STRIDES(0, 0, 1));
    expect_shape(LOAD("a.tif", .pages = VXS_PAGES_CHANNELS), 5, 3, 1, 3, 1);
    expect_pages(file, grey, 0, STRIDES(1, 0, 0));
    assert_string_equal(assumed, "");
}

static void a_hyperstack_has_its_axes_and_calibration(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "ImageJ=1.54f\nimages=24\nchannels=2\nslices=3\nframes=4\nunit=\\u00B5m\nzunit=nm\n"
        "spacing=-300\nfinterval=2.5\ntunit=min\nxorigin=2\nzorigin=-10\n",
        "imagej = 1.54f\r\n# slices=7\r\n Channels = 2\r\nSLICES=3 \r\nframes=4\r\nunit=microns "
        "\r\n"
        "spacing=3e-1\r\nfinterval=2.5\r\ntunit=minutes\r\nxorigin=2.0\r\nzorigin=-10",
    };
    for (size_t i = 0; i < COUNT(texts); i++) {
        describe(texts[i], 24);
        const loaded *file = LOAD("a.tif");
        expect_shape(file, 5, 3, 3, 2, 4);
        expect_pages(file, grey, 0, STRIDES(1, 2, 6));
        expect_spacing(file, 0.25, 0.25, 0.3, "um");
        expect_near(file->geometry.time_step, 2.5, 0);
        assert_string_equal(file->geometry.time_unit, "min");
        expect_near(file->geometry.affine[0][3], -0.5, 1e-12);
        expect_near(file->geometry.affine[2][3], 3, 1e-12);
        assert_string_equal(assumed, "");
    }
    describe("ImageJ=1\nimages=2\nslices=2\nunit=mm\n", 2);
    expect_spacing(LOAD("a.tif"), 0.25, 0.25, 1, "mm");
}

static void imagejs_signed_values_come_back(void **state)
{
    (void)state;
    put_pages("a.tif", "w",
              (page){.bits = 16, .description = "ImageJ=1\ncf=0\nc0=-32768.0\nc1=1.0"}, 0, 1);
    expect_near(LOAD("a.tif")->values[1], -32767, 0);
    describe("ImageJ=1\ncf=2\nc0=5\nc1=1\nc2=3\n", 1);
    expect_near(LOAD("a.tif")->values[1], 1, 0);
    assert_contains(warnings, "curve");
    describe("ImageJ=1\ncf=0\nc0=-5\nc1=1\nzeroclip=true\n", 1);
    expect_near(LOAD("a.tif")->values[1], -4, 0);
    assert_contains(warnings, "negative calibrated values as 0");
}

static void one_directory_can_stand_for_all_pages(void **state)
{
    (void)state;
    float values[5 * 3 * 4];
    for (size_t i = 0; i < COUNT(values); i++)
        values[i] = (float)i;
    save("a.tif", VXS_WRITER_DESC(.nx = 5, .ny = 3, .nz = 2, .frames = 2), values);
    unsigned char bytes[2048];
    read_bytes("a.tif", bytes, sizeof bytes);
    uint32_t first, second;
    uint16_t entries;
    memcpy(&first, bytes + 4, 4);
    memcpy(&entries, bytes + first, 2);
    unsigned char *link = bytes + first + 2 + 12 * entries;
    memcpy(&second, link, 4);
    memset(link, 0, 4);

    write_bytes("b.tif", bytes, second);
    const loaded *file = LOAD("b.tif");
    expect_shape(file, 5, 3, 2, 1, 2);
    assert_memory_equal(file->values, values, sizeof values);
    write_bytes("c.tif", bytes, second - 1);
    expect_unreadable("c.tif", VXS_ERR_IO, "cut off");

    describe("ImageJ=1\nimages=2\n", 1); // What follows the page here is its directory.
    expect_shape(LOAD("a.tif"), 5, 3, 1, 1, 1);
    assert_contains(warnings, "calls for 2 pages, and it has one");

    describe("ImageJ=1\nimages=3\n", 2);
    expect_unreadable("a.tif", VXS_ERR_IO, "and it has 2; `pages` reads");
}

static void a_description_must_agree_with_the_pages(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "ImageJ=1\nimages=5\nslices=5\n",
        "ImageJ=1\nimages=3\nslices=3\n",
        "ImageJ=1\nimages=4\nslices=3\nchannels=2\n",
        "ImageJ=1\nslices=99999999999999999999999\nframes=2\n",
        "{\"shape\": [5, 3, 5]}",
        "{\"shape\": [0, 3, 5]}",
    };
    for (size_t i = 0; i < COUNT(texts); i++) {
        describe(texts[i], 4);
        expect_unreadable("a.tif", VXS_ERR_IO, "and it has 4");
        expect_shape(LOAD("a.tif", .pages = VXS_PAGES_SLICES), 5, 3, 4, 1, 1);
    }
    describe("{\"shape\": [2, 30, 50]}", 4);
    expect_shape(LOAD("a.tif"), 5, 3, 4, 1, 1);
    assert_contains(assumed, "ignored");
}

static void shapes_and_lists_give_the_axes(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "{\"note\": {\"shape\": [9], \"a\": \"}\\\"\"}, \"axes\": \"CZYX\", \"shape\": [2, 3, 3, "
        "5]}",
        "SCIFIO=0.4\naxes=X,Y,Z,Channel\nlengths=5,3,3,2\nimages=6\nchannels=2\nslices=3\n",
    };
    for (size_t i = 0; i < COUNT(texts); i++) {
        describe(texts[i], 6);
        const loaded *file = LOAD("a.tif");
        expect_shape(file, 5, 3, 3, 2, 1);
        expect_pages(file, grey, 0, STRIDES(3, 1, 0));
    }
    describe("shape=(2,3,3,5)", 6);
    expect_shape(LOAD("a.tif"), 5, 3, 3, 1, 2);
    assert_contains(assumed, "2 frames of 3 slices: --channels N");
    expect_pages(LOAD("a.tif", .channels = 2), grey, 0, STRIDES(3, 1, 0));
    describe("{\"shape\": [2, 2, 2, 2, 3, 5]}", 16);
    expect_unreadable("a.tif", VXS_ERR_UNSUPPORTED, "4 axes");
}

static void only_unusual_resolutions_are_pixel_sizes(void **state)
{
    (void)state;
    put_pages("a.tif", "w", (page){.resolution = 300, .resolution_unit = RESUNIT_INCH}, 0, 1);
    expect_spacing(LOAD("a.tif"), 0, 0, 0, "");
    put_pages("a.tif", "w", (page){.resolution = 28.35f, .resolution_unit = 3}, 0, 1);
    expect_spacing(LOAD("a.tif"), 0, 0, 0, "");
    put_pages("a.tif", "w", (page){.resolution = 5000, .resolution_unit = 3}, 0, 1);
    expect_spacing(LOAD("a.tif"), 2e-4, 2e-4, 0, "cm");
}

static void the_tags_unit_meets_the_descriptions(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        uint16_t tagged;
        float resolution;
        double x, z;
        const char *unit, *warning;
    } cases[] = {
        {"ImageJ=1\nunit=um\nspacing=2", RESUNIT_CENTIMETER, 20000, 0.5, 2, "um", NULL},
        {"{\"shape\": [2, 3, 5], \"unit\": \"um\"}", RESUNIT_CENTIMETER, 20000, 0.5, 0, "um", NULL},
        {"ImageJ=1\nunit=cm\nspacing=2", RESUNIT_CENTIMETER, 2, 0.5, 2, "cm", NULL},
        {"ImageJ=1\nunit=um\nspacing=2", RESUNIT_INCH, 2, 0.5, 2, "um", NULL},
        {"ImageJ=1\nunit=micron\nspacing=2", RESUNIT_CENTIMETER, 20000, 0.5, 2, "um",
         "as 0.5 micron"},
        {"ImageJ=1\nunit=micron\nspacing=2", RESUNIT_CENTIMETER, 2, 0.5, 2, "um", "as 0.5 micron"},
        {"ImageJ=\nimages=2", RESUNIT_CENTIMETER, 20000, 5e-5, 0, "cm", NULL},
        {"ImageJ=\nimages=2", RESUNIT_INCH, 72, 0, 0, "", NULL},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const page p = {.description = cases[i].text,
                        .resolution = cases[i].resolution,
                        .resolution_unit = cases[i].tagged};
        put_pages("a.tif", "w", p, 0, 2);
        expect_spacing(LOAD("a.tif"), cases[i].x, cases[i].x, cases[i].z, cases[i].unit);
        if (cases[i].warning)
            assert_contains(warnings, cases[i].warning);
        else
            assert_string_equal(warnings, "");
    }
}

static void an_inverted_y_is_read_and_written(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double first_row;
    } cases[] = {{"ImageJ=1\nunit=um\ninverty=true", 0.5},
                 {"ImageJ=1\nunit=um\ninverty=true\nyorigin=7", 1.75}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        describe(cases[i].text, 1);
        const loaded *file = LOAD("a.tif");
        vxs_geometry geometry = file->geometry;
        geometry.unit = "um";
        save("b.tif", VXS_WRITER_DESC(.nx = 5, .ny = 3, .nz = 1, .geometry = &geometry),
             file->values);
        assert_string_equal(warnings, "");
        for (int copy = 0; copy < 2; copy++) {
            file = LOAD(copy ? "b.tif" : "a.tif");
            expect_near(file->geometry.affine[1][1], -0.25, 0);
            expect_near(file->geometry.affine[1][3], cases[i].first_row, 0);
        }
    }
}

static void thumbnails_and_pyramids_are_skipped(void **state)
{
    (void)state;
    const page full = {.width = 12, .height = 8};
    const page marked = {.samples = 3, .subfile_type = FILETYPE_REDUCEDIMAGE};
    TIFF *tiff = TIFFOpen("a.tif", "w");
    for (unsigned z = 0; z < 3; z++) {
        add_page(tiff, marked, 9);
        add_page(tiff, full, z);
    }
    TIFFClose(tiff);
    expect_shape(LOAD("a.tif"), 12, 8, 3, 1, 1);
    assert_string_equal(warnings, "");

    put_pages("a.tif", "a", (page){.width = 6, .height = 4}, 0, 2);
    const loaded *file = LOAD("a.tif");
    expect_shape(file, 12, 8, 3, 1, 1);
    expect_pages(file, full, 0, STRIDES(0, 1, 0));
    assert_contains(warnings, "2 smaller pages");

    put_pages("a.tif", "a", (page){.width = 12, .height = 7}, 0, 1);
    expect_shape(LOAD("a.tif"), 12, 8, 3, 1, 1);
    assert_contains(warnings, "first of its 2 images");
    expect_shape(LOAD("a.tif", .series = 1), 12, 7, 1, 1, 1);
    expect_shape(LOAD("a.tif", .series = 2), 6, 4, 2, 1, 1);
}

static void pages_of_one_size_and_type_are_a_series(void **state)
{
    (void)state;
    const page kinds[] = {grey, {.bits = 16}, {.samples = 3}};
    TIFF *tiff = TIFFOpen("a.tif", "w");
    for (unsigned i = 0; i < 12; i++)
        add_page(tiff, kinds[i % 3], i);
    TIFFClose(tiff);
    for (uint32_t i = 0; i < 3; i++) {
        const loaded *file = LOAD("a.tif", .series = i, .has_series = 1);
        expect_shape(file, 5, 3, 4, i == 2 ? 3 : 1, 1);
        expect_pages(file, kinds[i], i, STRIDES(0, 3, 0));
        assert_string_equal(warnings, "");
    }
    expect_shape(LOAD("a.tif"), 5, 3, 4, 1, 1);
    assert_contains(warnings, "first of its 3 images");
    expect_shape(LOAD("a.tif", .pages = VXS_PAGES_FRAMES), 5, 3, 1, 1, 4);
    assert_contains(warnings, "2 images of another size or type");

    tiff = TIFFOpen("b.tif", "w");
    for (uint32_t i = 0; i <= 1024; i++)
        add_page(tiff, (page){.width = 1 + i % 40, .height = 1 + i / 40}, 0);
    TIFFClose(tiff);
    expect_unreadable("b.tif", VXS_ERR_TOO_LARGE, "more than 1024 sizes and types");
}

static void samples_may_be_counted_as_images(void **state)
{
    (void)state;
    static const char *const texts[] = {"ImageJ=\nimages=3\nchannels=3\nslices=1\nframes=1",
                                        "ImageJ=\nimages=6\nchannels=3\nslices=2\nframes=1"};
    page p = {.samples = 3, .is_planar = true};
    for (unsigned nz = 1; nz <= 2; nz++) {
        p.description = texts[nz - 1];
        put_pages("a.tif", "w", p, 0, nz);
        const loaded *file = LOAD("a.tif");
        expect_shape(file, 5, 3, nz, 3, 1);
        expect_pages(file, p, 0, STRIDES(0, 1, 0));
        assert_string_equal(warnings, "");
    }
    put_pages("a.tif", "w", (page){.samples = 3, .is_planar = true}, 0, 1);
    LOAD("a.tif");
    assert_contains(assumed, "3 planes are taken as channels");
    LOAD("a.tif", .channels = 3);
    assert_string_equal(assumed, "");
    put_pages("a.tif", "w", p, 0, 6); // As ImageJ means it: three channels, each in colour.
    expect_shape(LOAD("a.tif"), 5, 3, 2, 9, 1);
    put_pages("a.tif", "w", p, 0, 3);
    expect_unreadable("a.tif", VXS_ERR_IO, "and it has 3");
}

static void a_stopped_hyperstack_gives_its_complete_frames(void **state)
{
    (void)state;
    describe("ImageJ=1\nimages=12\nslices=3\nframes=4", 7);
    const loaded *file = LOAD("a.tif");
    expect_shape(file, 5, 3, 3, 1, 2);
    expect_pages(file, grey, 0, STRIDES(0, 1, 3));
    assert_contains(warnings, "only 2 of its 4 frames");
    describe("ImageJ=1\nimages=12\nslices=3\nframes=4", 2);
    expect_unreadable("a.tif", VXS_ERR_IO, "and it has 2");
}

static void a_description_starts_a_series(void **state)
{
    (void)state;
    describe("{\"shape\": [2, 3, 5]}", 2);
    put_pages("a.tif", "a", (page){.description = "{\"shape\": [3, 3, 5]}"}, 2, 3);
    expect_shape(LOAD("a.tif"), 5, 3, 2, 1, 1);
    assert_contains(assumed, "--series N");
    assert_contains(warnings, "first of its 2 images");
    const loaded *file = LOAD("a.tif", .series = 1);
    expect_shape(file, 5, 3, 3, 1, 1);
    expect_pages(file, grey, 2, STRIDES(0, 1, 0));
    vxs_reader *reader;
    expect_failure(vxs_reader_open("a.tif", VXS_READER_DESC(.series = 2), &reader), VXS_ERR_INVALID,
                   "a.tif", "0 to 1");

    file = LOAD("a.tif", .pages = VXS_PAGES_SLICES);
    expect_shape(file, 5, 3, 5, 1, 1);
    expect_pages(file, grey, 0, STRIDES(0, 1, 0));
    assert_string_equal(warnings, "");
    expect_shape(LOAD("a.tif", .pages = VXS_PAGES_FRAMES, .has_series = 1), 5, 3, 1, 1, 2);
    expect_shape(LOAD("a.tif", .pages = VXS_PAGES_FRAMES, .series = 1), 5, 3, 1, 1, 3);
}

static void put_slices(void)
{
    for (unsigned z = 0; z < 12; z++) {
        char name[64];
        (void)snprintf(name, sizeof name, "run7_z%u_%uum.%s", z + 1, 90 - z,
                       z == 3 ? "TIFF" : "tif");
        const char *text = z ? NULL : "ImageJ=1\nimages=12\nslices=12\nunit=um\nspacing=2\n";
        put_pages(name, "w", (page){.description = text, .resolution = 4}, z, 1);
    }
}

static void a_folder_is_a_stack_in_numeric_order(void **state)
{
    (void)state;
    put_slices();
    write_bytes("._run7_z1_90um.tif", "x", 1);
    write_bytes("notes1.txt", "x", 1);
    put_pages("overview.tif", "w", (page){.width = 9}, 0, 1);
    const loaded *file = LOAD("./");
    expect_shape(file, 5, 3, 12, 1, 1);
    expect_pages(file, grey, 0, STRIDES(0, 1, 0));
    expect_spacing(file, 0.25, 0.25, 2, "um");
    assert_string_equal(warnings, "");

    assert_int_equal(remove("run7_z10_81um.tif"), 0);
    put_pages("dark1.tif", "w", grey, 0, 1);
    expect_shape(LOAD("."), 5, 3, 11, 1, 1);
    assert_contains(warnings, "between run7_z9_82um.tif and run7_z11_80um.tif");
    assert_contains(warnings, "not named like");
}

static void names_may_have_signs_and_fractions(void **state)
{
    (void)state;
    // Each row lists a folder's files in the order of their slices.
    static const char *const folders[][6] = {
        {"z_0.25", "z_0.5", "z_0.75"},
        {"z_0.0um", "z_0.5um", "z_1.0um", "z_1.5um"},
        {"z0", "z0.5", "z1", "z1.5"},
        {"z_0,25", "z_0,5", "z_0,75"},
        {"z_0.33", "z_0.67", "z_1.0", "z_1.33"},
        {"z_-3", "z_-2", "z_-1", "z_0", "z_1"},
        {"z_-0.3", "z_-0.2", "z_-0.1"},
        {"z-10", "z-5", "z0", "z+5"},
        {"-0.5", "-0.0", "0.5"},
        {"img--1", "img-0", "img-1"},
        {"img-1", "img-2", "img-3"},
        {"img--8", "img--9", "img--10"},
        {"img-0.5", "img-1.0", "img-1.5"},
        {"2024-01-30", "2024-01-31", "2024-01-32"},
        {"1.2.840.9", "1.2.840.10", "1.2.840.11"},
        {"s1.8", "s1.9", "s1.10", "s1.11"},
        {"s1.1", "s1.2", "s1.3"},
        {"1.99999999999999999999998", "1.99999999999999999999999", "1.100000000000000000000000"},
        {"!img-10", "img-20", "img-30"}, // These two have gaps.
        {"!s1.5", "s1.10", "s1.15"},
    };
    for (size_t i = 0; i < COUNT(folders); i++) {
        char names[COUNT(*folders)][64];
        const bool has_gaps = *folders[i][0] == '!';
        unsigned nz = 0;
        for (; folders[i][nz]; nz++) {
            (void)snprintf(names[nz], sizeof *names, "./%s.tif",
                           folders[i][nz] + (has_gaps && !nz));
            put_pages(names[nz], "w", grey, nz, 1);
        }
        const loaded *file = LOAD(".");
        expect_shape(file, 5, 3, nz, 1, 1);
        expect_pages(file, grey, 0, STRIDES(0, 1, 0));
        if (has_gaps)
            assert_contains(warnings, "skips");
        else if (strcmp(folders[i][0], "z_-0.3") == 0)
            assert_contains(warnings, "taken as negative");
        else
            assert_string_equal(warnings, "");
        while (nz > 0)
            assert_int_equal(remove(names[--nz]), 0);
    }
}

static void a_file_that_is_left_out_is_named(void **state)
{
    (void)state;
    static const char *const names[] = {"img-1.tif", "img-2.tif", "img-3.tif", "img.tif"};
    for (unsigned z = 0; z < COUNT(names); z++)
        put_pages(names[z], "w", grey, z, 1);
    expect_pages(LOAD("."), grey, 0, STRIDES(0, 1, 0));
    assert_contains(warnings, "left out: img.tif");
    // This name must not turn the others' dashes into minus signs.
    put_pages("img1.tif", "w", grey, 0, 1);
    expect_pages(LOAD("."), grey, 0, STRIDES(0, 1, 0));
    assert_contains(warnings, "left out: img1.tif, img.tif");
}

static void a_folder_that_is_no_stack_is_refused(void **state)
{
    (void)state;
    expect_unreadable(".", VXS_ERR_IO, "without numbered TIFF files");
    put_pages("red1.tif", "w", grey, 0, 1);
    put_pages("green1.tif", "w", grey, 0, 1);
    expect_unreadable(".", VXS_ERR_IO, "as many files");

    put_slices();
    const char *last = "run7_z13_1um.tif";
    put_pages(last, "w", (page){.bits = 16}, 0, 1);
    expect_unreadable(".", VXS_ERR_IO, "run7_z13_1um.tif: page 0 has 5x3 pixels of 1 uint16");
    put_pages(last, "w", grey, 0, 2);
    expect_unreadable(".", VXS_ERR_IO, "is a stack");
    write_bytes(last, "II*\0\x40\0\0\0", 8);
    expect_unreadable(".", VXS_ERR_IO, "run7_z13_1um.tif: cut off");
    put_pages("run7_z13_2um.tif", "w", grey, 0, 1);
    expect_unreadable(".", VXS_ERR_IO, "same slice number");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(three_grey_pages_are_slices_unless_told),
        TEST(a_hyperstack_has_its_axes_and_calibration),
        TEST(imagejs_signed_values_come_back),
        TEST(one_directory_can_stand_for_all_pages),
        TEST(a_description_must_agree_with_the_pages),
        TEST(shapes_and_lists_give_the_axes),
        TEST(only_unusual_resolutions_are_pixel_sizes),
        TEST(the_tags_unit_meets_the_descriptions),
        TEST(an_inverted_y_is_read_and_written),
        TEST(thumbnails_and_pyramids_are_skipped),
        TEST(pages_of_one_size_and_type_are_a_series),
        TEST(samples_may_be_counted_as_images),
        TEST(a_stopped_hyperstack_gives_its_complete_frames),
        TEST(a_description_starts_a_series),
        TEST(a_folder_is_a_stack_in_numeric_order),
        TEST(names_may_have_signs_and_fractions),
        TEST(a_file_that_is_left_out_is_named),
        TEST(a_folder_that_is_no_stack_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
