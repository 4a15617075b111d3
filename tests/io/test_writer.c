#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "fixture.h"

static const char *const paths[] = {"a.npy", "J\xc3\xb6rg's scan.NII", "a.Nii.GZ"};
static float noise[100000];
static char *own_path;

static int make_noise(void **state)
{
    (void)state;
    uint32_t random = 1;
    for (size_t i = 0; i < COUNT(noise); i++) {
        random = random * 1664525 + 1013904223;
        noise[i] = (float)(random >> 8);
    }
    return 0;
}

static void every_type_and_shape_comes_back(void **state)
{
    (void)state;
    static const char *const types[] = {"float32", "float64", "uint8", "uint16", "uint32",
                                        "uint64",  "int8",    "int16", "int32",  "int64"};
    float values[5 * 3 * 2 * 5 * 2];
    for (size_t i = 0; i < COUNT(values); i++)
        values[i] = (float)(i % 127);
    for (size_t i = 0; i < COUNT(types) * COUNT(paths); i++) {
        const char *path = paths[i % COUNT(paths)];
        uint32_t type;
        assert_ok(vxs_sample_type_parse(types[i / COUNT(paths)], &type));
        for (uint32_t shape = 0; shape < 10; shape++) {
            const uint32_t channels = shape / 2 + 1, frames = shape % 2 + 1;
            save(path,
                 VXS_WRITER_DESC(.nx = 5, .ny = 3, .nz = 2, .channels = channels, .frames = frames,
                                 .type = type),
                 values);
            const loaded *file = load(path, 0);
            expect_shape(file, 5, 3, 2, channels, frames);
            assert_int_equal(file->info.type, type);
            assert_memory_equal(file->values, values, file->count * sizeof(float));
            remove_path(path);
        }
    }
    assert_string_equal(warnings, "");
    assert_int_equal(count_files(), 0);
}

static void gzip_longer_than_its_buffers_comes_back(void **state)
{
    (void)state;
    for (uint32_t channels = 1; channels <= 2; channels++) {
        save("a.nii.gz", VXS_WRITER_DESC(.nx = 500, .ny = 200 / channels, .channels = channels),
             noise);
        assert_memory_equal(load("a.nii.gz", 0)->values, noise, sizeof noise);
    }
}

static void expect_stored(uint32_t type, float value, float stored, const char *warning)
{
    warnings[0] = '\0';
    save("a.npy", VXS_WRITER_DESC(.type = type), &value);
    assert_true(warning ? strstr(warnings, warning) != NULL : warnings[0] == '\0');
    expect_near(load("a.npy", 0)->values[0], stored, 0);
    remove_path("a.npy");
}

static void rounds_to_even_and_saturates(void **state)
{
    (void)state;
    expect_stored(VXS_UINT8, 255, 255, NULL);
    expect_stored(VXS_UINT8, 2.5f, 2, "rounded");
    expect_stored(VXS_UINT8, 3.5f, 4, "rounded");
    expect_stored(VXS_UINT8, 255.5f, 255, "clipped");
    expect_stored(VXS_UINT8, -1, 0, "clipped");
    expect_stored(VXS_INT8, -128.5f, -128, "rounded");
    expect_stored(VXS_INT16, NAN, 0, "NaN");
    expect_stored(VXS_INT16, -INFINITY, -32768, "clipped");
    expect_stored(VXS_UINT16, 1e9f, 65535, "clipped");
    expect_stored(VXS_INT32, -0x1p31f, -0x1p31f, NULL);
    expect_stored(VXS_INT32, 0x1p31f, (float)INT32_MAX, "clipped");
    expect_stored(VXS_UINT32, 0x1p32f, (float)UINT32_MAX, "clipped");
    expect_stored(VXS_INT64, 0x1p63f, (float)INT64_MAX, "clipped");
    expect_stored(VXS_UINT64, INFINITY, (float)UINT64_MAX, "clipped");
    expect_stored(VXS_BOOL, 7, 1, "clipped");
    expect_stored(VXS_FLOAT16, 2049, 2048, "rounded");
    expect_stored(VXS_FLOAT16, -2051, -2052, "rounded");
    expect_stored(VXS_FLOAT16, 0x5p-25f, 0x2p-24f, "rounded");
    expect_stored(VXS_FLOAT16, 0x7ffp-25f, 0x1p-14f, "rounded");
    expect_stored(VXS_FLOAT16, 65519, 65504, "rounded");
    expect_stored(VXS_FLOAT16, 65520, INFINITY, "infinite");
    expect_stored(VXS_FLOAT16, -INFINITY, -INFINITY, NULL);
}

