// From the start of a process to a first result, in bare OpenCL. The first start saves the
// program's binary and later ones load it, unchecked. startup.py times it.
#include <stdio.h>
#include <stdlib.h>

#include <voxslab/opencl.h> // Only to find the OpenCL header.

#include "startup.h"

enum { MAX_PLATFORMS = 16, MAX_BINARY = 16 << 20 };

static const char *source =
    "#define U(dx, dy, dz) u[((z + dz) & 31) << 10 | ((y + dy) & 31) << 5 | ((x + dx) & 31)]\n"
    "kernel void heat(global const float *u, global float *next) {\n"
    "    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);\n"
    "    next[z << 10 | y << 5 | x] = U(0,0,0) + 0.1f * (U(-1,0,0) + U(1,0,0) + U(0,-1,0)\n"
    "        + U(0,1,0) + U(0,0,-1) + U(0,0,1) - 6.0f * U(0,0,0));\n"
    "}\n";
_Static_assert(SIDE == 32, "the kernel's shifts and masks are for this side");

static unsigned char binary[MAX_BINARY];

static void require(bool condition, const char *action)
{
    if (condition)
        return;
    fprintf(stderr, "startup-opencl: %s failed\n", action);
    exit(1);
}

static cl_device_id find_device(cl_device_type type)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    require(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) == CL_SUCCESS, "finding a driver");
    cl_device_id device = NULL;
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS && !device; i++) {
        if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) != CL_SUCCESS)
            device = NULL;
    }
    require(device, "finding a device");
    return device;
}

// Returns the binary's size, or 0 if there is none.
static size_t load_binary(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return 0;
    const size_t size = fread(binary, 1, sizeof binary, file);
    fclose(file);
    return size;
}

static void save_binary(cl_program program, const char *path)
{
    size_t size = 0;
    unsigned char *bytes = binary;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    require(size > 0 && size <= sizeof binary &&
                clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, (void *)&bytes,
                                 NULL) == CL_SUCCESS,
            "getting the binary");
    FILE *file = fopen(path, "wb");
    require(file, "creating the cache file");
    const bool written = fwrite(binary, 1, size, file) == size;
    require(fclose(file) == 0 && written, "saving the binary");
}

static cl_program build(cl_context context, cl_device_id device, size_t binary_size)
{
    const unsigned char *bytes = binary;
    cl_program program = binary_size ? clCreateProgramWithBinary(context, 1, &device, &binary_size,
                                                                 &bytes, NULL, NULL)
                                     : clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    require(program && clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS,
            "building");
    return program;
}

static void step(cl_context context, cl_device_id device, cl_program program, float *values)
{
    const size_t bytes = VOXELS * sizeof *values, items[3] = {SIDE, SIDE, SIDE};
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel kernel = clCreateKernel(program, "heat", NULL);
    cl_mem u = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, NULL);
    cl_mem next = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    require(queue && kernel && u && next, "creating the kernel and its buffers");
    require(clSetKernelArg(kernel, 0, sizeof(cl_mem), &u) == CL_SUCCESS &&
                clSetKernelArg(kernel, 1, sizeof(cl_mem), &next) == CL_SUCCESS &&
                clEnqueueNDRangeKernel(queue, kernel, 3, NULL, items, NULL, 0, NULL, NULL) ==
                    CL_SUCCESS &&
                clEnqueueReadBuffer(queue, next, CL_TRUE, 0, bytes, values, 0, NULL, NULL) ==
                    CL_SUCCESS,
            "running the kernel");
    clReleaseMemObject(next);
    clReleaseMemObject(u);
    clReleaseKernel(kernel);
    clReleaseCommandQueue(queue);
}

int main(int argc, char **argv)
{
    if (!startup_arguments_are_valid(argc, argv)) {
        fprintf(stderr, "usage: startup-opencl gpu|cpu CACHE_FOLDER\n");
        return 2;
    }
    char path[4096], name[256] = "";
    require(snprintf(path, sizeof path, "%s/heat.bin", argv[2]) < (int)sizeof path,
            "naming the cache file");
    cl_device_id device =
        find_device(strcmp(argv[1], "gpu") == 0 ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    require(context, "creating a context");

    static float values[VOXELS] = {1};
    const size_t binary_size = load_binary(path);
    cl_program program = build(context, device, binary_size);
    step(context, device, program, values);
    require(startup_result_is_right(values), "checking the result");
    if (binary_size == 0) // After the launch, since some drivers finish compiling only then.
        save_binary(program, path);

    clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    puts(name);
    clReleaseProgram(program);
    clReleaseContext(context);
    return 0;
}
