// A program of release 0.1.0's time, on today's shared libraries. It sees only that release's
// headers, so it shares no helpers with other tests. Values are small whole numbers or halves,
// which every device computes exactly.
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include <voxslab/io.h>
#include <voxslab/opencl.h>
#include <voxslab/ops.h>
#include <voxslab/ranks.h>

enum { NX = 8, NY = 4, NZ = 32, SLICE = NX * NY, COUNT = SLICE * NZ };
#define SIZE .nx = NX, .ny = NY, .nz = NZ

#define assert_ok(call) assert_string_equal((call) == VXS_OK ? "" : vxs_last_error(), "")

// Every voxel of a volume of SIZE equals `want`, an expression of x, y and z.
#define assert_voxels(vol, want)                                                                   \
    do {                                                                                           \
        float all[COUNT];                                                                          \
        assert_ok(vxs_volume_read(vol, NULL, all));                                                \
        for (int i = 0; i < COUNT; i++) {                                                          \
            const int x = i % NX, y = i / NX % NY, z = i / SLICE;                                  \
            (void)x, (void)y, (void)z;                                                             \
            assert_float_equal(all[i], (want), 0);                                                 \
        }                                                                                          \
    } while (0)

static const char source[] =
    "stencil shift(inout float u, float gain = 1) { u = gain * u(0,0,1); }\n"
    "repeat(2) stencil add(inout float u, constant float *table, int2 pick, uint more = 0)\n"
    "{ u += table[pick.x] - table[pick.y] + more + vxs_step; }\n"
    "kernel void negate(global float *u)\n"
    "{ if (all(vxs_pos < vxs_size)) u[vxs_pos.x + 8 * vxs_pos.y + 32 * vxs_pos.z] *= -1; }\n";

static vxs_context *ctx;

static float ramp(int x, int y, int z)
{
    return (float)(x + NX * y + SLICE * z);
}

static int nearest(int i, int n)
{
    return i < 0 ? 0 : i < n ? i : n - 1;
}

static void open_context(const vxs_context_desc *desc)
{
    assert_ok(vxs_context_create(desc, &ctx));
    assert_ok(vxs_context_load_source(ctx, "old", source));
}

static int tear_down(void **state)
{
    (void)state;
    vxs_context_destroy(ctx);
    ctx = NULL;
    return 0;
}

static vxs_volume *zeros(const vxs_volume_desc *desc)
{
    vxs_volume *vol;
    assert_ok(vxs_volume_create(ctx, desc, &vol));
    return vol;
}

static vxs_volume *ramp_volume(uint32_t z_rule)
{
    vxs_volume *vol =
        zeros(VXS_VOLUME_DESC(SIZE, .storage = VXS_STORAGE_BUFFER, .boundary[2] = z_rule));
    float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)i;
    assert_ok(vxs_volume_write(vol, NULL, values));
    return vol;
}

static vxs_kernel *bound(const char *sequence, vxs_volume *u)
{
    vxs_kernel *kernel;
    assert_ok(vxs_kernel_create(ctx, sequence, &kernel));
    assert_ok(vxs_kernel_set_volume(kernel, "u", u));
    return kernel;
}

static float voxel(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z, uint32_t channel)
{
    float value;
    assert_ok(vxs_volume_get(vol, x, y, z, channel, &value));
    return value;
}

static void devices_and_functions_are_described(void **state)
{
    (void)state;
    vxs_device_list *list;
    const vxs_device_info *found;
    assert_ok(vxs_device_list_create(&list));
    assert_ok(vxs_device_list_find(list, NULL, &found));
    assert_ptr_equal(vxs_device_list_get(list, found->index), found);
    assert_non_null(vxs_device_list_notes(list));
    assert_int_equal(vxs_device_list_find(list, "abacus", &found), VXS_ERR_NOT_FOUND);
    vxs_device_list_destroy(list);

    open_context(VXS_CONTEXT_DESC(.max_alloc = 1 << 20, .max_memory = 1 << 22, .max_group = 16));
    const vxs_device_info *device = vxs_context_device(ctx);
    assert_true(device->max_alloc == 1 << 20 && device->max_memory == 1 << 22);
    assert_true(device->max_group == 16 && device->compute_units > 0 && device->name[0]);
    const vxs_function_info *add = vxs_context_function(ctx, 1);
    assert_string_equal(add->name, "add");
    assert_string_equal(add->file, "old");
    assert_true(add->is_stencil && add->repeat == 2 && !vxs_context_function(ctx, 2)->is_stencil);
    assert_null(vxs_context_function(ctx, 3));
    size_t changed = 9;
    assert_ok(vxs_context_reload(ctx, &changed));
    assert_int_equal(changed, 0);
    uint32_t ranks;
    assert_true(vxs_context_rank(ctx, &ranks) == 0 && ranks == 1);
    assert_int_equal(vxs_context_agree(ctx, VXS_ERR_IO), VXS_ERR_IO);
}

