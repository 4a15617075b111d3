// The yardsticks: hand-written kernels in raw OpenCL, each in the fastest of a few shapes.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <voxslab/opencl.h>

#include "bench_case.h"
#include "bench_cl.h"

// Other data than the check's, so that what a trial leaves behind cannot pass for a result.
enum { TRIAL_SEED = 2 };

enum { GPU = 1, CPU = 2, BOTH = GPU | CPU };

typedef struct work_shape {
    const bench_runner *runner;
    unsigned devices;
    unsigned run; // Elements a work-item.
    size_t group[2];
} work_shape;

static const work_shape shapes[] = {
    {&bench_copy, BOTH, 1, {256, 1}},   {&bench_copy, GPU, 1, {128, 1}},
    {&bench_copy, GPU, 1, {512, 1}},    {&bench_copy, GPU, 2, {256, 1}},
    {&bench_copy, GPU, 4, {256, 1}},    {&bench_copy, CPU, 1, {4096, 1}},
    {&bench_copy, CPU, 65536, {1, 1}},  {&bench_naive, BOTH, 1, {32, 8}},
    {&bench_naive, BOTH, 1, {128, 2}},  {&bench_native, BOTH, 1, {32, 8}},
    {&bench_native, BOTH, 4, {32, 8}},  {&bench_native, GPU, 16, {32, 8}},
    {&bench_native, GPU, 16, {16, 16}},
};

typedef struct launch_plan {
    cl_kernel kernel;
    size_t items[3], group[3];
    unsigned run;
} launch_plan;

typedef struct raw_state {
    cl_mem copies[2];
    int current;
    launch_plan launch;
} raw_state;

static vxs_status check(cl_int error, const char *action)
{
    if (error == CL_SUCCESS)
        return VXS_OK;
    return bench_fail(VXS_ERR_DEVICE, "%s failed with OpenCL error %d", action, (int)error);
}

static bool uses_images(const bench_case *c)
{
    return c->row->runner == &bench_native;
}

static cl_image_format image_format(const bench_case *c)
{
    return (cl_image_format){c->row->channels == 4 ? CL_RGBA : CL_R, CL_FLOAT};
}

static size_t slice_bytes(const bench_case *c)
{
    return sizeof(float) * c->row->channels * c->size[0] * c->size[1];
}

static size_t divide_up(size_t a, size_t b)
{
    return (a + b - 1) / b;
}

static size_t vector_count(const bench_case *c)
{
    return divide_up(slice_bytes(c) * c->size[2], sizeof(cl_float4));
}

static const char *native_obstacle(const bench_case *c)
{
    if (!strstr(vxs_context_device(c->ctx)->extensions, "cl_khr_3d_image_writes"))
        return "the device cannot write 3D images";

    cl_image_format formats[512];
    cl_uint count = 0;
    if (clGetSupportedImageFormats(vxs_opencl_context(c->ctx), CL_MEM_READ_WRITE,
                                   CL_MEM_OBJECT_IMAGE3D, BENCH_LENGTH(formats), formats,
                                   &count) != CL_SUCCESS)
        return NULL; // Creating the image will report what is wrong.
    const cl_image_format wanted = image_format(c);
    for (size_t i = 0; i < count && i < BENCH_LENGTH(formats); i++) {
        if (formats[i].image_channel_order == wanted.image_channel_order &&
            formats[i].image_channel_data_type == wanted.image_channel_data_type)
            return NULL;
    }
    return "the device has no 3D images of this format";
}

static vxs_status allocate(const bench_case *c, cl_mem *memory)
{
    cl_context context = vxs_opencl_context(c->ctx);
    cl_int error;
    if (uses_images(c)) {
        const cl_image_format format = image_format(c);
        const cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE3D,
                                    .image_width = c->size[0],
                                    .image_height = c->size[1],
                                    .image_depth = c->size[2]};
        *memory = clCreateImage(context, CL_MEM_READ_WRITE, &format, &desc, NULL, &error);
    } else {
        const size_t bytes = vector_count(c) * sizeof(cl_float4);
        *memory = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &error);
    }
    return check(error, "allocating a volume");
}

