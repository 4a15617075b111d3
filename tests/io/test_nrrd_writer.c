// Writing NRRD. test_teem_vtk.py opens such files with Teem.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "fixture.h"

static const float values[48] = {1, 0, 100, 7, [23] = 42, [47] = 127};

static void round_trip_keeps_values_and_geometry(void **state)
{
    (void)state;
    const vxs_geometry *g =
        VXS_GEOMETRY(.affine_space = VXS_SPACE_SCANNER, .unit = "mm", .time_unit = "ms",
                     .time_step = 0.1, .time_origin = -3,
                     .affine = {{0, -2, 0.1, 10}, {1.0 / 3, 0, 0, -20}, {0, 0, 4, 30}});
    for (uint32_t i = 0; i < 8; i++) {
        const char *path = i % 2 ? "a.NHDR" : "a.nrrd";
        save(path,
             VXS_WRITER_DESC(.nx = 2, .ny = 3, .nz = 2, .channels = 2, .frames = 2,
                             .encoding = i / 2, .geometry = g),
             values);
        const loaded *file = load(path, 0);
        expect_shape(file, 2, 3, 2, 2, 2);
        assert_memory_equal(file->values, values, sizeof values);
        for (int k = 0; k < 12; k++)
            expect_near(file->geometry.affine[k / 4][k % 4], g->affine[k / 4][k % 4], 1e-15);
        assert_true(file->geometry.time_step == 0.1 && file->geometry.time_origin == -3);
        assert_string_equal(file->geometry.unit, "mm");
        assert_string_equal(file->geometry.time_unit, "ms");
        assert_int_equal(file->info.assumption_count, 0);
    }
    assert_string_equal(warnings, "");
}

static void expect_exact_text(uint32_t type, const void *samples, size_t size)
{
    vxs_writer *writer;
    assert_ok(vxs_writer_open(
        "a.nrrd", VXS_WRITER_DESC(.nx = 2, .type = type, .encoding = VXS_ENCODING_TEXT), &writer));
    assert_ok(vxs_writer_write_as(writer, 1, type, samples));
    assert_ok(vxs_writer_finish(writer));
    vxs_writer_destroy(writer);

    vxs_reader *reader;
    uint64_t got[2];
    assert_ok(vxs_reader_open("a.nrrd", NULL, &reader));
    assert_ok(vxs_reader_read_as(reader, 1, VXS_AS_STORED, got));
    vxs_reader_destroy(reader);
    assert_memory_equal(got, samples, size);
}

static void text_keeps_every_bit(void **state)
{
    (void)state;
    expect_exact_text(VXS_INT8, (int8_t[]){INT8_MIN, INT8_MAX}, 2);
    expect_exact_text(VXS_INT64, (int64_t[]){INT64_MIN, INT64_MAX}, 16);
    expect_exact_text(VXS_UINT64, (uint64_t[]){0, UINT64_MAX}, 16);
    expect_exact_text(VXS_FLOAT32, (float[]){0x1p-149f, -0x1.fffffep127f}, 8);
    expect_exact_text(VXS_FLOAT32, (float[]){-0.0f, INFINITY}, 8);
    expect_exact_text(VXS_FLOAT64, (double[]){0.1 + 0.2, -0x1p-1022}, 16);
}

static void spacing_alone_stays_alone(void **state)
{
    (void)state;
    const vxs_geometry *g = VXS_GEOMETRY(.spacing = {0.5, 2, 0}, .unit = "um");
    save("a.nrrd", VXS_WRITER_DESC(.nx = 3, .frames = 2, .type = VXS_FLOAT16, .geometry = g),
         values);
    const loaded *file = load("a.nrrd", 0);
    expect_shape(file, 3, 1, 1, 1, 2);
    assert_memory_equal(file->geometry.spacing, g->spacing, sizeof g->spacing);
    assert_true(file->geometry.affine_space == VXS_SPACE_NONE && file->geometry.time_step == 0);
    assert_string_equal(file->geometry.unit, "um");
    assert_int_equal(file->info.type, VXS_FLOAT32);
    assert_non_null(strstr(warnings, "NRRD has no float16"));
}

static void units_stay_text(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"a\" #\\\"b\\n %s:=", "a\" #\\\"b\\n %s:="},
        {"x\r\n\nbyte skip: 1", "x   byte skip: 1"},
        {"x\\", "x\\ "},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        warnings[0] = '\0';
        const vxs_geometry *g = VXS_GEOMETRY(.unit = cases[i][0], .time_unit = cases[i][0]);
        save("a.nrrd", VXS_WRITER_DESC(.frames = 2, .geometry = g), values);
        const loaded *file = load("a.nrrd", 0);
        assert_string_equal(file->geometry.unit, cases[i][1]);
        assert_string_equal(file->geometry.time_unit, cases[i][1]);
        assert_int_equal(strstr(warnings, "cannot keep the unit") != NULL, i > 0);
    }
}

static void detached_data_has_a_name_of_its_own(void **state)
{
    (void)state;
    char kept[8];
    write_bytes("LIST 2.raw", "mine", 4);
    save("LIST 2.nhdr", VXS_WRITER_DESC(.nx = 3), values);
    expect_near(load("LIST 2.nhdr", 0)->values[2], 100, 0);
    assert_int_equal(read_bytes("LIST 2.raw", kept, sizeof kept), 4);
    assert_int_equal(count_files(), 3);

    expect_failure(vxs_writer_check("a%d 1 2 1.nhdr", NULL), VXS_ERR_INVALID, "a%d", "data file");
    expect_failure(vxs_writer_check("a\nb.nhdr", NULL), VXS_ERR_INVALID, "a?b", "data file");
    make_folder("b.nhdr.raw");
    expect_failure(vxs_writer_check("b.nhdr", NULL), VXS_ERR_IO, "b.nhdr.raw", "folder");
    assert_int_equal(count_files(), 4);
}

static void unfinished_pair_leaves_the_old_one(void **state)
{
    (void)state;
    save("a.nhdr", VXS_WRITER_DESC(.nx = 3), values);
    vxs_writer *writer;
    assert_ok(vxs_writer_open("a.nhdr", VXS_WRITER_DESC(.nx = 5, .nz = 2), &writer));
    assert_ok(vxs_writer_write(writer, 1, values + 1));
    vxs_writer_destroy(writer);
    assert_int_equal(count_files(), 2);
    assert_memory_equal(load("a.nhdr", 0)->values, values, 3 * sizeof *values);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(round_trip_keeps_values_and_geometry),
        TEST(text_keeps_every_bit),
        TEST(spacing_alone_stays_alone),
        TEST(units_stay_text),
        TEST(detached_data_has_a_name_of_its_own),
        TEST(unfinished_pair_leaves_the_old_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
