#include "bench/raw.h"

#include <stdlib.h>
#include <string.h>

#include "bench_cl.h"

vxs_status raw_check(cl_int error, const char *action)
{
    if (error == CL_SUCCESS)
        return VXS_OK;
    return bench_fail(VXS_ERR_DEVICE, "%s failed with OpenCL error %d", action, (int)error);
}

static bool uses_images(const bench_case *c)
{
    return c->row->storage != VXS_STORAGE_BUFFER;
}

static cl_image_format image_format(const bench_case *c)
{
    return (cl_image_format){c->row->stencil->channels == 4 ? CL_RGBA : CL_R, CL_FLOAT};
}

size_t raw_vector_count(const bench_case *c)
{
    return (bench_voxels(c->size) + 3) / 4;
}

const char *raw_image_obstacle(const bench_case *c)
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

vxs_status raw_allocate(const bench_case *c, cl_mem *memory)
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
        const size_t bytes = raw_vector_count(c) * sizeof(cl_float4);
        *memory = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &error);
    }
    return raw_check(error, "allocating a volume");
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

vxs_status raw_compile(const bench_case *c, const char *source, const char *options,
                       const char *name, cl_kernel *kernels, int count)
{
    cl_device_id device = vxs_opencl_device(c->ctx);
    cl_int error;
    cl_program program =
        clCreateProgramWithSource(vxs_opencl_context(c->ctx), 1, &source, NULL, &error);
    if (error != CL_SUCCESS)
        return raw_check(error, "creating a program");

    error = clBuildProgram(program, 1, &device, options, NULL, NULL);
    vxs_status status = error == CL_SUCCESS ? VXS_OK : fail_with_log(program, device, error);
    for (int i = 0; i < count && status == VXS_OK; i++) {
        kernels[i] = clCreateKernel(program, name, &error);
        status = raw_check(error, "creating a kernel");
    }
    clReleaseProgram(program);
    return status;
}

void raw_release_kernel(cl_kernel kernel)
{
    if (kernel)
        clReleaseKernel(kernel);
}

void raw_release_memory(cl_mem memory)
{
    if (memory)
        clReleaseMemObject(memory);
}

vxs_status raw_fill(const bench_case *c, cl_kernel *kernel, cl_mem memory, uint32_t seed)
{
    const char *options = uses_images(c) ? "-w -DRAW_IMAGE" : "-w -DRAW_BUFFER";
    if (!*kernel) {
        const vxs_status status = raw_compile(c, bench_cl_fill, options, "fill", kernel, 1);
        if (status != VXS_OK)
            return status;
    }
    const size_t items[3] = {c->size[0], c->size[1], c->size[2]};
    cl_command_queue queue = vxs_opencl_queue(c->ctx);
    cl_int error = clSetKernelArg(*kernel, 0, sizeof(cl_mem), &memory);
    if (error == CL_SUCCESS)
        error = clSetKernelArg(*kernel, 1, sizeof seed, &seed);
    if (error == CL_SUCCESS)
        error = clEnqueueNDRangeKernel(queue, *kernel, 3, NULL, items, NULL, 0, NULL, NULL);
    return raw_check(error == CL_SUCCESS ? clFinish(queue) : error, "filling a volume");
}

vxs_status raw_read(const bench_case *c, cl_mem memory, const bench_box *box, float *values)
{
    cl_command_queue queue = vxs_opencl_queue(c->ctx);
    const size_t unit = uses_images(c) ? 1 : sizeof(float), row = c->size[0] * unit;
    const size_t origin[3] = {box->origin[0] * unit, box->origin[1], box->origin[2]};
    const size_t region[3] = {box->size[0] * unit, box->size[1], box->size[2]}, zero[3] = {0};
    const cl_int error =
        uses_images(c) ? clEnqueueReadImage(queue, memory, CL_TRUE, origin, region, 0, 0, values, 0,
                                            NULL, NULL)
                       : clEnqueueReadBufferRect(queue, memory, CL_TRUE, origin, zero, region, row,
                                                 row * c->size[1], 0, 0, values, 0, NULL, NULL);
    return raw_check(error, "reading a box");
}
