// The transfer yardstick: one blocking call between a buffer and mapped CL_MEM_ALLOC_HOST_PTR
// memory.
#include <stdio.h>
#include <stdlib.h>

#include "bench/raw.h"

typedef struct pinned_state {
    cl_mem device, pinned;
    float *host;
    cl_kernel fill;
} pinned_state;

static size_t volume_bytes(const bench_case *c)
{
    return bench_voxels(c->size) * sizeof(float);
}

static vxs_status fill(bench_case *c, uint32_t seed)
{
    pinned_state *s = c->state;
    if (c->row->kind == BENCH_DOWNLOAD)
        return raw_fill(c, &s->fill, s->device, seed);
    bench_fill_host(c, seed, s->host);
    return VXS_OK;
}

static vxs_status open_case(bench_case *c)
{
    pinned_state *s = c->state = calloc(1, sizeof *s);
    if (!s)
        return bench_fail_memory();
    snprintf(c->method, sizeof c->method, "buffer, mapped host memory");
    cl_int error;
    s->pinned =
        clCreateBuffer(vxs_opencl_context(c->ctx), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                       volume_bytes(c), NULL, &error);
    if (error == CL_SUCCESS)
        s->host = clEnqueueMapBuffer(vxs_opencl_queue(c->ctx), s->pinned, CL_TRUE,
                                     CL_MAP_READ | CL_MAP_WRITE, 0, volume_bytes(c), 0, NULL, NULL,
                                     &error);
    const vxs_status status = raw_check(error, "allocating pinned memory");
    return status == VXS_OK ? raw_allocate(c, &s->device) : status;
}

static vxs_status read_box(bench_case *c, uint32_t field, const bench_box *box, float *values)
{
    (void)field;
    const pinned_state *s = c->state;
    if (c->row->kind == BENCH_UPLOAD)
        return raw_read(c, s->device, box, values);
    bench_read_host(c, s->host, box, values);
    return VXS_OK;
}

static vxs_status transfer(bench_case *c, uint32_t times)
{
    const pinned_state *s = c->state;
    cl_command_queue queue = vxs_opencl_queue(c->ctx);
    const size_t bytes = volume_bytes(c);
    cl_int error = CL_SUCCESS;
    for (uint32_t i = 0; i < times && error == CL_SUCCESS; i++) {
        error =
            c->row->kind == BENCH_UPLOAD
                ? clEnqueueWriteBuffer(queue, s->device, CL_TRUE, 0, bytes, s->host, 0, NULL, NULL)
                : clEnqueueReadBuffer(queue, s->device, CL_TRUE, 0, bytes, s->host, 0, NULL, NULL);
    }
    return raw_check(error == CL_SUCCESS ? clFinish(queue) : error, "moving a volume");
}

static void close_case(bench_case *c)
{
    pinned_state *s = c->state;
    if (!s)
        return;
    cl_command_queue queue = vxs_opencl_queue(c->ctx);
    if (s->host)
        clEnqueueUnmapMemObject(queue, s->pinned, s->host, 0, NULL, NULL);
    clFinish(queue);
    raw_release_kernel(s->fill);
    raw_release_memory(s->pinned);
    raw_release_memory(s->device);
    free(s);
}

const bench_runner bench_pinned = {NULL, open_case, fill, read_box, transfer, close_case};
