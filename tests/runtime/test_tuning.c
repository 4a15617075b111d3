// Tuning. Which candidate wins depends on the clock, so no test expects a particular one.
#include <stdio.h>

#include "../common/notes.h"

static bool has_tuned(vxs_context *ctx)
{
    return vxs_context_count(ctx, VXS_COUNT_TUNING_MICROSECONDS) > 0;
}

static ref_config tuned(uint32_t tune, uint32_t fuse)
{
    ref_config config = ref_uniform_config(VXS_SCHEDULE_AUTO, VXS_STORAGE_BUFFER, VXS_FLOAT32,
                                           VXS_BOUNDARY_REFLECT);
    config.tune = tune;
    config.fuse = fuse;
    config.steps = 2;
    return config;
}

static void expect_reference_after_tuning(const ref_case *test, uint32_t fuse)
{
    vxs_context *ctx = open_with_notes(VXS_CONTEXT_DESC(.cache_dir = "off"));
    assert_int_equal(count_mismatch(ctx, test, tuned(VXS_TUNE_THOROUGH, fuse)), 0);
    assert_non_null(note_after("the fastest of "));
}

// Single steps write `previous` in place, and fused ones do not. Both kinds are timed.
static void tuning_keeps_a_volume_that_is_stepped_in_place(void **state)
{
    (void)state;
    skip_unless_full();
    expect_reference_after_tuning(&ref_ripple, 0);
}

static void tuning_keeps_inputs_outputs_and_the_step(void **state)
{
    (void)state;
    expect_reference_after_tuning(&ref_forced, 2);
}

// `previous` is stepped in place unless steps are fused, and `u` has a halo.
static float *step_wave(const vxs_context_desc *limits, uint32_t tune, uint32_t placement)
{
    vxs_context *ctx = open_context(limits);
    assert_ok(vxs_context_load_source(
        ctx, "test",
        "stencil wave(inout float u, inout float previous) {\n"
        "    const float next = u(0,0,-1) + u(0,0,1) - previous; previous = u; u = next; }"));
    vxs_volume *u = make_buffer(ctx, 16, 4, 40), *previous = make_buffer(ctx, 16, 4, 40);
    fill_with_ramp(u);
    vxs_kernel *kernel = make_kernel(ctx, "wave", u);
    assert_ok(vxs_kernel_set_volume(kernel, "previous", previous));
    assert_ok(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.fuse = 2, .tune = tune)));
    assert_ok(vxs_kernel_run(kernel, 5));
    assert_int_equal(vxs_volume_describe(u)->placement, placement);
    assert_int_equal(has_tuned(ctx), tune != VXS_TUNE_OFF);
    return read_all(u);
}

static void slabs_are_tuned_without_changing_a_voxel(void **state)
{
    (void)state;
    skip_unless_full();
    const uint64_t slice = sizeof(float) * 16 * 4;
    const float *whole = step_wave(NULL, VXS_TUNE_OFF, VXS_PLACEMENT_WHOLE);
    assert_memory_equal(step_wave(VXS_CONTEXT_DESC(.cache_dir = "off", .max_alloc = 14 * slice),
                                  VXS_TUNE_THOROUGH, VXS_PLACEMENT_SPLIT),
                        whole, 40 * slice);
    assert_memory_equal(step_wave(VXS_CONTEXT_DESC(.cache_dir = "off", .max_memory = 100 * slice),
                                  VXS_TUNE_THOROUGH, VXS_PLACEMENT_STREAMED),
                        whole, 40 * slice);
}

// A new context that has run the same job, and got the right voxels.
static vxs_context *start(const char *folder, uint32_t tune, uint32_t nz)
{
    vxs_context *ctx = open_with_notes(VXS_CONTEXT_DESC(.cache_dir = folder));
    ref_config config = tuned(tune, 2);
    config.size[2] = nz;
    assert_int_equal(count_mismatch(ctx, &ref_forced, config), 0);
    return ctx;
}

static void the_winner_is_remembered_for_its_shape_unless_tuning_is_off(void **state)
{
    (void)state;
    const char *folder = temp_path("cache");
    assert_true(has_tuned(start(folder, VXS_TUNE_THOROUGH, 5)));
    assert_non_null(note_after("the fastest of "));
    char winner[512];
    snprintf(winner, sizeof winner, "%s", note_after(" is "));

    const uint32_t modes[] = {VXS_TUNE_AUTO, VXS_TUNE_THOROUGH};
    for (size_t i = 0; i < REF_COUNT(modes); i++) {
        assert_false(has_tuned(start(folder, modes[i], 5)));
        assert_non_null(note_after("timed before is "));
        assert_string_equal(note_after("timed before is "), winner);
    }
    assert_false(has_tuned(start(folder, VXS_TUNE_OFF, 5)));
    assert_null(note_after("the fastest of "));
    assert_false(has_tuned(start(folder, VXS_TUNE_AUTO, 6)));
    assert_null(note_after("the fastest of "));
}

static int cancel(void *user, uint64_t steps_done, uint64_t steps)
{
    (void)user, (void)steps_done, (void)steps;
    return 1;
}

// Tuning comes before the first step, so a long job need not be run to its end.
static bool long_job_tunes(uint32_t tune)
{
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.cache_dir = "off"));
    assert_ok(vxs_context_load_source(ctx, "test", "stencil add(inout float u) { u += 1.0f; }"));
    vxs_volume *u = make_buffer(ctx, 16, 16, 16);
    fill_with_ramp(u);
    vxs_kernel *kernel = make_kernel(ctx, "add", u);
    assert_ok(
        vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.fuse = 1, .tune = tune, .progress = cancel)));
    assert_int_equal(vxs_kernel_run(kernel, 1000000000), VXS_ERR_CANCELLED);

    // Timings are not counted, and the copy that they borrowed is returned.
    const uint32_t steps = vxs_kernel_step(kernel);
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_LAUNCHES), steps);
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), vxs_volume_describe(u)->bytes);
    assert_ramp(u, 1, (float)steps);
    return has_tuned(ctx);
}

static void a_long_job_is_tuned_unless_tuning_is_off(void **state)
{
    (void)state;
    assert_true(long_job_tunes(VXS_TUNE_AUTO));
    assert_false(long_job_tunes(VXS_TUNE_OFF));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(tuning_keeps_a_volume_that_is_stepped_in_place),
        TEST(tuning_keeps_inputs_outputs_and_the_step),
        TEST(slabs_are_tuned_without_changing_a_voxel),
        TEST(the_winner_is_remembered_for_its_shape_unless_tuning_is_off),
        TEST(a_long_job_is_tuned_unless_tuning_is_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
