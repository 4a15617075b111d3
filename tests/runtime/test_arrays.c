// Transfers in the caller's own type and strides, and what the float calls do to wide types.
#include <math.h>
#include <string.h>

#include "../common/device.h"
#include "../common/pinning.h"
#include "support/convert.h"
#include "support/types.h"

enum { NX = 8, NY = 5, NZ = 12, VOXELS = NX * NY * NZ };

#define ARRAY_OF(stored, values, ...)                                                              \
    VXS_ARRAY_DESC(.type = (stored), .data = (values), .bytes = sizeof(values), __VA_ARGS__)

static vxs_volume *make_typed(vxs_context *ctx, uint32_t type, uint32_t channels, uint32_t storage)
{
    return make_volume(ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .channels = channels,
                                            .type = type, .storage = storage));
}

// Random bits come back as they were, and in every other type as the host would convert them.
static void check_round_trip(vxs_volume *vol)
{
    static uint8_t given[VOXELS * 3 * 8], got[sizeof given], want[sizeof given];
    const vxs_volume_info *info = vxs_volume_describe(vol);
    const size_t count = value_count(vol);
    for (uint32_t i = 0; i < sizeof given; i++)
        given[i] = (uint8_t)(i * 2654435761U >> (info->type == VXS_BOOL ? 31 : 24));
    assert_ok(vxs_volume_write_array(vol, NULL, ARRAY_OF(info->type, given, )));
    for (size_t t = 0; vxs_type_at(t); t++) {
        const vxs_type_info *type = vxs_type_at(t);
        assert_ok(vxs_volume_read_array(vol, NULL, ARRAY_OF(type->number, got, )));
        vxs_convert_values(want, type->number, given, info->type, count);
        assert_memory_equal(got, want, count * type->bytes);
    }
}

static void every_type_travels_in_every_placement(void **state)
{
    (void)state;
    for (size_t t = 0; vxs_type_at(t); t++) {
        const vxs_type_info *type = vxs_type_at(t);
        const uint64_t bytes = (uint64_t)VOXELS * 3 * type->bytes;
        const vxs_context_desc limits[] = {
            [VXS_PLACEMENT_WHOLE] = *VXS_CONTEXT_DESC(),
            [VXS_PLACEMENT_SPLIT] = *VXS_CONTEXT_DESC(.max_alloc = bytes / 2),
            [VXS_PLACEMENT_STREAMED] = *VXS_CONTEXT_DESC(.max_memory = bytes / 2)};
        for (uint32_t placement = 0; placement < VXS_LENGTH(limits); placement++) {
            vxs_context *ctx = open_context(&limits[placement]);
            if (type->number == VXS_FLOAT64 && !vxs_context_device(ctx)->has_float64)
                continue;
            for (size_t s = 0; s < (has_images(ctx) ? STORAGES : 1); s++) {
                vxs_volume *vol =
                    make_typed(ctx, type->number, 3, s ? VXS_STORAGE_IMAGE : VXS_STORAGE_BUFFER);
                assert_int_equal(vxs_volume_describe(vol)->placement, placement);
                check_round_trip(vol);
                vxs_volume_destroy(vol);
            }
        }
        clean_up(NULL);
    }
}

static void strides_transpose_reverse_and_broadcast(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    vxs_volume *vol = make_typed(ctx, VXS_INT32, 2, VXS_STORAGE_AUTO);
    int32_t got[NZ][NY][NX][2];

    // One row for all y and z, with x reversed, channels in planes, and an odd address.
    const int64_t row[2][3] = {{1, 2, 16777217}, {-4, -5, INT64_MIN}};
    char unaligned[1 + sizeof row];
    memcpy(unaligned + 1, row, sizeof row);
    assert_ok(vxs_volume_write_array(
        vol, VXS_BOX_DESC(.x = 1, .nx = 3, .z = 2),
        ARRAY_OF(VXS_INT64, unaligned, .offset = 1 + 16, .strides = (int64_t[]){24, -8, 0, 0})));
    assert_ok(vxs_volume_read_array(vol, NULL, ARRAY_OF(VXS_INT32, got, )));
    const int32_t want[NX][2] = {{0}, {16777217, INT32_MIN}, {2, -5}, {1, -4}},
                  zeros[NX][2] = {{0}};
    for (int i = 0; i < NY * NZ; i++)
        assert_memory_equal(got[i / NY][i % NY], i / NY < 2 ? zeros : want, sizeof want);

    // x is the slowest axis. The stride of y, which has one voxel, does not matter.
    double columns[2][2][2];
    assert_ok(vxs_volume_read_array(
        vol, VXS_BOX_DESC(.x = 1, .nx = 2, .ny = 1, .z = 1, .nz = 2),
        ARRAY_OF(VXS_FLOAT64, columns, .strides = (int64_t[]){8, 32, 0, 16})));
    const double transposed[2][2][2] = {{{0, 0}, {16777217, INT32_MIN}}, {{0, 0}, {2, -5}}};
    assert_memory_equal(columns, transposed, sizeof columns);
}

