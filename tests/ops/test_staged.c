// The filters' general programs, whose window is an argument: their tiles and chunks, on devices
// of both kinds, and that they give the bits of the programs for one window.
#include <math.h>
#include <string.h>

#include "../layer/pretend.h"
#include "compare.h"

static float weights[19 * 5 * 4];

static uint64_t programs(vxs_context *ctx)
{
    return vxs_context_count(ctx, VXS_COUNT_COMPILATIONS);
}

// With little local memory, the longer windows are cut into chunks.
static void assert_windows(vxs_context *ctx)
{
    static const uint32_t sizes[][3] = {{150, 3, 1}, {5, 70, 1}, {9, 1, 41}};
    const ref_volume_config in = {BUFFER, VXS_FLOAT32, {REFLECT, CONSTANT, WRAP}, 2.3f};
    const ref_op ops[] = {
        {REF_UNIFORM, .size = {330, 1, 1}},
        {REF_UNIFORM, .size = {1, 8001, 1}},
        {REF_GAUSSIAN, .sigma = {0, 9, 1.5}},
        {REF_MINIMUM, .size = {12, 1, 37}},
        {REF_MAXIMUM, .size = {3, 10, 1}},
        {REF_CORRELATE, .size = {19, 5, 4}, .weights = weights},
        {REF_CONVOLVE, .size = {2, 1, 9}, .weights = weights},
        {REF_MEDIAN, .size = {4, 3, 2}},
        {REF_MEDIAN, .size = {1, 27, 1}},
    };
    skip_on_an_interpreter(ctx);
    const uint64_t before = programs(ctx);
    for (size_t i = 0; i < REF_COUNT(ops); i++) {
        const ref_op_kind kind = ops[i].kind;
        const ref_op_case test = {
            "window", ops[i], 1, in, in, .has_extremes = kind == REF_MINIMUM || kind == REF_MEDIAN};
        ref_outcome outcome;
        if (!ref_op_sweep(ctx, &test, &(ref_shapes){sizes, REF_COUNT(sizes), 0}, &outcome))
            fail_msg("operation %zu: %s", i, outcome.message);
    }
    assert_in_range(programs(ctx) - before, 0, 2); // One for the medians, and one for all else.
}

static void windows_span_tiles(void **state)
{
    (void)state;
    assert_windows(open_context(NULL));
}

static vxs_context *open_cramped(layer_limits limits)
{
    layer.limits = limits;
    layer.limits.local_memory = 4096;
    vxs_context *ctx = open_context(NULL);
    if (strstr(vxs_context_device(ctx)->platform, "rusticl"))
        skip_because("rusticl reports twice a kernel's local memory, which the layer would refuse");
    return ctx;
}

static void windows_are_staged_in_chunks(void **state)
{
    (void)state;
    assert_windows(open_cramped((layer_limits){0}));
}

static void a_gpus_group_shares_a_tile(void **state)
{
    (void)state;
    assert_windows(open_cramped((layer_limits){.is_gpu = true, .kernel_group = 32}));
}

// The windows lie in a slice, so a large volume's first slice must be that of a small volume.
static void a_large_volume_gets_the_same_bits(void **state)
{
    (void)state;
    enum { SIDE = 128, SLICE = SIDE * SIDE };
    static const float rare[] = {0.0f, -0.0f, NAN, -NAN, INFINITY};
    const ref_op ops[] = {{REF_GAUSSIAN, .sigma = {0, 0.7}},
                          {REF_CONVOLVE, .size = {3, 2, 1}, .weights = weights},
                          {REF_MAXIMUM, .size = {2, 3, 1}},
                          {REF_MEDIAN, .size = {3, 2, 1}}};
    layer.limits.is_gpu = true;
    vxs_context *ctx = open_context(NULL);
    skip_on_an_interpreter(ctx);
    vxs_volume *in[2], *out[2];
    float *values = read_all(make_buffer(ctx, SIDE, SIDE, SIDE));
    uint64_t seed = 1;
    for (size_t i = 0; i < SLICE; i++) {
        const size_t pick = ref_random(&seed) % (i < SLICE / 2 ? 100 : REF_COUNT(rare) + 1);
        values[i] = pick < REF_COUNT(rare) ? rare[pick] : ref_uniform(&seed, -1, 1);
    }
    for (int is_large = 0; is_large < 2; is_large++) {
        in[is_large] = make_buffer(ctx, SIDE, SIDE, is_large ? SIDE : 1);
        out[is_large] = make_buffer(ctx, SIDE, SIDE, is_large ? SIDE : 1);
        assert_ok(vxs_volume_write(in[is_large], NULL, values));
    }
    for (size_t n = 0; n < REF_COUNT(ops); n++) {
        assert_ok(ref_op_apply(&ops[n], in[0], out[0]));
        assert_ok(ref_op_apply(&ops[n], in[1], out[1]));
        const float *want = read_all(out[0]), *got = read_all(out[1]);
        for (size_t i = 0; i < SLICE; i++)
            assert_same(got[i], want[i]);
    }
}

int main(void)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < REF_COUNT(weights); i++)
        weights[i] = ref_uniform(&seed, -0.01f, 0.02f);
    load_layer();
    const struct CMUnitTest tests[] = {
        AUDITED_TEST(windows_span_tiles),
        LAYER_TEST(windows_are_staged_in_chunks),
        LAYER_TEST(a_gpus_group_shares_a_tile),
        AUDITED_TEST(a_large_volume_gets_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
