// The filters' general programs, whose window is an argument: their tiles and chunks, on devices
// of both kinds, and that they give the bits of the programs for one window.
#include <math.h>
#include <stdio.h>

#include "../layer/pretend.h"
#include "compare.h"

static float weights[19 * 5 * 4];

// Each op takes a line along every axis, or a box. With little local memory all are cut into chunks.
static void assert_windows(vxs_context *ctx)
{
    static const uint32_t sizes[][3] = {{150, 3, 2}, {5, 70, 2}, {9, 1, 41}};
    const ref_volume_config in = {BUFFER, VXS_FLOAT32, {REFLECT, CONSTANT, WRAP}, 2.3f};
    const ref_op ops[] = {
        {REF_UNIFORM, .size = {330, 1, 1}},
        {REF_GAUSSIAN, .sigma = {0, 9, 1.5}},
        {REF_MINIMUM, .size = {12, 1, 37}},
        {REF_MAXIMUM, .size = {3, 10, 1}},
        {REF_CORRELATE, .size = {19, 5, 4}, .weights = weights},
        {REF_CONVOLVE, .size = {2, 1, 9}, .weights = weights},
        {REF_MEDIAN, .size = {4, 3, 2}},
        {REF_MEDIAN, .size = {1, 27, 1}},
    };
    uint64_t seed = 1;
    for (size_t i = 0; i < REF_COUNT(weights); i++)
        weights[i] = ref_uniform(&seed, -0.01f, 0.02f);
    for (size_t i = 0; i < REF_COUNT(ops); i++) {
        const ref_op_kind kind = ops[i].kind;
        const ref_op_case test = {"window", ops[i], 1, in, in,
                                  .has_extremes = kind == REF_MINIMUM || kind == REF_MEDIAN};
        ref_outcome outcome;
        if (!ref_op_sweep(ctx, &test, &(ref_shapes){sizes, REF_COUNT(sizes), 0}, &outcome))
            fail_msg("operation %zu: %s", i, outcome.message);
    }
}

static void windows_span_tiles(void **state)
{
    (void)state;
    assert_windows(open_context(NULL));
}

static void windows_are_staged_in_chunks(void **state)
{
    (void)state;
    layer.limits.local_memory = 4096;
    assert_windows(open_context(NULL));
}

static void a_gpus_group_shares_a_tile(void **state)
{
    (void)state;
    layer.limits = (layer_limits){.is_gpu = true, .local_memory = 4096, .kernel_group = 32};
    assert_windows(open_context(NULL));
}

int main(void)
{
    load_layer();
    const struct CMUnitTest tests[] = {
        AUDITED_TEST(windows_span_tiles),
        LAYER_TEST(windows_are_staged_in_chunks),
        LAYER_TEST(a_gpus_group_shares_a_tile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
