// The kernel yardsticks: hand-written in raw OpenCL, each in the fastest of a few shapes.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/raw.h"
#include "bench_cl.h"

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
    cl_kernel kernels[2];
    size_t items[3], group[3];
    unsigned run;
} launch_plan;

typedef struct raw_state {
    cl_mem copies[2];
    int current;
    launch_plan launch;
    cl_kernel fill;
} raw_state;

static size_t divide_up(size_t a, size_t b)
{
    return (a + b - 1) / b;
}

// One kernel for each direction between the copies, so that a step is a bare launch.
static vxs_status compile(const bench_case *c, unsigned run, cl_kernel kernels[2])
{
    const raw_state *s = c->state;
    const char *variant = c->row->runner == &bench_copy     ? "COPY"
                          : c->row->runner == &bench_native ? "NATIVE"
                                                            : "NAIVE";
    char options[64];
    snprintf(options, sizeof options, "-w -D%s -DN=%u -DRUN=%u", variant, c->size[0], run);
    vxs_status status = raw_compile(c, bench_cl_baselines, options, "baseline", kernels, 2);
    for (cl_uint i = 0; i < 4 && status == VXS_OK; i++) {
        const cl_uint from = i / 2, argument = i % 2;
        status = raw_check(
            clSetKernelArg(kernels[from], argument, sizeof(cl_mem), &s->copies[from ^ argument]),
            "binding a volume");
    }
    return status;
}

static vxs_status plan_launch(const bench_case *c, const work_shape *shape, launch_plan *launch)
{
    size_t limit = 1;
    const cl_int error =
        clGetKernelWorkGroupInfo(launch->kernels[0], vxs_opencl_device(c->ctx),
                                 CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, NULL);

    const uint64_t *axis_limit = vxs_context_device(c->ctx)->max_group_axis;
    const bool flat = c->row->runner == &bench_copy;
    const size_t items[3] = {flat ? divide_up(raw_vector_count(c), shape->run) : c->size[0],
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
    return raw_check(error, "reading a kernel's group limit");
}

static cl_int enqueue_step(const bench_case *c, cl_event *event)
{
    raw_state *s = c->state;
    const launch_plan *l = &s->launch;
    cl_kernel kernel = l->kernels[s->current];
    s->current = !s->current;
    return clEnqueueNDRangeKernel(vxs_opencl_queue(c->ctx), kernel, 3, NULL, l->items, l->group, 0,
                                  NULL, event);
}

static vxs_status run_steps(bench_case *c, uint32_t steps)
{
    cl_event last = NULL;
    cl_int error = CL_SUCCESS;
    for (uint32_t left = steps; left > 0 && error == CL_SUCCESS; left--)
        error = enqueue_step(c, left == 1 ? &last : NULL);
    if (error != CL_SUCCESS)
        return raw_check(error, "launching a kernel");

    // Some drivers show a kernel's failure only in its event.
    cl_int outcome = CL_COMPLETE;
    error = clWaitForEvents(1, &last);
    if (error == CL_SUCCESS)
        error =
            clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof outcome, &outcome, NULL);
    clReleaseEvent(last);
    return raw_check(error == CL_SUCCESS ? outcome : error, "running a kernel");
}

// Leaves the shape in the state's launch, and its fastest time in `best`.
static vxs_status try_shape(bench_case *c, const work_shape *shape, uint32_t steps, double *best)
{
    raw_state *s = c->state;
    s->launch = (launch_plan){0};
    vxs_status status = compile(c, shape->run, s->launch.kernels);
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

static void release_launch(const launch_plan *launch)
{
    raw_release_kernel(launch->kernels[0]);
    raw_release_kernel(launch->kernels[1]);
}

static uint32_t trial_steps(const bench_case *c, unsigned device)
{
    if (c->row->kind == BENCH_SMALL)
        return 100;
    return device == CPU ? 1 : 8;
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
        status = try_shape(c, &shapes[i], trial_steps(c, device), &seconds);
        const bool won = status == VXS_OK && seconds < best_seconds;
        release_launch(won ? &best : &s->launch);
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

static vxs_status fill(bench_case *c, uint32_t seed)
{
    raw_state *s = c->state;
    return raw_fill(c, &s->fill, s->copies[s->current], seed);
}

static vxs_status open_case(bench_case *c)
{
    raw_state *s = c->state = calloc(1, sizeof *s);
    if (!s)
        return bench_fail_memory();
    vxs_status status = raw_allocate(c, &s->copies[0]);
    if (status == VXS_OK)
        status = raw_allocate(c, &s->copies[1]);
    if (status == VXS_OK)
        status = fill(c, BENCH_TRIAL_SEED);
    return status == VXS_OK ? choose_shape(c) : status;
}

static vxs_status read_box(bench_case *c, uint32_t field, const bench_box *box, float *values)
{
    (void)field;
    const raw_state *s = c->state;
    return raw_read(c, s->copies[s->current], box, values);
}

static void close_case(bench_case *c)
{
    raw_state *s = c->state;
    if (!s)
        return;
    clFinish(vxs_opencl_queue(c->ctx)); // After a failure, launches may still be queued.
    release_launch(&s->launch);
    raw_release_kernel(s->fill);
    raw_release_memory(s->copies[0]);
    raw_release_memory(s->copies[1]);
    free(s);
}

const bench_runner bench_copy = {NULL, open_case, fill, read_box, run_steps, close_case};
const bench_runner bench_naive = {NULL, open_case, fill, read_box, run_steps, close_case};
const bench_runner bench_native = {raw_image_obstacle, open_case, fill,
                                   read_box,           run_steps, close_case};
