// What the raw OpenCL baselines share: programs, and a volume in buffers or 3D images.
#pragma once

#include <voxslab/opencl.h>

#include "bench/case.h"

// An OpenCL function of the loader that the library has opened.
#define CL(name) ((__typeof__(name) *)vxs_opencl_function(#name))

typedef struct raw_launch {
    // One for each direction between the copies, so that a step sets no arguments.
    cl_kernel kernels[2];
    size_t items[3], group[3];
    unsigned run;
    __typeof__(clEnqueueNDRangeKernel) *enqueue; // Looked up before the clock starts.
} raw_launch;

typedef struct raw_state {
    cl_mem copies[2]; // In a transfer, the second is pinned, and mapped at `host`.
    int current;
    float *host;
    cl_kernel fill;
    raw_launch launch;
} raw_state;

vxs_status raw_check(cl_int error, const char *action);

// The caller releases the kernels, also after a failure.
vxs_status raw_compile(const bench_case *c, const char *source, const char *options,
                       const char *name, cl_kernel *kernels, int count);
void raw_release_launch(const raw_launch *launch);

// As in bench_runner. Opening makes the state, with the copies that the row needs.
vxs_status raw_open(bench_case *c);
vxs_status raw_fill(bench_case *c, uint32_t seed);
vxs_status raw_read(bench_case *c, uint32_t field, const bench_box *box, float *values);
void raw_close(bench_case *c);
const char *raw_image_obstacle(const bench_case *c);
