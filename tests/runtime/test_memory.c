// What is allocated and what crosses the bus, and refusals at the limits.
#include "../common/device.h"

// No layout pads this shape.
enum { NX = 64, NY = 16, NZ = 8, SLICE_BYTES = NX * NY * 4, BYTES = SLICE_BYTES * NZ };

static const char source[] =
    "stencil scale(inout float u) { u *= 2.0f; }\n"
    "stencil shift(inout float u) { u = u(0,0,1); }\n"
    "stencil gather(inout float u) { u = vxs_at(u, vxs_pos + (int3)(0,0,1)); }\n"
    "stencil slope(in float u, out float v) { v = u(1,0,0) - u; }\n"
    "stencil feed(inout float u, inout float v) { v += u(1,0,0); u = 0.0f; }\n";

static uint64_t on_device(vxs_context *ctx)
{
    return vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES);
}

static uint64_t on_host(vxs_context *ctx)
{
    return vxs_context_count(ctx, VXS_COUNT_HOST_BYTES);
}

static void data_stays_on_the_device(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_source(source);
    vxs_volume *u = make_buffer(ctx, NX, NY, NZ);
    fill_with_ramp(u);
    assert_int_equal(uploaded_bytes(ctx), BYTES);

    const uint64_t launches = vxs_context_count(ctx, VXS_COUNT_LAUNCHES);
    assert_ok(vxs_kernel_run(make_kernel(ctx, "scale", u), 3));
    assert_ok(vxs_context_finish(ctx));
    assert_true(vxs_context_count(ctx, VXS_COUNT_LAUNCHES) > launches);
    assert_int_equal(uploaded_bytes(ctx), BYTES);
    assert_int_equal(downloaded_bytes(ctx), 0);

    assert_ramp(u, 8, 0);
    assert_int_equal(downloaded_bytes(ctx), BYTES);
    assert_int_equal(on_host(ctx), 0);

    float *data;
    assert_ok(vxs_volume_data(u, &data));
    assert_int_equal(on_host(ctx), BYTES);
    assert_int_equal(downloaded_bytes(ctx), 2 * BYTES);
    assert_ok(vxs_volume_upload(u));
    assert_int_equal(uploaded_bytes(ctx), 2 * BYTES);

    vxs_volume_destroy(u);
    assert_int_equal(on_host(ctx), 0);
    assert_int_equal(on_device(ctx), 0);
    assert_int_equal(vxs_context_count(ctx, 999), 0);
}

static void get_and_set_move_one_slice(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_source(source);
    vxs_volume *u = make_buffer(ctx, NX, NY, NZ);
    vxs_kernel *scale = make_kernel(ctx, "scale", u);
    fill_with_ramp(u);
    assert_ok(vxs_kernel_run(scale, 1));

    for (uint32_t x = 0; x < NX; x++)
        assert_same(voxel(u, x, 0, 3), (float)(2 * (x + 3 * NX * NY)));
    assert_in_range(downloaded_bytes(ctx), 1, SLICE_BYTES);
    for (uint32_t x = 0; x < NX; x++)
        assert_ok(vxs_volume_set(u, x, 1, 3, 0, 5));
    assert_in_range(on_host(ctx), 0, SLICE_BYTES);

    assert_ok(vxs_kernel_run(scale, 1));
    assert_ok(vxs_kernel_run(scale, 1));
    assert_in_range(uploaded_bytes(ctx) - BYTES, 1, SLICE_BYTES);
    assert_same(voxel(u, 9, 1, 3), 20);
}

static void narrow_types_move_fewer_bytes(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    vxs_volume *u =
        make_volume(ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .type = VXS_UINT8));
    fill_with_ramp(u);
    assert_same(read_all(u)[300], 255);
    assert_int_equal(on_device(ctx), BYTES / 4);
    assert_int_equal(uploaded_bytes(ctx), BYTES / 4);
    assert_int_equal(downloaded_bytes(ctx), BYTES / 4);
}

static void second_copies_exist_only_where_needed(void **state)
{
    (void)state;
    skip_unless_full();
    static const struct {
        const char *stencil;
        uint32_t storage;
        bool takes_v;
        uint64_t copies;
    } runs[] = {
        {"scale", VXS_STORAGE_BUFFER, false, 1},  {"shift", VXS_STORAGE_BUFFER, false, 2},
        {"gather", VXS_STORAGE_BUFFER, false, 2}, {"slope", VXS_STORAGE_BUFFER, true, 2},
        {"feed", VXS_STORAGE_BUFFER, true, 3},    {"scale", VXS_STORAGE_IMAGE, false, 2},
        {"slope", VXS_STORAGE_IMAGE, true, 2},
    };
    vxs_context *ctx = open_with_source(source);
    for (size_t i = 0; i < REF_COUNT(runs); i++) {
        if (runs[i].storage == VXS_STORAGE_IMAGE && !has_images(ctx))
            continue;
        const vxs_volume_desc *desc =
            VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .storage = runs[i].storage);
        vxs_volume *u = make_volume(ctx, desc);
        vxs_volume *v = runs[i].takes_v ? make_volume(ctx, desc) : NULL;
        assert_int_equal(vxs_volume_describe(u)->bytes, BYTES);
        vxs_kernel *kernel = make_kernel(ctx, runs[i].stencil, u);
        if (v)
            assert_ok(vxs_kernel_set_volume(kernel, "v", v));

        uint64_t planned;
        assert_ok(vxs_kernel_plan(kernel, 1, &planned));
        assert_int_equal(planned, runs[i].copies * BYTES);
        assert_ok(vxs_kernel_run(kernel, 1));
        assert_int_equal(on_device(ctx), planned);

        vxs_kernel_destroy(kernel);
        vxs_volume_destroy(u);
        vxs_volume_destroy(v);
        assert_int_equal(on_device(ctx), 0);
    }
    assert_int_equal(on_host(ctx) + uploaded_bytes(ctx) + downloaded_bytes(ctx), 0);
}

