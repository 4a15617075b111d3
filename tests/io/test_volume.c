// Frames that pass between files and volumes on a device.
#include "volume_fixture.h"

// The frame takes more than one batch of slices.
static void frames_travel_without_a_host_copy(void **state)
{
    (void)state;
    enum { NX = 301, NY = 203, NZ = 37, FRAME = NX * NY * NZ * 2 };
    static float values[2 * FRAME];
    for (size_t i = 0; i < COUNT(values); i++)
        values[i] = (float)i;
    save("a.npy", VXS_WRITER_DESC(.nx = NX, .ny = NY, .nz = NZ, .channels = 2, .frames = 2),
         values);

    vxs_reader *reader;
    vxs_volume *small = volume_of(VXS_VOLUME_DESC(.nx = 3), NULL);
    vxs_volume *vol = volume_of(VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .channels = 2), NULL);
    assert_ok(vxs_reader_open("a.npy", NULL, &reader));
    expect_failure(vxs_reader_load(reader, small), VXS_ERR_INVALID, "a.npy", "is 3x1x1");
    for (size_t frame = 0; frame < 2; frame++) {
        assert_ok(vxs_reader_load(reader, vol));
        assert_ok(vxs_volume_save(vol, "b.nii", NULL));
        const loaded *file = load("b.nii", 0);
        expect_shape(file, NX, NY, NZ, 2, 1);
        assert_memory_equal(file->values, values + frame * FRAME, FRAME * sizeof(float));
    }
    expect_failure(vxs_reader_load(reader, vol), VXS_ERR_INVALID, "a.npy", "no frame is left");
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_HOST_BYTES), 0);
    vxs_reader_destroy(reader);
    vxs_volume_destroy(vol);
}

static void expect_round_trip(const char *path, const uint32_t size[3], uint32_t channels)
{
    static float values[64 * 30], back[64 * 30];
    for (size_t i = 0; i < COUNT(values); i++)
        values[i] = (float)i;
    const vxs_volume_desc *desc = VXS_VOLUME_DESC(.nx = size[0], .ny = size[1], .nz = size[2],
                                                  .channels = channels, .is_array = 1);
    const size_t bytes = sizeof *values * size[0] * size[1] * size[2] * channels;
    vxs_volume *saved = volume_of(desc, values), *fresh = volume_of(desc, NULL);
    assert_ok(vxs_volume_save(saved, path, NULL));
    const loaded *file = load(path, 0);
    expect_shape(file, size[0], size[1], size[2], channels, 1);
    assert_memory_equal(file->values, values, bytes);
    vxs_reader *reader;
    assert_ok(vxs_reader_open(path, NULL, &reader));
    assert_ok(vxs_reader_load(reader, fresh));
    vxs_reader_destroy(reader);
    assert_ok(vxs_volume_read(fresh, NULL, back));
    assert_memory_equal(back, values, bytes);
    vxs_volume_destroy(saved);
    vxs_volume_destroy(fresh);
}

static void components_are_channels_in_files(void **state)
{
    (void)state;
    static const char *const paths[] = {"a.npy", "a.nii.gz", "a.nrrd", READS_TIFF ? "a.tif" : NULL};
    static const uint32_t sizes[][3] = {{5, 3, 2}, {1, 3, 2}, {5, 3, 1}, {1, 1, 1}};
    static const uint32_t lengths[] = {1, 2, 3, 4, 19, 64};
    for (size_t p = 0; p < COUNT(paths) && paths[p]; p++)
        for (size_t s = 0; s < COUNT(sizes); s++)
            for (size_t n = 0; n < COUNT(lengths); n++)
                expect_round_trip(paths[p], sizes[s], lengths[n]);
    vxs_volume *f =
        volume_of(VXS_VOLUME_DESC(.nx = 9, .channels = 19, .is_array = 1, .label = "f"), NULL);
    expect_failure(vxs_picture_save(f, "f.png", NULL), VXS_ERR_UNSUPPORTED, "f.png",
                   "write an output stencil");
    vxs_volume_destroy(f);
}