static vxs_status fail_with_log(cl_program program, cl_device_id device, cl_int error)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    bench_set_error("compiling failed with OpenCL error %d\n%s", (int)error, log ? log : "");
    free(log);
    return VXS_ERR_COMPILE;
}

static vxs_status compile(const bench_case *c, unsigned run, cl_kernel *kernel)
{
    const char *variant = c->row->runner == &bench_copy ? "COPY"
                          : uses_images(c)              ? "NATIVE"
                                                        : "NAIVE";
    char options[64];
    snprintf(options, sizeof options, "-w -D%s -DN=%u -DRUN=%u", variant, c->size[0], run);

    const char *source = bench_cl_baselines;
    cl_device_id device = vxs_opencl_device(c->ctx);
    cl_int error;
    cl_program program =
        clCreateProgramWithSource(vxs_opencl_context(c->ctx), 1, &source, NULL, &error);
    if (error != CL_SUCCESS)
        return check(error, "creating a program");

    error = clBuildProgram(program, 1, &device, options, NULL, NULL);
    vxs_status status = error == CL_SUCCESS ? VXS_OK : fail_with_log(program, device, error);
    if (status == VXS_OK) {
        *kernel = clCreateKernel(program, "baseline", &error);
        status = check(error, "creating a kernel");
    }
    clReleaseProgram(program);
    return status;
}

static vxs_status plan_launch(const bench_case *c, const work_shape *shape, launch_plan *launch)
{
    size_t limit = 1;
    const cl_int error =
        clGetKernelWorkGroupInfo(launch->kernel, vxs_opencl_device(c->ctx),
                                 CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, NULL);

    const uint64_t *axis_limit = vxs_context_device(c->ctx)->max_group_axis;
    const bool flat = c->row->runner == &bench_copy;
    const size_t items[3] = {flat ? divide_up(vector_count(c), shape->run) : c->size[0],
                             flat ? 1 : c->size[1], flat ? 1 : divide_up(c->size[2], shape->run)};
    for (int axis = 0; axis < 3; axis++) {
        size_t group = axis < 2 ? shape->group[axis] : 1;
        while (group > 1 && (group > limit || group > axis_limit[axis]))
            group /= 2;
        limit /= group;
        launch->group[axis] = group;
        launch->items[axis] = divide_up(items[axis], group) * group;
    }
    launch->run = shape->run;
    return check(error, "reading a kernel's group limit");
}

static cl_int enqueue_step(const bench_case *c, cl_event *event)
{
    raw_state *s = c->state;
    const launch_plan *l = &s->launch;
    cl_int error = clSetKernelArg(l->kernel, 0, sizeof(cl_mem), &s->copies[s->current]);
    s->current = !s->current;
    if (error == CL_SUCCESS)
        error = clSetKernelArg(l->kernel, 1, sizeof(cl_mem), &s->copies[s->current]);
    if (error == CL_SUCCESS)
        error = clEnqueueNDRangeKernel(vxs_opencl_queue(c->ctx), l->kernel, 3, NULL, l->items,
                                       l->group, 0, NULL, event);
    return error;
}

static vxs_status run_steps(bench_case *c, uint32_t steps)
{
    cl_event last = NULL;
    cl_int error = CL_SUCCESS;
    for (uint32_t left = steps; left > 0 && error == CL_SUCCESS; left--)
        error = enqueue_step(c, left == 1 ? &last : NULL);
    if (error != CL_SUCCESS)
        return check(error, "launching a kernel");

    // Some drivers show a kernel's failure only in its event.
    cl_int outcome = CL_COMPLETE;
    error = clWaitForEvents(1, &last);
    if (error == CL_SUCCESS)
        error =
            clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof outcome, &outcome, NULL);
    clReleaseEvent(last);
    return check(error == CL_SUCCESS ? outcome : error, "running a kernel");
}

// Leaves the shape in the state's launch, and its fastest time in `best`.
static vxs_status try_shape(bench_case *c, const work_shape *shape, uint32_t steps, double *best)
{
    raw_state *s = c->state;
    s->launch = (launch_plan){0};
    vxs_status status = compile(c, shape->run, &s->launch.kernel);
    if (status == VXS_OK)
        status = plan_launch(c, shape, &s->launch);
    *best = INFINITY;
    for (int i = 0; i < 4 && status == VXS_OK; i++) {
        double seconds;
        status = bench_time(c, steps, &seconds);
        *best = fmin(*best, seconds);
    }
    return status;
}

