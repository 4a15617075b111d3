// voxslab inside a program that has OpenCL objects of its own.
#include <string.h>
#include <voxslab/opencl.h>

#include "../common/device.h"

enum { NX = 7, NY = 3, NZ = 5, COUNT = NX * NY * NZ, BYTES = COUNT * sizeof(float) };
#define SHAPE(...) VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, __VA_ARGS__)
#define assert_cl(call) assert_int_equal(call, CL_SUCCESS)

// `add` reads a neighbour, so it needs a second copy.
static const char source[] =
    "stencil add(inout float u) { u += u(0,0,1) >= 0.0f ? 1.0f : 2.0f; }\n"
    "stencil twice(in float u, out float v) { v = 2.0f * u; }\n"
    "kernel void poke(global float *u) { if (get_global_id(0) + get_global_id(1) +\n"
    "                                        get_global_id(2) == 0) u[0] = 5.0f; }\n";

// The host program's side. Whatever it makes is released when the test ends.
static struct {
    cl_device_id device;
    cl_context context;
    cl_command_queue shared, own;
    vxs_context *ctx;
    cl_mem memories[16];
    size_t memory_count;
    float ramp[COUNT];
} host;

static cl_command_queue make_queue(cl_command_queue_properties properties)
{
    return clCreateCommandQueue(host.context, host.device, properties, NULL);
}

static int set_up(void **state)
{
    (void)state;
    host.device = vxs_opencl_device(open_context(NULL));
    host.context = clCreateContext(NULL, 1, &host.device, NULL, NULL, NULL);
    host.shared = make_queue(0);
    host.own = make_queue(0);
    assert_ok(vxs_opencl_adopt(host.shared, NULL, &host.ctx));
    assert_ok(vxs_context_load_source(host.ctx, "test", source));
    for (int i = 0; i < COUNT; i++)
        host.ramp[i] = (float)i;
    return 0;
}

static int tear_down(void **state)
{
    vxs_context_destroy(host.ctx);
    while (host.memory_count)
        assert_cl(clReleaseMemObject(host.memories[--host.memory_count]));
    assert_cl(clReleaseCommandQueue(host.own));
    assert_cl(clReleaseCommandQueue(host.shared));
    assert_cl(clReleaseContext(host.context));
    return clean_up(state);
}

static cl_mem keep(cl_mem memory)
{
    assert_non_null(memory);
    return host.memories[host.memory_count++] = memory;
}

static cl_mem make_ramp(cl_mem_flags access)
{
    return keep(
        clCreateBuffer(host.context, access | CL_MEM_COPY_HOST_PTR, BYTES, host.ramp, NULL));
}

static cl_mem make_image(size_t width, size_t height, void *texels)
{
    const cl_image_format format = {CL_RGBA, CL_FLOAT};
    const cl_image_desc desc = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = width, .image_height = height};
    const cl_mem_flags flags = CL_MEM_READ_WRITE | (texels ? CL_MEM_COPY_HOST_PTR : 0);
    return keep(clCreateImage(host.context, flags, &format, &desc, texels, NULL));
}

static vxs_volume *wrap(cl_mem memory)
{
    vxs_volume *vol;
    assert_ok(vxs_opencl_wrap(host.ctx, memory, SHAPE(.label = "wrapped"), &vol));
    return vol;
}

static vxs_kernel *make_direct(const char *name, vxs_volume *u, vxs_progress_fn progress)
{
    vxs_kernel *kernel = make_kernel(host.ctx, name, u);
    assert_ok(vxs_kernel_configure(
        kernel, VXS_KERNEL_DESC(.schedule = VXS_SCHEDULE_DIRECT, .progress = progress)));
    return kernel;
}

// Reads on the host's own queue, ordered by the event alone.
static void assert_holds_ramp(vxs_volume *vol, cl_mem wrapped, float offset)
{
    cl_mem memory;
    cl_event ready;
    float values[COUNT];
    assert_ok(vxs_opencl_begin_access(vol, &memory, &ready));
    assert_ptr_equal(memory, wrapped);
    assert_cl(clEnqueueReadBuffer(host.own, wrapped, CL_TRUE, 0, BYTES, values, 1, &ready, NULL));
    assert_cl(clReleaseEvent(ready));
    assert_ok(vxs_opencl_end_access(vol, VXS_ACCESS_READ, NULL));
    for (int i = 0; i < COUNT; i++)
        assert_same(values[i], (float)i + offset);
}

