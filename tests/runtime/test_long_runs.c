// What a host needs of a long run: short launches, progress, cancelling and a log.
#include <pthread.h>
#include <string.h>

#include "../common/device.h"

enum { NX = 12, NY = 9, NZ = 11, STEPS = 4 };

// Uneven along z and in time, so that a slice that is missed, repeated or read late shows.
static const char source[] =
    "#warning \"100%s sure\"\n"
    "stencil drift(inout float u)\n"
    "{ u = 0.5f * u(0,0,1) + 0.25f * u(1,0,-1) + (float)(vxs_step % 5u + vxs_pos.z); }\n"
    "stencil count(inout float u) { u += 1.0f; }\n";

static vxs_context *open_cutting(uint32_t max_launch_us)
{
    return with_source(
        open_context(VXS_CONTEXT_DESC(.max_launch_us = max_launch_us, .max_group = 16)), source);
}

static vxs_volume *make_ramp(vxs_context *ctx, uint32_t storage)
{
    vxs_volume *u =
        make_volume(ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .storage = storage));
    fill_with_ramp(u);
    return u;
}

static vxs_kernel *make_scheduled(vxs_context *ctx, const char *name, vxs_volume *u,
                                  vxs_kernel_desc options)
{
    vxs_kernel *kernel = make_kernel(ctx, name, u);
    options.struct_size = sizeof options;
    options.tune = VXS_TUNE_OFF;
    assert_ok(vxs_kernel_configure(kernel, &options));
    return kernel;
}

static void assert_drifted(vxs_volume *u, uint32_t steps)
{
    static float levels[2][NZ][NY][NX];
    for (uint32_t step = 0; step <= steps; step++)
        for (int i = 0; i < NX * NY * NZ; i++) {
            const int x = i % NX, y = i / NX % NY, z = i / NX / NY;
            float(*old)[NY][NX] = levels[(step + 1) % 2];
            const float above = 0.5f * old[z + (z < NZ - 1)][y][x];
            const float below = 0.25f * old[z - (z > 0)][y][x + (x < NX - 1)];
            levels[step % 2][z][y][x] =
                step == 0 ? (float)i : above + below + (float)((step - 1) % 5 + (uint32_t)z);
        }
    assert_memory_equal(read_all(u), levels[steps % 2], sizeof levels[0]);
}

static void cut_passes_give_the_same_bits(void **state)
{
    (void)state;
    skip_unless_full();
    static const struct {
        uint32_t schedule, fuse, storage;
    } cases[] = {{VXS_SCHEDULE_DIRECT, 1, VXS_STORAGE_BUFFER},
                 {VXS_SCHEDULE_VECTOR, 1, VXS_STORAGE_IMAGE},
                 {VXS_SCHEDULE_VECTOR, 2, VXS_STORAGE_BUFFER},
                 {VXS_SCHEDULE_ROWS, 2, VXS_STORAGE_BUFFER}};
    for (size_t i = 0; i < REF_COUNT(cases); i++) {
        vxs_context *ctx = open_cutting(1); // No launch is that short, so all are thin.
        vxs_volume *u = make_ramp(ctx, has_images(ctx) ? cases[i].storage : VXS_STORAGE_BUFFER);
        const vxs_kernel_desc options = {.schedule = cases[i].schedule, .fuse = cases[i].fuse};
        vxs_kernel *kernel = make_scheduled(ctx, "drift", u, options);
        assert_ok(vxs_kernel_run(kernel, STEPS));
        assert_drifted(u, STEPS);

        const uint32_t passes = STEPS / vxs_kernel_stage(kernel, 0)->fuse;
        const vxs_profile_info *costs = vxs_context_profile(ctx, 0);
        assert_in_range(costs->launches, 3 * passes, NZ * passes);
        assert_int_equal(costs->launches, vxs_context_count(ctx, VXS_COUNT_LAUNCHES));
        assert_int_equal(costs->runs, STEPS);
        assert_int_equal(costs->voxels, STEPS * NX * NY * NZ);
    }
}

