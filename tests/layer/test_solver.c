// A solver with a reduction, a `once` function, a source, a probe and a condition, on drivers that
// fail and on small devices.
#include <string.h>

#include <voxslab/points.h>

#include "pretend.h"

enum { NX = 37, NY = 3, NZ = 8, SLICE = NX * NY, VOXELS = SLICE * NZ, STEPS = 3 };

static const char source[] =
    "stencil climb(inout float u, sum float total) { u = u(0,0,1) + 1; total = u; }\n"
    "once tally(inout int steps, float total, out float twice) { steps++; twice = 2 * total; }\n";

static const double point[3] = {5, 0, 0};
static const float signal[STEPS] = {10, 20, 30};

typedef struct solver {
    vxs_context *ctx;
    vxs_volume *u;
    vxs_kernel *kernel;
    vxs_probe *probe;
} solver;

static solver make_solver(uint32_t schedule, uint64_t max_memory)
{
    solver s = {.ctx =
                    open_context(VXS_CONTEXT_DESC(.cache_dir = "off", .max_memory = max_memory))};
    assert_ok(vxs_context_load_source(s.ctx, "test", source));
    s.u = make_volume(s.ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ,
                                             .boundary = {0, 0, VXS_BOUNDARY_WRAP}));
    s.kernel = make_kernel(s.ctx, "climb, tally", s.u);
    assert_ok(vxs_kernel_configure(s.kernel,
                                   VXS_KERNEL_DESC(.schedule = schedule, .tune = VXS_TUNE_OFF)));
    assert_ok(vxs_kernel_add_source(
        s.kernel, "u",
        VXS_SOURCE_DESC(.count = 1, .points = point, .signal = signal, .steps = STEPS)));
    assert_ok(
        vxs_kernel_add_probe(s.kernel, "u", VXS_PROBE_DESC(.count = 1, .points = point), &s.probe));
    assert_ok(vxs_kernel_set_until(s.kernel, "steps == 3"));
    return s;
}

// Takes a step on the host, and returns its total. All the numbers are whole, so none is rounded.
static float step_on_host(float *u, int step)
{
    float before[VOXELS], total = 0;
    memcpy(before, u, sizeof before);
    for (int i = 0; i < VOXELS; i++)
        total += u[i] = before[(i + SLICE) % VOXELS] + 1;
    u[(int)point[0]] += signal[step];
    return total;
}

// Runs the solver from step 0. A call may fail, but what is read without an error must be right.
static vxs_status solve(solver s)
{
    float want[VOXELS], got[VOXELS], trace[STEPS], total = 0, twice;
    for (int i = 0; i < VOXELS; i++)
        want[i] = (float)i;
    vxs_probe_clear(s.probe);
    TRY(vxs_kernel_set_step(s.kernel, 0));
    TRY(vxs_kernel_set_int(s.kernel, "steps", 0));
    TRY(vxs_volume_write(s.u, NULL, want));
    TRY(vxs_kernel_run(s.kernel, STEPS + 1));
    TRY(vxs_probe_read(s.probe, 0, STEPS, VXS_FLOAT32, trace));
    TRY(vxs_kernel_get_values(s.kernel, "twice", VXS_FLOAT32, &twice, 1));
    TRY(vxs_volume_read(s.u, NULL, got));
    for (int step = 0; step < STEPS; step++) {
        total = step_on_host(want, step);
        assert_same(trace[step], want[(int)point[0]]);
    }
    assert_true(vxs_kernel_has_converged(s.kernel));
    assert_same(twice, 2 * total);
    assert_memory_equal(got, want, sizeof want);
    return vxs_context_finish(s.ctx);
}

// Returns whether there was an n-th such call.
static bool solve_with_fault(solver s, const char *matching, uint64_t n)
{
    layer.record.failed_call = NULL;
    layer.faults = (layer_faults){.countdown = n, .matching = matching};
    if (solve(s) != VXS_OK)
        assert_message("CL_OUT_OF_RESOURCES");
    layer.faults.countdown = 0;
    return layer.record.failed_call;
}

// The same kernel must work after each failure.
static void fail_each_call(const char *matching, uint64_t max_memory, uint32_t placement)
{
    const solver s = make_solver(VXS_SCHEDULE_AUTO, max_memory);
    skip_on_an_interpreter(s.ctx);
    uint64_t n = 1;
    // Each try builds one more program before it fails.
    while (solve_with_fault(s, "CreateKernel", 2))
        assert_in_range(n++, 1, 10);
    for (n = 1; solve_with_fault(s, matching, n); n++)
        assert_ok(solve(s));
    assert_true(n > 20);
    assert_int_equal(vxs_volume_describe(s.u)->placement, placement);
}

static void each_call_fails_in_turn(void **state)
{
    (void)state;
    skip_unless_full();
    fail_each_call(NULL, 0, VXS_PLACEMENT_WHOLE);
    fail_each_call("Buffer", 14 * sizeof(float[SLICE]), VXS_PLACEMENT_STREAMED);
}

static void assert_steps_are_undefined(solver s)
{
    int32_t steps;
    assert_refused(vxs_kernel_get_values(s.kernel, "steps", VXS_INT32, &steps, 1), VXS_ERR_DEVICE,
                   "'steps' is undefined");
    fill_with_ramp(s.u);
    assert_refused(vxs_kernel_run(s.kernel, 1), VXS_ERR_DEVICE, "'steps' is undefined");
    assert_ok(vxs_kernel_set_int(s.kernel, "steps", 40));
    assert_refused(vxs_kernel_get_values(s.kernel, "total", VXS_INT32, &steps, 1), VXS_ERR_DEVICE,
                   "'total' is undefined");
    assert_ok(vxs_kernel_run(s.kernel, 2));
    assert_ok(vxs_kernel_get_values(s.kernel, "steps", VXS_INT32, &steps, 1));
    assert_int_equal(steps, 42);
}

static void a_failure_leaves_no_stale_scalar(void **state)
{
    (void)state;
    const solver s = make_solver(VXS_SCHEDULE_AUTO, 0);
    assert_ok(vxs_kernel_set_until(s.kernel, NULL));
    assert_ok(vxs_kernel_run(s.kernel, 2));
    layer.faults = (layer_faults){.countdown = 1, .matching = "NDRange"};
    assert_refused(vxs_kernel_run(s.kernel, 1), VXS_ERR_DEVICE, "CL_OUT_OF_RESOURCES");
    assert_steps_are_undefined(s);

    // This failure shows only in the events, after the run has returned.
    layer.faults.failing_kernels = true;
    assert_ok(vxs_kernel_run(s.kernel, 1));
    layer.faults.failing_kernels = false;
    assert_refused(vxs_context_finish(s.ctx), VXS_ERR_DEVICE, "CL_OUT_OF_RESOURCES");
    assert_steps_are_undefined(s);
}

static void small_devices_give_the_same_bits(void **state)
{
    (void)state;
    skip_unless_full();
    static const layer_limits devices[] = {
        {.is_gpu = true,
         .max_group = 12,
         .local_memory = 1 << 10,
         .no_fp64 = true,
         .no_int64 = true},
        {.is_gpu = true, .kernel_group = 3, .max_alloc = 6 * sizeof(float[SLICE])},
    };
    for (size_t d = 0; d < REF_COUNT(devices); d++) {
        layer.limits = devices[d];
        assert_ok(solve(make_solver(schedules[d], 0)));
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        LAYER_TEST(each_call_fails_in_turn),
        LAYER_TEST(a_failure_leaves_no_stale_scalar),
        LAYER_TEST(small_devices_give_the_same_bits),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
