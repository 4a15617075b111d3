// A run stops at exactly the first step that satisfies its condition.
#include "../slabs/rungs.h"

// Each step moves the ramp along z and adds 1, and swaps the volume's copies.
static const char source[] =
    "stencil climb(inout float u, min float least) { u = u(0,0,1) + 1; least = u; }\n"
    "once tally(inout int steps, float least, out float2 root, float top = 1000)\n"
    "{ steps++; root.y = sqrt(top - least); }\n"
    "kernel void lift(global float *u, float least)\n"
    "{ if (all(vxs_pos < vxs_size)) u[vxs_pos.x + vxs_size.x * (vxs_pos.y + vxs_size.y * "
    "vxs_pos.z)] += least; }\n";

enum { SIDE = 4, NZ = 24, SLICE_BYTES = SIDE * SIDE * 4 };

static bool begin(vxs_context *ctx, const char *sequence, vxs_volume **vol, vxs_kernel **kernel)
{
    float values[NZ][SIDE * SIDE];
    for (int z = 0; z < NZ; z++)
        for (int i = 0; i < SIDE * SIDE; i++)
            values[z][i] = (float)z;
    return passes(vxs_context_load_source(ctx, "test", source)) &&
           passes(vxs_volume_create(ctx,
                                    VXS_VOLUME_DESC(.nx = SIDE, .ny = SIDE, .nz = NZ,
                                                    .boundary = {0, 0, VXS_BOUNDARY_WRAP}),
                                    vol)) &&
           passes(vxs_volume_write(*vol, NULL, values[0])) &&
           passes(vxs_kernel_create(ctx, sequence, kernel)) &&
           passes(vxs_kernel_set_volume(*kernel, "u", *vol));
}

static bool has_taken(vxs_kernel *kernel, vxs_volume *vol, uint32_t steps)
{
    float values[NZ][SIDE * SIDE];
    uint32_t counted;
    bool is_right = passes(vxs_volume_read(vol, NULL, values[0])) &&
                    passes(vxs_kernel_get_values(kernel, "steps", VXS_UINT32, &counted, 1)) &&
                    counted == steps && vxs_kernel_step(kernel) == steps;
    for (uint32_t z = 0; is_right && z < NZ; z++)
        is_right = values[z][5] == (float)((z + steps) % NZ + steps);
    return is_right;
}

static int never_cancel(void *user, uint64_t done, uint64_t steps)
{
    (void)user;
    return done > steps;
}

static bool stops_exactly(vxs_context *ctx, const void *placement)
{
    vxs_volume *vol;
    vxs_kernel *kernel;
    // Steps that were enqueued past the stop are skipped: here an odd number, an even number, and
    // then none.
    bool ok = begin(ctx, "climb, tally", &vol, &kernel) &&
              passes(vxs_kernel_set_until(kernel, "least >= top - 963"));
    static const uint32_t ends[] = {37, 41, 73, 74};
    for (size_t i = 0; ok && i < sizeof ends / sizeof *ends; i++)
        ok = passes(vxs_kernel_set_float(kernel, "top", 963.0f + (float)ends[i])) &&
             passes(vxs_kernel_run(kernel, 1000000)) && vxs_kernel_has_converged(kernel) &&
             has_taken(kernel, vol, ends[i]);
    // The limit comes first, and then both at once.
    return ok && passes(vxs_kernel_set_float(kernel, "top", 963 + 90)) &&
           passes(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.progress = never_cancel))) &&
           passes(vxs_kernel_run(kernel, 6)) && !vxs_kernel_has_converged(kernel) &&
           has_taken(kernel, vol, 80) && passes(vxs_kernel_run(kernel, 10)) &&
           vxs_kernel_has_converged(kernel) && has_taken(kernel, vol, 90) &&
           vxs_volume_describe(vol)->placement == *(const uint32_t *)placement &&
           passes(vxs_kernel_set_until(kernel, NULL)) && passes(vxs_kernel_run(kernel, 3)) &&
           has_taken(kernel, vol, 93);
}

static void runs_stop_exactly_wherever_their_volumes_are(void **state)
{
    (void)state;
    skip_unless_full();
    const uint32_t whole = VXS_PLACEMENT_WHOLE, split = VXS_PLACEMENT_SPLIT;
    assert_true(holds_on(&(rung){0}, stops_exactly, &whole));
    assert_true(holds_on(&(rung){.limits.max_alloc = 10 * SLICE_BYTES}, stops_exactly, &split));
    assert_true(holds_on(&(rung){.limits.max_memory = 20 * SLICE_BYTES}, stops_exactly,
                         &(uint32_t){VXS_PLACEMENT_STREAMED}));
    assert_true(holds_on(&(rung){.weights = "11"}, stops_exactly, &split));
    assert_true(holds_on(&(rung){.ranks = 2}, stops_exactly, &split));
}

