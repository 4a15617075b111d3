// Sums and histograms. Under the layer, a CPU can take a GPU's path through them.
#include <float.h>
#include <math.h>
#include <string.h>

#include "../layer/pretend.h"
#include "compare.h"

static void assert_statistics(vxs_volume *vol, uint32_t channel)
{
    const ref_volume model = model_of(vol);
    const vxs_summary want = ref_summarise(&model, channel);
    const double want_deviation = ref_deviation(&model, channel);
    vxs_summary got;
    double deviation;
    assert_ok(vxs_op_summarise(vol, channel, &got));
    assert_ok(vxs_op_deviation(vol, channel, &deviation));
    assert_near(got.sum, want.sum, 1e-9 * fabs(want.sum));
    assert_near(got.mean, want.mean, 1e-9 * fabs(want.mean));
    assert_near(got.minimum, want.minimum, 0);
    assert_near(got.maximum, want.maximum, 0);
    assert_int_equal(got.number_count, want.number_count);
    assert_int_equal(got.nan_count, want.nan_count);
    assert_near(deviation, want_deviation, 1e-6 * want_deviation);
}

static void assert_histogram(vxs_volume *vol, float low, float high, uint32_t bins)
{
    static uint64_t got[65536], want[65536];
    const ref_volume model = model_of(vol);
    ref_histogram(&model, 0, low, high, bins, want);
    assert_ok(vxs_op_histogram(vol, 0, low, high, bins, got));
    assert_memory_equal(got, want, bins * sizeof *got);
}

// Counted padding would show as zeros, or as a number too many.
static void awkward_shapes_match(void **state)
{
    (void)state;
    const ref_op_case cases[] = {
        *ref_op_case_get(3),
        *ref_op_case_get(4),
        {"sum of bytes",
         {REF_SUMMARY, .channel = 1},
         2,
         .in = {.storage = IMAGE, .type = VXS_UINT8}},
        {"many bins",
         {REF_HISTOGRAM, .channel = 3, .low = -30, .high = 290, .bins = 65536},
         4,
         .in = {.type = VXS_INT16}},
    };
    assert_cases(open_narrow(), cases, REF_COUNT(cases));
}

static bool keeps_subnormals(vxs_context *ctx)
{
    vxs_summary summary;
    assert_ok(vxs_op_summarise(make_row(ctx, &(float){FLT_MIN / 2}, 1), 0, &summary));
    return summary.sum != 0;
}

static void extreme_values_are_summed(void **state)
{
    (void)state;
    skip_unless_full();
    static const float rows[][5] = {
        {1, NAN, 2, -NAN, 4},
        {NAN, NAN, NAN, NAN, NAN},
        {1, INFINITY, 2, NAN, 4},
        {1, -INFINITY, 3e38f, 3e38f, 4},
        {1, INFINITY, 2, -INFINITY, 4},
        {1e38f, 3e38f, 2e38f, FLT_MAX, 1e38f},
        {-3e38f, -3e38f, 3e38f, 1, -1e38f},
        {2e-38f, 3e-38f, 7e-38f, 5e-38f, 1.3e-37f},
        {1e7f, 1e7f + 1, 1e7f + 1, 1e7f + 3, 1e7f},
        {-5, -5, -5, -5, -5},
    };
    vxs_context *ctx = open_context(NULL);
    for (size_t i = 0; i < REF_COUNT(rows); i++)
        assert_statistics(make_row(ctx, rows[i], 5), 0);
    if (keeps_subnormals(ctx))
        assert_statistics(make_row(ctx, (float[]){1e-38f, 3e-39f, 1e-45f}, 3), 0);
}

static void sums_that_cancel_keep_the_rest(void **state)
{
    (void)state;
    enum { HALF = 3000 };
    static float values[2 * HALF + 1];
    uint64_t seed = 1;
    for (size_t i = 0; i < HALF; i++)
        values[2 * HALF - i] = -(values[i] = rintf(ref_uniform(&seed, 0, 1e7f)));
    values[HALF] = 0.125f;
    vxs_context *ctx = open_context(NULL);
    vxs_summary summary;
    assert_ok(vxs_op_summarise(make_row(ctx, values, REF_COUNT(values)), 0, &summary));
    assert_near(summary.sum, 0.125, 0);
    assert_ok(vxs_op_summarise(make_row(ctx, (float[]){1e38f, 3, -1e38f}, 3), 0, &summary));
    assert_near(summary.sum, 3, 0);
}