static void stored_types_round_and_saturate(void **state)
{
    (void)state;
    open_context(NULL);
    const float given[4] = {2.5f, -3.5f, 2049, 40000.25f};
    const float want[5][4] = {[VXS_FLOAT32] = {2.5f, -3.5f, 2049, 40000.25f},
                              [VXS_FLOAT16] = {2.5f, -3.5f, 2048, 40000},
                              [VXS_UINT8] = {2, 0, 255, 255},
                              [VXS_UINT16] = {2, 0, 2049, 40000},
                              [VXS_INT16] = {2, -4, 2049, 32767}};
    for (uint32_t type = 0; type < 5; type++) {
        vxs_volume *vol = zeros(VXS_VOLUME_DESC(.nx = 2, .channels = 2, .type = type));
        float got[4];
        assert_ok(vxs_volume_write(vol, NULL, given));
        assert_ok(vxs_volume_read(vol, NULL, got));
        assert_memory_equal(got, want[type], sizeof got);
        assert_int_equal(vxs_volume_describe(vol)->type, type);
        vxs_volume_destroy(vol);
    }
}

static void boxes_take_strides_in_floats(void **state)
{
    (void)state;
    open_context(NULL);
    vxs_volume *vol = ramp_volume(0);
    float got[4];
    const vxs_box_desc *box = VXS_BOX_DESC(.x = 1, .y = 2, .z = 3, .nx = 2, .ny = 1, .nz = 2,
                                           .x_stride = -2, .z_stride = 1);
    assert_ok(vxs_volume_read(vol, box, got + 2));
    const float want[4] = {ramp(2, 2, 3), ramp(2, 2, 4), ramp(1, 2, 3), ramp(1, 2, 4)};
    assert_memory_equal(got, want, sizeof got);
    assert_ok(vxs_volume_write(vol, VXS_BOX_DESC(.x = 6, .y = 3, .z = 31), (float[]){-1, -2}));
    assert_voxels(vol, x >= 6 && y == 3 && z == 31 ? 5 - x : ramp(x, y, z));
    assert_int_equal(vxs_volume_read(vol, VXS_BOX_DESC(.x = 7, .nx = 2), got), VXS_ERR_INVALID);
}

static void the_host_copy_follows_the_device(void **state)
{
    (void)state;
    open_context(NULL);
    vxs_volume *vol = ramp_volume(VXS_BOUNDARY_WRAP);
    vxs_kernel *shift = bound("shift", vol);
    float *data, *again;
    assert_ok(vxs_volume_data(vol, &data));
    data[vxs_volume_index(vol, 1, 2, 3)] = -7;
    assert_ok(vxs_volume_upload(vol));
    assert_ok(vxs_volume_set(vol, 4, 0, 0, 0, -9));
    assert_ok(vxs_kernel_run(shift, 1));
    assert_int_equal(vxs_volume_upload(vol), VXS_ERR_INVALID);
    assert_true(voxel(vol, 4, 0, NZ - 1, 0) == -9);

    assert_ok(vxs_volume_begin_download(vol));
    assert_ok(vxs_kernel_run(shift, 1));
    assert_ok(vxs_volume_wait(vol, &again));
    assert_true(again == data && data[vxs_volume_index(vol, 1, 2, 2)] == -7);
    assert_ok(vxs_volume_download(vol));
    assert_true(data[vxs_volume_index(vol, 1, 2, 1)] == -7);
    data[0] = 0.5f;
    assert_ok(vxs_volume_begin_upload(vol));
    assert_ok(vxs_volume_wait(vol, NULL));
    assert_true(voxel(vol, 0, 0, 0, 0) == 0.5f);
}

