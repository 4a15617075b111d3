// Where volumes go, what moves them, and what is refused.
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "rungs.h"

enum { SIDE = 8, NZ = 64, SLICE = SIDE * SIDE * 4, BYTES = SLICE * NZ };

static const char source[] =
    "stencil shift(inout float u) { u = u(0,0,1); }\n"
    "stencil twice(inout float u) { u *= 2.0f; }\n"
    "stencil flip(inout float u) { u = vxs_at(u, (int3)(vxs_pos.xy, vxs_size.z - 1 - vxs_pos.z)); "
    "}\n"
    "stencil far(inout float u) { u = u(0,0,9); }\n"
    "reach(1) stencil cheat(inout float u) { u = vxs_at(u, vxs_pos + (int3)(0,0,30)); }\n"
    "kernel void plain(global float *u) { u[0] = 1.0f; }\n";

static vxs_context *open_limited(const vxs_context_desc *limits)
{
    return with_source(open_context(limits), source);
}

static vxs_volume *make_ramp(vxs_context *ctx, uint32_t storage)
{
    vxs_volume *vol =
        make_volume(ctx, VXS_VOLUME_DESC(.nx = SIDE, .ny = SIDE, .nz = NZ, .storage = storage,
                                         .boundary = {0, 0, VXS_BOUNDARY_WRAP}, .label = "ramp"));
    fill_with_ramp(vol);
    return vol;
}

static uint32_t placement_of(const vxs_volume *vol)
{
    return vxs_volume_describe(vol)->placement;
}

static void slabs_cover_the_volume_within_the_limit(void **state)
{
    (void)state;
    vxs_context *ctx = open_limited(VXS_CONTEXT_DESC(.max_alloc = 20 * SLICE));
    vxs_volume *vol = make_ramp(ctx, VXS_STORAGE_AUTO);
    assert_int_equal(placement_of(vol), VXS_PLACEMENT_SPLIT);
    uint32_t count = 0, z = 0;
    uint64_t bytes = 0;
    for (const vxs_slab_info *slab; (slab = vxs_volume_slab(vol, count)); count++) {
        assert_int_equal(slab->first_slice, z);
        assert_in_range(slab->bytes, slab->slice_count * SLICE, 20 * SLICE);
        z += slab->slice_count;
        bytes += slab->bytes;
    }
    assert_int_equal(z, NZ);
    assert_int_equal(count, vxs_volume_describe(vol)->slabs);
    assert_int_equal(bytes, vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES));
    vxs_volume_destroy(vol);
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), 0);
}

static void the_host_copy_works_on_every_placement(void **state)
{
    (void)state;
    const vxs_context_desc limits[] = {*VXS_CONTEXT_DESC(.max_alloc = 20 * SLICE),
                                       *VXS_CONTEXT_DESC(.max_memory = BYTES / 2)};
    for (size_t i = 0; i < REF_COUNT(limits); i++) {
        vxs_context *ctx = open_limited(&limits[i]);
        vxs_volume *vol = make_ramp(ctx, VXS_STORAGE_AUTO);
        float *data;
        assert_ok(vxs_volume_set(vol, 1, 2, 0, 0, -5));
        assert_ok(vxs_kernel_run(make_kernel(ctx, "shift", vol), 1));
        assert_same(voxel(vol, 1, 2, NZ - 1), -5);
        assert_ok(vxs_volume_begin_download(vol));
        assert_ok(vxs_volume_wait(vol, &data));
        assert_same(data[3], SIDE * SIDE + 3);
        data[vxs_volume_index(vol, 0, 0, 40)] = -7;
        assert_ok(vxs_volume_begin_upload(vol));
        assert_ok(vxs_kernel_run(make_kernel(ctx, "shift", vol), 40));
        assert_same(voxel(vol, 0, 0, 0), -7);
    }
}

static void a_texture_splits_past_the_image_limit(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_image = 64));
    skip_without_images(ctx);
    vxs_volume *texture;
    assert_ok(vxs_texture_create(ctx, 17, 17, 17, &texture));
    const vxs_volume_info *info = vxs_volume_describe(texture);
    assert_true(info->slabs > 1 && info->layout == VXS_LAYOUT_TILED && info->image_height <= 64);
    fill_with_ramp(texture);
    assert_ramp(texture, 1, 0);
}