static void the_host_does_not_read_after_each_step(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    vxs_volume *vol;
    vxs_kernel *kernel;
    assert_true(begin(ctx, "climb, tally", &vol, &kernel));
    assert_ok(vxs_kernel_set_until(kernel, "vxs_step == 499"));
    assert_ok(vxs_kernel_run(kernel, 1000000));
    // Checking the condition downloads less than one float a step.
    assert_in_range(downloaded_bytes(ctx), 1, 500 * 2);
    assert_true(has_taken(kernel, vol, 500));
}

// Launches after the stop do nothing. Timing them would make the stencil seem fast, and so make its
// next launch too long for a watchdog.
static void skipped_launches_are_not_timed(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_launch_us = 1));
    vxs_volume *vol;
    vxs_kernel *kernel;
    assert_true(begin(ctx, "climb, tally", &vol, &kernel));
    assert_ok(vxs_kernel_set_until(kernel, "steps == 3"));
    assert_ok(vxs_kernel_run(kernel, 1000));
    assert_true(has_taken(kernel, vol, 3));
    assert_int_equal(vxs_context_profile(ctx, 0)->runs, 3);
}

static void a_nan_ends_the_run(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    vxs_volume *vol;
    vxs_kernel *kernel;
    assert_true(begin(ctx, "climb, tally", &vol, &kernel));
    assert_ok(vxs_kernel_set_float(kernel, "top", 4));
    assert_ok(vxs_kernel_set_until(kernel, "vxs_step == 499"));
    assert_refused(vxs_kernel_run(kernel, 100), VXS_ERR_DIVERGED, "'root' turned NaN in step 5");
    assert_false(vxs_kernel_has_converged(kernel));
    assert_true(has_taken(kernel, vol, 5));
}

static void a_plain_kernel_sees_computed_scalars_and_stops_too(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_context(NULL);
    vxs_volume *vol;
    vxs_kernel *kernel;
    assert_true(begin(ctx, "climb, lift", &vol, &kernel));
    assert_ok(vxs_kernel_set_until(kernel, "least > 5"));
    assert_ok(vxs_kernel_run(kernel, 100)); // The least is 1, 3 and 7, and is doubled each time.
    assert_int_equal(vxs_kernel_step(kernel), 3);
    assert_same(voxel(vol, 1, 1, 0), 14 + 3);
}

static void a_reload_keeps_the_scalars_and_the_condition(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_source("once count(inout int n) { n += 1; }");
    vxs_kernel *kernel = make_kernel(ctx, "count", NULL);
    int32_t n;
    assert_ok(vxs_kernel_set_until(kernel, "n >= 20"));
    assert_ok(vxs_kernel_run(kernel, 3));
    assert_ok(vxs_context_load_source(ctx, "test", "once count(inout int n) { n += 10; }"));
    assert_refused(vxs_context_load_source(ctx, "test", "once count(inout int m) { m += 1; }"),
                   VXS_ERR_COMPILE, "the old code stays");
    assert_ok(vxs_kernel_run(kernel, 100));
    assert_ok(vxs_kernel_get_values(kernel, "n", VXS_INT32, &n, 1));
    assert_int_equal(n, 23);
    assert_ok(vxs_kernel_set_int(kernel, "n", -5));
    assert_ok(vxs_kernel_run(kernel, 100));
    assert_int_equal(vxs_kernel_step(kernel), 3 + 2 + 3);
}

static void faulty_conditions_are_refused(void **state)
{
    (void)state;
    static const char *const faulty[] = {
        "",     "lest < 1", "u < 1",         "least = 1",   "least < 0,5",   "least) || (1",
        "1; }", "root < 1", "least < 10^-6", "'least < 1'", "\"least < 1\"", "1e-10"};
    vxs_kernel *kernel = make_kernel(open_with_source(source), "climb, tally", NULL);
    for (size_t i = 0; i < sizeof faulty / sizeof *faulty; i++)
        assert_refused(vxs_kernel_set_until(kernel, faulty[i]), VXS_ERR_COMPILE,
                       "the scalars least, steps, root, top");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(runs_stop_exactly_wherever_their_volumes_are),
        TEST(the_host_does_not_read_after_each_step),
        TEST(skipped_launches_are_not_timed),
        TEST(a_nan_ends_the_run),
        TEST(a_plain_kernel_sees_computed_scalars_and_stops_too),
        TEST(a_reload_keeps_the_scalars_and_the_condition),
        TEST(faulty_conditions_are_refused),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
