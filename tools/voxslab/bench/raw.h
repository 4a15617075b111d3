// What the raw OpenCL yardsticks share: programs, and a volume in one buffer or 3D image.
#pragma once

#include <voxslab/opencl.h>

#include "bench/case.h"

vxs_status raw_check(cl_int error, const char *action);

// The caller releases the kernels, also after a failure.
vxs_status raw_compile(const bench_case *c, const char *source, const char *options,
                       const char *name, cl_kernel *kernels, int count);
void raw_release_kernel(cl_kernel kernel); // Accepts NULL.
void raw_release_memory(cl_mem memory);    // Accepts NULL.

// Why the device cannot write the case's volume as a 3D image, or NULL.
const char *raw_image_obstacle(const bench_case *c);

// A buffer's length in float4s, the last of which may be partly padding.
size_t raw_vector_count(const bench_case *c);

vxs_status raw_allocate(const bench_case *c, cl_mem *memory);

// Compiles `*kernel` if it is NULL.
vxs_status raw_fill(const bench_case *c, cl_kernel *kernel, cl_mem memory, uint32_t seed);
vxs_status raw_read(const bench_case *c, cl_mem memory, const bench_box *box, float *values);
