// Smaller devices. The layer fails a test that passes one of their limits.
#include <voxslab/opencl.h>
#include <voxslab/ops.h>

#include "pretend.h"
#include "runtime/planner/plan.h"

#define MIB (UINT64_C(1) << 20)

static const layer_limits ati_4xxx = {.image_side = 8192,
                                      .max_alloc = 128 * MIB,
                                      .max_memory = 512 * MIB,
                                      .local_memory = 16 << 10,
                                      .max_group = 256,
                                      .max_group_axis = {256, 256, 256},
                                      .is_gpu = true};
static const layer_limits ati_5xxx = {.image_side = 16384,
                                      .max_alloc = 256 * MIB,
                                      .max_memory = 1024 * MIB,
                                      .local_memory = 32 << 10,
                                      .max_group = 256,
                                      .max_group_axis = {256, 256, 256},
                                      .is_gpu = true};

static vxs_context *open_as(layer_limits limits)
{
    layer.limits = limits;
    vxs_context *ctx = open_context(NULL);
    if (vxs_context_device(ctx)->max_image_width < limits.image_side)
        skip_because("the device's images are too small");
    return ctx;
}

static ref_config config_of(uint32_t schedule, uint32_t storage, uint32_t nx, uint32_t ny,
                            uint32_t nz)
{
    ref_config config = ref_uniform_config(schedule, storage, VXS_FLOAT32, VXS_BOUNDARY_REFLECT);
    config.size[0] = nx;
    config.size[1] = ny;
    config.size[2] = nz;
    config.fuse = 1;
    config.tune = VXS_TUNE_OFF;
    return config;
}

static void assert_heat(vxs_context *ctx, uint32_t storage, uint32_t layout, uint32_t nx,
                        uint32_t ny, uint32_t nz)
{
    ref_config config = config_of(VXS_SCHEDULE_AUTO, storage, nx, ny, nz);
    config.layout = layout;
    assert_int_equal(count_mismatch(ctx, &ref_heat, config), 0);
}

static vxs_status try_volume(vxs_context *ctx, uint32_t storage, uint32_t nx, uint32_t ny,
                             uint32_t nz)
{
    vxs_volume *vol;
    const vxs_status status = vxs_volume_create(
        ctx, VXS_VOLUME_DESC(.nx = nx, .ny = ny, .nz = nz, .channels = 4, .storage = storage),
        &vol);
    vxs_volume_destroy(vol);
    return status;
}

// The other tests rely on the layer, so the layer itself is tested first.
static void the_layer_enforces_and_counts(void **state)
{
    (void)state;
    layer.limits = (layer_limits){.image_side = 64, .max_alloc = 1000, .max_memory = 1500};
    vxs_context *ctx = open_context(NULL);
    cl_context context = vxs_opencl_context(ctx);
    const uint64_t references = layer.references;
    cl_int error;
    assert_null(clCreateBuffer(context, 0, 1001, NULL, &error));
    assert_int_equal(error, CL_INVALID_BUFFER_SIZE);
    cl_mem first = clCreateBuffer(context, 0, 1000, NULL, NULL);
    assert_null(clCreateBuffer(context, 0, 501, NULL, &error));
    assert_int_equal(error, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    const cl_image_desc wide = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 65, .image_height = 1};
    assert_null(clCreateImage(context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, &wide,
                              NULL, &error));
    assert_int_equal(error, CL_INVALID_IMAGE_SIZE);

    clRetainMemObject(first);
    assert_int_equal(layer.references, references + 2);
    clReleaseMemObject(first);
    clReleaseMemObject(first);
    assert_int_equal(layer.references, references);
    assert_int_not_equal(clReleaseMemObject(first), CL_SUCCESS);
    assert_string_equal(layer.record.violation, "clReleaseMemObject without a reference");
    layer.record.violation = NULL;
}