static void a_texture_is_a_strip_in_the_order_x_z_y(void **state)
{
    (void)state;
    open_context(NULL);
    if (!vxs_context_device(ctx)->max_image_width) {
        puts("# Skipping: the device has no images");
        skip();
    }
    vxs_volume *vol;
    assert_ok(vxs_texture_create(ctx, 5, 4, 3, &vol));
    const vxs_volume_info *info = vxs_volume_describe(vol);
    assert_true(info->channels == 4 && info->host_order == VXS_ORDER_XZY);
    assert_true(info->layout == VXS_LAYOUT_STRIP && info->tile_columns == 3);
    assert_true(info->image_width == 15 && info->image_height == 4 && info->bytes == 960);
    assert_true(info->placement == VXS_PLACEMENT_WHOLE && info->slice_count == 3);
    assert_int_equal(vxs_volume_index(vol, 1, 2, 1), 4 * (1 + 5 * (1 + 3 * 2)));
    assert_ptr_equal(vxs_volume_context(vol), ctx);
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), 960);
}

static void a_sequence_shares_its_arguments(void **state)
{
    (void)state;
    open_context(VXS_CONTEXT_DESC(.profile = 1));
    vxs_volume *vol = ramp_volume(0);
    assert_ok(vxs_volume_set_boundary(vol, 0, 0, VXS_BOUNDARY_CONSTANT, 3));
    vxs_kernel *kernel = bound("old:shift*2, add, negate", vol);
    const uint32_t kinds[] = {VXS_PARAM_VOLUME, VXS_PARAM_FLOAT, VXS_PARAM_TABLE, VXS_PARAM_INT,
                              VXS_PARAM_UINT};
    for (size_t i = 0; i < 5; i++)
        assert_int_equal(vxs_kernel_param(kernel, i)->kind, kinds[i]);
    const vxs_param_info *u = vxs_kernel_param(kernel, 0), *pick = vxs_kernel_param(kernel, 3);
    assert_true(u->is_read && u->is_written && !u->any_size && u->type == VXS_FLOAT32);
    assert_true(pick->components == 2 && !pick->has_default && !vxs_kernel_param(kernel, 5));

    assert_int_equal(vxs_kernel_run(kernel, 1), VXS_ERR_INVALID);
    assert_int_equal(vxs_kernel_set_int(kernel, "gain", 2), VXS_ERR_INVALID);
    assert_int_equal(vxs_kernel_set_uints(kernel, "less", (uint32_t[]){1}, 1), VXS_ERR_NOT_FOUND);
    assert_ok(vxs_kernel_set_float(kernel, "gain", 2));
    assert_ok(vxs_kernel_set_floats(kernel, "table", (float[]){1, 10, 100}, 3));
    assert_ok(vxs_kernel_set_ints(kernel, "pick", (int32_t[]){2, 0}, 2));
    assert_ok(vxs_kernel_set_uint(kernel, "more", 4));
    assert_ok(vxs_kernel_set_step(kernel, 7));
    assert_ok(vxs_kernel_prepare(kernel, 1));
    const uint64_t compilations = vxs_context_count(ctx, VXS_COUNT_COMPILATIONS);
    assert_ok(vxs_kernel_run(kernel, 1));
    assert_ok(vxs_context_finish(ctx));
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_COMPILATIONS), compilations);
    assert_int_equal(vxs_kernel_step(kernel), 8);
    assert_voxels(vol, -220 - (z < NZ - 2 ? 4 * ramp(x, y, z + 2) : z < NZ - 1 ? 12 : 6));

    const vxs_stage_info *stage = vxs_kernel_stage(kernel, 0);
    assert_true(stage->repeat == 2 && stage->reach[0] == 0 && stage->reach[2] == 1);
    assert_int_equal(stage->size[2], NZ);
    assert_int_equal(vxs_kernel_stage(kernel, 2)->schedule, VXS_SCHEDULE_PLAIN);
    const vxs_profile_info *profile = vxs_context_profile(ctx, 0);
    assert_string_equal(profile->name, "old:shift");
    assert_true(profile->runs == 2 && profile->voxels == 2 * (uint64_t)COUNT);
    vxs_kernel_destroy(kernel);
}

