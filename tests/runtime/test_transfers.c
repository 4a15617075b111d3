// Pinned memory, and transfers that run beside kernels.
#include <pthread.h>
#include <string.h>

#include "../common/device.h"
#include "../common/pinning.h"

// No layout pads this shape.
enum { NX = 64, NY = 4, NZ = 40, VALUES = NX * NY * NZ, BYTES = VALUES * 4 };

static const char source[] = "stencil add(inout float u) { u += 1.0f; }\n"
                             "stencil copy(in float u, out float v) { v = u; }\n";

static vxs_context *open_card(const vxs_context_desc *desc)
{
    return with_source(with_own_memory(open_context(desc)), source);
}

static uint64_t on_device(vxs_context *ctx)
{
    return vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES);
}

static void assert_snapshot(vxs_volume *vol, float offset)
{
    float *data;
    assert_ok(vxs_volume_wait(vol, &data));
    assert_non_null(data);
    for (size_t i = 0; i < value_count(vol); i++)
        assert_same(data[i], (float)i + offset);
}

static void write_ramp_to_host_copy(vxs_volume *vol, float offset)
{
    float *data;
    assert_ok(vxs_volume_data(vol, &data));
    for (size_t i = 0; i < value_count(vol); i++)
        data[i] = (float)i + offset;
}

// A gate holds a queue still, so that a test can see what goes on without it. A call that waits
// when it should not hangs the test.
static cl_event gate;

static void close_gate(vxs_context *ctx, cl_command_queue queue)
{
    if (!strstr(vxs_context_device(ctx)->platform, "Portable Computing Language"))
        skip_because("some drivers run a queue's commands on the thread that flushes it");
    gate = clCreateUserEvent(vxs_opencl_context(ctx), NULL);
    assert_int_equal(clEnqueueMarkerWithWaitList(queue, 1, &gate, NULL), CL_SUCCESS);
}

static void end_gate(cl_int state)
{
    if (gate) {
        clSetUserEventStatus(gate, state);
        clReleaseEvent(gate);
    }
    gate = NULL;
}

static int open_gate_and_clean_up(void **state)
{
    end_gate(CL_COMPLETE);
    return clean_up(state);
}

static void hold_transfers(vxs_volume *vol, vxs_direction direction)
{
    assert_ok(vxs_volume_download(vol));
    assert_ok(direction == VXS_TO_HOST ? vxs_volume_begin_download(vol)
                                       : vxs_volume_begin_upload(vol)); // Opens the queue.
    assert_ok(vxs_context_finish(vol->ctx));
    close_gate(vol->ctx, vol->ctx->device.transfer_queues[direction].handle);
}

static void host_copy_is_pinned_up_to_the_largest_allocation(void **state)
{
    (void)state;
    vxs_context *ctx = open_card(VXS_CONTEXT_DESC(.max_alloc = 4 << 20));
    vxs_volume *small = make_buffer(ctx, NX, NY, NZ);
    vxs_volume *large =
        make_volume(ctx, VXS_VOLUME_DESC(.nx = 128, .ny = 128, .nz = 128, .type = VXS_UINT8));
    float *data;
    assert_ok(vxs_volume_wait(small, &data));
    assert_null(data);
    assert_ok(vxs_volume_data(small, &data));
    assert_non_null(small->host.memory.pinned);
    assert_same(data[VALUES - 1], 0);

    assert_ok(vxs_volume_data(large, &data));
    assert_null(large->host.memory.pinned);
    data[value_count(large) - 1] = 300;
    assert_ok(vxs_volume_begin_upload(large));
    assert_same(read_all(large)[value_count(large) - 1], 255);
}

