// Where GPU drivers behave differently from CPU drivers, whether the specification allows it or
// not.
#include <string.h>

#include <voxslab/chain.h>
#include <voxslab/opencl.h>

#include "../common/notes.h"
#include "pretend.h"

enum { NX = 16, NY = 16, NZ = 64, SLICE = NX * NY, VOXELS = SLICE * NZ, BYTES = 4 * VOXELS };
enum { TOTAL = 16 * BYTES };

// A GPU of which another program leaves `free_bytes`.
static vxs_context *open_gpu(uint64_t free_bytes, bool is_lazy, uint32_t keep_whole)
{
    layer.limits = (layer_limits){.is_gpu = true, .max_memory = layer.bytes + TOTAL};
    layer.habits.taken_memory = TOTAL - free_bytes;
    layer.habits.is_lazy = is_lazy;
    layer.record.shortages = 0;
    vxs_context *ctx =
        open_with_notes(VXS_CONTEXT_DESC(.cache_dir = temp_path("cache"), .max_memory = TOTAL,
                                         .keep_whole = keep_whole));
    assert_ok(vxs_context_load_source(ctx, "test", count_source));
    return ctx;
}

static vxs_kernel *make_counter(vxs_context *ctx, vxs_volume *u)
{
    vxs_kernel *kernel = make_kernel(ctx, "count", u);
    assert_ok(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.fuse = 1, .tune = VXS_TUNE_OFF)));
    return kernel;
}

static uint32_t placement_of(const vxs_volume *vol)
{
    return vxs_volume_describe(vol)->placement;
}

static void a_display_fits_in_the_reserve(void **state)
{
    (void)state;
    vxs_context *ctx = open_gpu(TOTAL - TOTAL / 20, true, 0);
    vxs_volume *u = make_buffer(ctx, NX, NY, 40 * NZ);
    fill_with_ramp(u);
    assert_ok(vxs_kernel_run(make_counter(ctx, u), 2));
    assert_ramp(u, 1, 2);
    assert_int_equal(placement_of(u), VXS_PLACEMENT_STREAMED);
    assert_int_equal(layer.record.shortages, 0);
    assert_null(note_after("only "));
}

static void what_must_be_whole_may_use_the_reserve(void **state)
{
    (void)state;
    vxs_context *ctx = open_gpu(TOTAL, true, 1);
    vxs_volume *u = make_buffer(ctx, NX, NY, 8 * NZ);
    fill_with_ramp(u);
    assert_ok(vxs_kernel_run(make_counter(ctx, u), 1));
    assert_ramp(u, 1, 1);
    assert_int_equal(layer.record.peak_bytes, TOTAL);
}

// The free memory is too small for the volume, for its second copy, or for both copies and the
// other volume.
static void a_run_is_planned_for_the_memory_that_is_free(void **state)
{
    (void)state;
    for (int i = 0; i < 6; i++) {
        const uint64_t free_bytes = BYTES * (i / 2) + BYTES / 2;
        vxs_context *ctx = open_gpu(free_bytes, i % 2, 0);
        vxs_volume *u = make_buffer(ctx, NX, NY, NZ), *other = make_buffer(ctx, NX, NY, NZ);
        fill_with_ramp(u);
        fill_with_ramp(other);
        vxs_kernel *kernel = make_counter(ctx, u);
        assert_ok(vxs_kernel_run(kernel, 2));
        assert_int_equal(placement_of(u),
                         free_bytes > 2 * BYTES ? VXS_PLACEMENT_WHOLE : VXS_PLACEMENT_STREAMED);
        assert_non_null(note_after("is free, so the work is planned for that"));

        layer.record.shortages = 0;
        assert_ok(vxs_kernel_run(kernel, 1));
        assert_int_equal(layer.record.shortages, 0);
        assert_ramp(u, 1, 3);
        assert_ramp(other, 1, 0);
    }
}

static void memory_may_be_taken_between_runs(void **state)
{
    (void)state;
    vxs_context *ctx = open_gpu(TOTAL, true, 0);
    vxs_volume *u = make_buffer(ctx, NX, NY, 20 * NZ);
    vxs_kernel *kernel = make_counter(ctx, u);
    fill_with_ramp(u);
    assert_ok(vxs_kernel_run(kernel, 1));
    layer.habits.taken_memory = TOTAL - BYTES;
    assert_ok(vxs_kernel_run(kernel, 1));

    layer.habits.taken_memory = TOTAL;
    assert_refused(vxs_kernel_run(kernel, 1), VXS_ERR_NO_MEMORY, "other programs may hold");
    assert_ramp(u, 1, 2);
    layer.habits.taken_memory = 0;
    assert_ok(vxs_kernel_run(kernel, 1));
    assert_ramp(u, 1, 3);
}

