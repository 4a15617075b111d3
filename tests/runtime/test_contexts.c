// Contexts that use one kernel at once. See lib/device/launch_lock.h for what can go wrong.
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <voxslab/opencl.h>

#include "../common/device.h"

enum { RUNNING = 3, LONG_COUNT = 100000007, PERIOD = 1000 };

// One work-item to a group, so that a launch on one voxel takes only one of the driver's threads.
static const char source[] = "kernel __attribute__((reqd_work_group_size(1, 1, 1)))\n"
                             "void count(global float *u, int n)\n"
                             "{\n"
                             "    float v = 0.0f;\n"
                             "    for (int i = 0; i < n; i++)\n"
                             "        v = v < 999.0f ? v + 1.0f : 0.0f;\n"
                             "    if (get_global_id(0) < vxs_size.x)\n"
                             "        u[get_global_id(0)] = v;\n"
                             "}\n";

static vxs_context *open_on_pocl(void)
{
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.cache_dir = "off"));
    if (!strstr(vxs_context_device(ctx)->platform, "Portable Computing Language"))
        skip_because("it needs a driver that runs long launches on threads of its own");
    assert_ok(vxs_context_load_source(ctx, "test", source));
    return ctx;
}

static vxs_volume *begin_counting(vxs_context *ctx, uint32_t width, int32_t n)
{
    vxs_volume *u = make_buffer(ctx, width, 1, 1);
    vxs_kernel *kernel = make_kernel(ctx, "count", u);
    assert_ok(vxs_kernel_set_int(kernel, "n", n));
    assert_ok(vxs_kernel_run(kernel, 1));
    return u;
}

// Returns while the launches run, one in each of several contexts.
static void begin_long_counts(vxs_volume *counts[RUNNING])
{
    vxs_context *contexts[RUNNING];
    for (int i = 0; i < RUNNING; i++) {
        contexts[i] = open_on_pocl();
        assert_ramp(begin_counting(contexts[i], 1, 3), 0, 3); // Compiles.
    }
    for (int i = 0; i < RUNNING; i++)
        counts[i] = begin_counting(contexts[i], 1, LONG_COUNT);
    nanosleep(&(struct timespec){.tv_nsec = 30000000}, NULL); // Lets the driver start them.
}

static void assert_long_counts(vxs_volume *counts[RUNNING])
{
    for (int i = 0; i < RUNNING; i++)
        assert_ramp(counts[i], 0, LONG_COUNT % PERIOD);
}

static void a_context_caches_a_kernel_that_others_are_running(void **state)
{
    (void)state;
    skip_unless_full();
    open_on_pocl();
    vxs_context *ending;
    assert_ok(vxs_context_create(VXS_CONTEXT_DESC(.cache_dir = temp_path("cache")), &ending));
    assert_ok(vxs_context_load_source(ending, "test", source));
    assert_ramp(begin_counting(ending, 1, 4), 0, 4);

    vxs_volume *counts[RUNNING];
    begin_long_counts(counts);
    vxs_context_destroy(ending);
    assert_long_counts(counts);
}

static void a_context_widens_a_kernel_that_others_are_running(void **state)
{
    (void)state;
    vxs_context *widening = open_on_pocl();
    assert_ramp(begin_counting(widening, 1, 4), 0, 4);

    vxs_volume *counts[RUNNING];
    begin_long_counts(counts);
    assert_ramp(begin_counting(widening, 16, 5), 0, 5);
    assert_long_counts(counts);
}

static void hold_by_queue(vxs_context *ctx, cl_event gate)
{
    assert_int_equal(clEnqueueBarrierWithWaitList(vxs_opencl_queue(ctx), 1, &gate, NULL), 0);
}

static void hold_by_access(vxs_context *ctx, cl_event gate)
{
    vxs_volume *u = make_buffer(ctx, 1, 1, 1);
    assert_ok(vxs_opencl_begin_access(u, NULL, NULL));
    assert_ok(vxs_opencl_end_access(u, VXS_ACCESS_READ, gate));
}

// Waiting for the held context would hang.
static void a_context_that_the_caller_holds_back_stops_no_other(void **state)
{
    (void)state;
    void (*const holds[])(vxs_context *, cl_event) = {hold_by_queue, hold_by_access};
    for (size_t i = 0; i < REF_COUNT(holds); i++) {
        vxs_context *held = open_on_pocl();
        cl_event gate = clCreateUserEvent(vxs_opencl_context(held), NULL);
        holds[i](held, gate);
        assert_ramp(begin_counting(open_on_pocl(), 1, 3), 0, 3);
        assert_int_equal(clSetUserEventStatus(gate, CL_COMPLETE), CL_SUCCESS);
        assert_ok(vxs_context_finish(held));
        clReleaseEvent(gate);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_context_caches_a_kernel_that_others_are_running),
        TEST(a_context_widens_a_kernel_that_others_are_running),
        TEST(a_context_that_the_caller_holds_back_stops_no_other),
    };
    put_variable("POCL_MAX_PTHREAD_COUNT", "4"); // One for each context, however few the cores.
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