static void bad_arrays_are_refused_and_change_nothing(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    vxs_volume *vol = make_typed(ctx, VXS_UINT16, 1, VXS_STORAGE_AUTO);
    fill_with_ramp(vol);
    const uint64_t before = uploaded_bytes(ctx);
    static uint16_t a[VOXELS], zeros[VOXELS];
    const struct {
        const vxs_array_desc *array;
        const char *cause;
    } cases[] = {
        {ARRAY_OF(VXS_UINT32, a, ), "has 960 bytes"},
        {ARRAY_OF(VXS_UINT16, a, .offset = 1), "need 961"},
        {ARRAY_OF(VXS_UINT16, a, .offset = UINT64_MAX), "has 960 bytes"},
        {ARRAY_OF(VXS_UINT16, a, .strides = (int64_t[]){2, 2, 16, 81}), "need 971"},
        {ARRAY_OF(VXS_UINT16, a, .strides = (int64_t[]){2, 2, INT64_MAX, 80}), "has 960 bytes"},
        {ARRAY_OF(VXS_UINT16, a, .offset = 13, .strides = (int64_t[]){2, -2, 16, 80}),
         "14 bytes back"},
        {ARRAY_OF(VXS_UINT16, a, .strides = (int64_t[]){2, 2, 16, INT64_MIN}), "bytes back"},
        {ARRAY_OF(VXS_UINT16, a, .unused = 1), "unused"},
        {ARRAY_OF(7, a, ), "7, is not a stored type"},
        {VXS_ARRAY_DESC(.data = a), "its length"},
        {VXS_ARRAY_DESC(.bytes = 4096), "needs data"},
        {NULL, "needs vol and array"},
    };
    for (size_t i = 0; i < VXS_LENGTH(cases); i++) {
        assert_refused(vxs_volume_write_array(vol, NULL, cases[i].array), VXS_ERR_INVALID,
                       cases[i].cause);
        assert_refused(vxs_volume_read_array(vol, NULL, cases[i].array), VXS_ERR_INVALID,
                       cases[i].cause);
    }
    assert_refused(vxs_volume_read_array(
                       vol, NULL, ARRAY_OF(VXS_UINT16, a, .strides = (int64_t[]){2, 2, 0, 80})),
                   VXS_ERR_INVALID, "y stride is 0");
    assert_refused(
        vxs_volume_write_array(vol, VXS_BOX_DESC(.x_stride = 1), ARRAY_OF(VXS_UINT16, a, )),
        VXS_ERR_INVALID, "the box's must be zero");
    assert_int_equal(uploaded_bytes(ctx), before);
    assert_memory_equal(a, zeros, sizeof a);
    assert_ramp(vol, 1, 0);
}

static void float_calls_keep_the_wide_values_that_they_do_not_touch(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    vxs_volume *vol =
        make_volume(ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .type = VXS_INT64,
                                         .host_order = VXS_ORDER_XZY));
    int64_t want[NZ][NY][NX], got[NZ][NY][NX];
    for (int i = 0; i < VOXELS; i++)
        want[i / NX / NY][i / NX % NY][i % NX] = (INT64_C(1) << 60) + i;
    assert_ok(vxs_volume_write_array(vol, NULL, ARRAY_OF(VXS_INT64, want, )));

    assert_ok(vxs_volume_set(vol, 1, 2, 3, 0, 2.5f));
    want[3][2][1] = 2;
    float *data;
    assert_ok(vxs_volume_data(vol, &data));
    // The host copy already holds this float, and yet the write must count.
    assert_ok(vxs_volume_set(vol, 0, 0, 4, 0, 0x1p60f));
    want[4][0][0] = INT64_C(1) << 60;
    data[vxs_volume_index(vol, 6, 1, 4)] = data[vxs_volume_index(vol, 7, 1, 4)] = -3.5f;
    want[4][1][6] = want[4][1][7] = -4;
    assert_ok(vxs_volume_upload(vol));
    assert_same(voxel(vol, 7, 1, 4), -4);
    data[vxs_volume_index(vol, 0, 4, 11)] = 9;
    want[11][4][0] = 9;
    assert_ok(vxs_volume_begin_upload(vol));
    assert_ok(vxs_volume_wait(vol, NULL));
    assert_ok(vxs_volume_write(vol, VXS_BOX_DESC(.x = 3, .nx = 1, .ny = 1, .nz = 1), &(float){7}));
    want[0][0][3] = 7;

    assert_ok(vxs_volume_read_array(vol, NULL, ARRAY_OF(VXS_INT64, got, )));
    assert_memory_equal(got, want, sizeof want);
}

