// The filters, and the memory and transfers that they take.
#include <math.h>

#include "compare.h"

static void the_reference_gives_scipys_values(void **state)
{
    (void)state;
    float ramp[] = {1, 2, 3, 4}, impulse[] = {0, 0, 0, 1, 0, 0, 0}, mixed[] = {5, 1, 4, 2, 3};
    const struct {
        ref_op op;
        ref_volume in;
        double want[7];
    } rows[] = {
        {{REF_GAUSSIAN, .sigma = {1}},
         {{4, 1, 1}, 1, .values = ramp},
         {1.42690712, 2.06312251, 2.93687749, 3.57309288}},
        {{REF_CORRELATE, .size = {4, 1, 1}, .weights = ramp},
         {{7, 1, 1}, 1, .values = impulse},
         {0, 0, 4, 3, 2, 1, 0}},
        {{REF_CONVOLVE, .size = {4, 1, 1}, .weights = ramp},
         {{7, 1, 1}, 1, .values = impulse},
         {0, 1, 2, 3, 4, 0, 0}},
        {{REF_MEDIAN, .size = {4, 1, 1}}, {{5, 1, 1}, 1, .values = mixed}, {5, 5, 4, 3, 3}},
    };
    for (size_t i = 0; i < REF_COUNT(rows); i++)
        for (int64_t x = 0; x < rows[i].in.size[0]; x++)
            assert_near(ref_op_value(&rows[i].op, &rows[i].in, rows[i].in.size, (int64_t[3]){x}, 0),
                        rows[i].want[x], 1e-8);
}

static void smoothing_matches(void **state)
{
    (void)state;
    const ref_op_case cases[] = {
        *ref_op_case_get(0),
        {"sigma 30",
         {REF_GAUSSIAN, .sigma = {0, 30, 0.1}},
         1,
         .in = {BUFFER, VXS_UINT8, {WRAP, MIRROR, WRAP}, 0}},
        {"sigma 44", {REF_GAUSSIAN, .sigma = {44}}, 2, .in = {IMAGE, VXS_FLOAT16, {REFLECT}, 0}},
        {"even uniform",
         {REF_UNIFORM, .size = {4, 1, 2}},
         3,
         .in = {IMAGE, VXS_UINT16, {NEAREST, WRAP, CONSTANT}, 2.3f},
         .is_in_place = true},
    };
    assert_cases(open_narrow(), cases, REF_COUNT(cases));
}

// Equal terms round alike, so their errors add up.
static void a_long_mean_stays_precise(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    vxs_volume *in = make_buffer(ctx, 1, 1, 40), *out = make_buffer(ctx, 1, 1, 40);
    fill_with_ramp(in);
    assert_ok(vxs_volume_set(in, 0, 0, 0, 0, INFINITY));
    assert_ok(vxs_op_uniform(in, out, XYZ(5001, 1, 1)));
    assert_same(voxel(out, 0, 0, 0), INFINITY);
    for (uint32_t z = 1; z < 40; z++)
        assert_near(voxel(out, 0, 0, z), z, 1e-6 * z);
}

static void rank_filters_are_exact(void **state)
{
    (void)state;
    const ref_op_case cases[] = {
        {"even minimum",
         {REF_MINIMUM, .size = {1, 6, 1}},
         4,
         .in = {IMAGE, VXS_FLOAT16, {WRAP, CONSTANT, WRAP}, 2.3f},
         .has_extremes = true},
        {"maximum",
         {REF_MAXIMUM, .size = {2, 3, 1}},
         1,
         .in = {BUFFER, VXS_FLOAT32, {MIRROR, NEAREST, WRAP}, 0},
         .out = {.storage = IMAGE, .type = VXS_INT16},
         .has_extremes = true},
        *ref_op_case_get(1),
        {"even median",
         {REF_MEDIAN, .size = {2, 3, 2}},
         2,
         .in = {BUFFER, VXS_INT16, {CONSTANT, WRAP, MIRROR}, 2.3f}},
        {"searched median",
         {REF_MEDIAN, .size = {6, 5, 5}},
         3,
         .in = {BUFFER, VXS_FLOAT32, {WRAP, REFLECT, NEAREST}, 0},
         .has_extremes = true},
    };
    assert_cases(open_narrow(), cases, REF_COUNT(cases));
}

static void weights_and_derivatives_match(void **state)
{
    (void)state;
    float weights[8 * 7 * 7];
    uint64_t seed = 1;
    for (size_t i = 0; i < REF_COUNT(weights); i++)
        weights[i] = ref_uniform(&seed, -0.05f, 0.1f);
    const ref_op_case cases[] = {
        {"correlate",
         {REF_CORRELATE, .size = {4, 3, 2}, .weights = weights},
         1,
         .in = {IMAGE, VXS_UINT8, {MIRROR, WRAP, REFLECT}, 0}},
        {"large convolve",
         {REF_CONVOLVE, .size = {8, 7, 6}, .weights = weights},
         1,
         .in = {BUFFER, VXS_FLOAT16, {REFLECT, NEAREST, MIRROR}, 0}},
        {"laplace",
         {.kind = REF_LAPLACE},
         2,
         .in = {BUFFER, VXS_UINT16, {NEAREST, MIRROR, CONSTANT}, 2.3f},
         .is_in_place = true},
        {"gradient",
         {.kind = REF_GRADIENT},
         4,
         .in = {IMAGE, VXS_INT16, {CONSTANT, REFLECT, WRAP}, 2.3f},
         .out = {.storage = IMAGE, .type = VXS_FLOAT16}},
    };
    assert_cases(open_narrow(), cases, REF_COUNT(cases));
}