static int cancel(void *user, uint64_t done, uint64_t steps)
{
    *(uint64_t *)user = steps;
    return done > 0;
}

static void a_run_can_be_cancelled(void **state)
{
    (void)state;
    open_context(NULL);
    vxs_volume *vol = ramp_volume(VXS_BOUNDARY_WRAP);
    vxs_kernel *kernel = bound("shift", vol);
    uint64_t steps = 0;
    assert_ok(
        vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.progress = cancel, .progress_user = &steps,
                                                     .tune = VXS_TUNE_OFF)));
    assert_int_equal(vxs_kernel_run(kernel, 1u << 30), VXS_ERR_CANCELLED);
    assert_int_equal(steps, 1u << 30);
    const int done = (int)vxs_kernel_step(kernel);
    assert_voxels(vol, ramp(x, y, (z + done) % NZ));
}

static void large_volumes_are_split_or_refused(void **state)
{
    (void)state;
    open_context(VXS_CONTEXT_DESC(.max_alloc = 2048));
    vxs_volume *vol = ramp_volume(VXS_BOUNDARY_WRAP);
    vxs_kernel *kernel = bound("shift", vol);
    uint64_t bytes;
    assert_ok(vxs_kernel_plan(kernel, 5, &bytes));
    assert_true(bytes >= 2 * sizeof(float[COUNT]));
    assert_ok(vxs_kernel_run(kernel, 5));
    assert_voxels(vol, ramp(x, y, (z + 5) % NZ));
    assert_int_equal(vxs_volume_describe(vol)->placement, VXS_PLACEMENT_SPLIT);
    uint32_t next = 0;
    for (size_t i = 0; vxs_volume_slab(vol, i); i++) {
        assert_int_equal(vxs_volume_slab(vol, i)->first_slice, next);
        assert_ptr_equal(vxs_volume_slab(vol, i)->device, vxs_context_device(ctx));
        next += vxs_volume_slab(vol, i)->slice_count;
    }
    assert_int_equal(next, NZ);

    tear_down(NULL);
    open_context(VXS_CONTEXT_DESC(.max_alloc = 2048, .keep_whole = 1));
    assert_int_equal(vxs_volume_create(ctx, VXS_VOLUME_DESC(SIZE), &vol), VXS_ERR_TOO_LARGE);
    assert_null(vol);
    assert_int_equal(vxs_kernel_create(ctx, "absent", &kernel), VXS_ERR_NOT_FOUND);
    assert_int_equal(vxs_context_load_source(ctx, "bad", "\nstencil s("), VXS_ERR_COMPILE);
    assert_non_null(strstr(vxs_last_error(), "bad:2"));
}

static void opencl_objects_are_shared(void **state)
{
    (void)state;
    open_context(NULL);
    cl_command_queue queue = vxs_opencl_queue(ctx);
    float values[COUNT] = {[SLICE] = 5};
    cl_mem buffer = clCreateBuffer(vxs_opencl_context(ctx), CL_MEM_COPY_HOST_PTR, sizeof values,
                                   values, NULL),
           memory;
    vxs_volume *vol;
    assert_ok(vxs_opencl_wrap(ctx, buffer, VXS_VOLUME_DESC(SIZE, .boundary[2] = VXS_BOUNDARY_WRAP),
                              &vol));
    clReleaseMemObject(buffer);
    assert_ok(vxs_kernel_run(bound("shift", vol), 1));
    assert_ok(vxs_opencl_begin_access(vol, &memory, NULL));
    assert_ptr_equal(memory, buffer);
    clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
    assert_ok(vxs_opencl_end_access(vol, VXS_ACCESS_READ, NULL));
    assert_true(values[0] == 5 && values[SLICE] == 0);

    vxs_context *second;
    assert_ok(vxs_opencl_adopt(queue, NULL, &second));
    assert_ptr_equal(vxs_opencl_device(second), vxs_opencl_device(ctx));
    vxs_context_destroy(second);
}