static void without_images_buffers_serve(void **state)
{
    (void)state;
    vxs_context *ctx = open_as((layer_limits){.no_images = true});
    assert_string_equal(vxs_context_device(ctx)->image_formats, "");
    assert_heat(ctx, VXS_STORAGE_AUTO, VXS_LAYOUT_BUFFER, 17, 13, 5);
    vxs_volume *texture;
    assert_refused(vxs_texture_create(ctx, 4, 4, 4, &texture), VXS_ERR_UNSUPPORTED,
                   "needs an image, and this device has none; use storage \"buffer\"");
}

static void without_fp64_doubles_are_refused(void **state)
{
    (void)state;
    vxs_context *ctx = open_as((layer_limits){.no_fp64 = true});
    vxs_volume *vol;
    assert_refused(vxs_volume_create(ctx, VXS_VOLUME_DESC(.nx = 4, .type = VXS_FLOAT64), &vol),
                   VXS_ERR_UNSUPPORTED, "float64 needs fp64");
    assert_refused(vxs_context_load_source(ctx, "wide", "\nstencil s(out double2 u) { u = 1; }"),
                   VXS_ERR_UNSUPPORTED, "wide:2: 'double2' needs fp64");
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), 0);
    assert_ok(vxs_context_load_source(
        ctx, "either",
        "#ifdef cl_khr_fp64\n#define REAL double\n#else\n#define REAL float\n#endif\n"
        "stencil s(out REAL u) { u = 1; }"));
    assert_ok(vxs_context_load_source(
        ctx, "cast", "stencil t(out float u, float rate = (double)1 / 6) { u = rate; }"));
    assert_ok(vxs_volume_create(ctx, VXS_VOLUME_DESC(.nx = 4, .type = VXS_INT64), &vol));
}

static void without_int64_its_types_are_refused(void **state)
{
    (void)state;
    vxs_context *ctx = open_as((layer_limits){.no_int64 = true, .no_fp64 = true});
    vxs_volume *vol;
    assert_refused(vxs_volume_create(ctx, VXS_VOLUME_DESC(.nx = 4, .type = VXS_UINT64), &vol),
                   VXS_ERR_UNSUPPORTED, "uint64 needs 64-bit integers");
    assert_refused(vxs_context_load_source(ctx, "wide", "\nstencil s(out int u) { u = (long)1; }"),
                   VXS_ERR_UNSUPPORTED, "wide:2: 'long' needs 64-bit integers");
    assert_in_range(vxs_context_device(ctx)->max_alloc, 1, INT32_MAX);
    assert_heat(ctx, VXS_STORAGE_BUFFER, VXS_LAYOUT_BUFFER, 17, 13, 5);
}

static const float *resample_and_sum(layer_limits limits)
{
    static const double turn[12] = {0.9, -0.3, 0, 1.7, 0.3, 0.9, 0.1, -2.2, 0.1, -0.2, -1.1, 6.5};
    vxs_context *ctx = open_as(limits);
    vxs_volume *in = make_buffer(ctx, 9, 8, 7), *out = make_buffer(ctx, 9, 8, 7);
    vxs_summary summary;
    fill_with_ramp(in);
    assert_ok(vxs_op_affine(in, out, turn, VXS_INTERPOLATE_LINEAR));
    assert_ok(vxs_op_summarise(in, 0, &summary));
    assert_same((float)summary.sum, 504 * 503 / 2.0f);
    return read_all(out);
}

static void without_int64_operations_give_the_same_bits(void **state)
{
    (void)state;
    skip_unless_full();
    const float *want = resample_and_sum((layer_limits){0});
    const float *got = resample_and_sum((layer_limits){.no_int64 = true, .no_fp64 = true});
    assert_memory_equal(got, want, 504 * sizeof *want);
}

static void a_small_image_limit_tiles_or_refuses(void **state)
{
    (void)state;
    vxs_context *ctx = open_as((layer_limits){.image_side = 64});
    // The last row of tiles has 8 slices in its 9 places.
    assert_heat(ctx, VXS_STORAGE_IMAGE, VXS_LAYOUT_TILED, 17, 17, 17);
    assert_heat(ctx, VXS_STORAGE_IMAGE, VXS_LAYOUT_STRIP, 17, 13, 5);
    assert_heat(ctx, VXS_STORAGE_IMAGE, VXS_LAYOUT_STRIP, 1, 1, 1);
    assert_refused(try_volume(ctx, VXS_STORAGE_STRIP, 17, 17, 17), VXS_ERR_TOO_LARGE,
                   "289 texels wide (nx*nz), and this device allows 64");
}

