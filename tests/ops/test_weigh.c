// The order of the sums in "weighted-sum", on devices of both kinds. tests/python/test_sums.py
// compares its casts and terms with SciPy.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../layer/pretend.h"
#include "compare.h"

static vxs_context *open_with_doubles(layer_limits limits)
{
    layer.limits = limits;
    vxs_context *ctx = open_context(NULL);
    skip_without_float64(ctx);
    skip_on_an_interpreter(ctx);
    return ctx;
}

// A line through a volume whose faces wrap.
typedef struct line {
    const double *values;
    int32_t stride, length, first;
} line;

static double tap(line l, int32_t n)
{
    return l.values[(ptrdiff_t)(((l.first + n) % l.length + l.length) % l.length) * l.stride];
}

static double sum_in_order(line l, const double *weights, int32_t taps, int sign)
{
    const int32_t leader = sign ? taps / 2 : taps - 1;
    double sum = tap(l, leader) * weights[leader];
    for (int32_t n = 0; n < leader; n++)
        sum += (tap(l, n) + sign * tap(l, taps - 1 - n)) * weights[n];
    return sum;
}

static void assert_line(vxs_volume *in, int axis, int32_t taps, int sign, int32_t origin)
{
    const vxs_volume_info *info = vxs_volume_describe(in);
    const int32_t size[] = {(int32_t)info->nx, (int32_t)info->ny, (int32_t)info->nz};
    const size_t count = value_count(in), bytes = count * sizeof(double);
    double *values = test_malloc(bytes), *got = test_malloc(bytes), weights[1024];
    uint64_t seed = 1;
    for (size_t i = 0; i < count; i++)
        values[i] = ref_uniform(&seed, -1, 1) / 3.0;
    for (int32_t n = 0; n < taps; n++)
        weights[n] =
            sign && n > taps / 2 ? sign * weights[taps - 1 - n] : ref_uniform(&seed, -1, 1);
    vxs_sum_pass sum = {weights, VXS_SUM_LINE, {1, 1, 1}, .boundary = WRAP};
    sum.size[axis] = (uint32_t)taps;
    sum.origin[axis] = origin;
    assert_ok(vxs_volume_write_array(
        in, NULL, VXS_ARRAY_DESC(.type = VXS_FLOAT64, .data = values, .bytes = bytes)));
    vxs_volume *out = NULL;
    assert_ok(
        vxs_op_apply(in, &out, VXS_OP_DESC(.name = "weighted-sum", .sums = &sum, .count = 1)));
    assert_ok(vxs_volume_read_array(
        out, NULL, VXS_ARRAY_DESC(.type = VXS_FLOAT64, .data = got, .bytes = bytes)));
    vxs_volume_destroy(out);

    const int32_t stride =
        (int32_t)info->channels * (axis ? size[0] : 1) * (axis > 1 ? size[1] : 1);
    for (int32_t i = 0; i < (int32_t)count; i++) {
        const int32_t at = i / stride % size[axis];
        const line l = {&values[i - at * stride], stride, size[axis], at - taps / 2 - origin};
        if (got[i] != sum_in_order(l, weights, taps, sign))
            fail_msg("value %d differs: axis %d, %d taps, sign %d", i, axis, taps, sign);
    }
    test_free(values);
    test_free(got);
}

// The longer lines do not fit in local memory.
static void assert_lines(vxs_context *ctx, uint32_t channels)
{
    static const int32_t lengths[] = {1, 3, 19, 75, 601};
    vxs_volume *in = make_volume(ctx, VXS_VOLUME_DESC(.nx = 70, .ny = 19, .nz = 9,
                                                      .channels = channels, .type = VXS_FLOAT64));
    for (int axis = 0; axis < 3; axis++)
        for (size_t i = 0; i < REF_COUNT(lengths); i++)
            for (int sign = -1; sign <= 1; sign++)
                assert_line(in, axis, lengths[i] + !sign, sign, lengths[i] / 5);
}

static void a_cpu_keeps_the_order_of_long_lines(void **state)
{
    (void)state;
    skip_unless_full();
    assert_lines(open_with_doubles((layer_limits){.local_memory = 32768}), 3);
}