static void filters_follow_the_rules_of_their_input(void **state)
{
    (void)state;
    open_context(NULL);
    vxs_volume *in = ramp_volume(VXS_BOUNDARY_WRAP), *out = ramp_volume(0);
    const uint32_t along_z[3] = {1, 1, 3}, pair[3] = {1, 1, 2};
    assert_ok(vxs_op_minimum(in, out, along_z));
    assert_voxels(out, ramp(x, y, z == 0 || z == NZ - 1 ? 0 : z - 1));
    assert_ok(vxs_op_maximum(in, out, along_z));
    assert_voxels(out, ramp(x, y, z == 0 ? NZ - 1 : nearest(z + 1, NZ)));
    assert_ok(vxs_op_median(in, out, along_z));
    assert_voxels(out, ramp(x, y, z == 0 ? 1 : z == NZ - 1 ? NZ - 2 : z));
    assert_ok(vxs_op_correlate(in, out, (float[]){1, 0, 0}, along_z));
    assert_voxels(out, ramp(x, y, (z + NZ - 1) % NZ));
    assert_ok(vxs_op_convolve(in, out, (float[]){1, 0, 0}, along_z));
    assert_voxels(out, ramp(x, y, (z + 1) % NZ));
    assert_ok(vxs_op_uniform(in, out, pair));
    assert_float_equal(voxel(out, 0, 0, 0, 0), ramp(0, 0, NZ - 1) / 2, 1e-3);
    assert_ok(vxs_op_gaussian(in, out, (double[]){0, 0, 1}));
    assert_float_equal(voxel(out, 3, 2, 9, 0), ramp(3, 2, 9), 1e-3);
    assert_ok(vxs_op_gradient(in, out));
    assert_float_equal(voxel(out, 3, 2, 9, 0), sqrt(1 + NX * NX + SLICE * SLICE), 1e-3);
    assert_int_equal(vxs_op_gaussian(in, in, (double[]){-1, 0, 0}), VXS_ERR_INVALID);
    assert_ok(vxs_op_laplace(in, in));
    assert_voxels(in, (x == 0) - (x == NX - 1) + NX * ((y == 0) - (y == NY - 1)) +
                          COUNT * ((z == 0) - (z == NZ - 1)));
    vxs_op_free_scratch(ctx);
}

static void voxels_are_mapped_moved_and_drawn(void **state)
{
    (void)state;
    open_context(NULL);
    vxs_volume *in = ramp_volume(0), *out = ramp_volume(0);
    assert_ok(vxs_op_set_chunk(out, 10, 100));
    assert_ok(vxs_op_expr(&in, (const char *[]){"a"}, 1, out, "2 * a - z"));
    assert_ok(vxs_op_set_chunk(out, 0, 0));
    assert_voxels(out, 2 * ramp(x, y, z) - (float)z - 10);
    assert_int_equal(vxs_op_expr(NULL, NULL, 0, out, "1 +"), VXS_ERR_COMPILE);
    assert_ok(vxs_op_threshold(in, out, (float[]){99}));
    assert_voxels(out, ramp(x, y, z) > 99);
    assert_ok(vxs_op_convert(in, out));
    assert_ok(vxs_op_copy(in, out, (uint32_t[]){0, 0, 4}, NULL, (uint32_t[]){NX, NY, 2}));
    assert_voxels(out, ramp(x, y, z < 2 ? z + 4 : z));
    assert_ok(vxs_op_affine(in, out, (double[]){-1, 0, 0, NX - 1, 0, 1, 0, 0, 0, 0, 1, 0},
                            VXS_INTERPOLATE_NEAREST));
    assert_voxels(out, ramp(NX - 1 - x, y, z));
    assert_ok(vxs_op_channel(in, out, 0));
    assert_voxels(out, ramp(x, y, z));
    vxs_volume *small = zeros(VXS_VOLUME_DESC(.nx = 3, .ny = 2, .nz = 2));
    assert_ok(vxs_op_zoom(in, small, VXS_INTERPOLATE_LINEAR));
    assert_float_equal(voxel(small, 1, 1, 1, 0), COUNT - 4.5, 1e-3);

    assert_ok(vxs_op_fill(out, (float[]){1}));
    assert_ok(vxs_op_draw_box(out, (int32_t[]){-5, -5, 3}, (int32_t[]){9, 9, 4}, (float[]){2}));
    assert_ok(vxs_op_draw_sphere(out, (float[]){1, 1, 9}, 0.5f, (float[]){3}));
    assert_ok(vxs_op_draw_line(out, (float[]){-1, 2, 20}, (float[]){9, 2, 20}, 0.5f, (float[]){4}));
    assert_voxels(out, 1 + (z == 3 || z == 4) + 2 * (x == 1 && y == 1 && z == 9) +
                           3 * (y == 2 && z == 20));
}