static void each_first_use_finds_room(void **state)
{
    (void)state;
    float *data;
    vxs_volume *u = make_buffer(open_gpu(BYTES / 2, true, 0), NX, NY, NZ);
    assert_ok(vxs_volume_data(u, &data));
    for (int i = 0; i < VOXELS; i++)
        data[i] = (float)i;
    assert_ok(vxs_volume_begin_upload(u));
    assert_ok(vxs_volume_wait(u, NULL));
    assert_ramp(u, 1, 0);

    vxs_summary summary;
    u = make_buffer(open_gpu(BYTES / 2, true, 0), NX, NY, NZ);
    assert_ok(vxs_op_summarise(u, 0, &summary));
    assert_int_equal(summary.number_count, VOXELS);

    vxs_context *ctx = open_gpu(BYTES * 3 / 2, true, 0);
    fill_with_ramp(u = make_buffer(ctx, NX, NY, NZ));
    assert_ok(vxs_opencl_begin_access(make_buffer(ctx, NX, NY, NZ), NULL, NULL));
    assert_int_equal(placement_of(u), VXS_PLACEMENT_STREAMED);
    assert_ramp(u, 1, 0);

    ctx = open_gpu(BYTES / 2, true, 0);
    skip_without_images(ctx);
    u = make_volume(ctx,
                    VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .storage = VXS_STORAGE_IMAGE));
    fill_with_ramp(u);
    assert_ramp(u, 1, 0);
}

static void a_whole_run_without_memory_is_refused_and_loses_nothing(void **state)
{
    (void)state;
    vxs_context *ctx = open_gpu(BYTES * 3 / 2, true, 1);
    vxs_volume *u = make_buffer(ctx, NX, NY, NZ);
    vxs_kernel *kernel = make_counter(ctx, u);
    fill_with_ramp(u);
    assert_refused(vxs_kernel_run(kernel, 1), VXS_ERR_NO_MEMORY, "Only 96.0 KiB of the memory");
    assert_ramp(u, 1, 0);
    layer.habits.taken_memory = 0;
    assert_ok(vxs_kernel_run(kernel, 1));
    assert_ramp(u, 1, 1);
}

static vxs_status read_ramp(void *user, uint32_t cursor, uint32_t z, uint32_t count, void *values)
{
    (void)user, (void)cursor;
    for (uint32_t i = 0; i < count * SLICE; i++)
        ((float *)values)[i] = (float)(z * SLICE + i);
    return VXS_OK;
}

static vxs_status keep_slices(void *user, uint32_t z, uint32_t count, const void *values)
{
    memcpy((float *)user + (size_t)z * SLICE, values, sizeof(float) * count * SLICE);
    return VXS_OK;
}

static void a_chain_is_cut_for_the_memory_that_is_free(void **state)
{
    (void)state;
    static float got[VOXELS];
    vxs_context *ctx = open_gpu(BYTES / 2, true, 0);
    vxs_chain *chain;
    assert_ok(vxs_chain_create(VXS_CHAIN_DESC(.nx = NX, .ny = NY, .nz = NZ), &chain));
    assert_ok(vxs_chain_add(chain, VXS_OP_DESC(.text = "laplace")));
    assert_ok(vxs_chain_prepare(
        chain, ctx, VXS_STREAM_DESC(.read = read_ramp, .write = keep_slices, .user = got)));
    layer.record.shortages = 0;
    assert_ok(vxs_chain_run(chain));
    const uint32_t chunks = vxs_chain_describe(chain)->chunks;
    vxs_chain_destroy(chain);
    assert_in_range(chunks, 4, NZ);
    assert_int_equal(layer.record.shortages, 0);
    for (int i = 0; i < VOXELS; i++) { // A ramp bends only where it is reflected.
        const int x = i % NX, y = i / NX % NY, z = i / SLICE;
        assert_same(got[i], (float)((x == 0) - (x == NX - 1) + NX * ((y == 0) - (y == NY - 1)) +
                                    SLICE * ((z == 0) - (z == NZ - 1))));
    }
}

static void assert_pinning_spares_the_device(const char *extension)
{
    layer.habits.host_memory_extension = extension;
    vxs_context *ctx = open_gpu(TOTAL, false, 0);
    vxs_volume *u = make_buffer(ctx, NX, NY, 20 * NZ);
    fill_with_ramp(u);
    assert_int_equal(layer.record.peak_bytes, 0);
    assert_ok(vxs_kernel_run(make_counter(ctx, u), 1));
    assert_ramp(u, 1, 1);
}