static void adopted_objects_outlive_the_callers_references(void **state)
{
    (void)state;
    cl_context context = clCreateContext(NULL, 1, &host.device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, host.device, 0, NULL);
    cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, host.ramp, NULL);
    vxs_context *ctx;
    vxs_volume *u;
    assert_ok(vxs_opencl_adopt(queue, NULL, &ctx));
    assert_ok(vxs_opencl_wrap(ctx, memory, SHAPE(), &u));
    assert_ptr_equal(vxs_opencl_queue(ctx), queue);
    assert_ptr_equal(vxs_opencl_context(ctx), context);
    assert_ptr_equal(vxs_opencl_device(ctx), host.device);
    assert_cl(clReleaseMemObject(memory));
    assert_cl(clReleaseCommandQueue(queue));
    assert_cl(clReleaseContext(context));
    assert_ramp(u, 1, 0);
    vxs_context_destroy(ctx);
}

static cl_uint references(cl_command_queue queue, cl_mem memory)
{
    cl_uint counts[3];
    const size_t size = sizeof *counts;
    assert_cl(clGetContextInfo(host.context, CL_CONTEXT_REFERENCE_COUNT, size, &counts[0], NULL));
    assert_cl(clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, size, &counts[1], NULL));
    assert_cl(clGetMemObjectInfo(memory, CL_MEM_REFERENCE_COUNT, size, &counts[2], NULL));
    return 10000 * counts[0] + 100 * counts[1] + counts[2];
}

static void functions_are_found_by_name(void **state)
{
    (void)state;
    __typeof__(clFinish) *finish = (__typeof__(clFinish) *)vxs_opencl_function("clFinish");
    assert_true(finish && finish(host.own) == CL_SUCCESS);
    assert_true(vxs_opencl_function("clNothing") == NULL);
    assert_message("has no function clNothing");
    assert_true(vxs_opencl_function(NULL) == NULL);
}

static void every_reference_is_given_back(void **state)
{
    (void)state;
    cl_mem memory = make_ramp(CL_MEM_READ_WRITE);
    const cl_uint before = references(host.own, memory);
    vxs_context *ctx;
    vxs_volume *u;
    assert_int_not_equal(
        vxs_opencl_adopt(host.own, VXS_CONTEXT_DESC(.kernel_path = temp_path("none")), &ctx),
        VXS_OK);
    assert_ok(vxs_opencl_adopt(host.own, NULL, &ctx));
    assert_refused(vxs_opencl_wrap(ctx, memory, SHAPE(.host_order = 9), &u), VXS_ERR_INVALID,
                   "host_order");
    assert_ok(vxs_opencl_wrap(ctx, memory, SHAPE(), &u));
    vxs_context_destroy(ctx);
    assert_int_equal(references(host.own, memory), before);
}

static void unusable_queues_are_refused(void **state)
{
    (void)state;
    vxs_context *ctx;
    assert_refused(vxs_opencl_adopt(NULL, NULL, &ctx), VXS_ERR_INVALID, "needs a queue");
    assert_refused(vxs_opencl_adopt(host.own, VXS_CONTEXT_DESC(.device = "cpu"), &ctx),
                   VXS_ERR_INVALID, "decides the device");
    assert_refused(vxs_opencl_adopt(host.own, VXS_CONTEXT_DESC(.profile = 1), &ctx),
                   VXS_ERR_INVALID, "CL_QUEUE_PROFILING_ENABLE");
    cl_command_queue unordered = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    if (!unordered)
        return; // The device has no such queues.
    assert_refused(vxs_opencl_adopt(unordered, NULL, &ctx), VXS_ERR_UNSUPPORTED, "out of order");
    assert_cl(clReleaseCommandQueue(unordered));
}

static int cancel(void *user, uint64_t done, uint64_t steps)
{
    (void)user, (void)done, (void)steps;
    return 1;
}