static void volumes_are_reduced_and_projected(void **state)
{
    (void)state;
    open_context(NULL);
    vxs_volume *in = ramp_volume(0);
    double number;
    assert_ok(vxs_op_deviation(in, 0, &number));
    assert_float_equal(number, sqrt((COUNT * COUNT - 1) / 12.0), 1e-3);
    assert_ok(vxs_op_dot(in, in, 0, &number));
    assert_true(fabs(number - (COUNT - 1.0) * COUNT * (2 * COUNT - 1) / 6) < 1);
    assert_ok(vxs_volume_set(in, 0, 0, 0, 0, NAN));
    vxs_summary summary;
    assert_ok(vxs_op_summarise(in, 0, &summary));
    assert_true(summary.minimum == 1 && summary.maximum == COUNT - 1 && summary.mean == 512);
    assert_true(summary.sum == 512 * 1023 && summary.nan_count == 1);
    assert_int_equal(vxs_op_summarise(in, 1, &summary), VXS_ERR_INVALID);
    uint64_t counts[4];
    assert_ok(vxs_op_histogram(in, 0, 0, 400, 4, counts));
    assert_memory_equal(counts, ((uint64_t[]){99, 100, 100, 101}), sizeof counts);
    float level;
    assert_ok(vxs_op_otsu(in, 0, &level));
    assert_float_equal(level, 512, 4);
    assert_ok(vxs_op_otsu_of_histogram(0, 4, 4, (uint64_t[]){5, 9, 0, 9}, &level));
    assert_true(level == 1.5f);

    vxs_volume *flat = zeros(VXS_VOLUME_DESC(.nx = NX, .ny = NY));
    assert_ok(vxs_op_project(in, flat, 2, VXS_PROJECT_MAXIMUM));
    assert_true(voxel(flat, 3, 2, 0, 0) == ramp(3, 2, NZ - 1));
    vxs_volume *picture = zeros(VXS_VOLUME_DESC(.nx = 16, .ny = 16, .channels = 4));
    assert_ok(vxs_op_raycast(in, picture, VXS_RAYCAST_DESC(.opacity = {1, 2})));
    assert_true(voxel(picture, 8, 8, 0, 3) > 0.9f && voxel(picture, 0, 8, 0, 3) == 0);
}

#if HAS_FILES
static char path[512];

static const char *named(const char *extension)
{
    const char *folder = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/voxslab-release-%ld%s", folder ? folder : "/tmp",
             (long)getpid(), extension);
    return path;
}

