#include "bench/raw.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench_cl.h"

vxs_status raw_check(cl_int error, const char *action)
{
    if (error == CL_SUCCESS)
        return VXS_OK;
    return vxs_fail(VXS_ERR_DEVICE, "%s failed with OpenCL error %d", action, (int)error);
}

static bool uses_images(const bench_case *c)
{
    return c->row->storage != VXS_STORAGE_BUFFER;
}

static cl_image_format image_format(const bench_case *c)
{
    return (cl_image_format){c->row->stencil->channels == 4 ? CL_RGBA : CL_R, CL_FLOAT};
}

const char *raw_image_obstacle(const bench_case *c)
{
    if (!strstr(vxs_context_device(c->ctx)->extensions, "cl_khr_3d_image_writes"))
        return "the device cannot write 3D images";

    cl_image_format formats[512];
    cl_uint count = 0;
    if (CL(clGetSupportedImageFormats)(vxs_opencl_context(c->ctx), CL_MEM_READ_WRITE,
                                       CL_MEM_OBJECT_IMAGE3D, VXS_LENGTH(formats), formats,
                                       &count) != CL_SUCCESS)
        return NULL; // Creating the image will report what is wrong.
    const cl_image_format wanted = image_format(c);
    for (size_t i = 0; i < count && i < VXS_LENGTH(formats); i++) {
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
        *memory = CL(clCreateImage)(context, CL_MEM_READ_WRITE, &format, &desc, NULL, &error);
    } else {
        const size_t bytes = vxs_round_up(vxs_product(c->size), 4) * sizeof(float);
        *memory = CL(clCreateBuffer)(context, CL_MEM_READ_WRITE, bytes, NULL, &error);
    }
    return raw_check(error, "allocating a volume");
}

vxs_status raw_open(bench_case *c)
{
    raw_state *s = c->state = calloc(1, sizeof *s);
    if (!s)
        return vxs_fail_memory();
    VXS_TRY(allocate(c, &s->copies[0]));
    return bench_is_transfer(c->row) ? VXS_OK : allocate(c, &s->copies[1]);
}

