// Launches, runs, bytes and time by kernel.
#include "../common/device.h"

enum { NX = 30, NY = 16, NZ = 8, VOXELS = NX * NY * NZ, BYTES = VOXELS * 4 };

static const char source[] =
    "stencil shift(inout float u) { u = u(0,0,1); }\n"
    "stencil pair(in float u, out float2 v) { v = u; }\n"
    "kernel void first(global float *u) { if (get_global_id(0) == 0) u[0] = 1.0f; }\n";

static vxs_context *open_timed(void)
{
    return with_source(open_context(VXS_CONTEXT_DESC(.profile = 1)), source);
}

static const vxs_profile_info *entry_at(vxs_context *ctx, size_t index, const char *name)
{
    const vxs_profile_info *entry = vxs_context_profile(ctx, index);
    assert_non_null(entry);
    assert_string_equal(entry->name, name);
    return entry;
}

static void a_sequence_is_counted_by_member(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_timed();
    vxs_kernel *kernel = make_kernel(ctx, "shift*2,pair,shift", make_buffer(ctx, NX, NY, NZ));
    vxs_volume *v = make_volume(
        ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .channels = 2, .type = VXS_UINT8));
    assert_ok(vxs_kernel_set_volume(kernel, "v", v));
    assert_ok(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.fuse = 1)));
    assert_ok(vxs_kernel_run(kernel, 20));
    vxs_kernel_destroy(kernel);

    const vxs_profile_info *shift = entry_at(ctx, 0, "test:shift");
    assert_int_equal(shift->launches, 60);
    assert_int_equal(shift->runs, 60);
    assert_int_equal(shift->voxels, 60 * VOXELS);
    assert_int_equal(shift->bytes, 60 * 2 * BYTES);
    assert_true(shift->seconds > 0);
    const vxs_profile_info *pair = entry_at(ctx, 1, "test:pair");
    assert_int_equal(pair->launches, 20);
    assert_int_equal(pair->bytes, 20 * (BYTES + 2 * VOXELS));
    assert_true(pair->seconds > 0);
    assert_null(vxs_context_profile(ctx, 2));
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_LAUNCHES), 80);
}

static void preparing_does_not_count(void **state)
{
    (void)state;
    vxs_context *ctx = open_timed();
    vxs_kernel *shift = make_kernel(ctx, "shift", make_buffer(ctx, NX, NY, NZ));
    assert_ok(vxs_kernel_prepare(shift, 7));
    assert_null(vxs_context_profile(ctx, 0));
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_LAUNCHES), 0);
    assert_null(vxs_context_profile(NULL, 0));
}

static void a_fused_launch_counts_all_its_runs(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_with_source(source);
    vxs_kernel *shift = make_kernel(ctx, "shift", make_buffer(ctx, NX, NY, NZ));
    assert_ok(vxs_kernel_configure(shift, VXS_KERNEL_DESC(.fuse = 2)));
    assert_ok(vxs_kernel_run(shift, 7));
    const uint64_t launches = vxs_kernel_stage(shift, 0)->fuse == 2 ? 4 : 7;
    const vxs_profile_info *entry = entry_at(ctx, 0, "test:shift");
    assert_int_equal(entry->launches, launches);
    assert_int_equal(entry->runs, 7);
    assert_int_equal(entry->voxels, 7 * VOXELS);
    assert_int_equal(entry->bytes, launches * 2 * BYTES);
    assert_true(entry->seconds == 0); // It was not asked for.
}

static void the_librarys_own_copies_are_named(void **state)
{
    (void)state;
    vxs_context *ctx = open_timed();
    vxs_volume *padded = make_buffer(ctx, NX, NY, NZ);
    fill_with_ramp(padded);
    assert_ok(vxs_kernel_run(make_kernel(ctx, "first", padded), 3));
    assert_int_equal(entry_at(ctx, 0, "voxslab:copy")->launches, 1);
    assert_int_equal(entry_at(ctx, 1, "test:first")->runs, 3);
}

static void entries_outlive_a_reload(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.profile = 1));
    assert_ok(vxs_context_load(ctx, write_file("a.cl", "stencil f(inout float u) { u += 1; }")));
    vxs_volume *u = make_buffer(ctx, NX, NY, NZ);
    vxs_kernel *f = make_kernel(ctx, "f", u);
    assert_ok(vxs_kernel_run(f, 2));
    write_file("a.cl", "stencil f(inout float u) { u += 10; }");
    assert_ok(vxs_context_reload(ctx, NULL));
    assert_ok(vxs_kernel_run(f, 3));
    assert_same(voxel(u, 0, 0, 0), 32);
    assert_int_equal(entry_at(ctx, 0, "a:f")->runs, 5);
    assert_null(vxs_context_profile(ctx, 1));
}

// Kernels point at their entries, and the library's own are those of a file "voxslab".
static void unloading_spares_the_entries_of_others(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    assert_ok(vxs_context_load_source(ctx, "a:b", source));
    assert_ok(vxs_context_load_source(ctx, "a", "stencil f(inout float u) { u += 1; }"));
    assert_ok(vxs_context_load_source(ctx, "voxslab", "stencil g(inout float u) { u += 1; }"));
    vxs_volume *u = make_buffer(ctx, NX, NY, NZ);
    fill_with_ramp(u);
    vxs_kernel *f = make_kernel(ctx, "f", u), *first = make_kernel(ctx, "first", u);
    assert_ok(vxs_kernel_run(first, 1));
    assert_ok(vxs_kernel_run(f, 1));
    vxs_kernel_destroy(f);
    entry_at(ctx, 2, "a:f");

    assert_ok(vxs_context_unload(ctx, "a"));
    assert_ok(vxs_context_unload(ctx, "voxslab"));
    entry_at(ctx, 0, "voxslab:copy");
    assert_null(vxs_context_profile(ctx, 2));
    assert_ok(vxs_kernel_run(first, 1));
    assert_int_equal(entry_at(ctx, 1, "a:b:first")->runs, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_sequence_is_counted_by_member),    TEST(preparing_does_not_count),
        TEST(a_fused_launch_counts_all_its_runs), TEST(the_librarys_own_copies_are_named),
        TEST(entries_outlive_a_reload),           TEST(unloading_spares_the_entries_of_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