static void rounds_to_float16_in_a_format_without_it(void **state)
{
    (void)state;
    static const float given[] = {2049, 0.5f, 65520}, rounded[] = {2048, 0.5f, INFINITY};
    static const char *const names[] = {"a.nii", "a.nrrd"};
    for (size_t i = 0; i < 2; i++) {
        save(names[i], VXS_WRITER_DESC(.nx = 3, .type = VXS_FLOAT16), given);
        assert_non_null(strstr(warnings, "1 value was rounded to float16"));
        assert_non_null(strstr(warnings, "1 value does not fit float16"));
        assert_memory_equal(load(names[i], 0)->values, rounded, sizeof rounded);
    }
}

static void says_what_a_format_loses(void **state)
{
    (void)state;
    vxs_geometry *g = VXS_GEOMETRY(.spacing = {1, 1, 2}, .unit = "furlong");
    save("a.npy", VXS_WRITER_DESC(.geometry = g), noise);
    assert_non_null(strstr(warnings, "a.npy: .npy loses the spacing and unit"));
    save("a.nii", VXS_WRITER_DESC(.geometry = g, .type = VXS_FLOAT16), noise);
    assert_non_null(strstr(warnings, "unit 'furlong'"));
    assert_non_null(strstr(warnings, "no float16"));
    assert_int_equal(load("a.nii", 0)->info.type, VXS_FLOAT32);

    g = VXS_GEOMETRY(.rigid_space = 2, .rigid = {{1, 0.5, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}});
    save("a.nii", VXS_WRITER_DESC(.geometry = g), noise);
    expect_near(load("a.nii", 0)->geometry.affine[0][1], 0.5, 0);
    g->affine_space = 1;
    save("a.nii", VXS_WRITER_DESC(.geometry = g), noise);
    assert_non_null(strstr(warnings, "sheared"));
}

static void expect_old_file_alone(const char *path)
{
    char content[8] = "";
    read_bytes(path, content, sizeof content - 1);
    assert_string_equal(content, "old");
    assert_int_equal(count_files(), 1);
    remove_path(path);
}

static void an_unfinished_file_leaves_the_old_one(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(paths); i++) {
        vxs_writer *writer;
        write_bytes(paths[i], "old", 3);
        assert_ok(vxs_writer_check(paths[i], NULL));
        assert_ok(vxs_writer_open(paths[i], VXS_WRITER_DESC(.nz = 2), &writer));
        expect_failure(vxs_writer_write(writer, 3, noise), VXS_ERR_INVALID, paths[i], "2 are left");
        assert_ok(vxs_writer_write(writer, 1, noise));
        expect_failure(vxs_writer_finish(writer), VXS_ERR_INVALID, paths[i], "1 of 2");
        vxs_writer_destroy(writer);
        expect_old_file_alone(paths[i]);
    }
}

// A limit on the size of files stands in for a disk that fills up.
static void a_failed_write_leaves_the_old_file(void **state)
{
    (void)state;
    skip_on_windows("Windows has no limit on the size of files");
    for (size_t i = 0; i < COUNT(paths); i++) {
        vxs_writer *writer;
        write_bytes(paths[i], "old", 3);
        assert_ok(vxs_writer_open(paths[i], VXS_WRITER_DESC(.nx = 1000, .nz = 10000), &writer));
        limit_file_size(5000);
        vxs_status status = VXS_OK;
        for (int part = 0; status == VXS_OK && part < 100; part++) // More than any buffer holds.
            status = vxs_writer_write(writer, 100, noise);
        limit_file_size(0);
        expect_failure(status, VXS_ERR_IO, paths[i], "cannot write");
        expect_failure(vxs_writer_finish(writer), VXS_ERR_INVALID, paths[i], "failed");
        vxs_writer_destroy(writer);
        expect_old_file_alone(paths[i]);
    }
}

static int die_while_writing(const char *path)
{
    vxs_writer *writer;
    if (vxs_writer_open(path, VXS_WRITER_DESC(.nx = 1000, .nz = 100), &writer) == VXS_OK &&
        vxs_writer_write(writer, 100, noise) == VXS_OK)
        kill_self();
    return 1;
}

static void a_kill_leaves_the_old_file(void **state)
{
    (void)state;
    write_bytes("a.npy", "old", 3);
    assert_int_equal(wait_for(start_program((const char *[]){own_path, "a.npy", NULL}, NULL, NULL)),
                     KILLED);
    char content[8] = "";
    read_bytes("a.npy", content, sizeof content - 1);
    assert_string_equal(content, "old");
}

