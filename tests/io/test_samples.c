// Samples in their own types, picked slices and channels, and headerless files.
#include <math.h>
#include <string.h>

#include "fixture.h"

static void put_samples(const char *path, const vxs_writer_desc *desc, uint32_t type,
                        const void *samples)
{
    vxs_writer_desc logged = *desc;
    logged.log = note_warning;
    vxs_writer *writer;
    (void)remove(path);
    assert_ok(vxs_writer_open(path, &logged, &writer));
    assert_ok(vxs_writer_write_as(writer, 1, type, samples));
    assert_ok(vxs_writer_finish(writer));
    vxs_writer_destroy(writer);
}

static void get_samples(const char *path, uint32_t type, void *samples)
{
    vxs_reader *reader;
    assert_ok(vxs_reader_open(path, VXS_READER_DESC(.log = note_warning), &reader));
    assert_ok(vxs_reader_read_as(reader, 1, type, samples));
    vxs_reader_destroy(reader);
}

static void long_samples_keep_every_bit(void **state)
{
    (void)state;
    static const uint64_t bits[] = {UINT64_MAX, INT64_MAX, UINT64_C(1) << 63, 0x3ff0000000000001,
                                    1};
    static const uint32_t types[] = {VXS_INT64, VXS_UINT64, VXS_FLOAT64};
    for (size_t i = 0; i < 2 * COUNT(types); i++) {
        const char *path = i % 2 ? "a.nii.gz" : "a.npy";
        uint64_t got[COUNT(bits)];
        put_samples(path, VXS_WRITER_DESC(.nx = COUNT(bits), .type = types[i / 2]), types[i / 2],
                    bits);
        get_samples(path, VXS_AS_STORED, got);
        assert_memory_equal(got, bits, sizeof bits);
    }
    assert_string_equal(warnings, "");
}

#define EXPECT_CONVERTED(FROM, from, given, TO, to, wanted, warning)                               \
    do {                                                                                           \
        TO got;                                                                                    \
        warnings[0] = '\0';                                                                        \
        put_samples("a.npy", VXS_WRITER_DESC(.type = (to)), from, &(FROM){given});                 \
        get_samples("a.npy", VXS_AS_STORED, &got);                                                 \
        assert_true(got == (wanted));                                                              \
        assert_true(*(warning) ? strstr(warnings, warning) != NULL : !*warnings);                  \
    } while (0)

static void types_convert_without_a_detour(void **state)
{
    (void)state;
    EXPECT_CONVERTED(int64_t, VXS_INT64, INT64_MAX - 1, uint64_t, VXS_UINT64, INT64_MAX - 1, "");
    EXPECT_CONVERTED(int64_t, VXS_INT64, -1, uint64_t, VXS_UINT64, 0, "clipped");
    EXPECT_CONVERTED(uint64_t, VXS_UINT64, UINT64_MAX, int64_t, VXS_INT64, INT64_MAX, "clipped");
    EXPECT_CONVERTED(int64_t, VXS_INT64, 16777217, int32_t, VXS_INT32, 16777217, "");
    EXPECT_CONVERTED(int64_t, VXS_INT64, INT64_MAX, double, VXS_FLOAT64, 0x1p63, "rounded");
    EXPECT_CONVERTED(uint32_t, VXS_UINT32, UINT32_MAX, double, VXS_FLOAT64, UINT32_MAX, "");
    EXPECT_CONVERTED(double, VXS_FLOAT64, 16777217.4, int32_t, VXS_INT32, 16777217, "rounded");
    EXPECT_CONVERTED(double, VXS_FLOAT64, 1e300, float, VXS_FLOAT32, INFINITY, "infinite");
    // By way of float32 this would be a tie, and round down to 1.
    EXPECT_CONVERTED(double, VXS_FLOAT64, 1 + 0x1p-11 + 0x1p-40, uint16_t, VXS_FLOAT16, 0x3c01,
                     "rounded");
}

static void scaling_is_recorded_or_applied(void **state)
{
    (void)state;
    static const uint8_t samples[] = {1, 2, 200};
    const vxs_writer_desc *desc =
        VXS_WRITER_DESC(.channels = 3, .type = VXS_UINT8, .slope = 0.5, .intercept = -3);
    uint8_t stored[3];
    put_samples("a.nii", desc, VXS_UINT8, samples);
    get_samples("a.nii", VXS_AS_STORED, stored);
    assert_memory_equal(stored, samples, sizeof samples);
    expect_near(load("a.nii", 0)->values[2], 97, 0);
    assert_string_equal(warnings, "");

    put_samples("a.npy", desc, VXS_UINT8, samples);
    expect_near(load("a.npy", 0)->values[0], -2.5, 0);
    assert_non_null(strstr(warnings, "as float32"));
}

