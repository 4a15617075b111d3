// The operations on the stored types that float cannot hold.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compare.h"

enum { NX = 9, NY = 5, NZ = 3, VOXELS = NX * NY * NZ };

static vxs_context *open_with_doubles(void)
{
    vxs_context *ctx = open_context(NULL);
    skip_without_float64(ctx);
    return ctx;
}

#define ARRAY(of, values)                                                                          \
    VXS_ARRAY_DESC(.type = (of), .data = (void *)(values), .bytes = sizeof(values))
#define get(vol, type, values) assert_ok(vxs_volume_read_array(vol, NULL, ARRAY(type, values)))

static vxs_volume *volume_of(vxs_context *ctx, uint32_t type, const vxs_array_desc *array)
{
    vxs_volume *vol = make_volume(ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .type = type));
    assert_ok(vxs_volume_write_array(vol, NULL, array));
    return vol;
}

static vxs_volume *result_of(vxs_volume *in, const vxs_op_desc *desc)
{
    vxs_volume *out = NULL;
    assert_ok(vxs_op_apply(in, &out, desc));
    return out;
}

// A ladder is 256 rising values, its rungs. They are too close together for float to tell apart,
// and in 64-bit types also for double.
typedef struct ladder {
    uint32_t type, host_type;
    uint64_t first, step; // As bits.
} ladder;

static vxs_volume *climb(vxs_context *ctx, const ladder *l, const uint8_t rungs[VOXELS])
{
    uint64_t values[VOXELS];
    for (int i = 0; i < VOXELS; i++)
        values[i] = l->first + l->step * rungs[i];
    return volume_of(ctx, l->type, ARRAY(l->host_type, values));
}

// An operation that only picks values must pick the same rungs from a ladder as from their indices.
static void assert_picks(vxs_context *ctx, const ladder *l, const vxs_op_desc *desc)
{
    uint8_t rungs[VOXELS], picked[VOXELS * 2];
    uint64_t got[VOXELS * 2];
    for (int i = 0; i < VOXELS; i++)
        rungs[i] = (uint8_t)(i * i * 37 + i * 101);
    vxs_volume *model = result_of(volume_of(ctx, VXS_FLOAT32, ARRAY(VXS_UINT8, rungs)), desc);
    vxs_volume *out = result_of(climb(ctx, l, rungs), desc);
    assert_int_equal(vxs_volume_describe(out)->type, l->type);
    get(model, VXS_UINT8, picked);
    get(out, l->host_type, got);
    for (size_t i = 0; i < value_count(model); i++)
        assert_int_equal(got[i], l->first + l->step * picked[i]);
}

static void picking_values_is_exact(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_with_doubles();
    static const ladder int32 = {VXS_INT32, VXS_INT64, (uint64_t)-2000000001, 15000001},
                        uint32 = {VXS_UINT32, VXS_UINT64, 0x7fffff80, 1},
                        int64 = {VXS_INT64, VXS_INT64, (uint64_t)INT64_MIN + 1,
                                 (UINT64_C(1) << 56) + 1},
                        uint64 = {VXS_UINT64, VXS_UINT64, INT64_MAX - 127, 1},
                        float64 = {VXS_FLOAT64, VXS_FLOAT64, 0x3fb999999999999a, 1};
    assert_picks(ctx, &int32, VXS_OP_DESC(.text = "crop:1:8,1:4,:"));
    assert_picks(ctx, &int32, VXS_OP_DESC(.text = "zoom:2,1,1:nearest"));
    assert_picks(ctx, &int32, VXS_OP_DESC(.text = "maximum:3,1,1"));
    assert_picks(ctx, &uint32, VXS_OP_DESC(.text = "median:3,1,1"));
    assert_picks(ctx, &int64, VXS_OP_DESC(.text = "median:7,7,3"));
    assert_picks(ctx, &uint64, VXS_OP_DESC(.text = "minimum:3,3,1"));
    assert_picks(ctx, &int64, VXS_OP_DESC(.name = "project", .axis = 1));
    assert_picks(ctx, &float64, VXS_OP_DESC(.text = "median:3,1,1"));
}

