// Fused steps against the reference, and against single steps.
#include <stdio.h>
#include <string.h>

#include "../common/notes.h"
#include "fused.h"

// A leftover step needs a program of its own, and so do thin volumes. To compile less, only one
// case has a leftover step, and only one has thin volumes.
static void rows_match_the_reference(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *native = open_context(NULL);
    vxs_context *narrow = open_context(VXS_CONTEXT_DESC(.max_image = REF_TILED_LIMIT));
    if (vxs_context_device(native)->type != VXS_DEVICE_CPU)
        skip_because("a GPU's local memory may not hold the rows of every case");
    const ref_case *test;
    ref_config config;
    int mismatches = 0;
    for (unsigned i = 0; (test = ref_fused_get(i, VXS_SCHEDULE_ROWS, &config)); i++) {
        // With 32 KiB, as on rusticl, the widest cases rightly fall back to single steps.
        config.must_fuse = vxs_context_device(native)->local_memory > 32 << 10;
        if (test != &ref_repeated)
            config.steps = 2 * config.fuse;
        mismatches += count_sweep(native, test, &config, &ref_spanning_shapes);
        if (test == &ref_upwind && config.volumes[0].storage == VXS_STORAGE_IMAGE)
            mismatches += count_mismatches(native, narrow, test, config);
    }
    assert_int_equal(mismatches, 0);
}

// Small groups make small tiles, so that a small volume has several.
static int count_tiles_mismatch(const ref_case *test, ref_config config)
{
    memcpy(config.size, (uint32_t[]){37, 29, 9}, sizeof config.size);
    config.steps = 2 * config.fuse;
    return count_mismatch(open_context(VXS_CONTEXT_DESC(.max_group = 16)), test, config);
}

// A reflected halo that is evolved like the rest is right for symmetric stencils only.
static void tiles_reflect_an_upwind_stencil(void **state)
{
    (void)state;
    skip_unless_full();
    ref_config config = ref_uniform_config(VXS_SCHEDULE_VECTOR, VXS_STORAGE_BUFFER, VXS_FLOAT32,
                                           VXS_BOUNDARY_REFLECT);
    config.fuse = 2;
    config.must_fuse = true;
    assert_int_equal(count_tiles_mismatch(&ref_upwind, config), 0);
}

// A CPU's driver compiles tiles slowly. On a GPU, `voxslab info --selftest` has all the cases.
static void tiles_know_position_and_step_in_a_half_image(void **state)
{
    (void)state;
    skip_unless_full();
    const ref_config config = ref_vary_fused(VXS_SCHEDULE_VECTOR, VXS_STORAGE_IMAGE, 1, 2);
    assert_int_equal(count_tiles_mismatch(&ref_position, config), 0);
}

static const char drift_source[] =
    "stencil drift(inout float u)\n"
    "{ u = 0.5f * u(-1,0,1) + 0.25f * u(0,1,0) + (float)(vxs_step % 5u); }\n";

// The voxels after a run of `first` steps and one of `second`.
static const float *drift(vxs_context *ctx, uint32_t fuse, uint64_t first, uint64_t second)
{
    vxs_volume *u = make_buffer(ctx, 17, 13, 5);
    fill_with_ramp(u);
    vxs_kernel *kernel = make_kernel(ctx, "drift", u);
    assert_ok(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.fuse = fuse, .tune = VXS_TUNE_OFF)));
    assert_ok(vxs_kernel_run(kernel, first));
    assert_int_equal(vxs_kernel_stage(kernel, 0)->fuse, first < fuse ? first : fuse);
    assert_ok(vxs_kernel_run(kernel, second));
    assert_int_equal(vxs_kernel_step(kernel), first + second);
    return read_all(u);
}

static void any_split_of_any_count_equals_single_steps(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_source(drift_source);
    for (uint64_t steps = 1; steps <= 8; steps++) {
        const float *want = drift(ctx, 1, steps, 0);
        for (uint64_t first = 1; first <= steps; first++)
            assert_memory_equal(drift(ctx, 3, first, steps - first), want,
                                sizeof(float[5][13][17]));
    }
}

static void expect_unfused(vxs_kernel *kernel, const vxs_kernel_desc *options, const char *reason)
{
    assert_ok(vxs_kernel_configure(kernel, options));
    assert_ok(vxs_kernel_plan(kernel, 8, NULL));
    assert_int_equal(vxs_kernel_stage(kernel, 0)->fuse, 1);
    if (!note_after(reason))
        fail_msg("the log does not say \"%s\"", reason);
}

#define UNFUSED(name, reason)                                                                      \
    {                                                                                              \
        name, name ": steps are not fused, as " reason                                             \
    }

static void the_log_says_why_a_stencil_is_not_fused(void **state)
{
    (void)state;
    static const struct {
        const char *name, *note;
    } stencils[] = {
        UNFUSED("fill", "it has no inout volume"),
        UNFUSED("halve", "it uses printf, while, do, goto or a for"),
        UNFUSED("jump", "it runs the direct schedule"),
        UNFUSED("far", "its reach is over 2"),
    };
    vxs_context *ctx = open_with_notes(VXS_CONTEXT_DESC(.cache_dir = "off"));
    assert_ok(
        vxs_context_load_source(ctx, "test",
                                "stencil fill(out float u) { u = 1.0f; }\n"
                                "stencil halve(inout float u) { while (u > 1.0f) u *= 0.5f; }\n"
                                "stencil jump(inout float u) { u = u(vxs_pos.y,0,0); }\n"
                                "stencil far(inout float u) { u = u(3,0,0); }\n"
                                "stencil near(inout float u) { u = u(1,0,0); }\n"));
    vxs_volume *u = make_buffer(ctx, 16, 16, 16);
    for (size_t i = 0; i < REF_COUNT(stencils); i++)
        expect_unfused(make_kernel(ctx, stencils[i].name, u),
                       VXS_KERNEL_DESC(.schedule = VXS_SCHEDULE_VECTOR, .fuse = 2),
                       stencils[i].note);
    vxs_kernel *near = make_kernel(ctx, "near", u);
    if (vxs_context_device(ctx)->type == VXS_DEVICE_CPU) {
        expect_unfused(near, NULL, "near: steps are not fused, as the volume is too small");
    } else {
        assert_ok(vxs_kernel_plan(near, 8, NULL));
        assert_true(vxs_kernel_stage(near, 0)->fuse > 1);
    }
}

static void without_room_for_second_copies_steps_are_single(void **state)
{
    (void)state;
    const uint64_t volume_bytes = sizeof(float[16][16][16]);
    vxs_context *ctx = open_with_notes(VXS_CONTEXT_DESC(.max_memory = volume_bytes * 7 / 2));
    assert_ok(vxs_context_load_source(ctx, "test", ref_ripple.source));
    vxs_kernel *kernel = make_kernel(ctx, "ripple", make_buffer(ctx, 16, 16, 16));
    assert_ok(vxs_kernel_set_volume(kernel, "previous", make_buffer(ctx, 16, 16, 16)));
    expect_unfused(kernel, VXS_KERNEL_DESC(.fuse = 2), "not fused, as there is no room");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(rows_match_the_reference),
        TEST(tiles_reflect_an_upwind_stencil),
        TEST(tiles_know_position_and_step_in_a_half_image),
        TEST(any_split_of_any_count_equals_single_steps),
        TEST(the_log_says_why_a_stencil_is_not_fused),
        TEST(without_room_for_second_copies_steps_are_single),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