// Long enough for several of a gzip file's blocks, and of the buffers for small slices.
enum { NX = 100, NZ = 1500, CHANNELS = 3, FRAMES = 2 };

static void reads_any_slice_and_channel(void **state)
{
    (void)state;
    static float values[FRAMES][NZ][NX][CHANNELS];
    static const char *const paths[] = {"a.npy", "a.nii", "a.nii.gz"};
    for (size_t i = 0; i < sizeof values / sizeof(float); i++)
        ((float *)values)[i] = (float)i;
    for (size_t i = 0; i < COUNT(paths); i++) {
        save(paths[i], VXS_WRITER_DESC(.nx = NX, .nz = NZ, .channels = CHANNELS, .frames = FRAMES),
             (float *)values);
        assert_memory_equal(load(paths[i], 0)->values, values, sizeof values);

        vxs_reader *reader;
        assert_ok(vxs_reader_open(paths[i], NULL, &reader));
        for (uint32_t turn = 0; turn < 12; turn++) {
            const uint32_t frame = turn % FRAMES, z = turn * 677 % (NZ - 1), c = turn % CHANNELS;
            float got[2][NX];
            assert_ok(vxs_reader_pick_channel(reader, c));
            assert_ok(vxs_reader_seek(reader, frame, z));
            assert_ok(vxs_reader_read(reader, 2, (float *)got));
            for (int x = 0; x < 2 * NX; x++)
                expect_near(got[x / NX][x % NX], values[frame][z + x / NX][x % NX][c], 0);
        }
        assert_int_equal(vxs_reader_describe(reader)->channels, 1);
        expect_failure(vxs_reader_seek(reader, 0, NZ), VXS_ERR_INVALID, paths[i], "0 to 1499");
        expect_failure(vxs_reader_pick_channel(reader, 3), VXS_ERR_INVALID, paths[i], "0 to 2");
        vxs_reader_destroy(reader);
    }
}

static void a_headerless_file_must_have_its_exact_length(void **state)
{
    (void)state;
    static const unsigned char bytes[] = {0x1f, 0x8b, 1, 2, 3, 4}; // The first two are not gzip's.
    write_bytes("a.raw", bytes, sizeof bytes);
    vxs_reader *reader;
    float got[2];
    vxs_reader_desc *desc =
        VXS_READER_DESC(.raw_size = {2}, .raw_type = VXS_UINT16, .raw_offset = 2);
    for (uint32_t big = 0; big < 2; big++) {
        desc->raw_big_endian = big;
        assert_ok(vxs_reader_open("a.raw", desc, &reader));
        assert_int_equal(vxs_reader_describe(reader)->assumption_count, !big);
        assert_ok(vxs_reader_read(reader, 1, got));
        expect_near(got[1], big ? 0x0304 : 0x0403, 0);
        vxs_reader_destroy(reader);
    }
    for (desc->raw_offset = 1; desc->raw_offset <= 3; desc->raw_offset += 2)
        expect_failure(vxs_reader_open("a.raw", desc, &reader), VXS_ERR_IO, "a.raw",
                       "holds 6 bytes");
    expect_unreadable("a.raw", VXS_ERR_UNSUPPORTED, "no header");
}

static vxs_reader *open_reader(const char *path)
{
    vxs_reader *reader;
    assert_ok(vxs_reader_open(path, NULL, &reader));
    return reader;
}

static void a_summary_takes_one_frame_and_leaves_out_nans(void **state)
{
    (void)state;
    save("a.nii", VXS_WRITER_DESC(.nx = 2, .nz = 2, .frames = 2),
         (const float[]){4, NAN, -1, 3, NAN, NAN, NAN, NAN});
    vxs_reader *reader = open_reader("a.nii");
    const vxs_frame_info *got;
    assert_ok(vxs_reader_summarise(reader, &got));
    assert_true(got->minimum == -1 && got->maximum == 4 && got->mean == 2 && !got->is_exact);
    assert_true(got->number_count == 3 && got->nan_count == 1);
    assert_ok(vxs_reader_summarise(reader, &got));
    assert_true(isnan(got->minimum) && isnan(got->maximum) && isnan(got->mean));
    assert_true(got->number_count == 0 && got->nan_count == 4);

    expect_failure(vxs_reader_summarise(reader, &got), VXS_ERR_INVALID, "a.nii", "no frame");
    assert_null(got);
    assert_ok(vxs_reader_seek(reader, 0, 1));
    expect_failure(vxs_reader_summarise(reader, &got), VXS_ERR_INVALID, "a.nii", "not the first");
    assert_int_equal(vxs_reader_summarise(NULL, &got), VXS_ERR_INVALID);
    vxs_reader_destroy(reader);
}