// Transfers all slices but the first in the type `narrow`, in several batches and in reverse order.
static void check_narrow(vxs_context *ctx, uint32_t narrow, uint32_t stored, uint32_t storage)
{
    enum { X = 1001, Y = 700, Z = 14, SLICE = X * Y, COUNT = SLICE * (Z - 1) };
    static uint32_t given[COUNT], got[COUNT];
    static uint64_t wide[SLICE], want[SLICE];
    for (uint32_t i = 0; i < COUNT; i++)
        given[i] = i * 2654435761U;
    vxs_volume *vol = make_volume(
        ctx, VXS_VOLUME_DESC(.nx = X, .ny = Y, .nz = Z, .type = stored, .storage = storage));
    const int64_t bytes = vxs_type_bytes(narrow),
                  strides[] = {bytes, bytes, X * bytes, -SLICE * bytes};
    const uint64_t last = (uint64_t)(COUNT - SLICE) * bytes,
                   held = vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES);
    const uint64_t sent = uploaded_bytes(ctx);
    assert_ok(vxs_volume_write_array(vol, VXS_BOX_DESC(.z = 1),
                                     ARRAY_OF(narrow, given, .offset = last, .strides = strides)));
    assert_int_equal(uploaded_bytes(ctx) - sent, COUNT * bytes);
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), held);
    for (uint32_t z = 0; z < Z; z++) {
        memset(want, 0, sizeof want);
        if (z > 0)
            vxs_convert_values(want, stored, (char *)given + last + (z - 1) * strides[3], narrow,
                               SLICE);
        assert_ok(
            vxs_volume_read_array(vol, VXS_BOX_DESC(.z = z, .nz = 1), ARRAY_OF(stored, wide, )));
        assert_int_equal(memcmp(wide, want, (size_t)SLICE * vxs_type_bytes(stored)), 0);
    }

    // Reading rounds and saturates as the host would.
    const float awkward[] = {NAN, 2.5f, -3.5f, 1e30f, -INFINITY};
    assert_ok(vxs_volume_write(vol, VXS_BOX_DESC(.z = Z - 1, .nx = 5, .ny = 1), awkward));
    vxs_convert_values(given, narrow, awkward, VXS_FLOAT32, 5);
    const uint64_t fetched = downloaded_bytes(ctx);
    assert_ok(vxs_volume_read_array(vol, VXS_BOX_DESC(.z = 1),
                                    ARRAY_OF(narrow, got, .offset = last, .strides = strides)));
    assert_int_equal(downloaded_bytes(ctx) - fetched, COUNT * bytes);
    assert_int_equal(memcmp(got, given, COUNT * bytes), 0);
    vxs_volume_destroy(vol);
}

static void narrow_integers_cross_the_bus_in_their_own_type(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = with_own_memory(open_context(NULL));
    skip_on_an_interpreter(ctx);
    check_narrow(ctx, VXS_UINT16, VXS_FLOAT32,
                 has_images(ctx) ? VXS_STORAGE_IMAGE : VXS_STORAGE_BUFFER);
    check_narrow(ctx, VXS_INT32, VXS_INT64, VXS_STORAGE_BUFFER);
}