static void pinned_memory_stays_off_an_intel_gpu(void **state)
{
    (void)state;
    assert_pinning_spares_the_device(INTEL_HOST_MEMORY);
}

static void pinned_memory_stays_off_an_nvidia_gpu(void **state)
{
    (void)state;
    assert_pinning_spares_the_device(NVIDIA_HOST_MEMORY);
}

// The rows are whole texels, but the host's row pitch need not be.
static void no_pitch_shears_a_box_of_an_image(void **state)
{
    (void)state;
    enum { ROW = 8, ROWS = 3, SLICES = 2, COUNT = ROW * ROWS * SLICES, WIDEST = ROW + 4 };
    layer.habits.cuts_pitches = true;
    vxs_context *ctx = open_context(NULL);
    skip_without_images(ctx);
    for (uint32_t channels = 1; channels <= 4; channels *= 2)
        for (int pitch = ROW; pitch <= WIDEST; pitch++) {
            vxs_volume *u = make_volume(ctx, VXS_VOLUME_DESC(.nx = ROW / channels, .ny = ROWS,
                                                             .nz = SLICES, .channels = channels,
                                                             .storage = VXS_STORAGE_IMAGE));
            float given[WIDEST * ROWS * SLICES] = {0}, got[REF_COUNT(given)] = {0};
            for (int i = 0; i < COUNT; i++)
                given[i / ROW * pitch + i % ROW] = (float)i;
            assert_ok(vxs_volume_write(u, VXS_BOX_DESC(.y_stride = pitch), given));
            assert_ramp(u, 1, 0);
            assert_ok(vxs_volume_read(u, VXS_BOX_DESC(.y_stride = pitch), got));
            assert_memory_equal(got, given, sizeof got);
        }
}

static void an_event_that_is_complete_is_still_waited_for(void **state)
{
    (void)state;
    layer.habits.needs_waits = true;
    vxs_context *ctx = open_gpu(TOTAL, false, 0);
    vxs_volume *u = make_buffer(ctx, NX, NY, NZ);
    vxs_kernel *kernel = make_counter(ctx, u);
    fill_with_ramp(u);
    cl_event done = clCreateUserEvent(vxs_opencl_context(ctx), NULL);
    clSetUserEventStatus(done, CL_COMPLETE);
    assert_ok(vxs_opencl_begin_access(u, NULL, NULL));
    assert_ok(vxs_opencl_end_access(u, VXS_ACCESS_WRITE, done));
    clReleaseEvent(done);
    assert_ok(vxs_kernel_run(kernel, 1));
    assert_ramp(u, 1, 1);

    // A streamed volume, whose three queues wait for each other.
    fill_with_ramp(u = make_buffer(ctx, NX, NY, 20 * NZ));
    assert_ok(vxs_kernel_run(make_counter(ctx, u), 1));
    assert_ramp(u, 1, 1);
    assert_null(layer.record.violation);
}

static void only_a_build_that_collides_is_tried_again(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.cache_dir = "off"));
    layer.habits.collisions = 2;
    assert_ok(vxs_context_load_source(ctx, "a", "stencil a(out float u) { u = 1; }"));
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_COMPILATIONS), 3);
    assert_refused(vxs_context_load_source(ctx, "b", "stencil b(out float u) { u = none; }"),
                   VXS_ERR_COMPILE, "none");
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_COMPILATIONS), 4);
    layer.habits.collisions = 100;
    assert_refused(vxs_context_load_source(ctx, "c", "stencil c(out float u) { u = 2; }"),
                   VXS_ERR_COMPILE, "failed to build");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        LAYER_TEST(a_display_fits_in_the_reserve),
        LAYER_TEST(what_must_be_whole_may_use_the_reserve),
        LAYER_TEST(a_run_is_planned_for_the_memory_that_is_free),
        LAYER_TEST(memory_may_be_taken_between_runs),
        LAYER_TEST(each_first_use_finds_room),
        LAYER_TEST(a_whole_run_without_memory_is_refused_and_loses_nothing),
        LAYER_TEST(a_chain_is_cut_for_the_memory_that_is_free),
        LAYER_TEST(an_event_that_is_complete_is_still_waited_for),
        LAYER_TEST(pinned_memory_stays_off_an_intel_gpu),
        LAYER_TEST(pinned_memory_stays_off_an_nvidia_gpu),
        LAYER_TEST(only_a_build_that_collides_is_tried_again),
        LAYER_TEST(no_pitch_shears_a_box_of_an_image),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
