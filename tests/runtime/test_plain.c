// Plain `kernel` functions. Padded, image and tiled volumes are also among the reference's cases.
#include "../common/device.h"

static const char source[] =
    "#define GUARD int3 p = (int3)(get_global_id(0), get_global_id(1), get_global_id(2)); \\\n"
    "    if (any(p >= vxs_size)) return; \\\n"
    "    int i = (p.z * vxs_size.y + p.y) * vxs_size.x + p.x\n"
    "kernel void number(global float *u, float first) { GUARD; u[i] += first + i; }\n"
    "kernel void groups(global float *u)\n"
    "{ GUARD; u[i] = 100 * get_num_groups(0) + get_num_groups(1); }\n"
    "kernel void widen(global const uchar *bytes, global float *u) { GUARD; u[i] = bytes[i]; }\n"
    "kernel void colour(global float4 *u) { GUARD; u[i] += (float4)(1, 2, 3, 4) + 4 * i; }\n"
    "kernel void mark(global float *u) { GUARD; u[i] = -1.0f; }\n"
    "stencil twice(inout float u) { u *= 2.0f; }\n";

// An unsuitable volume may be refused when it is bound, or when the kernel runs.
static vxs_status bind_and_run(vxs_kernel *kernel, const char *name, vxs_volume *vol)
{
    const vxs_status status = vxs_kernel_set_volume(kernel, name, vol);
    return status == VXS_OK ? vxs_kernel_run(kernel, 1) : status;
}

static void grid_is_rounded_up(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_source(source);
    if (vxs_context_device(ctx)->max_group < 1024)
        skip_because("the device's groups are too small");
    vxs_volume *u = make_buffer(ctx, 400, 900, 1);
    vxs_kernel *groups = make_kernel(ctx, "groups", u);
    assert_ok(vxs_kernel_configure(groups, VXS_KERNEL_DESC(.group = {32, 32, 1})));
    assert_ok(vxs_kernel_plan(groups, 1, NULL));
    const vxs_stage_info *stage = vxs_kernel_stage(groups, 0);
    assert_int_equal(stage->schedule, VXS_SCHEDULE_PLAIN);
    assert_true(stage->groups[0] == 13 && stage->groups[1] == 29 && stage->groups[2] == 1);

    // A driver may allow a kernel less than it allows the device.
    const vxs_status status = vxs_kernel_run(groups, 1);
    if (status == VXS_ERR_TOO_LARGE)
        skip_because("the kernel's groups are too small");
    assert_ok(status);
    assert_ramp(u, 0, 1329);
}

static void group_past_the_limit_is_refused(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_group = 12));
    assert_ok(vxs_context_load_source(ctx, "test", source));
    vxs_volume *u = make_buffer(ctx, 9, 9, 1);
    vxs_kernel *mark = make_kernel(ctx, "mark", u);
    vxs_status status = vxs_kernel_configure(mark, VXS_KERNEL_DESC(.group = {4, 4, 1}));
    if (status == VXS_OK)
        status = vxs_kernel_run(mark, 1);
    assert_refused(status, VXS_ERR_TOO_LARGE, "12");
    assert_ramp(u, 0, 0);
}

static void grid_can_be_chosen(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_source(source);
    vxs_volume *u = make_buffer(ctx, 7, 5, 3);
    fill_with_ramp(u);
    vxs_kernel *mark = make_kernel(ctx, "mark", u);
    assert_ok(vxs_kernel_configure(mark, VXS_KERNEL_DESC(.grid = {10, 1, 1})));
    assert_ok(vxs_kernel_run(mark, 1));
    const float *values = read_all(u);
    for (size_t i = 0; i < value_count(u); i++)
        assert_same(values[i], i < 10 ? -1 : (float)i);
}

static void kernels_and_stencils_share_a_sequence(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_with_source(source);
    for (unsigned s = 0; s < (has_images(ctx) ? 2u : 1u); s++) {
        vxs_volume *u =
            make_volume(ctx, VXS_VOLUME_DESC(.nx = 7, .ny = 5, .nz = 3, .storage = storages[s]));
        vxs_kernel *kernel = make_kernel(ctx, "number*2,twice", u);
        assert_ok(vxs_kernel_set_float(kernel, "first", 0.5f));
        const uint64_t downloaded = downloaded_bytes(ctx);
        assert_ok(vxs_kernel_run(kernel, 2));
        assert_int_equal(downloaded_bytes(ctx), downloaded);
        assert_ramp(u, 12, 6);
    }
}