static void a_wrapped_buffer_holds_every_result(void **state)
{
    (void)state;
    cl_mem memory = make_ramp(CL_MEM_READ_WRITE);
    vxs_volume *u = wrap(memory);
    vxs_kernel *add = make_direct("add", u, NULL);
    for (uint32_t steps = 1; steps <= 3; steps++) {
        assert_ok(vxs_kernel_run(add, steps));
        assert_holds_ramp(u, memory, (float)vxs_kernel_step(add));
    }
    assert_int_equal(vxs_kernel_run(make_direct("add", u, cancel), 100), VXS_ERR_CANCELLED);
    assert_holds_ramp(u, memory, 7);
    assert_int_equal(uploaded_bytes(host.ctx), 0);
    assert_int_equal(downloaded_bytes(host.ctx), 0);
    vxs_volume_destroy(u);
    assert_int_equal(vxs_context_count(host.ctx, VXS_COUNT_DEVICE_BYTES), 0);
    assert_ramp(wrap(memory), 1, 7);
}

static void a_wrapped_image_keeps_the_callers_tiles(void **state)
{
    (void)state;
    skip_without_images(host.ctx);
    enum { COLUMNS = 4, ROWS = 2, ROW = 8 }; // The library itself would choose a strip.
    float texels[ROWS][NY][COLUMNS][ROW] = {0};
    for (int i = 0, z = 0; i < COUNT; z = ++i / NX / NY)
        texels[z / COLUMNS][i / NX % NY][z % COLUMNS][i % NX] = (float)i;
    const size_t origin[3] = {0}, size[3] = {COLUMNS * ROW / 4, (size_t)ROWS * NY, 1};
    cl_mem image = make_image(size[0], size[1], texels);
    vxs_volume *u = wrap(image);
    assert_int_equal(vxs_volume_describe(u)->layout, VXS_LAYOUT_TILED);
    assert_int_equal(vxs_volume_describe(u)->tile_columns, COLUMNS);
    assert_ok(vxs_kernel_run(make_direct("add", u, NULL), 3));
    assert_cl(
        clEnqueueReadImage(host.shared, image, CL_TRUE, origin, size, 0, 0, texels, 0, NULL, NULL));
    for (int i = 0, z = 0; i < COUNT; z = ++i / NX / NY)
        assert_same(texels[z / COLUMNS][i / NX % NY][z % COLUMNS][i % NX], (float)i + 3);
    assert_ramp(u, 1, 3);
}

#define assert_not_wrapped(memory, desc, part)                                                     \
    assert_refused(vxs_opencl_wrap(host.ctx, memory, desc, &(vxs_volume *){0}), VXS_ERR_INVALID,   \
                   part)

static void memory_that_does_not_match_is_refused(void **state)
{
    (void)state;
    static _Alignas(64) float values[COUNT + 1];
    cl_mem buffer = make_ramp(CL_MEM_READ_WRITE);
    cl_context other = vxs_opencl_context(open_context(NULL));
    assert_not_wrapped(NULL, SHAPE(), "needs ctx, memory");
    assert_not_wrapped(buffer, SHAPE(.channels = 2), "needs 840 bytes, and the buffer has 420");
    assert_not_wrapped(buffer, SHAPE(.storage = VXS_STORAGE_IMAGE), "is a buffer");
    assert_not_wrapped(make_ramp(CL_MEM_WRITE_ONLY), SHAPE(), "write-only");
    assert_not_wrapped(keep(clCreateBuffer(other, 0, BYTES, NULL, NULL)), SHAPE(), "another cl_c");
    assert_not_wrapped(
        keep(clCreateBuffer(host.context, CL_MEM_USE_HOST_PTR, BYTES, values + 1, NULL)), SHAPE(),
        "aligned");
    assert_int_equal(vxs_context_count(host.ctx, VXS_COUNT_DEVICE_BYTES), 0);
    skip_without_images(host.ctx);
    cl_mem image = make_image(6, 6, NULL);
    assert_not_wrapped(image, SHAPE(.type = VXS_UINT8), "RGBA/FLOAT, and uint8 is kept in RGBA/U");
    assert_not_wrapped(image, SHAPE(.storage = VXS_STORAGE_BUFFER), "is an image");
    assert_not_wrapped(image, SHAPE(.storage = VXS_STORAGE_STRIP), "is 10x3 texels");
    assert_not_wrapped(image, SHAPE(.channels = 4), "7x15 texels, and the image is 6x6");
}