// It has the boundary rules of the first case, so that the driver may have its programs cached.
static vxs_volume *make_field(vxs_context *ctx, uint32_t nz)
{
    return make_volume(
        ctx, VXS_VOLUME_DESC(.nx = 16, .ny = 8, .nz = nz, .boundary = {REFLECT, CONSTANT, WRAP}));
}

static const double sigma[3] = {1.2, 0.6, 0.4};

static void chains_reuse_programs_and_scratch_and_stay_on_the_device(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    vxs_volume *a = make_field(ctx, 8), *b = make_field(ctx, 8);
    const uint64_t bytes = vxs_volume_describe(a)->bytes;
    fill_with_ramp(a);
    assert_ok(vxs_op_gaussian(a, b, sigma));
    const uint64_t compiled = vxs_context_count(ctx, VXS_COUNT_COMPILATIONS),
                   uploaded = uploaded_bytes(ctx);

    assert_ok(vxs_op_gaussian(b, b, (double[]){1.9, 0.5, 0.55}));
    assert_ok(vxs_op_gaussian(b, b, (double[]){1.5, 0.45, 0.6}));
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_COMPILATIONS), compiled);
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), 4 * bytes);
    assert_in_range(uploaded_bytes(ctx) - uploaded, 0, 2 * (17 + 5 + 5) * sizeof(float));
    assert_int_equal(downloaded_bytes(ctx), 0);
    assert_ramp(a, 1, 0);

    vxs_volume_destroy(a);
    vxs_volume_destroy(b);
    vxs_volume *half = make_field(ctx, 4);
    assert_ok(vxs_op_gaussian(half, half, sigma));
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), 3 * bytes / 2);
    vxs_op_free_scratch(ctx);
    vxs_op_free_scratch(NULL);
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), bytes / 2);
}

static uint64_t field_bytes(void)
{
    return vxs_volume_describe(make_field(open_context(NULL), 8))->bytes;
}

static void scratch_gives_way_to_a_new_volume(void **state)
{
    (void)state;
    const uint64_t bytes = field_bytes();
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_memory = 3 * bytes));
    vxs_volume *vol = make_field(ctx, 8);
    fill_with_ramp(vol);
    const ref_volume before = model_of(vol);
    assert_ok(vxs_op_gaussian(vol, vol, sigma));
    make_field(ctx, 16);
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), 3 * bytes);
    assert_near(
        voxel(vol, 3, 4, 5),
        ref_op_value(&ref_op_case_get(0)->op, &before, before.size, (int64_t[]){3, 4, 5}, 0), 1e-3);
}

static void a_tight_budget_streams_or_leaves_the_input_intact(void **state)
{
    (void)state;
    const uint64_t bytes = field_bytes();
    for (uint64_t halves = 3; halves <= 5; halves += 2) {
        vxs_context *ctx =
            open_context(VXS_CONTEXT_DESC(.max_memory = halves * bytes / 2, .keep_whole = 1));
        vxs_volume *vol = make_field(ctx, 8);
        fill_with_ramp(vol);
        assert_refused(vxs_op_gaussian(vol, vol, sigma), VXS_ERR_TOO_LARGE, "scratch");
        assert_ramp(vol, 1, 0);
    }
    vxs_volume *want = make_field(open_context(NULL), 8);
    vxs_volume *got = make_field(open_context(VXS_CONTEXT_DESC(.max_memory = 5 * bytes / 2)), 8);
    fill_with_ramp(want);
    fill_with_ramp(got);
    assert_ok(vxs_op_gaussian(want, want, sigma));
    assert_ok(vxs_op_gaussian(got, got, sigma));
    assert_memory_equal(read_all(got), read_all(want), value_count(want) * sizeof(float));
}

