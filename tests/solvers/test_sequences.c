// Groups, renaming, vxs_run, random numbers, and which scalars need a value.
#include <math.h>

#include "../common/device.h"

static void groups_repeat_and_each_function_counts_its_runs(void **state)
{
    (void)state;
    // The trail is a hash of the runs in their order.
    vxs_context *ctx = open_with_source(
        "once a(inout uint trail) { trail = 31 * trail + vxs_run + 100 * vxs_step; }\n"
        "once b(inout uint trail) { trail = 31 * trail + vxs_run + 1000; }\n");
    vxs_kernel *kernel = make_kernel(ctx, "a, ((b, a*2)*2, (b)*3)*2, test:(a)", NULL);
    assert_ok(vxs_kernel_run(kernel, 2));
    uint32_t got, want = 0;
    for (uint32_t step = 0; step < 2; step++) {
        uint32_t runs[2] = {0};
        for (const char *member = "abaabaabbbbaabaabbba"; *member; member++)
            want = 31 * want + runs[*member - 'a']++ + (*member == 'a' ? 100 * step : 1000);
    }
    assert_ok(vxs_kernel_get_values(kernel, "trail", VXS_UINT32, &got, 1));
    assert_int_equal(got, want);
    assert_int_equal(vxs_kernel_stage(kernel, 2)->repeat, 8);
    assert_int_equal(vxs_kernel_stage(kernel, 2)->schedule, VXS_SCHEDULE_ONCE);
    assert_refused(vxs_kernel_create(ctx, "((a, b)*40000)*40000", &kernel), VXS_ERR_TOO_LARGE,
                   "more often in a step");
}

static void fused_runs_are_counted_and_members_renamed(void **state)
{
    (void)state;
    vxs_context *ctx =
        open_with_source("stencil add(inout float u, constant float *w, float scale = 1)\n"
                         "{ u = u(1,0,0) + scale * w[vxs_run % vxs_length(w)]; }\n");
    vxs_volume *u = make_buffer(ctx, 9, 5, 3), *v = make_buffer(ctx, 9, 5, 3);
    vxs_kernel *kernel = make_kernel(ctx, "add*3, (add(u=v, scale=other))*4", u);
    assert_ok(vxs_kernel_set_volume(kernel, "v", v));
    assert_ok(vxs_kernel_set_float(kernel, "other", -1));
    assert_ok(vxs_kernel_set_floats(kernel, "w", (float[]){1, 2, 4, 8, 16}, 5));
    for (uint32_t s = 0; s < 2; s++) {
        const uint32_t schedule = s ? VXS_SCHEDULE_ROWS : VXS_SCHEDULE_VECTOR;
        assert_ok(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.schedule = schedule, .fuse = 2)));
        assert_ok(vxs_kernel_run(kernel, 1));
        assert_int_equal(vxs_kernel_stage(kernel, 1)->fuse, 2);
        assert_same(voxel(u, 4, 2, 1), (float)(s + 1) * (1 + 2 + 4));
        assert_same(voxel(v, 4, 2, 1), (float)(s + 1) * -(8 + 16 + 1 + 2));
    }
}

static void mistakes_name_their_line(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_source("stencil look(in float u, sum float a, max float b) {}\n"
                                        "stencil scale(inout float u, float a) { u *= a; }\n");
    vxs_kernel *kernel = make_kernel(ctx, "scale, look", make_buffer(ctx, 2, 2, 2));
    assert_refused(vxs_kernel_plan(kernel, 1, NULL), VXS_ERR_INVALID,
                   "test:2: 'scale' reads 'a' before anything gives it a value");
    assert_ok(vxs_kernel_set_float(kernel, "a", 2));
    assert_ok(vxs_kernel_plan(kernel, 1, NULL));
    assert_ok(vxs_kernel_plan(make_kernel(ctx, "look, scale", make_buffer(ctx, 2, 2, 2)), 1, NULL));
    assert_refused(vxs_kernel_create(ctx, "scale(v=u)", &kernel), VXS_ERR_INVALID,
                   "test:2: 'scale' has no parameter 'v' to rename; it has u, a");
    assert_refused(vxs_kernel_create(ctx, "look(a=b)", &kernel), VXS_ERR_INVALID,
                   "would write 'b' as both 'a' and 'b'");
    assert_refused(vxs_kernel_create(ctx, "look, scale(a=u)", &kernel), VXS_ERR_INVALID,
                   "test:2: 'u' is a volume of float in 'look' but a float in 'scale'");
}