static cl_mem make_part(cl_mem whole, size_t origin)
{
    const cl_buffer_region region = {origin, BYTES};
    return keep(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL));
}

static void two_volumes_never_share_memory(void **state)
{
    (void)state;
    cl_mem whole = keep(clCreateBuffer(host.context, 0, 8192, NULL, NULL)), handed;
    wrap(make_part(whole, 0));
    wrap(make_part(whole, 4096));
    assert_not_wrapped(whole, SHAPE(), "'wrapped' already uses");
    assert_not_wrapped(make_part(whole, 4096), SHAPE(), "already uses");
    assert_ok(vxs_opencl_begin_access(make_buffer(host.ctx, NX, NY, NZ), &handed, NULL));
    assert_not_wrapped(handed, SHAPE(), "already uses");
}

static void read_only_memory_is_only_read(void **state)
{
    (void)state;
    vxs_volume *u = wrap(make_ramp(CL_MEM_READ_ONLY)), *v = make_buffer(host.ctx, NX, NY, NZ);
    assert_refused(vxs_kernel_run(make_direct("add", u, NULL), 1), VXS_ERR_INVALID, "READ_ONLY");
    vxs_kernel *twice = make_direct("twice", u, NULL);
    assert_ok(vxs_kernel_set_volume(twice, "v", v));
    assert_ok(vxs_kernel_run(twice, 1));
    assert_ramp(v, 2, 0);
}

static float read_handed_out(vxs_volume *vol, size_t x, size_t y, size_t z)
{
    cl_mem memory;
    float value;
    assert_ok(vxs_opencl_begin_access(vol, &memory, NULL));
    const size_t offset = vxs_volume_describe(vol)->row_bytes * (y + NY * z) + x * sizeof value;
    assert_cl(clEnqueueReadBuffer(host.shared, memory, CL_TRUE, offset, sizeof value, &value, 0,
                                  NULL, NULL));
    assert_ok(vxs_opencl_end_access(vol, VXS_ACCESS_READ, NULL));
    return value;
}

static void memory_that_is_handed_out_is_current(void **state)
{
    (void)state;
    vxs_volume *u = make_buffer(host.ctx, NX, NY, NZ);
    assert_same(read_handed_out(u, 6, 2, 4), 0);
    assert_ok(vxs_volume_set(u, 6, 2, 4, 0, 40));
    assert_same(read_handed_out(u, 6, 2, 4), 40);
    assert_ok(vxs_kernel_run(make_direct("add", u, NULL), 1));
    assert_same(read_handed_out(u, 6, 2, 4), 41);
    assert_ok(vxs_kernel_run(make_kernel(host.ctx, "poke", u), 1)); // This removes the padding.
    assert_int_equal(vxs_volume_describe(u)->row_bytes, NX * sizeof(float));
    assert_same(read_handed_out(u, 6, 2, 4), 41);
}

static void the_callers_write_outdates_the_host_copy(void **state)
{
    (void)state;
    cl_mem memory = make_ramp(CL_MEM_READ_WRITE);
    vxs_volume *u = wrap(memory);
    float *data;
    const float value = 77;
    assert_ok(vxs_volume_data(u, &data));
    assert_ok(vxs_volume_set(u, 1, 0, 0, 0, 9));
    assert_refused(vxs_opencl_end_access(u, VXS_ACCESS_WRITE, NULL), VXS_ERR_INVALID, "were set");
    assert_ok(vxs_opencl_begin_access(u, NULL, NULL));
    assert_cl(clEnqueueWriteBuffer(host.shared, memory, CL_TRUE, 0, 4, &value, 0, NULL, NULL));
    assert_refused(vxs_opencl_end_access(u, 0, NULL), VXS_ERR_INVALID, "access 0");
    assert_ok(vxs_opencl_end_access(u, VXS_ACCESS_WRITE, NULL));
    assert_refused(vxs_volume_upload(u), VXS_ERR_INVALID, "would undo");
    assert_same(voxel(u, 0, 0, 0), 77);
    assert_same(voxel(u, 1, 0, 0), 9);
}