static vxs_status fail_with_log(cl_program program, cl_device_id device, cl_int error)
{
    size_t size = 0;
    CL(clGetProgramBuildInfo)(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        CL(clGetProgramBuildInfo)(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    vxs_error_format("compiling failed with OpenCL error %d\n%s", (int)error, log ? log : "");
    free(log);
    return VXS_ERR_COMPILE;
}

vxs_status raw_compile(const bench_case *c, const char *source, const char *options,
                       const char *name, cl_kernel *kernels, int count)
{
    cl_device_id device = vxs_opencl_device(c->ctx);
    cl_int error;
    cl_program program =
        CL(clCreateProgramWithSource)(vxs_opencl_context(c->ctx), 1, &source, NULL, &error);
    if (error != CL_SUCCESS)
        return raw_check(error, "creating a program");

    error = CL(clBuildProgram)(program, 1, &device, options, NULL, NULL);
    vxs_status status = error == CL_SUCCESS ? VXS_OK : fail_with_log(program, device, error);
    for (int i = 0; i < count && status == VXS_OK; i++) {
        kernels[i] = CL(clCreateKernel)(program, name, &error);
        status = raw_check(error, "creating a kernel");
    }
    CL(clReleaseProgram)(program);
    return status;
}

void raw_release_launch(const raw_launch *launch)
{
    for (int i = 0; i < 2; i++)
        if (launch->kernels[i])
            CL(clReleaseKernel)(launch->kernels[i]);
}

void raw_close(bench_case *c)
{
    raw_state *s = c->state;
    if (!s)
        return;
    if (s->host)
        CL(clEnqueueUnmapMemObject)(vxs_opencl_queue(c->ctx), s->copies[1], s->host, 0, NULL, NULL);
    CL(clFinish)(vxs_opencl_queue(c->ctx)); // After a failure, launches may still be queued.
    raw_release_launch(&s->launch);
    if (s->fill)
        CL(clReleaseKernel)(s->fill);
    for (int i = 0; i < 2; i++)
        if (s->copies[i])
            CL(clReleaseMemObject)(s->copies[i]);
    free(s);
}

vxs_status raw_fill(bench_case *c, uint32_t seed)
{
    raw_state *s = c->state;
    if (c->row->kind == BENCH_UPLOAD) {
        bench_fill_host(c, seed, s->host);
        return VXS_OK;
    }
    const char *options = uses_images(c) ? "-w -D RAW_IMAGE" : "-w -D RAW_BUFFER";
    if (!s->fill)
        VXS_TRY(raw_compile(c, bench_cl_fill, options, "fill", &s->fill, 1));
    const size_t items[3] = {c->size[0], c->size[1], c->size[2]};
    cl_command_queue queue = vxs_opencl_queue(c->ctx);
    cl_int error = CL(clSetKernelArg)(s->fill, 0, sizeof(cl_mem), &s->copies[s->current]);
    if (error == CL_SUCCESS)
        error = CL(clSetKernelArg)(s->fill, 1, sizeof seed, &seed);
    if (error == CL_SUCCESS)
        error = CL(clEnqueueNDRangeKernel)(queue, s->fill, 3, NULL, items, NULL, 0, NULL, NULL);
    return raw_check(error == CL_SUCCESS ? CL(clFinish)(queue) : error, "filling a volume");
}

vxs_status raw_read(bench_case *c, uint32_t field, const bench_box *box, float *values)
{
    (void)field;
    const raw_state *s = c->state;
    if (c->row->kind == BENCH_DOWNLOAD) {
        bench_read_host(c, s->host, box, values);
        return VXS_OK;
    }
    cl_mem memory = s->copies[s->current];
    cl_command_queue queue = vxs_opencl_queue(c->ctx);
    const size_t unit = uses_images(c) ? 1 : sizeof(float), row = c->size[0] * unit;
    const size_t origin[3] = {box->origin[0] * unit, box->origin[1], box->origin[2]};
    const size_t region[3] = {box->size[0] * unit, box->size[1], box->size[2]}, zero[3] = {0};
    const cl_int error =
        uses_images(c)
            ? CL(clEnqueueReadImage)(queue, memory, CL_TRUE, origin, region, 0, 0, values, 0, NULL,
                                     NULL)
            : CL(clEnqueueReadBufferRect)(queue, memory, CL_TRUE, origin, zero, region, row,
                                          row * c->size[1], 0, 0, values, 0, NULL, NULL);
    return raw_check(error, "reading a box");
}

// The baseline for transfers: one blocking call between a buffer and mapped, pinned memory.
static vxs_status open_pinned(bench_case *c)
{
    VXS_TRY(raw_open(c));
    raw_state *s = c->state;
    snprintf(c->method, sizeof c->method, "buffer, mapped host memory");
    const size_t bytes = vxs_product(c->size) * sizeof(float);
    cl_int error;
    cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR;
    if (strstr(vxs_context_device(c->ctx)->extensions, "cl_intel_mem_force_host_memory"))
        flags |= 1 << 20; // CL_MEM_FORCE_HOST_MEMORY_INTEL, or it would be video memory.
    s->copies[1] = CL(clCreateBuffer)(vxs_opencl_context(c->ctx), flags, bytes, NULL, &error);
    if (error == CL_SUCCESS)
        s->host =
            CL(clEnqueueMapBuffer)(vxs_opencl_queue(c->ctx), s->copies[1], CL_TRUE,
                                   CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &error);
    return raw_check(error, "allocating pinned memory");
}

static vxs_status transfer(bench_case *c, uint32_t times)
{
    const raw_state *s = c->state;
    cl_command_queue queue = vxs_opencl_queue(c->ctx);
    cl_mem device = s->copies[0];
    const size_t bytes = vxs_product(c->size) * sizeof(float);
    cl_int error = CL_SUCCESS;
    for (uint32_t i = 0; i < times && error == CL_SUCCESS; i++)
        error =
            c->row->kind == BENCH_UPLOAD
                ? CL(clEnqueueWriteBuffer)(queue, device, CL_TRUE, 0, bytes, s->host, 0, NULL, NULL)
                : CL(clEnqueueReadBuffer)(queue, device, CL_TRUE, 0, bytes, s->host, 0, NULL, NULL);
    return raw_check(error == CL_SUCCESS ? CL(clFinish)(queue) : error, "moving a volume");
}

const bench_runner bench_pinned = {open_pinned, raw_fill, raw_read, transfer, .close = raw_close};