static void a_gpu_keeps_the_order_of_long_lines(void **state)
{
    (void)state;
    skip_unless_full();
    assert_lines(open_with_doubles((layer_limits){.is_gpu = true, .kernel_group = 32}), 1);
}

static void an_unrolled_line_keeps_the_order(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_doubles((layer_limits){.is_gpu = true});
    vxs_volume *in =
        make_volume(ctx, VXS_VOLUME_DESC(.nx = 128, .ny = 128, .nz = 128, .type = VXS_FLOAT64));
    assert_line(in, 1, 7, 1, 0);
    assert_line(in, 1, 9, -1, 0);
}

static void count_warnings(void *count, uint32_t level, const char *message)
{
    *(int *)count += level == VXS_LOG_WARNING && strstr(message, "a unit in each pass");
}

static void without_fp64_inexact_integers_are_warned_of(void **state)
{
    (void)state;
    skip_unless_full();
    static int warnings;
    layer.limits = (layer_limits){.no_fp64 = true};
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.log = count_warnings, .log_user = &warnings));
    vxs_volume *in = make_volume(ctx, VXS_VOLUME_DESC(.nx = 3, .type = VXS_UINT8)), *out = NULL;
    assert_ok(vxs_volume_write(in, NULL, (const float[]){9, 200, 4}));
    vxs_sum_pass sum = {(const double[]){-1, 0, 1}, VXS_SUM_LINE, {3, 1, 1}, .boundary = NEAREST};
    const vxs_op_desc *op = VXS_OP_DESC(.name = "weighted-sum", .sums = &sum, .count = 1);
    assert_ok(vxs_op_apply(in, &out, op));
    assert_same(voxel(out, 1, 0, 0), 256 - 5);
    assert_int_equal(warnings, 0);
    sum.kind = VXS_SUM_MEAN;
    assert_ok(vxs_op_apply(in, &out, op));
    assert_same(voxel(out, 0, 0, 0), 72);
    assert_int_equal(warnings, 1);
}

static void wrong_passes_are_refused(void **state)
{
    (void)state;
    static const struct {
        vxs_sum_pass sum;
        const char *message;
    } cases[] = {
        {{NULL, VXS_SUM_BOX, .size = {1, 1, 1}}, "weights is NULL"},
        {{NULL, 3, .size = {1, 1, 1}}, "kind 3"},
        {{NULL, VXS_SUM_MEAN, .size = {3, 0, 1}}, "size in y"},
        {{NULL, VXS_SUM_MEAN, .size = {3, 2, 1}}, "a line cannot"},
        {{NULL, VXS_SUM_MEAN, .size = {3, 1, 1}, .origin = {2}}, "origin in x"},
        {{NULL, VXS_SUM_MEAN, .size = {3, 1, 1}, .boundary = 99}, "99"},
    };
    vxs_volume *vol = make_buffer(open_context(NULL), 4, 1, 1);
    vxs_op_desc *op = VXS_OP_DESC(.name = "weighted-sum", .count = 1);
    assert_refused(vxs_op_apply(vol, &vol, op), VXS_ERR_INVALID, "sums is NULL");
    for (size_t i = 0; i < REF_COUNT(cases); i++) {
        op->sums = &cases[i].sum;
        assert_refused(vxs_op_apply(vol, &vol, op), VXS_ERR_INVALID, cases[i].message);
    }
    op->method = 2;
    assert_refused(vxs_op_apply(vol, &vol, op), VXS_ERR_INVALID, "method 2");
    op->count = 0;
    assert_refused(vxs_op_apply(vol, &vol, op), VXS_ERR_INVALID, "count is 0");
}

int main(void)
{
    load_layer();
    const struct CMUnitTest tests[] = {
        LAYER_TEST(a_cpu_keeps_the_order_of_long_lines),
        LAYER_TEST(a_gpu_keeps_the_order_of_long_lines),
        LAYER_TEST(an_unrolled_line_keeps_the_order),
        LAYER_TEST(without_fp64_inexact_integers_are_warned_of),
        AUDITED_TEST(wrong_passes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
