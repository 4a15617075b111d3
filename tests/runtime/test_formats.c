// Stored types, channels, boundary rules, storages and sizes on every schedule.
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "../common/device.h"

static void assert_every_format_matches(uint32_t storage)
{
    vxs_context *native = open_context(NULL);
    vxs_context *narrow = open_context(VXS_CONTEXT_DESC(.max_image = REF_TILED_LIMIT));
    if (storage == VXS_STORAGE_IMAGE)
        skip_without_images(native);
    int mismatches = 0;
    for (unsigned s = 0; s < SCHEDULES; s++)
        for (unsigned type = 0; type < REF_TYPES; type++)
            mismatches += count_mismatches(native, narrow, &ref_channels,
                                           ref_vary(schedules[s], storage, REF_TYPES * s + type));
    assert_int_equal(mismatches, 0);
}

static void every_type_channel_count_and_rule_in_buffers(void **state)
{
    (void)state;
    skip_unless_full();
    assert_every_format_matches(VXS_STORAGE_BUFFER);
}

static void every_type_channel_count_and_rule_in_images(void **state)
{
    (void)state;
    skip_unless_full();
    assert_every_format_matches(VXS_STORAGE_IMAGE);
}

static void images_and_buffers_mix_in_one_stencil(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_context(NULL);
    skip_without_images(ctx);
    int mismatches = 0;
    for (unsigned s = 0; s < SCHEDULES; s++)
        mismatches +=
            count_mismatches(ctx, NULL, &ref_roles, ref_vary(schedules[s], REF_STORAGE_MIXED, s));
    assert_int_equal(mismatches, 0);
}

static void default_choices_match_with_each_rule(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_context(NULL);
    int mismatches = 0;
    for (uint32_t rule = 0; rule < REF_RULES; rule++)
        mismatches += count_mismatches(
            ctx, NULL, &ref_heat,
            ref_uniform_config(VXS_SCHEDULE_AUTO, VXS_STORAGE_AUTO, VXS_FLOAT32, rule));
    assert_int_equal(mismatches, 0);
}

// Past 2^21 voxels a shape gets a program of its own.
static void large_odd_volumes_match(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_image = 2048));
    skip_on_an_interpreter(ctx);
    int mismatches = 0;
    for (unsigned n = 0; n < SCHEDULES * STORAGES; n++) {
        const uint32_t storage = storages[n % STORAGES];
        ref_config config = ref_vary(schedules[n / STORAGES], storage, REF_TYPES * n);
        memcpy(config.size, (uint32_t[]){131, 127, 129}, sizeof config.size);
        config.layout = storage == VXS_STORAGE_IMAGE ? VXS_LAYOUT_TILED : VXS_LAYOUT_BUFFER;
        config.steps = 2;
        mismatches += count_mismatch(ctx, &ref_upwind, config);
    }
    assert_int_equal(mismatches, 0);
}

static void large_slices_of_an_image_match_when_swept_in_bands(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    skip_on_an_interpreter(ctx);
    ref_config config = ref_vary(VXS_SCHEDULE_VECTOR, VXS_STORAGE_IMAGE, 0);
    memcpy(config.size, (uint32_t[]){131, 515, 33}, sizeof config.size);
    config.steps = 1;
    assert_int_equal(count_mismatch(ctx, &ref_upwind, config), 0);
}

static void sampling_between_infinities_is_infinite(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_source("stencil shift(inout float u) {"
                                        "u = vxs_sample(u, (float3)(vxs_pos.x + 0.5f, 0, 0)); }");
    vxs_volume *u = make_buffer(ctx, 4, 1, 1);
    assert_ok(vxs_volume_write(u, NULL, (float[]){INFINITY, INFINITY, 1, 2}));
    assert_ok(vxs_kernel_run(make_kernel(ctx, "shift", u), 1));
    assert_memory_equal(read_all(u), ((float[]){INFINITY, INFINITY, 1.5f, 2}), sizeof(float[4]));
}

static void assert_group_limit_holds(uint64_t max_group)
{
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_group = max_group));
    assert_int_equal(vxs_context_device(ctx)->max_group, max_group);
    int mismatches = 0;
    for (unsigned s = 0; s < SCHEDULES; s++) {
        const ref_config config = ref_vary(schedules[s], VXS_STORAGE_BUFFER, 0);
        mismatches += count_mismatches(ctx, NULL, &ref_upwind, config);

        vxs_kernel *kernel = make_kernel(ctx, "upwind", make_buffer(ctx, 100, 50, 20));
        assert_ok(vxs_kernel_set_floats(kernel, "wind", (float[]){0, 0, 0}, 3));
        assert_ok(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.schedule = schedules[s])));
        assert_ok(vxs_kernel_plan(kernel, 1, NULL));
        const uint32_t *group = vxs_kernel_stage(kernel, 0)->group;
        assert_in_range(group[0] * group[1] * group[2], 1, max_group);
    }
    mismatches += count_mismatch(ctx, &ref_plain, ref_vary(0, VXS_STORAGE_BUFFER, 0));
    assert_int_equal(mismatches, 0);
}

static void groups_of_twelve_match(void **state)
{
    (void)state;
    skip_unless_full();
    assert_group_limit_holds(12);
}

static void groups_of_one_match(void **state)
{
    (void)state;
    assert_group_limit_holds(1);
}

static void checked_mode_keeps_the_bits(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_context(NULL);
    ref_config config = ref_vary(VXS_SCHEDULE_AUTO, VXS_STORAGE_AUTO, 0);
    config.checked = 1;
    assert_int_equal(count_mismatches(ctx, NULL, &ref_promised, config), 0);
    assert_int_equal(count_mismatches(ctx, NULL, &ref_planar, config), 0);
}

typedef struct worker {
    pthread_t thread;
    vxs_context *ctx;
    ref_config config;
    int mismatches;
} worker;

static void *sweep_upwind(void *argument)
{
    worker *w = argument;
    w->mismatches = count_mismatches(w->ctx, NULL, &ref_upwind, w->config);
    return NULL;
}

// Both want the same program at once, and then run it with different arguments.
static void two_threads_share_a_context(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    assert_ok(vxs_context_load_source(ctx, ref_upwind.name, ref_upwind.source));
    worker workers[2];
    for (size_t i = 0; i < REF_COUNT(workers); i++) {
        workers[i] = (worker){.ctx = ctx, .config = ref_vary(0, VXS_STORAGE_BUFFER, 0)};
        workers[i].config.seed += i;
        assert_int_equal(pthread_create(&workers[i].thread, NULL, sweep_upwind, &workers[i]), 0);
    }
    for (size_t i = 0; i < REF_COUNT(workers); i++)
        pthread_join(workers[i].thread, NULL);
    assert_int_equal(workers[0].mismatches + workers[1].mismatches, 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(every_type_channel_count_and_rule_in_buffers),
        TEST(every_type_channel_count_and_rule_in_images),
        TEST(images_and_buffers_mix_in_one_stencil),
        TEST(default_choices_match_with_each_rule),
        TEST(large_odd_volumes_match),
        TEST(large_slices_of_an_image_match_when_swept_in_bands),
        TEST(sampling_between_infinities_is_infinite),
        TEST(groups_of_twelve_match),
        TEST(groups_of_one_match),
        TEST(checked_mode_keeps_the_bits),
        TEST(two_threads_share_a_context),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