static void dot_products_have_doubles_range(void **state)
{
    (void)state;
    static const float rows[][2][3] = {
        {{0.1f, NAN, 3}, {0.7f, 5, -0.2f}},         {{4097, 4096, 0}, {4097, -4098, 0}},
        {{1e38f, 3e38f, 1}, {1e38f, -2e38f, 1}},    {{2e-38f, 3e-38f, 1e38f}, {2e-38f, 5e-38f, 0}},
        {{1e-21f, 3e-22f, 0}, {1e-21f, 7e-22f, 0}}, {{INFINITY, 1, 2}, {-1e-30f, 1, 2}},
    };
    vxs_context *ctx = open_context(NULL);
    for (size_t n = 0; n < REF_COUNT(rows); n++) {
        const float *a = rows[n][0], *b = rows[n][1];
        double got, want = 0;
        for (int i = 0; i < 3; i++)
            want += isnan(a[i]) ? 0 : (double)a[i] * b[i];
        assert_ok(vxs_op_dot(make_row(ctx, a, 3), make_row(ctx, b, 3), 0, &got));
        assert_near(got, want, 1e-9 * fabs(want));
    }
}

static void storage_and_fast_math_change_no_bit(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_summary summaries[3];
    for (uint32_t i = 0; i < 3; i++) {
        vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.fast_math = i == 2, .max_image = 64));
        vxs_volume *vol =
            make_volume(ctx, VXS_VOLUME_DESC(.nx = 61, .ny = 13, .nz = 11,
                                             .storage = i == 1 ? image_if_any(ctx) : BUFFER));
        fill_at_random(vol, -1, 1);
        assert_ok(vxs_volume_set(vol, 1, 2, 3, 0, NAN));
        assert_ok(vxs_volume_set(vol, 60, 12, 10, 0, 1e9f));
        assert_ok(vxs_op_summarise(vol, 0, &summaries[i]));
        assert_int_equal(summaries[i].nan_count, 1);
        assert_memory_equal(&summaries[i], summaries, sizeof *summaries);
    }
}

static void any_group_limit_will_do(void **state)
{
    (void)state;
    skip_unless_full();
    static const uint64_t limits[] = {0, 12, 1};
    for (size_t i = 0; i < REF_COUNT(limits); i++) {
        layer.limits = (layer_limits){.max_group = limits[i], .is_gpu = true};
        vxs_context *ctx = open_context(NULL);
        vxs_volume *vol = make_buffer(ctx, 261, 253, 1); // Several groups a slice.
        fill_at_random(vol, 1, 2);
        vxs_summary got;
        const ref_volume model = model_of(vol);
        assert_ok(vxs_op_summarise(vol, 0, &got));
        assert_near(got.mean, ref_summarise(&model, 0).mean, 1e-9);
        assert_int_equal(got.number_count, 261 * 253);
        assert_histogram(vol, 0, 2, 100);
        if (limits[i] == 12) // A GPU takes x and y in one pass.
            assert_cases(
                ctx, &(ref_op_case){"maximum", {REF_MAXIMUM, .size = {3, 2, 1}}, .channels = 1}, 1);
    }
}

// With work-groups of one item, CPUs and GPUs add in the same order, though a CPU's vectors take
// four runs of voxels at once.
static void wide_vectors_change_no_bit(void **state)
{
    (void)state;
    enum { NX = 261, NY = 41 };
    static float values[2][NX * NY];
    uint64_t seed = 1;
    // The magnitudes vary so widely that even the sums' error terms are rounded.
    for (size_t i = 0; i < sizeof values / sizeof **values; i++)
        values[i % 2][i / 2] = i % 97 ? ldexpf(ref_uniform(&seed, -1, 1), (int)(i % 29)) : NAN;
    vxs_summary summaries[2];
    double dots[2];
    for (int is_gpu = 0; is_gpu < 2; is_gpu++) {
        layer.limits = (layer_limits){.max_group = 1, .is_gpu = is_gpu};
        vxs_context *ctx = open_context(NULL);
        vxs_volume *a = make_buffer(ctx, NX, NY, 1), *b = make_buffer(ctx, NX, NY, 1);
        assert_ok(vxs_volume_write(a, NULL, values[0]));
        assert_ok(vxs_volume_write(b, NULL, values[1]));
        assert_ok(vxs_op_summarise(a, 0, &summaries[is_gpu]));
        assert_ok(vxs_op_dot(a, b, 0, &dots[is_gpu]));
    }
    assert_int_equal(summaries[0].nan_count, 111);
    assert_memory_equal(summaries, summaries + 1, sizeof *summaries);
    assert_memory_equal(dots, dots + 1, sizeof *dots);
}