static void idle_volumes_make_way_and_come_back(void **state)
{
    (void)state;
    vxs_context *ctx = open_limited(VXS_CONTEXT_DESC(.max_memory = 2 * BYTES));
    vxs_volume *a = make_ramp(ctx, VXS_STORAGE_AUTO), *b = make_ramp(ctx, VXS_STORAGE_AUTO);
    for (int turn = 0; turn < 4; turn++) {
        vxs_volume *busy = turn % 2 ? b : a, *idle = turn % 2 ? a : b;
        assert_ok(vxs_kernel_run(make_kernel(ctx, "shift", busy), NZ / 2));
        assert_int_equal(placement_of(busy), VXS_PLACEMENT_WHOLE);
        assert_int_equal(placement_of(idle), VXS_PLACEMENT_STREAMED);
        assert_in_range(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), 0, 2 * BYTES);
    }
    assert_ramp(a, 1, 0);
    assert_ramp(b, 1, 0);
}

static void planning_places_empty_volumes_and_moves_no_values(void **state)
{
    (void)state;
    vxs_context *ctx = open_limited(VXS_CONTEXT_DESC(.max_memory = BYTES));
    vxs_volume *vol = make_buffer(ctx, SIDE, SIDE, NZ);
    uint64_t bytes;
    assert_ok(vxs_kernel_plan(make_kernel(ctx, "shift", vol), 100, &bytes));
    assert_int_equal(placement_of(vol), VXS_PLACEMENT_STREAMED);
    assert_in_range(bytes, 1, BYTES);
    fill_with_ramp(vol);
    assert_ok(vxs_kernel_plan(make_kernel(ctx, "twice", vol), 100, &bytes));
    assert_int_equal(placement_of(vol), VXS_PLACEMENT_STREAMED);
    assert_int_equal(bytes, BYTES);
    assert_int_equal(uploaded_bytes(ctx), 0);
}

static void a_visit_does_several_steps(void **state)
{
    (void)state;
    enum { DEEP = 1024, STEPS = 32 };
    vxs_context *ctx = open_limited(VXS_CONTEXT_DESC(.max_memory = DEEP * SLICE / 4));
    assert_ok(vxs_kernel_run(make_kernel(ctx, "shift", make_buffer(ctx, SIDE, SIDE, DEEP)), STEPS));
    assert_in_range(downloaded_bytes(ctx), DEEP * SLICE, STEPS / 8 * DEEP * SLICE);
}

static void a_longer_reach_deepens_the_halo(void **state)
{
    (void)state;
    vxs_context *ctx = open_limited(VXS_CONTEXT_DESC(.max_alloc = 20 * SLICE));
    vxs_volume *vol = make_ramp(ctx, VXS_STORAGE_AUTO);
    assert_ok(vxs_kernel_run(make_kernel(ctx, "far", vol), NZ));
    assert_int_equal(vxs_volume_describe(vol)->halo, 9);
    assert_ramp(vol, 1, 0);
}

static void an_unknown_reach_turns_a_split_image_into_a_buffer(void **state)
{
    (void)state;
    vxs_context *ctx = open_limited(VXS_CONTEXT_DESC(.max_image = 16));
    skip_without_images(ctx);
    vxs_volume *vol = make_ramp(ctx, VXS_STORAGE_IMAGE);
    assert_int_equal(placement_of(vol), VXS_PLACEMENT_SPLIT);
    assert_ok(vxs_kernel_run(make_kernel(ctx, "flip", vol), 1));
    assert_int_equal(vxs_volume_describe(vol)->layout, VXS_LAYOUT_BUFFER);
    assert_same(voxel(vol, 3, 0, NZ - 1), 3);
}