static void expect_values(vxs_volume *vol, const vxs_array_desc *want)
{
    uint64_t got[4];
    assert_ok(vxs_volume_read_array(
        vol, NULL, VXS_ARRAY_DESC(.type = want->type, .data = got, .bytes = sizeof got)));
    assert_memory_equal(got, want->data, want->bytes);
}

static vxs_volume *load_as(const char *path, uint32_t type)
{
    vxs_reader *reader;
    vxs_volume *vol = volume_of(VXS_VOLUME_DESC(.nx = 2, .nz = 2, .type = type), NULL);
    assert_ok(vxs_reader_open(path, NULL, &reader));
    assert_ok(vxs_reader_load(reader, vol));
    vxs_reader_destroy(reader);
    return vol;
}

#define FOUR(stored, c_type, ...)                                                                  \
    VXS_ARRAY_DESC(.type = (stored), .data = (c_type[4]){__VA_ARGS__}, .bytes = sizeof(c_type[4]))

static void wide_volumes_keep_every_bit_in_files(void **state)
{
    (void)state;
    const vxs_array_desc arrays[] = {
        *FOUR(VXS_INT8, int8_t, INT8_MIN, INT8_MAX, -1, 0),
        *FOUR(VXS_BOOL, uint8_t, 1, 0, 0, 1),
        *FOUR(VXS_INT32, int32_t, INT32_MIN, INT32_MAX, 16777217, 576073733),
        *FOUR(VXS_UINT32, uint32_t, UINT32_MAX, 0, 16777217, 576073733),
        *FOUR(VXS_INT64, int64_t, INT64_MIN + 1, INT64_MAX, -1, 9007199254740993),
        *FOUR(VXS_UINT64, uint64_t, UINT64_MAX - 1, 0, 1, 9007199254740993),
        *FOUR(VXS_FLOAT64, double, 0.1, -1e300, 5e-324, -0.0),
    };
    const char *paths[] = {"a.npy", "a.nii.gz", "a.nrrd"};
    for (size_t i = 0; i < COUNT(arrays) * COUNT(paths); i++) {
        const vxs_array_desc *array = &arrays[i / COUNT(paths)];
        const char *path = paths[i % COUNT(paths)];
        if (array->type == VXS_FLOAT64 && !vxs_context_device(ctx)->has_float64)
            continue;
        vxs_volume *vol = volume_of(VXS_VOLUME_DESC(.nx = 2, .nz = 2, .type = array->type), NULL);
        assert_ok(vxs_volume_write_array(vol, NULL, array));
        assert_ok(
            vxs_volume_save(vol, path, i % 2 ? NULL : VXS_WRITER_DESC(.type = VXS_AS_STORED)));
        expect_values(load_as(path, array->type), array);
    }
}

static void scaled_files_reach_wide_volumes_through_double(void **state)
{
    (void)state;
    const double slope = 0x1p-10, intercept = 0x1p24;
    save("a.nii",
         VXS_WRITER_DESC(.nx = 2, .nz = 2, .type = VXS_INT16, .slope = slope,
                         .intercept = intercept),
         (const float[]){0, 1, 1024, -1});
    if (vxs_context_device(ctx)->has_float64)
        expect_values(load_as("a.nii", VXS_FLOAT64),
                      FOUR(VXS_FLOAT64, double, intercept, intercept + slope, intercept + 1,
                           intercept - slope));
    expect_values(load_as("a.nii", VXS_INT32),
                  FOUR(VXS_INT32, int32_t, 16777216, 16777216, 16777217, 16777216));

    save("a.nii", VXS_WRITER_DESC(.nx = 2, .nz = 2, .type = VXS_INT16, .slope = slope),
         (const float[]){512, 513, 4096, -1024});
    expect_values(load_as("a.nii", VXS_BOOL), FOUR(VXS_BOOL, uint8_t, 0, 1, 1, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(frames_travel_without_a_host_copy),
        TEST(components_are_channels_in_files),
        TEST(wide_volumes_keep_every_bit_in_files),
        TEST(scaled_files_reach_wide_volumes_through_double),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