static void steps_go_on_while_a_snapshot_downloads(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_card(NULL);
    for (size_t s = 0; s < (has_images(ctx) ? STORAGES : 1); s++) {
        vxs_volume *u =
            make_volume(ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .storage = storages[s]));
        vxs_kernel *add = make_kernel(ctx, "add", u);
        fill_with_ramp(u);
        hold_transfers(u, VXS_TO_HOST);
        assert_ok(vxs_kernel_run(add, 2));
        assert_ok(vxs_volume_begin_download(u));
        assert_ok(vxs_kernel_run(add, 50));
        assert_int_equal(clFinish(vxs_opencl_queue(ctx)), CL_SUCCESS);
        end_gate(CL_COMPLETE);
        assert_snapshot(u, 2);
        assert_refused(vxs_volume_upload(u), VXS_ERR_INVALID, "download");
        assert_ramp(u, 1, 52);
    }
}

static void without_room_the_next_writer_waits(void **state)
{
    (void)state;
    vxs_context *ctx = open_card(VXS_CONTEXT_DESC(.max_memory = BYTES * 3 / 2));
    vxs_volume *u = make_buffer(ctx, NX, NY, NZ);
    vxs_kernel *add = make_kernel(ctx, "add", u);
    fill_with_ramp(u);
    assert_ok(vxs_kernel_run(add, 1));
    hold_transfers(u, VXS_TO_HOST);
    assert_ok(vxs_volume_begin_download(u));
    assert_ok(vxs_kernel_run(add, 1));
    assert_int_equal(on_device(ctx), BYTES);
    end_gate(CL_COMPLETE);
    assert_snapshot(u, 1);
    assert_ramp(u, 1, 2);
}

static void a_snapshot_gives_way_to_a_volume(void **state)
{
    (void)state;
    vxs_context *ctx = open_card(VXS_CONTEXT_DESC(.max_memory = 2 * (uint64_t)BYTES));
    vxs_volume *u = make_buffer(ctx, NX, NY, NZ);
    fill_with_ramp(u);
    assert_ok(vxs_volume_begin_download(u));
    assert_int_equal(on_device(ctx), 2 * BYTES);
    vxs_volume *v = make_buffer(ctx, NX, NY, NZ);
    assert_int_equal(on_device(ctx), 2 * BYTES);
    assert_snapshot(u, 0);
    vxs_volume_destroy(v);
    assert_int_equal(on_device(ctx), BYTES);
}

// Frames take turns in two volumes: one is uploaded while a kernel reads the other.
static void an_upload_waits_only_for_kernels_on_its_volume(void **state)
{
    (void)state;
    vxs_context *ctx = open_card(NULL);
    vxs_volume *a = make_buffer(ctx, NX, NY, NZ), *b = make_buffer(ctx, NX, NY, NZ);
    vxs_volume *v = make_buffer(ctx, NX, NY, NZ);
    vxs_kernel *copy = make_kernel(ctx, "copy", a);
    assert_ok(vxs_kernel_set_volume(copy, "v", v));
    write_ramp_to_host_copy(a, 1);
    write_ramp_to_host_copy(b, 2);
    assert_ok(vxs_volume_begin_upload(a));
    assert_ok(vxs_kernel_prepare(copy, 1));

    close_gate(ctx, vxs_opencl_queue(ctx));
    assert_ok(vxs_kernel_run(copy, 1));
    assert_ok(vxs_volume_begin_upload(b));
    assert_ok(vxs_volume_wait(b, NULL));
    write_ramp_to_host_copy(a, 3);
    assert_ok(vxs_volume_begin_upload(a));
    end_gate(CL_COMPLETE);
    assert_ramp(v, 1, 1);
    assert_ramp(b, 1, 2);
    assert_ramp(a, 1, 3);
}

static void kernels_see_an_upload_that_is_late(void **state)
{
    (void)state;
    vxs_context *ctx = open_card(NULL);
    vxs_volume *u = make_buffer(ctx, NX, NY, NZ);
    vxs_kernel *add = make_kernel(ctx, "add", u);
    assert_ok(vxs_kernel_run(add, 1));
    hold_transfers(u, VXS_TO_DEVICE);
    write_ramp_to_host_copy(u, 7);
    assert_ok(vxs_volume_begin_upload(u));
    assert_ok(vxs_kernel_run(add, 1));
    end_gate(CL_COMPLETE);
    assert_ramp(u, 1, 8);
}

