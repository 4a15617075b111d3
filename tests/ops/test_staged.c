// The filters' general programs, whose window is an argument: their tiles and chunks, on devices
// of both kinds, and that they give the bits of the programs for one window.
#include <math.h>
#include <stdlib.h>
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

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

// The reference for a rank filter at voxel `i`, with wrapping faces. Any weights are subtracted
// from the values first.
static float rank_at(const float *values, const int32_t size[3], int32_t i, const vxs_op_desc *op)
{
    float taps[1024];
    size_t count = 0;
    for (uint32_t n = 0; n < op->size[0] * op->size[1] * op->size[2]; n++) {
        int32_t place = 0;
        for (int32_t axis = 0, stride = 1, rest = (int32_t)n; axis < 3; stride *= size[axis++]) {
            const int32_t side = (int32_t)op->size[axis];
            const int32_t at = i / stride + rest % side - side / 2 - op->origin[axis];
            place += (at % size[axis] + size[axis]) % size[axis] * stride;
            rest /= side;
        }
        if (op->footprint[n])
            taps[count++] = values[place] - (op->weights ? (float)op->weights[n] : 0);
    }
    qsort(taps, count, sizeof *taps, compare_floats);
    return taps[op->rank];
}

// Runs of every length, in chunks of whole rows and of parts of a row.
static void assert_footprints(vxs_context *ctx, bool has_ranks)
{
    static const uint32_t boxes[][3] = {{31, 14, 2}, {330, 2, 1}, {1, 9, 2}, {5, 1, 12}};
    static const uint32_t wrap[] = {WRAP, WRAP, WRAP};
    enum { NX = 45, NY = 11, NZ = 3 };
    vxs_volume *in = make_buffer(ctx, NX, NY, NZ), *out = make_buffer(ctx, NX, NY, NZ);
    float *values = read_all(in);
    uint8_t footprint[1024];
    double heights[1024];
    uint64_t seed = 1;
    for (int32_t i = 0; i < NX * NY * NZ; i++)
        values[i] = ref_uniform(&seed, -1, 1);
    for (size_t n = 0; n < REF_COUNT(footprint); n++) {
        footprint[n] = ref_random(&seed) % (n < 200 ? 3 : 20) != 0;
        heights[n] = ref_uniform(&seed, -1, 1);
    }
    assert_ok(vxs_volume_write(in, NULL, values));
    for (size_t n = 0; n < 3 * REF_COUNT(boxes); n++) {
        if (n % 3 == 2 && !has_ranks)
            continue;
        const uint32_t *box = boxes[n / 3];
        const vxs_op_desc *op =
            VXS_OP_DESC(.name = n % 3 == 2 ? "rank" : "erode", .rank = n % 3 == 2 ? 3 : 0,
                        .weights = n % 3 == 1 ? heights : NULL, .size = {box[0], box[1], box[2]},
                        .origin = {(int32_t)box[0] / 3}, .footprint = footprint, .boundary = wrap);
        assert_ok(vxs_op_apply(in, &out, op));
        const float *got = read_all(out);
        for (int32_t i = 0; i < NX * NY * NZ; i++)
            assert_same(got[i], rank_at(values, (const int32_t[]){NX, NY, NZ}, i, op));
    }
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
    skip_unless_full();
    vxs_context *ctx = open_cramped((layer_limits){0});
    assert_windows(ctx);
    assert_footprints(ctx, true);
}

static void a_gpus_group_shares_a_tile(void **state)
{
    (void)state;
    skip_unless_full();
    layer.habits.vendor = "NVIDIA Corporation";
    vxs_context *ctx = open_cramped((layer_limits){.is_gpu = true, .kernel_group = 32});
    assert_windows(ctx);
    assert_footprints(ctx, false); // No ranks: PoCL compiles the GPU's search slowly.
}

static void wide_blocks_are_halved_for_few_registers(void **state)
{
    (void)state;
    skip_unless_full();
    static const uint32_t sizes[][3] = {{70, 3, 1}, {9, 11, 13}};
    const ref_volume_config in = {BUFFER, VXS_FLOAT64, {REFLECT, CONSTANT, WRAP}, 2.3f};
    const ref_op_case test = {"doubles", {REF_GAUSSIAN, .sigma = {2, 9, 1.5}}, 1, in, .out = in};
    layer.habits.vendor = "Advanced Micro Devices, Inc.";
    vxs_context *ctx = open_cramped((layer_limits){.is_gpu = true, .kernel_group = 32});
    skip_on_an_interpreter(ctx);
    assert_footprints(ctx, false);
    ref_outcome outcome;
    if (vxs_context_device(ctx)->has_float64 &&
        !ref_op_sweep(ctx, &test, &(ref_shapes){sizes, REF_COUNT(sizes), 0}, &outcome))
        fail_msg("%s", outcome.message);
}

// The windows lie in a slice, so a large volume's first slice must be that of a small volume.
static void a_large_volume_gets_the_same_bits(void **state)
{
    (void)state;
    skip_unless_full();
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
        LAYER_TEST(wide_blocks_are_halved_for_few_registers),
        AUDITED_TEST(a_large_volume_gets_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
