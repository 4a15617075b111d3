// The baseline kernels, written directly in OpenCL. Each runs in the fastest of a few work-group
// shapes.
#include <math.h>
#include <stdio.h>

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

static vxs_status compile(const bench_case *c, unsigned run, cl_kernel kernels[2])
{
    const raw_state *s = c->state;
    const char *variant = c->row->runner == &bench_copy     ? "COPY"
                          : c->row->runner == &bench_native ? "NATIVE"
                                                            : "NAIVE";
    char options[64];
    snprintf(options, sizeof options, "-w -D %s -D N=%u -D RUN=%u", variant, c->size[0], run);
    VXS_TRY(raw_compile(c, bench_cl_baselines, options, "baseline", kernels, 2));
    for (cl_uint from = 0; from < 2; from++)
        for (cl_uint i = 0; i < 2; i++)
            VXS_TRY(raw_check(
                CL(clSetKernelArg)(kernels[from], i, sizeof(cl_mem), &s->copies[from ^ i]),
                "binding a volume"));
    return VXS_OK;
}

static vxs_status plan_launch(const bench_case *c, const work_shape *shape, raw_launch *launch)
{
    size_t limit = 1;
    const cl_int error =
        CL(clGetKernelWorkGroupInfo)(launch->kernels[0], vxs_opencl_device(c->ctx),
                                     CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, NULL);

    const uint64_t *axis_limit = vxs_context_device(c->ctx)->max_group_axis;
    const bool flat = c->row->runner == &bench_copy;
    const size_t items[3] = {flat ? vxs_div_up(vxs_div_up(vxs_product(c->size), 4), shape->run)
                                  : c->size[0],
                             flat ? 1 : c->size[1], flat ? 1 : vxs_div_up(c->size[2], shape->run)};
    for (int axis = 0; axis < 3; axis++) {
        size_t group = axis < 2 ? shape->group[axis] : 1;
        while (group > 1 && (group > limit || group > axis_limit[axis]))
            group /= 2;
        limit /= group;
        launch->group[axis] = group;
        launch->items[axis] = vxs_div_up(items[axis], group) * group;
    }
    launch->run = shape->run;
    launch->enqueue = CL(clEnqueueNDRangeKernel);
    return raw_check(error, "reading a kernel's group limit");
}

static cl_int enqueue_step(const bench_case *c, cl_event *event)
{
    raw_state *s = c->state;
    const raw_launch *l = &s->launch;
    cl_kernel kernel = l->kernels[s->current];
    s->current = !s->current;
    return l->enqueue(vxs_opencl_queue(c->ctx), kernel, 3, NULL, l->items, l->group, 0, NULL,
                      event);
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
    error = CL(clWaitForEvents)(1, &last);
    if (error == CL_SUCCESS)
        error = CL(clGetEventInfo)(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof outcome,
                                   &outcome, NULL);
    CL(clReleaseEvent)(last);
    return raw_check(error == CL_SUCCESS ? outcome : error, "running a kernel");
}

// Leaves the shape in the state's launch, and its fastest time in `best`.
static vxs_status try_shape(bench_case *c, const work_shape *shape, uint32_t steps, double *best)
{
    raw_state *s = c->state;
    s->launch = (raw_launch){0};
    *best = INFINITY;
    VXS_TRY(compile(c, shape->run, s->launch.kernels));
    VXS_TRY(plan_launch(c, shape, &s->launch));
    for (int i = 0; i < 4; i++) {
        double seconds;
        VXS_TRY(bench_time(c, steps, &seconds));
        *best = fmin(*best, seconds);
    }
    return VXS_OK;
}

// Keeps the fastest shape.
static vxs_status open_case(bench_case *c)
{
    VXS_TRY(raw_open(c));
    VXS_TRY(raw_fill(c, BENCH_TRIAL_SEED));
    raw_state *s = c->state;
    const unsigned device = vxs_context_device(c->ctx)->type == VXS_DEVICE_CPU ? CPU : GPU;
    const uint32_t steps = c->row->kind == BENCH_SMALL ? 100 : device == CPU ? 1 : 8;
    raw_launch best = {0};
    double best_seconds = INFINITY;
    vxs_status status = VXS_OK;
    for (size_t i = 0; i < VXS_LENGTH(shapes) && status == VXS_OK; i++) {
        if (shapes[i].runner != c->row->runner || !(shapes[i].devices & device))
            continue;
        double seconds;
        status = try_shape(c, &shapes[i], steps, &seconds);
        const bool won = status == VXS_OK && seconds < best_seconds;
        raw_release_launch(won ? &best : &s->launch);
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

const bench_runner bench_copy = {open_case, raw_fill, raw_read, run_steps, .close = raw_close};
const bench_runner bench_naive = {open_case, raw_fill, raw_read, run_steps, .close = raw_close};
const bench_runner bench_native = {open_case, raw_fill,  raw_read,
                                   run_steps, raw_close, .obstacle = raw_image_obstacle};