static void count_roundings(void *count, uint32_t level, const char *message)
{
    *(int *)count += level == VXS_LOG_WARNING && strstr(message, "rounds the int32 values");
}

static void without_fp64_rounding_integers_is_warned_of(void **state)
{
    (void)state;
    skip_unless_full();
    static int warnings;
    layer.limits = (layer_limits){.no_fp64 = true};
    vxs_context *ctx =
        open_context(VXS_CONTEXT_DESC(.log = count_roundings, .log_user = &warnings));
    int32_t labels[] = {3, 16777217};
    vxs_volume *vol = make_volume(ctx, VXS_VOLUME_DESC(.nx = 2, .type = VXS_INT32));
    assert_ok(vxs_volume_write_array(
        vol, NULL, VXS_ARRAY_DESC(.type = VXS_INT32, .data = labels, .bytes = sizeof labels)));
    vxs_summary summary;
    assert_ok(vxs_op_summarise(vol, 0, &summary));
    assert_true(summary.minimum == 3 && summary.maximum == 16777216 && warnings == 1);
    assert_histogram(vol, 0, 0x1p25F, 4);
    assert_int_equal(warnings, 2);
    assert_ok(vxs_op_set_chunk(vol, 1, 2)); // Only the first chunk of a volume warns.
    assert_ok(vxs_op_summarise(vol, 0, &summary));
    assert_int_equal(warnings, 2);
}

static void values_on_and_beside_edges_find_their_bins(void **state)
{
    (void)state;
    static const struct {
        float low, high;
        uint32_t bins;
    } ranges[] = {{0, 1, 10},    {1, 256, 255},        {-0.3f, 77.7f, 4096}, {1e6f, 1e6f + 1, 100},
                  {-1, 1.5f, 1}, {-FLT_MAX, 1e38f, 7}, {2e-38f, 9e-38f, 13}};
    static float values[3 * 4097];
    vxs_context *ctx = open_context(NULL);
    for (size_t n = 0; n < REF_COUNT(ranges); n++) {
        const double low = ranges[n].low, high = ranges[n].high;
        const uint32_t bins = ranges[n].bins;
        for (size_t i = 0; i <= bins; i++) {
            values[3 * i] = (float)(low + (high - low) * (double)i / bins);
            values[3 * i + 1] = nextafterf(values[3 * i], INFINITY);
            values[3 * i + 2] = values[3 * i] ? nextafterf(values[3 * i], -INFINITY) : -FLT_MIN;
        }
        assert_histogram(make_row(ctx, values, 3 * ((size_t)bins + 1)), (float)low, (float)high,
                         bins);
    }
}

// The sum of squared deviations from the mean, over the bins from `first` to before `end`.
static double scatter(const uint64_t *counts, int first, int end)
{
    double count = 0, sum = 0, squares = 0;
    for (int bin = first; bin < end; bin++) {
        count += (double)counts[bin];
        sum += (double)counts[bin] * bin;
        squares += (double)counts[bin] * bin * bin;
    }
    return squares - sum * sum / count;
}