static void *wait_for_volume(void *vol)
{
    float *data;
    return vxs_volume_wait(vol, &data) == VXS_OK ? data : NULL;
}

static void waiting_needs_neither_later_kernels_nor_the_context(void **state)
{
    (void)state;
    vxs_context *ctx = open_card(NULL);
    vxs_volume *u = make_volume(ctx, VXS_VOLUME_DESC(.nx = 7, .nz = 5, .type = VXS_INT16));
    vxs_kernel *add = make_kernel(ctx, "add", u);
    fill_with_ramp(u);
    assert_ok(vxs_kernel_run(add, 1));
    assert_ok(vxs_volume_begin_download(u));
    close_gate(ctx, vxs_opencl_queue(ctx));
    assert_ok(vxs_kernel_run(add, 1));

    pthread_t thread;
    void *data = NULL;
    vxs_mutex_lock(ctx->mutex); // As a run does.
    if (pthread_create(&thread, NULL, wait_for_volume, u) == 0)
        pthread_join(thread, &data);
    vxs_mutex_unlock(ctx->mutex);
    assert_non_null(data);
    assert_snapshot(u, 1);
}

static void destroying_waits_for_the_transfer(void **state)
{
    (void)state;
    vxs_context *ctx = open_card(NULL);
    for (uint32_t i = 0; i < 8; i++) {
        vxs_volume *u = make_volume(ctx, VXS_VOLUME_DESC(.nx = 128, .ny = 128, .nz = 32,
                                                         .type = i & 2 ? VXS_INT16 : VXS_FLOAT32));
        write_ramp_to_host_copy(u, 0);
        assert_ok(vxs_volume_begin_upload(u));
        if (i & 1)
            assert_ok(vxs_volume_begin_download(u));
        if (i >= 4)
            continue; // These volumes are destroyed with the context.
        vxs_volume_destroy(u);
        assert_int_equal(on_device(ctx) + vxs_context_count(ctx, VXS_COUNT_HOST_BYTES), 0);
    }
}

// Stands for a command that the device fails to complete.
static cl_event failed_event(vxs_context *ctx)
{
    cl_event event = clCreateUserEvent(vxs_opencl_context(ctx), NULL);
    assert_int_equal(clSetUserEventStatus(event, CL_OUT_OF_RESOURCES), CL_SUCCESS);
    return event;
}

static void fail_transfer(vxs_volume *vol)
{
    cl_event *done = &vol->async.pending.done;
    clWaitForEvents(1, done);
    clReleaseEvent(*done);
    *done = failed_event(vol->ctx);
}

static void a_failed_upload_leaves_the_volume_undefined(void **state)
{
    (void)state;
    vxs_volume *u = make_buffer(open_card(NULL), NX, NY, NZ);
    write_ramp_to_host_copy(u, 4);
    assert_ok(vxs_volume_begin_upload(u));
    fail_transfer(u);
    assert_refused(vxs_volume_wait(u, NULL), VXS_ERR_DEVICE, "uploading");
    assert_refused(vxs_volume_begin_download(u), VXS_ERR_DEVICE, "undefined");
    assert_ok(vxs_volume_begin_upload(u));
    assert_ramp(u, 1, 4);
}

static void a_failed_download_is_never_a_result(void **state)
{
    (void)state;
    vxs_context *ctx = open_card(NULL);
    vxs_volume *u = make_buffer(ctx, NX, NY, NZ);
    fill_with_ramp(u);
    assert_ok(vxs_volume_begin_download(u));
    fail_transfer(u);
    assert_refused(vxs_context_finish(ctx), VXS_ERR_DEVICE, "downloading");
    float *data;
    assert_refused(vxs_volume_wait(u, &data), VXS_ERR_DEVICE, "downloading");
    assert_null(data);
    assert_int_equal(vxs_volume_upload(u), VXS_ERR_INVALID);
    assert_ok(vxs_volume_data(u, &data));
    assert_snapshot(u, 0);
}