static void what_cannot_be_split_is_refused_before_any_work(void **state)
{
    (void)state;
    vxs_context *ctx = open_limited(VXS_CONTEXT_DESC(.max_alloc = 12 * SLICE));
    vxs_volume *vol = make_ramp(ctx, VXS_STORAGE_AUTO), *none;
    assert_refused(vxs_kernel_run(make_kernel(ctx, "twice,flip", vol), 1), VXS_ERR_TOO_LARGE,
                   "'flip' reads 'u' at an unknown reach; promise one with reach()");
    assert_refused(vxs_kernel_run(make_kernel(ctx, "plain", vol), 1), VXS_ERR_TOO_LARGE,
                   "plain kernel");
    assert_refused(
        vxs_kernel_run(make_kernel(ctx, "far", vol), 1), VXS_ERR_TOO_LARGE,
        "a slab needs 19 slices for a reach of 9, and one allocation on this device holds 12");
    assert_ramp(vol, 1, 0);
    assert_refused(vxs_volume_create(ctx, VXS_VOLUME_DESC(.nx = 100, .ny = 100, .nz = 2), &none),
                   VXS_ERR_TOO_LARGE, "100x100x1 needs");
    assert_refused(vxs_volume_create(open_context(VXS_CONTEXT_DESC(.max_memory = SLICE - 1)),
                                     VXS_VOLUME_DESC(.nx = SIDE, .ny = SIDE, .nz = 2), &none),
                   VXS_ERR_TOO_LARGE, "for a slab of 1 slice");
    assert_refused(vxs_volume_create(open_context(NULL),
                                     VXS_VOLUME_DESC(.nx = 1000, .ny = 1000, .nz = 1 << 29), &none),
                   VXS_ERR_TOO_LARGE, "on the host");
}

static void a_broken_promise_is_reported_from_a_slab(void **state)
{
    (void)state;
    vxs_context *ctx = open_limited(VXS_CONTEXT_DESC(.max_alloc = 12 * SLICE));
    vxs_kernel *kernel = make_kernel(ctx, "cheat", make_ramp(ctx, VXS_STORAGE_AUTO));
    assert_ok(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.checked = 1)));
    assert_refused(vxs_kernel_run(kernel, 1), VXS_ERR_INVALID, "at offset (0,0,30)");
}

static void shares_follow_weights_and_then_memory(void **state)
{
    (void)state;
    const device_choice two = weighted_devices("31");
    vxs_context *ctx = open_limited(VXS_CONTEXT_DESC(.device = two.text));
    vxs_volume *vol = make_ramp(ctx, VXS_STORAGE_AUTO);
    assert_in_range(vxs_volume_slab(vol, 0)->slice_count, 47, 49);
    assert_ptr_not_equal(vxs_volume_slab(vol, 0)->device, vxs_volume_slab(vol, 1)->device);
    assert_ok(vxs_kernel_run(make_kernel(ctx, "shift", vol), NZ));
    assert_int_equal(vxs_context_profile(ctx, 0)->runs, NZ);
    assert_ramp(vol, 1, 0);

    ctx = open_limited(VXS_CONTEXT_DESC(.device = two.text, .max_memory = 44 * SLICE));
    assert_in_range(vxs_volume_slab(make_ramp(ctx, VXS_STORAGE_AUTO), 0)->slice_count, 33, 44);
}

static void devices_without_weights_are_timed(void **state)
{
    (void)state;
    device_choice two = weighted_devices("1");
    *strchr(two.text, '=') = '\0';
    const device_choice one = two;
    snprintf(two.text, sizeof two.text, "%.9s,%.9s", one.text, one.text);
    vxs_context *ctx = open_limited(VXS_CONTEXT_DESC(.device = two.text, .max_memory = 8 * BYTES));
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_LAUNCHES), 0);
    assert_int_equal(vxs_volume_describe(make_ramp(ctx, VXS_STORAGE_AUTO))->slabs, 2);
}