static void files_are_written_and_read_by_slices(void **state)
{
    (void)state;
    uint32_t type;
    assert_ok(vxs_sample_type_parse("int32", &type));
    assert_true(type == VXS_INT32 && !strcmp(vxs_sample_type_name(VXS_BOOL), "bool"));
    assert_int_equal(vxs_path_extension_length(named(".nii.gz")), 7);
    assert_string_equal(vxs_path_format(path), "nifti");

    const vxs_writer_desc *desc =
        VXS_WRITER_DESC(.nx = 2, .nz = 2, .frames = 2, .type = type,
                        .geometry = VXS_GEOMETRY(.spacing = {0.5, 2, 3}, .unit = "um"));
    const int32_t labels[4] = {16777217, 576073733, -1, 0};
    vxs_writer *writer;
    assert_ok(vxs_writer_check(path, desc));
    assert_ok(vxs_writer_open(path, desc, &writer));
    assert_int_equal(vxs_writer_sample_type(writer), type);
    assert_ok(vxs_writer_write(writer, 2, (float[]){0.5f, 1.5f, -7, 9}));
    assert_ok(vxs_writer_write_as(writer, 2, type, labels));
    assert_ok(vxs_writer_finish(writer));
    vxs_writer_destroy(writer);

    vxs_reader *reader;
    assert_ok(vxs_reader_open(path, VXS_READER_DESC(.channels = 1), &reader));
    const vxs_file_info *info = vxs_reader_describe(reader);
    assert_true(info->nx == 2 && info->ny == 1 && info->nz == 2 && info->frames == 2);
    assert_true(info->type == type && info->slope == 1 && info->geometry->spacing[2] == 3);
    assert_string_equal(info->geometry->unit, "um");
    int32_t stored[4];
    float values[4];
    assert_ok(vxs_reader_seek(reader, 1, 0));
    assert_ok(vxs_reader_read_as(reader, 2, VXS_AS_STORED, stored));
    assert_memory_equal(stored, labels, sizeof stored);
    assert_ok(vxs_reader_seek(reader, 0, 0));
    assert_ok(vxs_reader_pick_channel(reader, 0));
    assert_ok(vxs_reader_read(reader, 2, values));
    assert_memory_equal(values, ((float[]){0, 2, -7, 9}), sizeof values);
    assert_ok(vxs_reader_verify(reader));
    vxs_reader_destroy(reader);
    assert_int_equal(remove(path), 0);
    assert_int_equal(vxs_reader_open(path, NULL, &reader), VXS_ERR_IO);
}

static void volumes_are_saved_loaded_and_drawn(void **state)
{
    (void)state;
    open_context(NULL);
    vxs_volume *in = ramp_volume(0), *bytes = zeros(VXS_VOLUME_DESC(SIZE, .type = VXS_UINT8));
    assert_ok(vxs_volume_save(in, named(".npy"), NULL));
    vxs_reader *reader;
    assert_ok(vxs_reader_open(path, NULL, &reader));
    assert_int_equal(vxs_reader_describe(reader)->type, VXS_FLOAT32);
    assert_ok(vxs_reader_load(reader, bytes));
    vxs_reader_destroy(reader);
    assert_voxels(bytes, fminf(ramp(x, y, z), 255));

    // Without a type in the descriptor, the file has float32 whatever the volume's type.
    assert_ok(vxs_volume_save(bytes, path, NULL));
    assert_ok(vxs_reader_open(path, NULL, &reader));
    assert_int_equal(vxs_reader_describe(reader)->type, VXS_FLOAT32);
    vxs_reader_destroy(reader);
    assert_int_equal(remove(path), 0);

    vxs_picture *picture;
    assert_ok(vxs_picture_check(named(".png")));
    assert_ok(vxs_picture_create(in, VXS_PICTURE_DESC(.window = {0, 9}, .width = 96, .height = 64),
                                 &picture));
    const vxs_picture_info *info = vxs_picture_describe(picture);
    assert_true(info->width == 96 && info->height == 64 && info->window[1] == 9);
    assert_ok(vxs_picture_write(picture, path));
    vxs_picture_destroy(picture);
    assert_int_equal(remove(path), 0);
    assert_ok(vxs_picture_save(in, path, NULL));
    assert_int_equal(remove(path), 0);
}
#endif

#define TEST(function) cmocka_unit_test_teardown(function, tear_down)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(devices_and_functions_are_described),
        TEST(stored_types_round_and_saturate),
        TEST(boxes_take_strides_in_floats),
        TEST(the_host_copy_follows_the_device),
        TEST(a_texture_is_a_strip_in_the_order_x_z_y),
        TEST(a_sequence_shares_its_arguments),
        TEST(a_run_can_be_cancelled),
        TEST(large_volumes_are_split_or_refused),
        TEST(opencl_objects_are_shared),
        TEST(filters_follow_the_rules_of_their_input),
        TEST(voxels_are_mapped_moved_and_drawn),
        TEST(volumes_are_reduced_and_projected),
#if HAS_FILES
        TEST(files_are_written_and_read_by_slices),
        TEST(volumes_are_saved_loaded_and_drawn),
#endif
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