static void skip_if_commands_run_only_when_flushed(void)
{
    if (strstr(vxs_context_device(host.ctx)->platform, "Oclgrind"))
        skip_because("a flush runs the queue on this thread, and would wait for the user event");
}

static void a_run_waits_for_the_callers_event(void **state)
{
    (void)state;
    skip_if_commands_run_only_when_flushed();
    static const float zeros[COUNT];
    cl_mem memory =
        keep(clCreateBuffer(host.context, CL_MEM_COPY_HOST_PTR, BYTES, (void *)zeros, NULL));
    vxs_volume *u = wrap(memory);
    vxs_kernel *add = make_direct("add", u, NULL);
    assert_ok(vxs_kernel_prepare(add, 1));
    cl_event gate = clCreateUserEvent(host.context, NULL), written, ready;
    assert_ok(vxs_opencl_begin_access(u, NULL, NULL));
    assert_cl(
        clEnqueueWriteBuffer(host.own, memory, CL_FALSE, 0, BYTES, host.ramp, 1, &gate, &written));
    assert_ok(vxs_opencl_end_access(u, VXS_ACCESS_WRITE, written));
    assert_cl(clReleaseEvent(written));
    assert_ok(vxs_kernel_run(add, 1));
    assert_ok(vxs_opencl_begin_access(u, NULL, &ready));
    assert_ok(vxs_opencl_end_access(u, VXS_ACCESS_READ, NULL));

    cl_int progress;
    assert_cl(
        clGetEventInfo(ready, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof progress, &progress, NULL));
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_true(progress > CL_COMPLETE);
    assert_holds_ramp(u, memory, 1);
    assert_cl(clReleaseEvent(ready));
    assert_cl(clReleaseEvent(gate));
}

static void foreign_and_failed_events_are_reported(void **state)
{
    (void)state;
    vxs_volume *u = wrap(make_ramp(CL_MEM_READ_WRITE));
    cl_event foreign = clCreateUserEvent(vxs_opencl_context(open_context(NULL)), NULL);
    cl_event failed = clCreateUserEvent(host.context, NULL);
    assert_cl(clSetUserEventStatus(foreign, CL_COMPLETE));
    assert_cl(clSetUserEventStatus(failed, CL_OUT_OF_RESOURCES));
    assert_refused(vxs_opencl_end_access(u, VXS_ACCESS_WRITE, foreign), VXS_ERR_INVALID,
                   "another cl_context");
    assert_refused(vxs_opencl_end_access(u, VXS_ACCESS_READ, failed), VXS_ERR_DEVICE, "failed");
    assert_ramp(u, 1, 0);
    assert_refused(vxs_opencl_end_access(u, VXS_ACCESS_WRITE, failed), VXS_ERR_DEVICE, "failed");
    assert_refused(vxs_opencl_begin_access(u, NULL, NULL), VXS_ERR_DEVICE, "undefined");
    fill_with_ramp(u);
    assert_ramp(u, 1, 0);
    assert_cl(clReleaseEvent(foreign));
    assert_cl(clReleaseEvent(failed));
}

#define HOSTED(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        HOSTED(adopted_objects_outlive_the_callers_references),
        HOSTED(functions_are_found_by_name),
        HOSTED(every_reference_is_given_back),
        HOSTED(unusable_queues_are_refused),
        HOSTED(a_wrapped_buffer_holds_every_result),
        HOSTED(a_wrapped_image_keeps_the_callers_tiles),
        HOSTED(memory_that_does_not_match_is_refused),
        HOSTED(two_volumes_never_share_memory),
        HOSTED(read_only_memory_is_only_read),
        HOSTED(memory_that_is_handed_out_is_current),
        HOSTED(the_callers_write_outdates_the_host_copy),
        HOSTED(a_run_waits_for_the_callers_event),
        HOSTED(foreign_and_failed_events_are_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