static void refusals_change_nothing(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    vxs_volume *a = make_buffer(ctx, 5, 3, 2), *b = make_buffer(ctx, 5, 3, 2);
    fill_with_ramp(a);
    fill_with_ramp(b);
    const struct {
        vxs_volume *vol;
        const char *reason;
    } misfits[] = {
        {NULL, "NULL"},
        {make_buffer(ctx, 5, 2, 3), "5x2x3"},
        {make_volume(ctx, VXS_VOLUME_DESC(.nx = 5, .ny = 3, .nz = 2, .channels = 2)), "channels"},
        {make_buffer(open_context(NULL), 5, 3, 2), "different contexts"},
    };
    const float one[2] = {1, 1};
    const vxs_status invalid = VXS_ERR_INVALID;
    for (size_t i = 0; i < 2 * REF_COUNT(misfits); i++) {
        vxs_volume *in = i % 2 ? a : misfits[i / 2].vol, *out = i % 2 ? misfits[i / 2].vol : b;
        const char *reason = misfits[i / 2].reason;
        assert_refused(vxs_op_gaussian(in, out, sigma), invalid, reason);
        assert_refused(vxs_op_uniform(in, out, XYZ(3, 3, 3)), invalid, reason);
        assert_refused(vxs_op_minimum(in, out, XYZ(3, 3, 3)), invalid, reason);
        assert_refused(vxs_op_maximum(in, out, XYZ(3, 3, 3)), invalid, reason);
        assert_refused(vxs_op_median(in, out, XYZ(3, 3, 3)), invalid, reason);
        assert_refused(vxs_op_laplace(in, out), invalid, reason);
        assert_refused(vxs_op_gradient(in, out), invalid, reason);
        assert_refused(vxs_op_correlate(in, out, one, XYZ(1, 1, 1)), invalid, reason);
        assert_refused(vxs_op_convolve(in, out, one, XYZ(1, 1, 1)), invalid, reason);
        assert_refused(vxs_op_convert(in, out), invalid, reason);
        assert_refused(vxs_op_threshold(in, out, one), invalid, reason);
    }
    assert_refused(vxs_op_gaussian(a, b, NULL), invalid, "gaussian: sigma is NULL");
    assert_refused(vxs_op_gaussian(a, b, (double[]){1, -1, 1}), invalid, "sigma in y");
    assert_refused(vxs_op_gaussian(a, b, (double[]){1, 1, NAN}), invalid, "sigma in z");
    assert_refused(vxs_op_gaussian(a, b, (double[]){1001, 1, 1}), VXS_ERR_TOO_LARGE, "1000");
    assert_refused(vxs_op_uniform(a, b, NULL), invalid, "size is NULL");
    assert_refused(vxs_op_minimum(a, b, XYZ(3, 0, 3)), invalid, "size in y");
    assert_refused(vxs_op_maximum(a, b, XYZ(3, 3, 8002)), VXS_ERR_TOO_LARGE, "8001");
    assert_refused(vxs_op_median(a, b, XYZ(33, 32, 32)), VXS_ERR_TOO_LARGE, "32768");
    assert_refused(vxs_op_correlate(a, b, NULL, XYZ(1, 1, 1)), invalid, "weights is NULL");
    assert_refused(vxs_op_convolve(a, b, one, XYZ(2048, 2048, 1024)), VXS_ERR_TOO_LARGE, "16384");
    assert_refused(vxs_op_threshold(a, b, NULL), invalid, "levels is NULL");
    assert_refused(vxs_op_channel(a, b, 1), invalid, "no channel 1");
    assert_refused(vxs_op_channel(a, misfits[2].vol, 0), invalid, "must have one");
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_LAUNCHES), 0);
    assert_ramp(a, 1, 0);
    assert_ramp(b, 1, 0);
}

static void fast_math_changes_no_rule_for_nans(void **state)
{
    (void)state;
    static const float values[] = {NAN, 2, NAN, NAN, NAN, 4, 3};
    const struct {
        const vxs_op_desc *desc;
        float want[REF_COUNT(values)];
    } cases[] = {
        {VXS_OP_DESC(.text = "maximum:3,1,1"), {2, 2, 2, NAN, 4, 4, 4}},
        {VXS_OP_DESC(.text = "median:3,1,1"), {NAN, NAN, NAN, NAN, NAN, 4, 3}},
        {VXS_OP_DESC(.text = "expr:v==v?v:0"), {0, 2, 0, 0, 0, 4, 3}},
        {VXS_OP_DESC(.name = "project", .method = VXS_PROJECT_MAXIMUM), {4}},
        {VXS_OP_DESC(.name = "project", .method = VXS_PROJECT_MEAN), {3}},
    };
    vxs_volume *in =
        make_row(open_context(VXS_CONTEXT_DESC(.fast_math = 1)), values, REF_COUNT(values));
    for (size_t i = 0; i < REF_COUNT(cases); i++) {
        vxs_volume *out = NULL;
        assert_ok(vxs_op_apply(in, &out, cases[i].desc));
        const float *got = read_all(out);
        for (size_t x = 0; x < value_count(out); x++)
            assert_near(got[x], cases[i].want[x], 1e-6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_reference_gives_scipys_values),
        TEST(smoothing_matches),
        TEST(a_long_mean_stays_precise),
        TEST(rank_filters_are_exact),
        TEST(weights_and_derivatives_match),
        TEST(chains_reuse_programs_and_scratch_and_stay_on_the_device),
        TEST(scratch_gives_way_to_a_new_volume),
        TEST(a_tight_budget_streams_or_leaves_the_input_intact),
        TEST(refusals_change_nothing),
        TEST(fast_math_changes_no_rule_for_nans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