static void a_failed_kernel_spoils_the_download_after_it(void **state)
{
    (void)state;
    vxs_context *ctx = open_card(NULL);
    vxs_volume *u = make_buffer(ctx, NX, NY, NZ);
    assert_ok(vxs_kernel_run(make_kernel(ctx, "add", u), 1));
    vxs_queue_watch(&ctx->device.queue, failed_event(ctx), NULL);
    assert_ok(vxs_volume_begin_download(u));
    assert_refused(vxs_volume_wait(u, NULL), VXS_ERR_DEVICE, "kernel");
    assert_refused(vxs_volume_download(u), VXS_ERR_DEVICE, "undefined");
}

static void a_split_run_returns_before_the_device_is_done(void **state)
{
    (void)state;
    vxs_context *ctx = open_card(VXS_CONTEXT_DESC(.max_alloc = BYTES / 2));
    assert_ok(vxs_context_load_source(ctx, "z", "stencil shift(inout float u) { u = u(0,0,1); }"));
    vxs_volume *u = make_buffer(ctx, NX, NY, NZ);
    fill_with_ramp(u);
    vxs_kernel *shift = make_kernel(ctx, "shift", u);
    assert_ok(vxs_kernel_prepare(shift, 2));
    assert_int_equal(vxs_volume_describe(u)->placement, VXS_PLACEMENT_SPLIT);
    close_gate(ctx, vxs_opencl_queue(ctx));
    assert_ok(vxs_kernel_run(shift, 2));
    end_gate(CL_COMPLETE);
    for (uint32_t z = 0; z + 2 < NZ; z++)
        assert_same(voxel(u, 0, 0, z), (float)((z + 2) * NX * NY));
}

// Large arrays
// --------------------------------------------------------------------------------------

// The host array takes every `step`th value of its memory. Outside the box, the volume must keep
// the ones that it was filled with.
static void check_large_box(vxs_context *ctx, const vxs_volume_desc *desc, uint32_t margin,
                            size_t step)
{
    vxs_volume *vol = make_volume(ctx, desc);
    const vxs_volume_info *info = vxs_volume_describe(vol);
    const size_t all = value_count(vol), channels = info->channels;
    const size_t row = (info->nx - 2 * margin) * channels, count = row * info->ny * info->nz;
    uint32_t *given = calloc(all * step, sizeof *given), *got = calloc(all * step, sizeof *got);
    assert_true(given && got);
    for (size_t i = 0; i < count; i++)
        given[i * step] = (uint32_t)i + 2;
    const int64_t next = (int64_t)(step * sizeof *given), next_row = next * (int64_t)row;
    const int64_t strides[] = {next, next * (int64_t)channels, next_row, next_row * info->ny};
    vxs_array_desc array = *VXS_ARRAY_DESC(.type = VXS_UINT32, .data = &(uint32_t){1}, .bytes = 4,
                                           .strides = (int64_t[4]){0});
    assert_ok(vxs_volume_write_array(vol, NULL, &array));

    const vxs_box_desc *box = VXS_BOX_DESC(.x = margin, .nx = info->nx - 2 * margin);
    const uint64_t up = ctx->device.uploaded_bytes, down = ctx->device.downloaded_bytes;
    array = *VXS_ARRAY_DESC(.type = VXS_UINT32, .data = given, .bytes = all * step * sizeof *given,
                            .strides = strides);
    assert_ok(vxs_volume_write_array(vol, box, &array));
    array.data = got;
    assert_ok(vxs_volume_read_array(vol, box, &array));
    assert_int_equal(memcmp(got, given, array.bytes), 0);
    if (desc->storage == VXS_STORAGE_BUFFER) {
        assert_int_equal(ctx->device.uploaded_bytes - up, count * sizeof *given);
        assert_int_equal(ctx->device.downloaded_bytes - down, count * sizeof *given);
    }

    // The driver's own copy shows where the pieces went.
    array.strides = NULL;
    ctx->device.facts.shares_host_memory = true;
    assert_ok(vxs_volume_read_array(vol, NULL, &array));
    with_own_memory(ctx);
    size_t wrong = 0;
    for (size_t i = 0, inside = 0; i < all; i++) {
        const size_t x = i / channels % info->nx;
        wrong += got[i] != (x < margin || x >= info->nx - margin ? 1 : inside++ + 2);
    }
    free(given);
    free(got);
    assert_int_equal(wrong, 0);
    vxs_volume_destroy(vol);
}