static void drawing_and_pasting_leave_other_labels_alone(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_context(NULL);
    vxs_volume *labels =
        make_volume(ctx, VXS_VOLUME_DESC(.nx = 4, .channels = 2, .type = VXS_INT64));
    int64_t want[] = {-1, INT64_MAX, 2, 3, 4, 5, INT64_MIN, 576073733}, got[8];
    assert_ok(vxs_volume_write_array(labels, NULL, ARRAY(VXS_INT64, want)));
    assert_ok(vxs_op_apply(labels, &labels, VXS_OP_DESC(.text = "box:1:2,:,:=16777217,-7")));
    vxs_volume *patch = make_volume(ctx, VXS_VOLUME_DESC(.nx = 1, .channels = 2));
    assert_ok(vxs_volume_write(patch, NULL, (const float[]){2.5F, -3.5F}));
    assert_ok(vxs_op_copy(patch, labels, NULL, XYZ(2), XYZ(1, 1, 1)));
    want[2] = 16777217, want[3] = -7, want[4] = 2, want[5] = -4;
    get(labels, VXS_INT64, got);
    assert_memory_equal(got, want, sizeof got);

    get(result_of(labels, VXS_OP_DESC(.text = "channel:1")), VXS_INT64, got);
    assert_true(got[0] == INT64_MAX && got[3] == 576073733);
    get(result_of(labels, VXS_OP_DESC(.text = "threshold:-1e30,576073732.5")), VXS_INT64, got);
    assert_memory_equal(got, ((const int64_t[]){1, 1, 1, 0, 1, 0, 1, 1}), sizeof got);
}

static void float64_is_computed_in_double(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_doubles();
    double v[VOXELS], got[VOXELS];
    for (int i = 0; i < VOXELS; i++)
        v[i] = 1e200 * (1 + sin(i));
    vxs_volume *vol = volume_of(ctx, VXS_FLOAT64, ARRAY(VXS_FLOAT64, v));
    enum { AT = (NY + 2) * NX + 4, SLICE = NX * NY }; // Voxel (4, 2, 1).
    const struct {
        const char *text;
        double want;
    } cases[] = {
        {"uniform:3,1,1", (v[AT - 1] + v[AT] + v[AT + 1]) / 3},
        {"gradient", hypot(hypot(v[AT + 1] - v[AT - 1], v[AT + NX] - v[AT - NX]),
                           v[AT + SLICE] - v[AT - SLICE]) /
                         2},
        {"expr:v*0.1+pi*1e200/x", v[AT] * 0.1 + acos(-1) * 1e200 / 4},
        {"affine:1,0,0.1,0,1,0", 0.9 * v[AT] + 0.1 * v[AT + 1]},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        get(result_of(vol, VXS_OP_DESC(.text = cases[i].text)), VXS_FLOAT64, got);
        assert_near(got[AT], cases[i].want, 1e186);
    }
    get(result_of(vol, VXS_OP_DESC(.name = "project", .axis = 2, .method = VXS_PROJECT_MEAN)),
        VXS_FLOAT64, got);
    assert_near(got[0], (v[0] + v[SLICE] + v[SLICE + SLICE]) / 3, 1e186);
}