// The vector schedule takes several slices at a time. They divide this volume, but not its box.
static void a_narrow_transfer_stays_within_its_box(void **state)
{
    (void)state;
    enum { SIDE = 512, SLICE = SIDE * SIDE, FIRST = 1, SLICES = 9, COUNT = SLICE * SLICES };
    vxs_context *ctx = with_own_memory(open_context(NULL));
    skip_on_an_interpreter(ctx);
    ctx->device.limits.is_cpu = false;
    static uint16_t given[COUNT], got[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        given[i] = (uint16_t)(1 + i / SLICE);
    vxs_volume *vol = make_buffer(ctx, SIDE, SIDE, 16);
    const vxs_box_desc *box = VXS_BOX_DESC(.z = FIRST, .nz = SLICES);
    assert_ok(vxs_volume_write_array(vol, box, ARRAY_OF(VXS_UINT16, given, )));
    for (uint32_t z = 0; z < 16; z++)
        assert_same(voxel(vol, 5, 5, z), z <= SLICES ? (float)z : 0);
    assert_ok(vxs_volume_read_array(vol, box, ARRAY_OF(VXS_UINT16, got, )));
    assert_int_equal(memcmp(got, given, sizeof got), 0);
}

static vxs_context *open_sharing_context(const vxs_context_desc *desc)
{
    vxs_context *ctx = open_context(desc);
    if (!ctx->device.facts.shares_host_memory)
        skip_because("the device has its own memory");
    assert_ok(vxs_context_load_source(ctx, "test",
                                      "stencil shift(inout float u) { u = u(1,0,0) + 1.0f; }"
                                      "stencil copy(in float u, out float v) { v = u; }"));
    return ctx;
}

// The array starts `skipped` floats past an aligned address.
static void check_wrapped_run(vxs_context *ctx, uint32_t nz, size_t skipped, uint32_t schedule)
{
    enum { SIDE = 256, MOST = SIDE * SIDE * 32 };
    static _Alignas(128) float memory[MOST + 8];
    const uint32_t count = SIDE * SIDE * nz;
    float *values = memory + skipped;
    for (uint32_t i = 0; i < count; i++)
        values[i] = (float)(i % SIDE);
    values[count] = -1;
    const vxs_array_desc *array = VXS_ARRAY_DESC(.data = values, .bytes = count * sizeof *values);
    vxs_volume *vol;
    assert_ok(vxs_volume_wrap(
        ctx, array,
        VXS_VOLUME_DESC(.nx = SIDE, .ny = SIDE, .nz = nz, .boundary = {VXS_BOUNDARY_WRAP}), &vol));
    vxs_kernel *shift = make_kernel(ctx, "shift", vol);
    assert_ok(
        vxs_kernel_configure(shift, VXS_KERNEL_DESC(.schedule = schedule, .tune = VXS_TUNE_OFF)));
    assert_ok(vxs_kernel_run(shift, 1));
    assert_ok(vxs_volume_read_array(vol, NULL, array));
    assert_same(values[3], 5);
    values[2] = 1000;
    assert_ok(vxs_volume_write_array(vol, NULL, array));
    assert_ok(vxs_kernel_run(shift, 2));
    assert_ok(vxs_volume_read_array(vol, NULL, array));
    vxs_volume_destroy(vol);
    assert_same(values[0], 1002);
    size_t wrong = 0;
    for (uint32_t i = 1; i < count; i++)
        wrong += values[i] != (float)((i + 3) % SIDE + 3);
    assert_int_equal(wrong, 0);
    assert_same(values[count], -1);
    assert_int_equal(uploaded_bytes(ctx) + downloaded_bytes(ctx), 0);
}

static void kernels_run_in_a_wrapped_array_however_it_is_aligned(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_sharing_context(NULL);
    skip_on_an_interpreter(ctx);
    // The program for aligned memory must not be reused for the unaligned array that follows.
    check_wrapped_run(ctx, 2, 0, VXS_SCHEDULE_VECTOR);
    check_wrapped_run(ctx, 2, 1, VXS_SCHEDULE_VECTOR);
    check_wrapped_run(ctx, 2, 1, VXS_SCHEDULE_ROWS);
    ctx->device.limits.cache_size = 1 << 20; // Stores to aligned memory would now bypass the cache.
    check_wrapped_run(ctx, 32, 0, VXS_SCHEDULE_ROWS);
    check_wrapped_run(ctx, 32, 4, VXS_SCHEDULE_ROWS);
}

static void arrays_that_cannot_be_shared_are_refused(void **state)
{
    (void)state;
    vxs_context *ctx = open_sharing_context(VXS_CONTEXT_DESC(.max_alloc = 1024));
    static _Alignas(16) float a[VOXELS];
    const vxs_volume_desc *desc = VXS_VOLUME_DESC(.nx = 4, .ny = 2, .label = "first");
    vxs_volume *vol, *other;
    assert_ok(vxs_volume_wrap(ctx, ARRAY_OF(VXS_FLOAT32, a, .offset = 1024), desc, &vol));
    const uint64_t held = vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES);
    const struct {
        const vxs_array_desc *array;
        const vxs_volume_desc *desc;
        vxs_status status;
        const char *cause;
    } cases[] = {
        {ARRAY_OF(VXS_INT32, a, ), desc, VXS_ERR_UNSUPPORTED, "int32 cannot be shared as float32"},
        {ARRAY_OF(VXS_FLOAT32, a, .strides = (int64_t[]){4, 4, 32, 64}), desc, VXS_ERR_UNSUPPORTED,
         "dense"},
        {ARRAY_OF(VXS_FLOAT32, a, .offset = 2), desc, VXS_ERR_UNSUPPORTED, "aligned to 4 bytes"},
        {ARRAY_OF(VXS_FLOAT32, a, .offset = 8), VXS_VOLUME_DESC(.nx = 4, .channels = 4),
         VXS_ERR_UNSUPPORTED, "aligned to 16 bytes"},
        {ARRAY_OF(VXS_FLOAT32, a, ), VXS_VOLUME_DESC(.nx = 4, .storage = VXS_STORAGE_IMAGE),
         VXS_ERR_UNSUPPORTED, "an image"},
        {ARRAY_OF(VXS_FLOAT32, a, .offset = 996), desc, VXS_ERR_UNSUPPORTED,
         "'first' already uses"},
        {ARRAY_OF(VXS_FLOAT32, a, .offset = 1900), desc, VXS_ERR_INVALID, "need 1932"},
        {ARRAY_OF(VXS_FLOAT32, a, ), VXS_VOLUME_DESC(.nx = 4, .host_order = 9), VXS_ERR_INVALID,
         "host_order"},
        {ARRAY_OF(VXS_FLOAT32, a, ), VXS_VOLUME_DESC(.nx = 257), VXS_ERR_TOO_LARGE,
         "one allocation"},
    };
    for (size_t i = 0; i < VXS_LENGTH(cases); i++) {
        assert_refused(vxs_volume_wrap(ctx, cases[i].array, cases[i].desc, &other), cases[i].status,
                       cases[i].cause);
        assert_null(other);
    }
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), held);
    assert_refused(vxs_volume_read(vol, NULL, a + 257), VXS_ERR_INVALID,
                   "memory that volume 'first' wraps");
    assert_refused(vxs_volume_wrap(with_own_memory(ctx), ARRAY_OF(VXS_FLOAT32, a, ), desc, &other),
                   VXS_ERR_UNSUPPORTED, "does not share");
}