static void otsu_leaves_the_least_scatter(void **state)
{
    (void)state;
    static float values[3000];
    uint64_t seed = 1, counts[256];
    for (size_t i = 1; i < REF_COUNT(values); i++)
        values[i] =
            ref_uniform(&seed, 0, 50) + ref_uniform(&seed, 0, 50) + (i % 3 ? -20.0f : 45.0f);
    values[0] = NAN;
    vxs_context *ctx = open_context(NULL);
    vxs_volume *vol = make_row(ctx, values, REF_COUNT(values));
    float level;
    assert_ok(vxs_op_otsu(vol, 0, &level));
    assert_in_range(downloaded_bytes(ctx), 1, sizeof counts + 128);
    assert_in_range(uploaded_bytes(ctx) - sizeof values, 0, 4096);

    const ref_volume model = model_of(vol);
    const vxs_summary range = ref_summarise(&model, 0);
    ref_histogram(&model, 0, range.minimum, range.maximum, 256, counts);
    int best = 1;
    for (int split = 2; split < 256; split++)
        if (scatter(counts, 0, split) + scatter(counts, split, 256) <
            scatter(counts, 0, best) + scatter(counts, best, 256))
            best = split;
    assert_near(level, range.minimum + (range.maximum - range.minimum) * (best - 0.5) / 256, 1e-5);

    assert_ok(vxs_op_otsu_of_histogram(0, 10, 5, (uint64_t[]){4, 5, 0, 1, 6}, &level));
    assert_same(level, 3);
    assert_refused(vxs_op_otsu_of_histogram(1, 0, 256, counts, &level), VXS_ERR_INVALID, "order");
    assert_refused(vxs_op_otsu_of_histogram(0, 1, 0, counts, &level), VXS_ERR_INVALID, "one bin");

    assert_ok(vxs_op_otsu(make_row(ctx, (float[]){3, 3}, 2), 0, &level));
    assert_refused(vxs_op_otsu(make_row(ctx, (float[]){1, INFINITY}, 2), 0, &level),
                   VXS_ERR_INVALID, "an infinity");
    assert_refused(vxs_op_otsu(make_row(ctx, values, 1), 0, &level), VXS_ERR_INVALID, "only NaNs");
    assert_same(level, 3);
}

static void refusals_leave_the_results_alone(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    vxs_volume *vol = make_buffer(ctx, 5, 3, 2);
    vxs_summary summary = {.sum = 7};
    uint64_t count = 7;
    double number = 7;
    const vxs_status invalid = VXS_ERR_INVALID;
    assert_refused(vxs_op_summarise(NULL, 0, &summary), invalid, "volume is NULL");
    assert_refused(vxs_op_summarise(vol, 1, &summary), invalid, "no channel 1");
    assert_refused(vxs_op_summarise(vol, 0, NULL), invalid, "summary is NULL");
    assert_refused(vxs_op_deviation(vol, 1, &number), invalid, "no channel 1");
    assert_refused(vxs_op_deviation(vol, 0, NULL), invalid, "deviation is NULL");
    assert_refused(vxs_op_dot(vol, make_buffer(ctx, 3, 5, 2), 0, &number), invalid, "3x5x2");
    assert_refused(vxs_op_dot(vol, NULL, 0, &number), invalid, "volume is NULL");
    assert_refused(vxs_op_histogram(vol, 1, 0, 1, 1, &count), invalid, "no channel 1");
    assert_refused(vxs_op_histogram(vol, 0, 0, 1, 0, &count), invalid, "1 to 65536");
    assert_refused(vxs_op_histogram(vol, 0, 0, 1, 65537, &count), invalid, "1 to 65536");
    assert_refused(vxs_op_histogram(vol, 0, 1, 1, 1, &count), invalid, "low and high");
    assert_refused(vxs_op_histogram(vol, 0, NAN, 1, 1, &count), invalid, "low and high");
    assert_refused(vxs_op_histogram(vol, 0, 0, 1, 1, NULL), invalid, "counts is NULL");
    assert_refused(vxs_op_otsu(vol, 0, NULL), invalid, "level is NULL");
    assert_true(summary.sum == 7 && count == 7 && number == 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        AUDITED_TEST(awkward_shapes_match),
        AUDITED_TEST(extreme_values_are_summed),
        AUDITED_TEST(sums_that_cancel_keep_the_rest),
        AUDITED_TEST(dot_products_have_doubles_range),
        AUDITED_TEST(storage_and_fast_math_change_no_bit),
        LAYER_TEST(any_group_limit_will_do),
        LAYER_TEST(wide_vectors_change_no_bit),
        LAYER_TEST(without_fp64_rounding_integers_is_warned_of),
        AUDITED_TEST(values_on_and_beside_edges_find_their_bins),
        AUDITED_TEST(otsu_leaves_the_least_scatter),
        AUDITED_TEST(refusals_leave_the_results_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
