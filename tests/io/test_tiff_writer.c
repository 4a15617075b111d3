#include <string.h>

#include "tiff_fixture.h"

static float values[5 * 3 * 2 * 3 * 41];

static void every_form_reads_back(void **state)
{
    (void)state;
    static const uint32_t types[] = {VXS_UINT8,   VXS_INT8,    VXS_UINT16, VXS_INT16,
                                     VXS_UINT32,  VXS_INT32,   VXS_UINT64, VXS_INT64,
                                     VXS_FLOAT16, VXS_FLOAT32, VXS_FLOAT64};
    for (size_t i = 0; i < COUNT(values); i++)
        values[i] = (float)(i % 127);
    for (size_t i = 0; i < 4 * COUNT(types); i++) {
        const uint32_t type = types[i / 4], is_wide = i & 1;
        *warnings = '\0';
        save("a.TIF",
             VXS_WRITER_DESC(.nx = 5, .ny = 3, .nz = 41, .channels = 3, .frames = 2, .type = type,
                             .is_wide = is_wide, .log = note_warning,
                             .encoding = i & 2 ? VXS_ENCODING_COMPRESSED : VXS_ENCODING_AUTO),
             values);
        assert_int_equal(!strstr(warnings, "ImageJ has only"),
                         type == VXS_UINT8 || type == VXS_UINT16 || type == VXS_INT16 ||
                             type == VXS_FLOAT32);
        if (type == VXS_UINT32)
            assert_contains(warnings, "--type uint16");
        const loaded *file = LOAD("a.TIF");
        expect_shape(file, 5, 3, 41, 3, 2);
        assert_int_equal(file->info.type, type);
        assert_int_equal(file->info.is_wide, is_wide);
        assert_memory_equal(file->values, values, sizeof values);
        expect_spacing(file, 0, 0, 0, "");
    }
}

static void save_with(const vxs_geometry *geometry)
{
    *warnings = '\0';
    save("a.tif",
         VXS_WRITER_DESC(.nx = 5, .ny = 3, .nz = 2, .frames = 2, .geometry = geometry,
                         .log = note_warning),
         values);
}

static void spacing_origin_and_time_survive(void **state)
{
    (void)state;
    save_with(VXS_GEOMETRY(.affine_space = VXS_SPACE_SCANNER, .unit = "um", .time_step = 0.1,
                           .affine = {{0.3, 0, 0, -7}, {0, 0.123456789, 0, 0}, {0, 0, 2.7, 11}},
                           .time_unit = "ms"));
    assert_string_equal(warnings, "");
    const loaded *file = LOAD("a.tif");
    expect_spacing(file, 0.3, 0.123456789, 2.7, "um");
    expect_near(file->geometry.affine[0][3], -7, 1e-12);
    expect_near(file->geometry.affine[2][3], 11, 1e-12);
    expect_near(file->geometry.time_step, 0.1, 0);
    assert_string_equal(file->geometry.time_unit, "ms");
}

static void what_is_lost_is_warned_of(void **state)
{
    (void)state;
    save_with(VXS_GEOMETRY(.affine_space = VXS_SPACE_SCANNER,
                           .affine = {{-2, 0, 0, 5}, {0, 3, 0, 0}, {0, 0, 4, 0}}));
    assert_contains(warnings, "loses the origin and direction");
    expect_spacing(LOAD("a.tif"), 2, 3, 4, "");
    save_with(VXS_GEOMETRY(.spacing = {1e-12, 1, 1}, .unit = "m"));
    assert_contains(warnings, "loses the spacing and unit");
    expect_spacing(LOAD("a.tif"), 0, 0, 0, "");
}

static void units_stay_text(void **state)
{
    (void)state;
    static const char *const units[] = {"a\nslices=7\r\\u0041", " \xe2\x82\xac/\xf0\x9f\x94\xac"};
    for (size_t i = 0; i < COUNT(units); i++) {
        save_with(VXS_GEOMETRY(.spacing = {2, 2, 2}, .unit = units[i], .time_step = 1,
                               .time_unit = units[i]));
        const loaded *file = LOAD("a.tif");
        expect_shape(file, 5, 3, 2, 1, 2);
        expect_spacing(file, 2, 2, 2, units[i]);
        assert_string_equal(file->geometry.time_unit, units[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_form_reads_back),
        TEST(spacing_origin_and_time_survive),
        TEST(what_is_lost_is_warned_of),
        TEST(units_stay_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
