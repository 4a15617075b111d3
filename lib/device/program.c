#include "device/program.h"

#include <stdlib.h>
#include <string.h>

static void write_options(const vxs_device *device, vxs_text *options)
{
    // Without -w some drivers print warnings on the host's terminal.
    vxs_text_add(options, "-cl-std=CL1.2 -w");
    // PoCL 7 otherwise leaves the image functions undeclared in OpenCL C 1.2.
    if (device->limits.image_width)
        vxs_text_add(options, " -D__opencl_c_images=1");
    if (device->fast_math)
        vxs_text_add(options, " -cl-fast-relaxed-math");
}

static void read_log(const vxs_device *device, cl_program program, vxs_text *log)
{
    size_t size = 0;
    cl_device_id id = device->facts.device;
    clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *text = calloc(size + 1, 1);
    if (text && clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, size, text, NULL) == 0)
        vxs_text_add(log, text);
    free(text);
}

static vxs_status compile(vxs_device *device, const char *source, const char *options,
                          cl_program *out, vxs_text *log)
{
    cl_int error;
    *out = clCreateProgramWithSource(device->context, 1, &source, NULL, &error);
    VXS_TRY(vxs_cl_check(error, "creating a program"));
    device->compilations++;
    error = clBuildProgram(*out, 1, &device->facts.device, options, NULL, NULL);
    if (error == CL_SUCCESS)
        return VXS_OK;
    read_log(device, *out, log);
    vxs_program_release(out);
    if (error == CL_BUILD_PROGRAM_FAILURE)
        return vxs_fail(VXS_ERR_COMPILE, "the program does not compile");
    return vxs_cl_check(error, "building a program");
}

vxs_status vxs_program_build(vxs_device *device, const char *source, cl_program *out, vxs_text *log)
{
    vxs_text options = {0};
    write_options(device, &options);
    const vxs_status status =
        options.failed ? vxs_fail_memory() : compile(device, source, options.data, out, log);
    vxs_text_free(&options);
    return status;
}

void vxs_program_release(cl_program *program)
{
    if (*program)
        clReleaseProgram(*program);
    *program = NULL;
}
