// A kernel keeps its plan between calls. Whatever changes in between must still take effect.
#include "../common/device.h"
#include "runtime/planner/plan.h"

#include <voxslab/ops.h>

enum {
    SIDE = 8,
    NZ = 32,
    SLICE_VOXELS = SIDE * SIDE,
    SLICE = SLICE_VOXELS * 4,
    BYTES = SLICE * NZ
};

static const char source[] =
    "stencil shift(inout float u) { u = u(0,0,1); }\n"
    "stencil scale(inout float u, constant float *table, float by) { u = table[0] * u + by; }\n"
    "kernel void plain(global float *u) { if (all(vxs_pos == 0)) u[0] += 0.0f; }\n";

static vxs_context *open_limited(const vxs_context_desc *limits)
{
    return with_source(open_context(limits), source);
}

static vxs_volume *make_ramp(vxs_context *ctx, uint32_t nz, uint32_t storage)
{
    vxs_volume *vol =
        make_volume(ctx, VXS_VOLUME_DESC(.nx = SIDE, .ny = SIDE, .nz = nz, .storage = storage,
                                         .boundary = {0, 0, VXS_BOUNDARY_WRAP}));
    fill_with_ramp(vol);
    return vol;
}

// Runs the kernel, and says whether it planned anew. Planning overwrites the zero that is set here.
static bool plans_again(vxs_kernel *kernel, uint64_t steps)
{
    vxs_run_volume *first = kernel->pipeline.plan->volumes;
    first->as_whole.volume_nz = 0;
    assert_ok(vxs_kernel_run(kernel, steps));
    return first->as_whole.volume_nz != 0;
}

static const uint64_t placements[][2] = {{0, 0}, {12 * SLICE, 0}, {0, BYTES / 2}};

static vxs_context *open_placed(size_t i)
{
    return open_limited(
        VXS_CONTEXT_DESC(.max_alloc = placements[i][0], .max_memory = placements[i][1]));
}

static void new_values_need_no_new_plan(void **state)
{
    (void)state;
    for (size_t i = 0; i < REF_COUNT(placements); i++) {
        vxs_context *ctx = open_placed(i);
        vxs_volume *u = make_ramp(ctx, NZ, VXS_STORAGE_BUFFER);
        vxs_kernel *kernel = make_kernel(ctx, "scale", u);
        assert_ok(vxs_kernel_set_floats(kernel, "table", (float[]){2}, 1));
        assert_ok(vxs_kernel_set_float(kernel, "by", 1));
        assert_ok(vxs_kernel_run(kernel, 1));
        assert_int_equal(vxs_volume_describe(u)->placement, i);
        assert_ok(vxs_kernel_set_floats(kernel, "table", (float[]){3}, 1));
        assert_ok(vxs_kernel_set_float(kernel, "by", 5));
        assert_false(plans_again(kernel, 1));
        assert_ramp(u, 6, 8);
    }
}

static void a_new_boundary_takes_effect(void **state)
{
    (void)state;
    skip_unless_full();
    for (size_t i = 0; i < REF_COUNT(placements); i++) {
        vxs_context *ctx = open_placed(i);
        vxs_volume *u = make_ramp(ctx, NZ, VXS_STORAGE_BUFFER);
        vxs_kernel *kernel = make_kernel(ctx, "shift", u);
        assert_ok(vxs_kernel_run(kernel, 1));
        assert_same(voxel(u, 1, 0, NZ - 1), 1);
        assert_ok(vxs_volume_set_boundary(u, 0, 0, VXS_BOUNDARY_CONSTANT, -1));
        assert_true(plans_again(kernel, 1));
        assert_ok(vxs_volume_set_boundary(u, 0, 0, VXS_BOUNDARY_CONSTANT, -2));
        assert_false(plans_again(kernel, 1));
        assert_same(voxel(u, 1, 0, NZ - 2), -1);
        assert_same(voxel(u, 1, 0, NZ - 1), -2);
    }
}