static void an_allocation_limit_is_inclusive(void **state)
{
    (void)state;
    vxs_context *ctx = open_as((layer_limits){.max_alloc = MIB});
    assert_heat(ctx, VXS_STORAGE_BUFFER, VXS_LAYOUT_BUFFER, 64, 64, 64);
    skip_without_images(ctx);
    assert_refused(try_volume(ctx, VXS_STORAGE_STRIP, 64, 64, 64), VXS_ERR_TOO_LARGE, "4.0 MiB");
    assert_message("allows 1.0 MiB");
}

static void a_run_past_the_memory_streams_or_leaves_its_input(void **state)
{
    (void)state;
    enum { VOLUME_BYTES = 32 * 32 * 32 * 4 };
    layer.limits.max_memory = VOLUME_BYTES * 3 / 2;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.keep_whole = 1));
    assert_ok(vxs_context_load_source(ctx, "test", count_source));
    vxs_volume *u = make_buffer(ctx, 32, 32, 32);
    fill_with_ramp(u);
    assert_refused(vxs_kernel_run(make_kernel(ctx, "count", u), 1), VXS_ERR_TOO_LARGE, "192.0 KiB");
    assert_ramp(u, 1, 0);
    assert_int_equal(layer.record.peak_bytes, VOLUME_BYTES);
    vxs_volume_destroy(u);
    assert_heat(open_context(NULL), VXS_STORAGE_BUFFER, VXS_LAYOUT_BUFFER, 32, 32, 32);
}

static void slabs_keep_to_the_limits(void **state)
{
    (void)state;
    static const layer_limits limits[] = {{.max_alloc = 20000, .image_side = 40},
                                          {.max_alloc = 30000, .max_memory = 50000}};
    for (size_t i = 0; i < REF_COUNT(limits); i++)
        for (size_t s = 0; s < STORAGES; s++) {
            vxs_context *ctx = open_as(limits[i]);
            ref_config config = config_of(VXS_SCHEDULE_AUTO, storages[s], 17, 13, 71);
            config.placement = i ? VXS_PLACEMENT_STREAMED : VXS_PLACEMENT_SPLIT;
            assert_int_equal(count_mismatch(ctx, &ref_heat, config), 0);
        }
}

// The texture's last voxel lies at the image's very edge.
static void assert_widest_strip(vxs_context *ctx, uint32_t side)
{
    const uint32_t nx = side / 64;
    vxs_volume *texture;
    assert_ok(vxs_texture_create(ctx, nx, 4, 64, &texture));
    assert_int_equal(vxs_volume_describe(texture)->layout, VXS_LAYOUT_STRIP);
    fill_with_ramp(texture);
    assert_ramp(texture, 1, 0);
    assert_int_equal(layer.record.widest_image, side);
    assert_refused(try_volume(ctx, VXS_STORAGE_STRIP, nx + 1, 4, 64), VXS_ERR_TOO_LARGE,
                   "use storage \"image\"");
    assert_heat(ctx, VXS_STORAGE_IMAGE, VXS_LAYOUT_STRIP, 4 * nx, 2, 64);
    assert_heat(ctx, VXS_STORAGE_IMAGE, VXS_LAYOUT_TILED, 4 * nx + 1, 2, 64);
}