static void reductions_keep_every_digit(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_with_doubles();
    int32_t labels[VOXELS];
    double tiny_steps[VOXELS];
    for (int i = 0; i < VOXELS; i++) {
        labels[i] = 576073733 + i;
        tiny_steps[i] = -1e300 * (1 + i * 0x1p-40);
    }
    vxs_volume *vol = volume_of(ctx, VXS_INT32, ARRAY(VXS_INT32, labels));
    vxs_summary summary;
    double number;
    assert_ok(vxs_op_summarise(vol, 0, &summary));
    assert_true(summary.minimum == labels[0] && summary.maximum == labels[VOXELS - 1]);
    assert_true(summary.sum == VOXELS * (labels[0] + (VOXELS - 1) / 2.0));
    assert_ok(vxs_op_deviation(vol, 0, &number));
    assert_near(number, sqrt((VOXELS * VOXELS - 1) / 12.0), 1e-12);
    uint64_t counts[2];
    assert_ok(vxs_op_apply(vol, NULL,
                           VXS_OP_DESC(.name = "histogram", .low = labels[1], .high = labels[7],
                                       .bins = 2, .result = counts)));
    assert_true(counts[0] == 3 && counts[1] == 4);
    uint8_t mask[VOXELS];
    get(result_of(vol, VXS_OP_DESC(.text = "threshold:otsu")), VXS_UINT8, mask);
    assert_true(!mask[VOXELS / 2 - 2] && mask[VOXELS / 2 + 2]);

    vxs_volume *wide = volume_of(ctx, VXS_FLOAT64, ARRAY(VXS_FLOAT64, tiny_steps));
    assert_ok(vxs_op_summarise(wide, 0, &summary));
    assert_true(summary.maximum == tiny_steps[0] && summary.minimum == tiny_steps[VOXELS - 1]);
    assert_near(summary.mean, tiny_steps[VOXELS / 2], 1e285);
    assert_ok(vxs_op_dot(vol, wide, 0, &number));
    assert_true(number == -INFINITY);
}

// Compares with the result for `model`, which holds the same values as float32.
static void assert_as_for_floats(vxs_volume *vol, vxs_volume *model, const vxs_op_desc *desc,
                                 double tolerance)
{
    vxs_volume *want = result_of(model, desc);
    const float *got = read_all(result_of(vol, desc)), *wanted = read_all(want);
    for (size_t i = 0; i < value_count(want); i++)
        assert_near(got[i], wanted[i], tolerance);
}

static void pictures_and_histograms_take_every_type(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_with_doubles();
    static const uint32_t types[] = {VXS_BOOL,   VXS_INT8,   VXS_INT32,  VXS_INT64,
                                     VXS_UINT32, VXS_UINT64, VXS_FLOAT64};
    int8_t values[VOXELS];
    for (int i = 0; i < VOXELS; i++)
        values[i] = (int8_t)(i % 3 ? i * 37 % 200 - 100 : 0);
    for (size_t t = 0; t < REF_COUNT(types); t++) {
        vxs_volume *vol = volume_of(ctx, types[t], ARRAY(VXS_INT8, values));
        vxs_volume *model = result_of(vol, VXS_OP_DESC(.text = "type:float32"));
        const vxs_raycast_desc *view = VXS_RAYCAST_DESC(.opacity = {0.25F, 0.75F}, .azimuth = 30);
        if (t % 3 == 0) // It is slow to compile.
            assert_as_for_floats(
                vol, model, VXS_OP_DESC(.name = "raycast", .size = {8, 8, 1}, .raycast = view), 0);
        assert_as_for_floats(vol, model, VXS_OP_DESC(.name = "project", .axis = t % 3), 0);
        assert_as_for_floats(
            vol, model, VXS_OP_DESC(.name = "project", .axis = t % 3, .method = VXS_PROJECT_MEAN),
            1e-5);
        uint64_t got[7], want[7];
        assert_ok(vxs_op_histogram(vol, 0, -50, 90, 7, got));
        assert_ok(vxs_op_histogram(model, 0, -50, 90, 7, want));
        assert_memory_equal(got, want, sizeof got);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(picking_values_is_exact),
        TEST(drawing_and_pasting_leave_other_labels_alone),
        TEST(float64_is_computed_in_double),
        TEST(reductions_keep_every_digit),
        TEST(pictures_and_histograms_take_every_type),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