static void a_faulty_list_of_devices_is_refused(void **state)
{
    (void)state;
    vxs_context *ctx;
    assert_refused(vxs_context_create(VXS_CONTEXT_DESC(.device = "0=1,0"), &ctx), VXS_ERR_INVALID,
                   "'0' needs a positive weight");
    assert_refused(vxs_context_create(VXS_CONTEXT_DESC(.device = ",0"), &ctx), VXS_ERR_INVALID,
                   "empty place");
    assert_refused(vxs_context_create(VXS_CONTEXT_DESC(.device = "0=1,nonesuch=1"), &ctx),
                   VXS_ERR_NOT_FOUND, "'nonesuch'");
}

static void slabs_are_limited_in_number(void **state)
{
    (void)state;
    enum { MOST = 65536 };
    vxs_volume *vol;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_alloc = 1024));
    assert_refused(vxs_volume_create(ctx, VXS_VOLUME_DESC(.nx = 1, .nz = 40000000), &vol),
                   VXS_ERR_TOO_LARGE, "40000000 slices need more slabs than the limit of 65536");
    assert_int_equal(vxs_volume_describe(make_buffer(ctx, 256, 1, MOST))->slabs, MOST);
    assert_refused(vxs_volume_create(ctx, VXS_VOLUME_DESC(.nx = 256, .nz = MOST + 1), &vol),
                   VXS_ERR_TOO_LARGE, "more slabs than the limit");

    // Only the run's halo and second copy leave the slabs too thin.
    ctx = open_limited(VXS_CONTEXT_DESC(.max_memory = 6 * 1024));
    vol = make_buffer(ctx, 256, 1, MOST + 1);
    assert_refused(vxs_kernel_plan(make_kernel(ctx, "shift", vol), 1, NULL), VXS_ERR_TOO_LARGE,
                   "more slabs than the limit");
}

static void *run_once(void *kernel)
{
    return vxs_kernel_run(kernel, 1) == VXS_OK ? kernel : NULL;
}

static void another_thread_leaves_a_description_alone(void **state)
{
    (void)state;
    vxs_context *ctx = open_limited(VXS_CONTEXT_DESC(.max_memory = BYTES * 3 / 2));
    vxs_volume *mine = make_ramp(ctx, VXS_STORAGE_AUTO), *theirs = make_ramp(ctx, VXS_STORAGE_AUTO);
    const vxs_volume_info *info = vxs_volume_describe(mine);
    const vxs_slab_info *slab = vxs_volume_slab(mine, 0);
    vxs_kernel *on_theirs = make_kernel(ctx, "twice", theirs);
    pthread_t thread;
    void *has_run;
    assert_int_equal(pthread_create(&thread, NULL, run_once, on_theirs), 0);
    pthread_join(thread, &has_run);
    assert_non_null(has_run);
    assert_int_equal(info->placement, VXS_PLACEMENT_WHOLE);
    assert_int_equal(slab->slice_count, NZ);
    assert_int_equal(placement_of(mine), VXS_PLACEMENT_STREAMED);
    assert_null(vxs_volume_slab(mine, 0));

    // Calls from this thread, which asked for `info`, update it at once.
    assert_ok(vxs_kernel_run(make_kernel(ctx, "twice", mine), 1));
    assert_int_equal(info->placement, VXS_PLACEMENT_WHOLE);
    assert_ok(vxs_kernel_run(on_theirs, 1));
    assert_int_equal(info->placement, VXS_PLACEMENT_STREAMED);
    assert_ramp(mine, 2, 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(slabs_cover_the_volume_within_the_limit),
        TEST(the_host_copy_works_on_every_placement),
        TEST(a_texture_splits_past_the_image_limit),
        TEST(idle_volumes_make_way_and_come_back),
        TEST(another_thread_leaves_a_description_alone),
        TEST(planning_places_empty_volumes_and_moves_no_values),
        TEST(a_visit_does_several_steps),
        TEST(a_longer_reach_deepens_the_halo),
        TEST(an_unknown_reach_turns_a_split_image_into_a_buffer),
        TEST(what_cannot_be_split_is_refused_before_any_work),
        TEST(slabs_are_limited_in_number),
        TEST(a_broken_promise_is_reported_from_a_slab),
        TEST(shares_follow_weights_and_then_memory),
        TEST(devices_without_weights_are_timed),
        TEST(a_faulty_list_of_devices_is_refused),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