static void planning_compiles_nothing_and_preparing_everything(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_source(source);
    vxs_volume *u = make_buffer(ctx, NX, NY, NZ);
    vxs_kernel *shift = make_kernel(ctx, "shift", u);
    fill_with_ramp(u);
    const uint64_t loaded = vxs_context_count(ctx, VXS_COUNT_COMPILATIONS);
    assert_ok(vxs_kernel_plan(shift, 5, NULL));
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_COMPILATIONS), loaded);
    assert_int_equal(on_device(ctx), BYTES);

    assert_ok(vxs_kernel_prepare(shift, 5));
    assert_ramp(u, 1, 0);
    assert_int_equal(vxs_kernel_step(shift), 0);
    const uint64_t prepared = vxs_context_count(ctx, VXS_COUNT_COMPILATIONS);
    assert_ok(vxs_kernel_run(shift, 5));
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_COMPILATIONS), prepared);
}

static void run_past_the_budget_leaves_the_input(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_memory = BYTES * 3 / 2, .keep_whole = 1));
    assert_ok(vxs_context_load_source(ctx, "test", source));
    vxs_volume *u = make_buffer(ctx, NX, NY, NZ), *more;
    fill_with_ramp(u);

    vxs_kernel *both = make_kernel(ctx, "scale,gather", u);
    uint64_t bytes;
    assert_int_equal(vxs_kernel_plan(both, 1, &bytes), VXS_ERR_TOO_LARGE);
    assert_int_equal(bytes, 2 * BYTES);
    assert_refused(vxs_kernel_run(both, 1), VXS_ERR_TOO_LARGE, "48");
    assert_int_equal(vxs_kernel_step(both), 0);
    assert_refused(vxs_volume_create(ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ), &more),
                   VXS_ERR_TOO_LARGE, "48");
    assert_int_equal(on_device(ctx), BYTES);

    assert_ok(vxs_kernel_run(make_kernel(ctx, "scale", u), 1));
    assert_ramp(u, 2, 0);
}

static void strip_limit_is_inclusive(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_image = 8192));
    if (vxs_context_device(ctx)->max_image_width != 8192)
        skip_because("the device's images are too small");
    vxs_volume *vol;
    assert_refused(vxs_volume_create(ctx,
                                     VXS_VOLUME_DESC(.nx = 129, .ny = 256, .nz = 64, .channels = 4,
                                                     .storage = VXS_STORAGE_STRIP),
                                     &vol),
                   VXS_ERR_TOO_LARGE, "8256");
    assert_message("8192");
    assert_message("\"image\"");
    assert_int_equal(on_device(ctx), 0);

    assert_ok(vxs_texture_create(ctx, 128, 256, 64, &vol));
    const vxs_volume_info *info = vxs_volume_describe(vol);
    assert_int_equal(info->layout, VXS_LAYOUT_STRIP);
    assert_true(info->image_width == 8192 && info->image_height == 256);
    assert_ok(vxs_texture_create(ctx, 129, 256, 64, &vol));
    assert_int_equal(vxs_volume_describe(vol)->layout, VXS_LAYOUT_TILED);
    assert_int_equal(on_host(ctx), 0);
}

static void slice_wider_than_any_image_needs_a_buffer(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_image = 64));
    skip_without_images(ctx);
    vxs_volume *vol;
    assert_refused(vxs_texture_create(ctx, 65, 2, 2, &vol), VXS_ERR_TOO_LARGE, "65");
    assert_message("64");
    assert_message("buffer");
    vol = make_volume(ctx, VXS_VOLUME_DESC(.nx = 16385, .ny = 2, .nz = 2, .channels = 4));
    fill_with_ramp(vol);
    assert_ramp(vol, 1, 0);
}

static void impossible_sizes_are_refused(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_alloc = 1 << 20));
    const vxs_volume_desc descs[] = {
        *VXS_VOLUME_DESC(.nx = 1024, .ny = 1024), // One slice cannot be split.
        *VXS_VOLUME_DESC(.nx = 1 << 29, .ny = 1 << 29, .nz = 1 << 29, .channels = 4),
        *VXS_VOLUME_DESC(.nx = 1 << 22, .ny = 1 << 21, .nz = 1 << 21), // 2^64 voxels wrap to 0.
        *VXS_VOLUME_DESC(.nx = UINT32_MAX),
    };
    for (size_t i = 0; i < REF_COUNT(descs); i++) {
        vxs_volume *vol;
        assert_int_equal(vxs_volume_create(ctx, &descs[i], &vol), VXS_ERR_TOO_LARGE);
        assert_null(vol);
    }
    assert_int_equal(on_device(ctx), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(data_stays_on_the_device),
        TEST(get_and_set_move_one_slice),
        TEST(narrow_types_move_fewer_bytes),
        TEST(second_copies_exist_only_where_needed),
        TEST(planning_compiles_nothing_and_preparing_everything),
        TEST(run_past_the_budget_leaves_the_input),
        TEST(strip_limit_is_inclusive),
        TEST(slice_wider_than_any_image_needs_a_buffer),
        TEST(impossible_sizes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