static void a_summary_has_the_exact_extremes_of_long_integers(void **state)
{
    (void)state;
    static const int64_t values[] = {7, INT64_MIN + 1, INT64_MAX - 2, -1};
    for (int is_signed = 0; is_signed < 2; is_signed++) {
        const uint32_t type = is_signed ? VXS_INT64 : VXS_UINT64;
        put_samples("a.npy", VXS_WRITER_DESC(.nx = COUNT(values), .type = type), type, values);
        vxs_reader *reader = open_reader("a.npy");
        const vxs_frame_info *got;
        assert_ok(vxs_reader_summarise(reader, &got));
        assert_true(got->is_exact);
        assert_int_equal(got->exact_minimum, values[is_signed ? 1 : 0]);
        assert_int_equal(got->exact_maximum, values[is_signed ? 2 : 3]);
        vxs_reader_destroy(reader);
    }
}

static void a_copy_applies_only_the_scaling_that_the_writer_lacks(void **state)
{
    (void)state;
    const vxs_writer_desc scaled =
        *VXS_WRITER_DESC(.nx = 2, .type = VXS_INT16, .slope = 2, .intercept = 1);
    put_samples("a.nii", &scaled, VXS_INT16, (const int16_t[]){10, -20});
    for (int keeps = 0; keeps < 2; keeps++) {
        vxs_reader *reader = open_reader("a.nii");
        vxs_writer *writer;
        assert_ok(vxs_writer_open(
            "b.nii", keeps ? &scaled : VXS_WRITER_DESC(.nx = 2, .type = VXS_INT16), &writer));
        expect_failure(vxs_writer_copy(writer, reader, 2), VXS_ERR_INVALID, "b.nii", "1 are left");
        assert_ok(vxs_writer_copy(writer, reader, 1));
        assert_ok(vxs_writer_finish(writer));
        vxs_writer_destroy(writer);
        int16_t got[2];
        get_samples("b.nii", VXS_AS_STORED, got);
        assert_int_equal(got[0], keeps ? 10 : 21);
        assert_int_equal(got[1], keeps ? -20 : -39);

        assert_ok(vxs_writer_open("c.nii", VXS_WRITER_DESC(.ny = 2), &writer));
        expect_failure(vxs_writer_copy(writer, reader, 0), VXS_ERR_INVALID, "c.nii", "a.nii");
        assert_int_equal(vxs_writer_copy(writer, NULL, 0), VXS_ERR_INVALID);
        vxs_writer_destroy(writer);
        vxs_reader_destroy(reader);
    }
}

static void a_long_copy_keeps_its_order_or_says_why_it_failed(void **state)
{
    (void)state;
    enum { SIDE = 300, SLICES = 14, VALUES = SIDE * SIDE * SLICES };
    float *values = test_memory(sizeof(float[VALUES]));
    for (int i = 0; i < VALUES; i++)
        values[i] = (float)i;
    const vxs_writer_desc *desc = VXS_WRITER_DESC(.nx = SIDE, .ny = SIDE, .nz = SLICES);
    save("a.npy", desc, values);
    for (int is_cut = 0; is_cut < 2; is_cut++) {
        vxs_reader *reader = open_reader("a.npy");
        vxs_writer *writer;
        assert_ok(vxs_writer_open("b.nii", desc, &writer));
        if (is_cut) {
            resize_file("a.npy", sizeof(float[VALUES]) / 2);
            expect_failure(vxs_writer_copy(writer, reader, SLICES), VXS_ERR_IO, "a.npy", "cut off");
        } else {
            assert_ok(vxs_writer_copy(writer, reader, SLICES));
            assert_ok(vxs_writer_finish(writer));
        }
        vxs_writer_destroy(writer);
        vxs_reader_destroy(reader);
        assert_memory_equal(load("b.nii", 0)->values, values, sizeof(float[VALUES]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(long_samples_keep_every_bit),
        TEST(a_summary_takes_one_frame_and_leaves_out_nans),
        TEST(a_summary_has_the_exact_extremes_of_long_integers),
        TEST(a_copy_applies_only_the_scaling_that_the_writer_lacks),
        TEST(a_long_copy_keeps_its_order_or_says_why_it_failed),
        TEST(types_convert_without_a_detour),
        TEST(scaling_is_recorded_or_applied),
        TEST(reads_any_slice_and_channel),
        TEST(a_headerless_file_must_have_its_exact_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