static void halos_follow_a_write_between_runs(void **state)
{
    (void)state;
    vxs_context *ctx = open_placed(VXS_PLACEMENT_SPLIT);
    vxs_volume *u = make_ramp(ctx, NZ, VXS_STORAGE_BUFFER);
    vxs_kernel *kernel = make_kernel(ctx, "shift", u);
    assert_ok(vxs_kernel_run(kernel, 1));
    const uint32_t seam = vxs_volume_slab(u, 1)->first_slice;
    assert_ok(vxs_volume_set(u, 0, 0, seam, 0, -7));
    assert_false(plans_again(kernel, 1));
    assert_same(voxel(u, 0, 0, seam - 1), -7);
}

static void other_volumes_options_and_steps_take_effect(void **state)
{
    (void)state;
    vxs_context *ctx = open_limited(NULL);
    vxs_volume *a = make_ramp(ctx, NZ, VXS_STORAGE_BUFFER),
               *b = make_ramp(ctx, 3, VXS_STORAGE_BUFFER);
    vxs_kernel *kernel = make_kernel(ctx, "shift", a);
    assert_ok(vxs_kernel_run(kernel, 1));
    assert_ok(vxs_kernel_set_volume(kernel, "u", b));
    assert_ok(vxs_kernel_run(kernel, 1));
    assert_same(voxel(b, 0, 0, 2), 0);
    assert_ok(vxs_kernel_set_volume(kernel, "u", a));
    assert_ok(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.fuse = 2)));
    assert_ok(vxs_kernel_run(kernel, 1));
    assert_int_equal(vxs_kernel_stage(kernel, 0)->fuse, 1);
    assert_ok(vxs_kernel_run(kernel, 10));
    assert_int_equal(vxs_kernel_stage(kernel, 0)->fuse, 2);
    assert_false(plans_again(kernel, NZ - 12));
    assert_ramp(a, 1, 0);
}

static void a_volume_that_was_moved_out_comes_back(void **state)
{
    (void)state;
    vxs_context *ctx = open_limited(VXS_CONTEXT_DESC(.max_memory = 2 * BYTES));
    vxs_volume *volumes[2];
    vxs_kernel *kernels[2];
    for (int i = 0; i < 2; i++)
        kernels[i] = make_kernel(ctx, "shift", volumes[i] = make_ramp(ctx, NZ, VXS_STORAGE_BUFFER));
    for (int turn = 0; turn < 4; turn++) {
        assert_ok(vxs_kernel_run(kernels[turn % 2], NZ / 2));
        assert_int_equal(vxs_volume_describe(volumes[1 - turn % 2])->placement,
                         VXS_PLACEMENT_STREAMED);
    }
    assert_ramp(volumes[0], 1, 0);
    assert_ramp(volumes[1], 1, 0);
}

// The plain kernel and the conversion both copy with the same built-in stencil.
static void a_plain_kernel_leaves_the_plan_of_a_conversion_alone(void **state)
{
    (void)state;
    vxs_context *ctx = open_limited(NULL);
    skip_without_images(ctx);
    vxs_volume *from = make_ramp(ctx, NZ, VXS_STORAGE_BUFFER),
               *to = make_buffer(ctx, SIDE, SIDE, NZ);
    vxs_kernel *plain = make_kernel(ctx, "plain", make_ramp(ctx, 2, VXS_STORAGE_IMAGE));
    for (int turn = 0; turn < 2; turn++) {
        assert_ok(vxs_kernel_run(plain, 1));
        assert_ok(vxs_volume_set(to, 0, 0, NZ - 1, 0, -1));
        assert_ok(vxs_op_convert(from, to));
        assert_ramp(to, 1, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(new_values_need_no_new_plan),
        TEST(a_new_boundary_takes_effect),
        TEST(halos_follow_a_write_between_runs),
        TEST(other_volumes_options_and_steps_take_effect),
        TEST(a_volume_that_was_moved_out_comes_back),
        TEST(a_plain_kernel_leaves_the_plan_of_a_conversion_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