static void pointers_have_the_stored_type(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_with_source(source);
    for (unsigned s = 0; s < (has_images(ctx) ? 2u : 1u); s++) {
        vxs_volume *u = make_buffer(ctx, 7, 5, 3);
        vxs_volume *bytes =
            make_volume(ctx, VXS_VOLUME_DESC(.nx = 7, .ny = 5, .nz = 3, .type = VXS_UINT8,
                                             .storage = storages[s]));
        fill_with_ramp(bytes);
        vxs_kernel *widen = make_kernel(ctx, "widen", u);
        assert_refused(bind_and_run(widen, "bytes", make_buffer(ctx, 7, 5, 3)), VXS_ERR_INVALID,
                       "'bytes'");
        assert_message("uint8");
        assert_ok(vxs_kernel_set_volume(widen, "bytes", bytes));
        assert_ok(vxs_kernel_run(widen, 1));
        assert_ramp(u, 1, 0);
    }
}

static void texture_arrives_as_a_dense_pointer(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_image = 16));
    skip_without_images(ctx);
    assert_ok(vxs_context_load_source(ctx, "test", source));
    vxs_volume *texture;
    assert_ok(vxs_texture_create(ctx, 7, 5, 3, &texture));
    fill_with_ramp(texture);
    assert_ok(vxs_kernel_run(make_kernel(ctx, "colour", texture), 1));
    assert_ramp(texture, 2, 1);
}

// The driver would crash on a buffer, and a packed image would show its private layout.
static void only_textures_pass_as_images(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    skip_without_images(ctx);
    assert_ok(vxs_context_load_source(ctx, ref_texture.name, ref_texture.source));
    vxs_volume *texture;
    assert_ok(vxs_texture_create(ctx, 8, 5, 3, &texture));
    fill_with_ramp(texture);
    vxs_volume *unfit[] = {
        make_buffer(ctx, 8, 5, 3),
        make_volume(ctx, VXS_VOLUME_DESC(.nx = 8, .ny = 5, .nz = 3, .storage = VXS_STORAGE_IMAGE)),
        texture, // One image cannot be read and written at once.
        NULL,
    };
    for (size_t i = 0; unfit[i]; i++) {
        vxs_kernel *kernel = make_kernel(ctx, "texture", texture);
        assert_refused(bind_and_run(kernel, "source", unfit[i]), VXS_ERR_INVALID, "source");
    }
    assert_ramp(texture, 1, 0);
}

static void volumes_of_another_size_need_a_chosen_grid(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_source(source);
    vxs_kernel *widen = make_kernel(ctx, "widen", make_buffer(ctx, 64, 64, 64));
    vxs_volume *bytes = make_volume(ctx, VXS_VOLUME_DESC(.nx = 8, .type = VXS_UINT8));
    assert_refused(bind_and_run(widen, "bytes", bytes), VXS_ERR_INVALID, "64x64x64");
    assert_message("8x1x1");
    assert_ok(vxs_kernel_configure(widen, VXS_KERNEL_DESC(.grid = {8})));
    assert_ok(vxs_kernel_run(widen, 1));
}

static void a_padded_buffer_becomes_dense_and_keeps_one_copy(void **state)
{
    (void)state;
    skip_unless_full();
    for (int filled = 0; filled < 2; filled++) {
        vxs_context *ctx = open_with_source(source);
        vxs_volume *u = make_buffer(ctx, 7, 5, 3);
        if (filled)
            fill_with_ramp(u);
        vxs_kernel *number = make_kernel(ctx, "number", u);
        assert_ok(vxs_kernel_set_float(number, "first", 1));
        assert_ok(vxs_kernel_run(number, 1));
        assert_int_equal(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), sizeof(float[7][5][3]));
        assert_ok(vxs_kernel_run(make_kernel(ctx, "twice", u), 1));
        assert_ramp(u, filled ? 4 : 2, 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(grid_is_rounded_up),
        TEST(group_past_the_limit_is_refused),
        TEST(grid_can_be_chosen),
        TEST(volumes_of_another_size_need_a_chosen_grid),
        TEST(a_padded_buffer_becomes_dense_and_keeps_one_copy),
        TEST(kernels_and_stencils_share_a_sequence),
        TEST(pointers_have_the_stored_type),
        TEST(texture_arrives_as_a_dense_pointer),
        TEST(only_textures_pass_as_images),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