static void release_kernel(cl_kernel kernel)
{
    if (kernel)
        clReleaseKernel(kernel);
}

static vxs_status choose_shape(bench_case *c)
{
    raw_state *s = c->state;
    const unsigned device = vxs_context_device(c->ctx)->type == VXS_DEVICE_CPU ? CPU : GPU;
    launch_plan best = {0};
    double best_seconds = INFINITY;
    vxs_status status = VXS_OK;
    for (size_t i = 0; i < BENCH_LENGTH(shapes) && status == VXS_OK; i++) {
        if (shapes[i].runner != c->row->runner || !(shapes[i].devices & device))
            continue;
        double seconds;
        status = try_shape(c, &shapes[i], device == CPU ? 1 : 20, &seconds);
        const bool won = status == VXS_OK && seconds < best_seconds;
        release_kernel(won ? best.kernel : s->launch.kernel);
        if (won) {
            best = s->launch;
            best_seconds = seconds;
        }
    }
    s->launch = best;
    snprintf(c->method, sizeof c->method, "run of %u, group %zux%zux1", best.run, best.group[0],
             best.group[1]);
    return status;
}

static vxs_status open_case(bench_case *c)
{
    raw_state *s = c->state = calloc(1, sizeof *s);
    if (!s)
        return bench_fail(VXS_ERR_NO_MEMORY, "out of host memory");
    vxs_status status = allocate(c, &s->copies[0]);
    if (status == VXS_OK)
        status = allocate(c, &s->copies[1]);
    if (status == VXS_OK)
        status = bench_fill(c, TRIAL_SEED);
    return status == VXS_OK ? choose_shape(c) : status;
}

static vxs_status write_slice(bench_case *c, uint32_t z, const float *slice)
{
    const raw_state *s = c->state;
    cl_command_queue queue = vxs_opencl_queue(c->ctx);
    cl_mem memory = s->copies[s->current];
    const size_t origin[3] = {0, 0, z}, region[3] = {c->size[0], c->size[1], 1};
    const cl_int error = uses_images(c)
                             ? clEnqueueWriteImage(queue, memory, CL_TRUE, origin, region, 0, 0,
                                                   slice, 0, NULL, NULL)
                             : clEnqueueWriteBuffer(queue, memory, CL_TRUE, z * slice_bytes(c),
                                                    slice_bytes(c), slice, 0, NULL, NULL);
    return check(error, "uploading a slice");
}

static vxs_status read_slice(bench_case *c, uint32_t z, float *slice)
{
    const raw_state *s = c->state;
    cl_command_queue queue = vxs_opencl_queue(c->ctx);
    cl_mem memory = s->copies[s->current];
    const size_t origin[3] = {0, 0, z}, region[3] = {c->size[0], c->size[1], 1};
    const cl_int error =
        uses_images(c)
            ? clEnqueueReadImage(queue, memory, CL_TRUE, origin, region, 0, 0, slice, 0, NULL, NULL)
            : clEnqueueReadBuffer(queue, memory, CL_TRUE, z * slice_bytes(c), slice_bytes(c), slice,
                                  0, NULL, NULL);
    return check(error, "downloading a slice");
}

static void close_case(bench_case *c)
{
    raw_state *s = c->state;
    if (!s)
        return;
    clFinish(vxs_opencl_queue(c->ctx)); // After a failure, launches may still be queued.
    release_kernel(s->launch.kernel);
    for (int i = 0; i < 2; i++) {
        if (s->copies[i])
            clReleaseMemObject(s->copies[i]);
    }
    free(s);
}

#define RAW_RUNNER(obstacle)                                                                       \
    {                                                                                              \
        obstacle, open_case, write_slice, read_slice, run_steps, close_case                        \
    }
const bench_runner bench_copy = RAW_RUNNER(NULL);
const bench_runner bench_naive = RAW_RUNNER(NULL);
const bench_runner bench_native = RAW_RUNNER(native_obstacle);