static void an_ati_4xxx_has_strips_of_8192(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_as(ati_4xxx);
    assert_int_equal(vxs_context_device(ctx)->type, VXS_DEVICE_GPU);
    assert_widest_strip(ctx, 8192);
    assert_ok(try_volume(ctx, VXS_STORAGE_STRIP, 128, 256, 64));
    assert_refused(try_volume(ctx, VXS_STORAGE_STRIP, 129, 256, 64), VXS_ERR_TOO_LARGE,
                   "8256 texels wide (nx*nz), and this device allows 8192");

    ref_config fused = config_of(VXS_SCHEDULE_AUTO, VXS_STORAGE_BUFFER, 70, 37, 9);
    fused.fuse = 2;
    fused.steps = 4;
    fused.must_fuse = true;
    assert_int_equal(count_mismatch(ctx, &ref_heat, fused), 0);
}

static void an_ati_5xxx_has_strips_of_16384(void **state)
{
    (void)state;
    vxs_context *ctx = open_as(ati_5xxx);
    assert_widest_strip(ctx, 16384);
    assert_refused(try_volume(ctx, VXS_STORAGE_IMAGE, 16385, 2, 2), VXS_ERR_TOO_LARGE,
                   "16385x2 texels, and this device allows 16384x16384");
    assert_heat(ctx, VXS_STORAGE_AUTO, VXS_LAYOUT_BUFFER, 16385, 2, 2);
}

static void narrow_groups_give_the_same_bits(void **state)
{
    (void)state;
    skip_unless_full();
    static const layer_limits devices[] = {
        {.max_group_axis = {1024, 1, 1}},
        {.max_group = 12},
        {.max_group = 1},
        {.kernel_group = 12},
    };
    for (size_t d = 0; d < REF_COUNT(devices); d++) {
        vxs_context *ctx = open_as(devices[d]);
        for (size_t s = 0; s < SCHEDULES; s++) {
            const ref_config config = config_of(schedules[s], VXS_STORAGE_BUFFER, 17, 13, 5);
            assert_int_equal(count_mismatch(ctx, &ref_heat, config), 0);
        }
        const ref_config plain = config_of(VXS_SCHEDULE_AUTO, VXS_STORAGE_BUFFER, 17, 13, 5);
        assert_int_equal(count_mismatch(ctx, &ref_plain, plain), 0);
    }
}

// `previous` has a second copy only if steps are fused.
static vxs_kernel *run_wave(const char *cache, vxs_volume **u)
{
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.cache_dir = cache));
    ctx->device.limits.loop_limit = UINT16_MAX; // So that only tuning fuses.
    assert_ok(vxs_context_load_source(
        ctx, "test",
        "stencil wave(inout float u, inout float previous) {\n"
        "    const float next = u(0,0,-1) + u(0,0,1) - previous; previous = u; u = next; }"));
    fill_with_ramp(*u = make_buffer(ctx, 64, 32, 8));
    vxs_kernel *kernel = make_kernel(ctx, "wave", *u);
    assert_ok(vxs_kernel_set_volume(kernel, "previous", make_buffer(ctx, 64, 32, 8)));
    assert_ok(vxs_kernel_run(kernel, 2));
    return kernel;
}

// The tuning record for a kernel's own group limit can be found only after the default schedule has
// been compiled, since the built kernel reports that limit.
static void a_fused_winner_that_is_recalled_late_gets_its_copies(void **state)
{
    (void)state;
    skip_unless_full();
    layer.limits = (layer_limits){.is_gpu = true, .kernel_group = 64};
    vxs_volume *unfused, *fused;
    vxs_kernel *first = run_wave(temp_path("cache"), &unfused);
    const float *want = read_all(unfused);
    assert_int_equal(vxs_kernel_stage(first, 0)->fuse, 1);

    vxs_tuning_record *record = first->pipeline.plan->nodes->pass.record;
    while (record->best < record->candidates.count &&
           record->candidates.schedules[record->best].depth == 1)
        record->best++;
    assert_in_range(record->best, 1, 3);
    record->tried = record->best + 1;
    record->run_seconds = 1; // Enough run time for the next run to save the record.
    assert_ok(vxs_kernel_run(first, 2));

    assert_int_equal(vxs_kernel_stage(run_wave(temp_path("cache"), &fused), 0)->fuse, 2);
    assert_memory_equal(read_all(fused), want, value_count(fused) * sizeof *want);
}