static void levels_that_do_not_fit_whole_are_refused_for_their_sizes(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_alloc = 8 * 8 * 8 * 2));
    assert_ok(vxs_context_load_source(
        ctx, "test",
        "stencil transfer(in float from, out float to) { to = vxs_at(from, vxs_pos); }"));
    vxs_kernel *kernel = make_kernel(ctx,
                                     "transfer(from=u, to=coarse), transfer(from=coarse, to=u), "
                                     "transfer(from=u, to=coarse)",
                                     make_buffer(ctx, 8, 8, 8));
    assert_ok(vxs_kernel_set_volume(kernel, "coarse", make_buffer(ctx, 4, 4, 4)));
    assert_refused(vxs_kernel_plan(kernel, 1, NULL), VXS_ERR_TOO_LARGE,
                   "covers 4x4x4 and 'transfer' 8x8x8");
    assert_message(", ...' does not fit whole");
}

static void out_scalars_start_at_their_default_in_every_run(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_source("once f(out float3 a = (float3)(1, 2, 3), inout int n = 5, "
                                        "out uint c) { a.y += n++; c += 2; }");
    vxs_kernel *kernel = make_kernel(ctx, "f*3", NULL);
    double a[3];
    assert_ok(vxs_kernel_run(kernel, 1));
    assert_ok(vxs_kernel_get_values(kernel, "a", VXS_FLOAT64, a, 3));
    assert_true(a[0] == 1 && a[1] == 2 + 7 && a[2] == 3);
    assert_ok(vxs_kernel_get_values(kernel, "c", VXS_FLOAT64, a, 1));
    assert_true(a[0] == 2);
}

static double mean_product(const float *a, const float *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum / (double)count;
}

// The suite `random` holds the bits to a model. Here each input must change all numbers.
static void normal_numbers_are_normal_and_independent(void **state)
{
    (void)state;
    skip_unless_full();
    enum { SIDE = 32, COUNT = SIDE * SIDE * SIDE, DRAWS = 6 };
    vxs_context *ctx =
        open_with_source("stencil f(out float u, int k = 0) { u = vxs_normal(k); }\n"
                         "stencil g(out float u, int k = 0) { u = vxs_normal(k); }\n");
    vxs_volume *u = make_buffer(ctx, SIDE, SIDE, SIDE);
    const float *draws[DRAWS];
    for (int i = 0; i < DRAWS; i++) {
        vxs_kernel *kernel = make_kernel(ctx, i == 1 ? "g" : i == 2 ? "f*2" : "f", u);
        assert_ok(vxs_kernel_configure(
            kernel, VXS_KERNEL_DESC(.seed = (uint64_t)(i == 3) << 40, .fuse = 1)));
        assert_ok(vxs_kernel_set_int(kernel, "k", i == 4));
        assert_ok(vxs_kernel_set_step(kernel, i == 5));
        assert_ok(vxs_kernel_run(kernel, 1));
        draws[i] = read_all(u);
    }
    const double bound = 5 / sqrt(COUNT); // Five standard errors.
    for (int i = 0; i < DRAWS; i++)
        for (int j = 0; j <= i; j++)
            assert_true(fabs(mean_product(draws[i], draws[j], COUNT) - (i == j)) < bound * sqrt(2));
    for (size_t apart = 1; apart < COUNT; apart *= SIDE)
        assert_true(fabs(mean_product(draws[0], draws[0] + apart, COUNT - apart)) < bound);
    for (int level = -3; level <= 3; level++) {
        double below = 0;
        for (size_t i = 0; i < COUNT; i++)
            below += draws[0][i] < (float)level;
        const double share = erfc(-level / sqrt(2)) / 2;
        assert_true(fabs(below / COUNT - share) < bound * sqrt(share * (1 - share)));
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(groups_repeat_and_each_function_counts_its_runs),
        TEST(fused_runs_are_counted_and_members_renamed),
        TEST(mistakes_name_their_line),
        TEST(levels_that_do_not_fit_whole_are_refused_for_their_sizes),
        TEST(out_scalars_start_at_their_default_in_every_run),
        TEST(normal_numbers_are_normal_and_independent),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