static void converts_units_that_nifti_lacks(void **state)
{
    (void)state;
    vxs_geometry *g = VXS_GEOMETRY(.affine_space = 1,
                                   .affine = {{250, 0, 0, 500}, {0, 500, 0, 0}, {0, 0, 2000, 0}},
                                   .unit = "Nanometers", .time_step = 2, .time_unit = "min");
    save("a.nii", VXS_WRITER_DESC(.geometry = g), noise);
    const vxs_geometry *got = &load("a.nii", 0)->geometry;
    assert_string_equal(got->unit, "um");
    expect_near(got->spacing[0], 0.25, 0);
    expect_near(got->affine[0][3], 0.5, 0);
    assert_string_equal(got->time_unit, "s");
    expect_near(got->time_step, 120, 0);
    assert_string_equal(warnings, "");
}

static void a_slice_becomes_its_pixels(void **state)
{
    (void)state;
    static const float values[] = {0, 1, 256, 4660, 65535, 7};
    uint16_t pixels[COUNT(values)];
    save("a.PNG", VXS_WRITER_DESC(.nx = 3, .ny = 2, .type = VXS_UINT16), values);
    png_image image = {.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_file(&image, "a.PNG"));
    assert_int_equal(image.width, 3);
    assert_int_equal(image.format, PNG_FORMAT_LINEAR_Y);
    assert_true(png_image_finish_read(&image, NULL, pixels, 0, NULL));
    for (size_t i = 0; i < COUNT(values); i++)
        expect_near(pixels[i], values[i], 0);
}

static void replacing_keeps_links_and_permissions(void **state)
{
    (void)state;
    skip_on_windows("Windows has no such links and permissions");
    write_bytes("real.npy", "old", 3);
    assert_int_equal(chmod("real.npy", 0640), 0);
    make_link("real.npy", "link.npy");
    save("link.npy", VXS_WRITER_DESC(.nx = 2), noise);
    expect_shape(load("real.npy", 0), 2, 1, 1, 1, 1);
    assert_int_equal(facts_of("real.npy").permissions, 0640);
}

static void checks_an_output_up_front(void **state)
{
    (void)state;
    make_folder("folder.npy");
    const struct {
        const char *path;
        const vxs_writer_desc *desc;
        vxs_status status;
        const char *cause;
    } cases[] = {
        {"missing/a.npy", NULL, VXS_ERR_IO, "its folder"},
        {"folder.npy", NULL, VXS_ERR_IO, "is a folder"},
        {"a.gz", NULL, VXS_ERR_UNSUPPORTED, ".nii.gz"},
        {"a.hdr", NULL, VXS_ERR_UNSUPPORTED, "no format to write"},
        {"a.nii", VXS_WRITER_DESC(.encoding = VXS_ENCODING_TEXT), VXS_ERR_UNSUPPORTED, "no text"},
        {"a.png", VXS_WRITER_DESC(.nz = 2, .type = VXS_UINT8), VXS_ERR_UNSUPPORTED, "one slice"},
        {"a.npy", VXS_WRITER_DESC(.nx = 1 << 29, .ny = 1 << 29), VXS_ERR_IO, "free"},
        {"a.npy", VXS_WRITER_DESC(.nx = 1 << 29, .ny = 1 << 29, .nz = 64), VXS_ERR_TOO_LARGE,
         "limit"},
        {"a.npy", VXS_WRITER_DESC(.type = 99), VXS_ERR_INVALID, "99"},
        {"a.npy", &(vxs_writer_desc){.nx = 2}, VXS_ERR_INVALID, "struct_size"},
        {"a.nii", VXS_WRITER_DESC(.geometry = VXS_GEOMETRY(.spacing = {NAN})), VXS_ERR_INVALID,
         "NaN"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        expect_failure(vxs_writer_check(cases[i].path, cases[i].desc), cases[i].status,
                       cases[i].path, cases[i].cause);
    assert_int_equal(count_files(), 1);
    assert_int_equal(vxs_path_extension_length("a.b.NII.gz"), 7);
    assert_int_equal(vxs_path_extension_length("npy"), 0);
}

// With a file as its argument, this is the process that is killed.
int main(int argc, char **argv)
{
    if (argc == 2)
        return die_while_writing(argv[1]);
    own_path = full_path(argv[0]);
    const struct CMUnitTest tests[] = {
        TEST(every_type_and_shape_comes_back),
        TEST(gzip_longer_than_its_buffers_comes_back),
        TEST(rounds_to_even_and_saturates),
        TEST(rounds_to_float16_in_a_format_without_it),
        TEST(says_what_a_format_loses),
        TEST(an_unfinished_file_leaves_the_old_one),
        TEST(a_failed_write_leaves_the_old_file),
        TEST(a_kill_leaves_the_old_file),
        TEST(converts_units_that_nifti_lacks),
        TEST(a_slice_becomes_its_pixels),
        TEST(replacing_keeps_links_and_permissions),
        TEST(checks_an_output_up_front),
    };
    return cmocka_run_group_tests(tests, make_noise, NULL);
}