static void the_last_of_two_billion_voxels_is_found(void **state)
{
    (void)state;
    enum { SIDE = 1291 };
    vxs_context *ctx = open_with_source(
        "stencil pick(in float u, out float v) { v = vxs_at(u, (int3)(1290) - vxs_pos); }");
    if (vxs_context_device(ctx)->max_alloc < (uint64_t)SIDE * SIDE * SIDE)
        skip_because("the device's allocations are too small");
    vxs_volume *u =
        make_volume(ctx, VXS_VOLUME_DESC(.nx = SIDE, .ny = SIDE, .nz = SIDE, .type = VXS_UINT8));
    vxs_volume *v = make_buffer(ctx, 2, 1, 1);
    assert_ok(vxs_volume_set(u, SIDE - 1, SIDE - 1, SIDE - 1, 0, 201));
    vxs_kernel *pick = make_kernel(ctx, "pick", u);
    assert_ok(vxs_kernel_set_volume(pick, "v", v));
    assert_ok(vxs_kernel_run(pick, 1));
    assert_same(voxel(v, 0, 0, 0), 201);
    assert_same(voxel(v, 1, 0, 0), 0);
}

// The volume needs little real memory, since only the pages with set voxels are touched.
static void slabs_reach_past_four_billion_voxels(void **state)
{
    (void)state;
    skip_unless_full();
    enum { SIDE = 1630 };
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_alloc = 1024 * MIB));
    skip_on_an_interpreter(ctx);
    if (vxs_context_device(ctx)->max_memory < 5120 * MIB)
        skip_because("the device has too little memory");
    vxs_volume *u =
        make_volume(ctx, VXS_VOLUME_DESC(.nx = SIDE, .ny = SIDE, .nz = SIDE, .type = VXS_UINT8));
    vxs_volume *v = make_buffer(ctx, 2, 1, 1);
    assert_ok(vxs_volume_set(u, SIDE - 1, SIDE - 1, SIDE - 1, 0, 201));
    assert_ok(vxs_op_copy(u, v, (uint32_t[]){SIDE - 2, SIDE - 1, SIDE - 1}, NULL, NULL));
    assert_same(voxel(v, 0, 0, 0), 0);
    assert_same(voxel(v, 1, 0, 0), 201);
    vxs_summary summary;
    assert_ok(vxs_op_summarise(u, 0, &summary));
    assert_int_equal(summary.number_count, (uint64_t)SIDE * SIDE * SIDE);
    assert_same((float)summary.sum, 201);
}

static void overflowing_sizes_never_reach_the_driver(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    const uint64_t calls = layer.record.calls;
    assert_refused(try_volume(ctx, VXS_STORAGE_BUFFER, 1 << 20, 1 << 20, 1 << 20),
                   VXS_ERR_TOO_LARGE, "allows"); // 2^64 bytes
    assert_int_equal(layer.record.calls, calls);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        LAYER_TEST(the_layer_enforces_and_counts),
        LAYER_TEST(without_images_buffers_serve),
        LAYER_TEST(without_fp64_doubles_are_refused),
        LAYER_TEST(without_int64_its_types_are_refused),
        LAYER_TEST(without_int64_operations_give_the_same_bits),
        LAYER_TEST(a_small_image_limit_tiles_or_refuses),
        LAYER_TEST(an_allocation_limit_is_inclusive),
        LAYER_TEST(a_run_past_the_memory_streams_or_leaves_its_input),
        LAYER_TEST(slabs_keep_to_the_limits),
        LAYER_TEST(an_ati_4xxx_has_strips_of_8192),
        LAYER_TEST(an_ati_5xxx_has_strips_of_16384),
        LAYER_TEST(narrow_groups_give_the_same_bits),
        LAYER_TEST(a_fused_winner_that_is_recalled_late_gets_its_copies),
        LAYER_TEST(the_last_of_two_billion_voxels_is_found),
        LAYER_TEST(slabs_reach_past_four_billion_voxels),
        LAYER_TEST(overflowing_sizes_never_reach_the_driver),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