static void a_read_only_array_is_an_input_and_is_never_written(void **state)
{
    (void)state;
    vxs_context *ctx = open_sharing_context(NULL);
    static const float ramp[4] = {0, 1, 2, 3}; // Writing it would crash.
    const vxs_array_desc *array =
        VXS_ARRAY_DESC(.data = (void *)ramp, .bytes = sizeof ramp, .is_read_only = 1);
    vxs_volume *vol, *result = make_buffer(ctx, 4, 1, 1);
    assert_ok(vxs_volume_wrap(ctx, array, VXS_VOLUME_DESC(.nx = 4), &vol));
    vxs_kernel *copy = make_kernel(ctx, "copy", vol);
    assert_ok(vxs_kernel_set_volume(copy, "v", result));
    assert_ok(vxs_kernel_run(copy, 1));
    assert_ramp(result, 1, 0);

    float *data;
    assert_ok(vxs_volume_data(vol, &data));
    assert_refused(vxs_kernel_run(make_kernel(ctx, "shift", vol), 1), VXS_ERR_INVALID, "read-only");
    assert_refused(vxs_volume_upload(vol), VXS_ERR_INVALID, "read-only");
    assert_refused(vxs_volume_write(vol, NULL, data), VXS_ERR_INVALID, "read-only");
    assert_refused(vxs_volume_set(vol, 0, 0, 0, 0, 1), VXS_ERR_INVALID, "read-only");
    assert_refused(vxs_volume_read_array(result, NULL, array), VXS_ERR_INVALID, "read-only");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_type_travels_in_every_placement),
        TEST(strides_transpose_reverse_and_broadcast),
        TEST(bad_arrays_are_refused_and_change_nothing),
        TEST(float_calls_keep_the_wide_values_that_they_do_not_touch),
        TEST(narrow_integers_cross_the_bus_in_their_own_type),
        TEST(a_narrow_transfer_stays_within_its_box),
        TEST(kernels_run_in_a_wrapped_array_however_it_is_aligned),
        TEST(arrays_that_cannot_be_shared_are_refused),
        TEST(a_read_only_array_is_an_input_and_is_never_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