static void threads_stage_large_arrays_in_pieces(void **state)
{
    (void)state;
    vxs_context *ctx = with_own_memory(open_context(NULL));
    skip_on_an_interpreter(ctx);
    const struct {
        uint32_t nx, ny, nz, channels, is_array, storage, margin, step;
    } cases[] = {
        {101, 67, 701, 1, 0, VXS_STORAGE_BUFFER, 0, 1}, // Pieces are slices,
        {1001, 601, 2, 1, 0, VXS_STORAGE_BUFFER, 3, 2}, // rows,
        {300001, 2, 1, 2, 0, VXS_STORAGE_BUFFER, 1, 2}, // or parts of rows.
        {300, 401, 2, 5, 1, VXS_STORAGE_BUFFER, 0, 1},
        {90001, 2, 1, 7, 1, VXS_STORAGE_BUFFER, 2, 1},
        {1000, 601, 2, 1, 0, VXS_STORAGE_IMAGE, 1, 1}, // The box shares texels.
        {101, 67, 45, 3, 0, VXS_STORAGE_IMAGE, 0, 1},
    };
    for (size_t i = 0; i < VXS_LENGTH(cases); i++)
        if (cases[i].storage == VXS_STORAGE_BUFFER || has_images(ctx))
            check_large_box(ctx,
                            VXS_VOLUME_DESC(.nx = cases[i].nx, .ny = cases[i].ny, .nz = cases[i].nz,
                                            .channels = cases[i].channels, .type = VXS_UINT32,
                                            .is_array = cases[i].is_array,
                                            .storage = cases[i].storage),
                            cases[i].margin, cases[i].step);
}

static void only_large_pageable_arrays_are_staged(void **state)
{
    (void)state;
    vxs_context *ctx = with_own_memory(open_context(NULL));
    skip_on_an_interpreter(ctx);
    vxs_volume *u = make_buffer(ctx, 256, 256, 33);
    fill_with_ramp(make_buffer(ctx, NX, NY, NZ));
    write_ramp_to_host_copy(u, 0);
    assert_ok(vxs_volume_upload(u));
    assert_ok(vxs_volume_download(u));
    assert_null(ctx->device.staging.data);
    assert_ramp(u, 1, 0);
    assert_non_null(ctx->device.staging.pinned);
}

#define GATED_TEST(function) cmocka_unit_test_teardown(function, open_gate_and_clean_up)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(host_copy_is_pinned_up_to_the_largest_allocation),
        GATED_TEST(steps_go_on_while_a_snapshot_downloads),
        GATED_TEST(without_room_the_next_writer_waits),
        TEST(a_snapshot_gives_way_to_a_volume),
        GATED_TEST(an_upload_waits_only_for_kernels_on_its_volume),
        GATED_TEST(kernels_see_an_upload_that_is_late),
        GATED_TEST(waiting_needs_neither_later_kernels_nor_the_context),
        GATED_TEST(a_split_run_returns_before_the_device_is_done),
        TEST(destroying_waits_for_the_transfer),
        TEST(a_failed_upload_leaves_the_volume_undefined),
        TEST(a_failed_download_is_never_a_result),
        TEST(a_failed_kernel_spoils_the_download_after_it),
        TEST(threads_stage_large_arrays_in_pieces),
        TEST(only_large_pageable_arrays_are_staged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