static void a_pass_in_place_is_cut_only_when_it_is_too_long(void **state)
{
    (void)state;
    skip_unless_full();
    const uint32_t limits[] = {1, 0, 200000, UINT32_MAX};
    for (size_t i = 0; i < REF_COUNT(limits); i++) {
        vxs_context *ctx = open_cutting(limits[i]);
        vxs_volume *u = make_ramp(ctx, VXS_STORAGE_BUFFER);
        const vxs_kernel_desc options = {.schedule = VXS_SCHEDULE_DIRECT};
        assert_ok(vxs_kernel_run(make_scheduled(ctx, "count", u, options), STEPS));
        assert_ramp(u, 1, STEPS);
        assert_int_equal(vxs_context_count(ctx, VXS_COUNT_LAUNCHES), STEPS * (i == 0 ? NZ : 1));
    }
}

typedef struct watcher {
    uint64_t done, cancel_at;
} watcher;

static int watch(void *user, uint64_t done, uint64_t steps)
{
    watcher *w = user;
    assert_in_range(done, w->done + 1, steps);
    w->done = done;
    return done >= w->cancel_at;
}

static void a_fused_run_is_cancelled_after_a_whole_step_and_resumes(void **state)
{
    (void)state;
    vxs_context *ctx = open_cutting(1);
    vxs_volume *u = make_ramp(ctx, VXS_STORAGE_BUFFER);
    watcher w = {.cancel_at = 3};
    const uint32_t schedule =
        vxs_context_device(ctx)->type == VXS_DEVICE_CPU ? VXS_SCHEDULE_ROWS : VXS_SCHEDULE_VECTOR;
    vxs_kernel *kernel = make_scheduled(
        ctx, "drift", u,
        (vxs_kernel_desc){.schedule = schedule, .fuse = 2, .progress = watch, .progress_user = &w});
    assert_refused(vxs_kernel_run(kernel, 1000), VXS_ERR_CANCELLED, "cancelled before step");
    assert_int_equal(vxs_kernel_stage(kernel, 0)->schedule, VXS_SCHEDULE_FUSED);
    const uint32_t done = vxs_kernel_step(kernel);
    assert_int_equal(done, w.done);
    assert_in_range(done, 4, 6);
    assert_drifted(u, done);

    w = (watcher){.cancel_at = 8}; // Too late to cancel anything.
    assert_ok(vxs_kernel_run(kernel, 8));
    assert_int_equal(w.done, 8);
    assert_drifted(u, done + 8);
}

typedef struct listener {
    pthread_t thread;
    unsigned names_device, warns, compiles;
} listener;

static void listen_to(void *user, uint32_t level, const char *message)
{
    listener *l = user;
    assert_true(pthread_equal(l->thread, pthread_self()));
    l->names_device += level == VXS_LOG_INFO && strncmp(message, "using ", 6) == 0;
    l->warns += level == VXS_LOG_WARNING && strstr(message, "100%s sure") != NULL;
    l->compiles += level == VXS_LOG_DEBUG && strstr(message, "direct schedule") != NULL;
}

static void each_context_logs_to_its_own_listener(void **state)
{
    (void)state;
    static listener mine, other; // The contexts outlive this function.
    mine.thread = other.thread = pthread_self();
    vxs_context *ctx =
        open_context(VXS_CONTEXT_DESC(.log = listen_to, .log_user = &mine, .max_group = 16));
    open_context(VXS_CONTEXT_DESC(.log = listen_to, .log_user = &other));
    assert_ok(vxs_context_load_source(ctx, "test", source));
    const vxs_kernel_desc options = {.schedule = VXS_SCHEDULE_DIRECT};
    vxs_volume *u = make_ramp(ctx, VXS_STORAGE_BUFFER);
    assert_ok(vxs_kernel_run(make_scheduled(ctx, "count", u, options), 1));
    assert_true(mine.names_device == 1 && mine.warns == 1 && mine.compiles == 1);
    assert_true(other.names_device == 1 && other.warns == 0 && other.compiles == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(cut_passes_give_the_same_bits),
        TEST(a_pass_in_place_is_cut_only_when_it_is_too_long),
        TEST(a_fused_run_is_cancelled_after_a_whole_step_and_resumes),
        TEST(each_context_logs_to_its_own_listener),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
