// Creating, asking about, retaining and releasing objects.
#include <stdlib.h>
#include <string.h>

#include "parts.h"

#define INFO_PARAMS size_t size, void *value, size_t *size_ret
#define INFO_ARGS size, value, size_ret

// clang-format off
#define PLAIN_CALLS(X) \
    X(clGetProgramInfo, (cl_program p, cl_uint param, INFO_PARAMS), (p, param, INFO_ARGS)) \
    X(clGetContextInfo, (cl_context c, cl_uint param, INFO_PARAMS), (c, param, INFO_ARGS)) \
    X(clGetCommandQueueInfo, (cl_command_queue q, cl_uint param, INFO_PARAMS), \
      (q, param, INFO_ARGS)) \
    X(clGetMemObjectInfo, (cl_mem m, cl_uint param, INFO_PARAMS), (m, param, INFO_ARGS)) \
    X(clGetImageInfo, (cl_mem m, cl_uint param, INFO_PARAMS), (m, param, INFO_ARGS)) \
    X(clGetEventProfilingInfo, (cl_event e, cl_uint param, INFO_PARAMS), (e, param, INFO_ARGS)) \
    X(clGetSupportedImageFormats, \
      (cl_context c, cl_mem_flags flags, cl_mem_object_type type, cl_uint room, \
       cl_image_format *formats, cl_uint *count), \
      (c, flags, type, room, formats, count)) \
    X(clSetKernelArg, (cl_kernel k, cl_uint index, size_t size, const void *value), \
      (k, index, size, value)) \
    X(clSetMemObjectDestructorCallback, \
      (cl_mem m, void(CL_CALLBACK *notify)(cl_mem, void *), void *user), (m, notify, user)) \
    X(clFlush, (cl_command_queue q), (q))

#define CREATING_CALLS(X) \
    X(clCreateCommandQueue, cl_command_queue, \
      (cl_context c, cl_device_id d, cl_command_queue_properties properties), (c, d, properties)) \
    X(clCreateProgramWithBinary, cl_program, \
      (cl_context c, cl_uint count, const cl_device_id *devices, const size_t *lengths, \
       const unsigned char **binaries, cl_int *states), \
      (c, count, devices, lengths, binaries, states)) \
    X(clCreateKernel, cl_kernel, (cl_program p, const char *name), (p, name)) \
    X(clCreateUserEvent, cl_event, (cl_context c), (c))

#define COUNTING_CALLS(X) \
    X(clRetainContext, cl_context, 1)            X(clReleaseContext, cl_context, -1) \
    X(clRetainCommandQueue, cl_command_queue, 1) X(clReleaseCommandQueue, cl_command_queue, -1) \
    X(clRetainMemObject, cl_mem, 1)              X(clReleaseMemObject, cl_mem, -1) \
    X(clRetainProgram, cl_program, 1)            X(clReleaseProgram, cl_program, -1) \
    X(clRetainKernel, cl_kernel, 1)              X(clReleaseKernel, cl_kernel, -1) \
    X(clRetainEvent, cl_event, 1)                X(clReleaseEvent, cl_event, -1)
// clang-format on

#define PLAIN_HOOK(name, params, args)                                                             \
    static cl_int CL_API_CALL hook_##name params                                                   \
    {                                                                                              \
        const cl_int error = begin_call(#name);                                                    \
        return error ? error : next->name args;                                                    \
    }

#define CREATING_HOOK(name, type, params, args)                                                    \
    static type CL_API_CALL hook_##name(EXPAND params, cl_int *error_ret)                          \
    {                                                                                              \
        const cl_int error = begin_call(#name);                                                    \
        return error ? refuse(error, error_ret) : add_object(next->name(EXPAND args, error_ret));  \
    }

#define COUNTING_HOOK(name, type, change)                                                          \
    static cl_int CL_API_CALL hook_##name(type handle)                                             \
    {                                                                                              \
        if (!count_reference(handle, change))                                                      \
            return violate(#name " without a reference", CL_INVALID_VALUE);                        \
        return next->name(handle);                                                                 \
    }

PLAIN_CALLS(PLAIN_HOOK)
CREATING_CALLS(CREATING_HOOK)
COUNTING_CALLS(COUNTING_HOOK)

static cl_program CL_API_CALL hook_clCreateProgramWithSource(cl_context context, cl_uint count,
                                                             const char **texts,
                                                             const size_t *lengths,
                                                             cl_int *error_ret)
{
    static const char embedded[] =
        "#define __EMBEDDED_PROFILE__ 1\n#undef cles_khr_int64\n#undef cl_khr_fp64\n"
        "#define long absent\n#define long2 absent\n#define long4 absent\n"
        "#define ulong absent\n#define ulong2 absent\n#define ulong4 absent\n#line 1\n";
    const cl_int error = begin_call("clCreateProgramWithSource");
    if (error)
        return refuse(error, error_ret);
    if (!layer.limits.no_int64 || count != 1)
        return add_object(
            next->clCreateProgramWithSource(context, count, texts, lengths, error_ret));
    const char *both[] = {embedded, texts[0]};
    const size_t sizes[] = {0, lengths ? lengths[0] : 0};
    return add_object(next->clCreateProgramWithSource(context, 2, both, sizes, error_ret));
}

static _Thread_local cl_program collided;

static cl_int CL_API_CALL hook_clBuildProgram(cl_program program, cl_uint count,
                                              const cl_device_id *devices, const char *options,
                                              void(CL_CALLBACK *notify)(cl_program, void *),
                                              void *user)
{
    for (const char *d = options; d && (d = strstr(d, "-D")); d += 2)
        if (d[2] != ' ')
            return violate("-D without a space", CL_INVALID_BUILD_OPTIONS);
    const cl_int error = begin_call("clBuildProgram");
    collided = !error && layer.habits.collisions ? program : NULL;
    if (collided) {
        layer.habits.collisions--;
        return CL_BUILD_PROGRAM_FAILURE;
    }
    return error ? error : next->clBuildProgram(program, count, devices, options, notify, user);
}

static cl_int CL_API_CALL hook_clGetProgramBuildInfo(cl_program program, cl_device_id device,
                                                     cl_uint param, INFO_PARAMS)
{
    static const char log[] = "Device cpu failed to build the program";
    const cl_int error = begin_call("clGetProgramBuildInfo");
    if (!error && program == collided && param == CL_PROGRAM_BUILD_LOG)
        return answer(log, sizeof log, INFO_ARGS);
    return error ? error : next->clGetProgramBuildInfo(program, device, param, INFO_ARGS);
}

static cl_mem finish_creating(cl_mem memory, cl_mem_flags flags, cl_int *error_ret)
{
    const bool waits = layer.habits.is_lazy && !(flags & CL_MEM_COPY_HOST_PTR);
    const cl_int error = waits ? CL_SUCCESS : allocate(memory);
    if (!error)
        return memory;
    hook_clReleaseMemObject(memory);
    return refuse(error, error_ret);
}

static cl_mem CL_API_CALL hook_clCreateBufferNV(cl_context context, cl_mem_flags flags,
                                                cl_bitfield nvidia_flags, size_t bytes, void *host,
                                                cl_int *error_ret)
{
    enum { LOCATION_HOST_NV = 1 };
    cl_int error = begin_call("clCreateBuffer");
    if (error || (error = check_allocation(bytes, flags)))
        return refuse(error, error_ret);
    const cl_mem_flags forced = flags & CL_MEM_FORCE_HOST_MEMORY_INTEL;
    const bool is_on_host =
        flags & CL_MEM_ALLOC_HOST_PTR &&
        (forced || nvidia_flags & LOCATION_HOST_NV || !layer.habits.host_memory_extension);
    cl_mem buffer = next->clCreateBuffer(context, flags & ~forced, bytes, host, error_ret);
    return finish_creating(add_memory(buffer, is_on_host ? 0 : bytes, 0), flags, error_ret);
}

static cl_mem CL_API_CALL hook_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes,
                                              void *host, cl_int *error_ret)
{
    return hook_clCreateBufferNV(context, flags, 0, bytes, host, error_ret);
}

static void *CL_API_CALL hook_clGetExtensionFunctionAddressForPlatform(cl_platform_id platform,
                                                                       const char *name)
{
    const union {
        __typeof__(hook_clCreateBufferNV) *function;
        void *address;
    } hook = {hook_clCreateBufferNV};
    return strcmp(name, "clCreateBufferNV") == 0
               ? hook.address
               : next->clGetExtensionFunctionAddressForPlatform(platform, name);
}

static cl_mem CL_API_CALL hook_clCreateImage(cl_context context, cl_mem_flags flags,
                                             const cl_image_format *format,
                                             const cl_image_desc *desc, void *host,
                                             cl_int *error_ret)
{
    cl_int error = begin_call("clCreateImage");
    if (error || (error = check_image(desc)))
        return refuse(error, error_ret);
    cl_mem image = next->clCreateImage(context, flags, format, desc, host, error_ret);
    if (!image)
        return NULL;
    size_t texel_bytes = 0;
    next->clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof texel_bytes, &texel_bytes, NULL);
    const uint64_t bytes = (uint64_t)texel_bytes * desc->image_width * desc->image_height;
    if (!(error = check_allocation(bytes, flags)))
        return finish_creating(add_memory(image, bytes, desc->image_width), flags, error_ret);
    next->clReleaseMemObject(image);
    return refuse(error, error_ret);
}

static cl_int CL_API_CALL hook_clCreateKernelsInProgram(cl_program program, cl_uint room,
                                                        cl_kernel *kernels, cl_uint *count_ret)
{
    cl_uint count = 0;
    cl_int error = begin_call("clCreateKernelsInProgram");
    if (error || (error = next->clCreateKernelsInProgram(program, room, kernels, &count)))
        return error;
    for (cl_uint i = 0; kernels && i < count; i++)
        add_object(kernels[i]);
    if (count_ret)
        *count_ret = count;
    return CL_SUCCESS;
}

static cl_int answer_from_source(cl_kernel kernel, cl_ulong (*measure)(const char *), INFO_PARAMS)
{
    cl_program program = NULL;
    size_t length = 0;
    next->clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), (void *)&program, NULL);
    next->clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &length);
    char *source = calloc(length + 1, 1);
    if (!source)
        return CL_OUT_OF_HOST_MEMORY;
    next->clGetProgramInfo(program, CL_PROGRAM_SOURCE, length, source, NULL);
    const cl_ulong bytes = measure(source);
    free(source);
    return bytes == UNKNOWN_QUERY ? CL_INVALID_VALUE : answer(&bytes, sizeof bytes, INFO_ARGS);
}

static cl_int CL_API_CALL hook_clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                                        cl_uint param, INFO_PARAMS)
{
    cl_int error = begin_call("clGetKernelWorkGroupInfo");
    if (!error && param == CL_KERNEL_PRIVATE_MEM_SIZE && layer.habits.private_bytes)
        return answer_from_source(kernel, layer.habits.private_bytes, INFO_ARGS);
    if (!error && param == CL_KERNEL_SPILL_MEM_SIZE_INTEL && layer.habits.spill_bytes)
        return answer_from_source(kernel, layer.habits.spill_bytes, INFO_ARGS);
    if (!error)
        error = next->clGetKernelWorkGroupInfo(kernel, device, param, INFO_ARGS);
    if (!error && value)
        lower_kernel_answer(param, value);
    return error;
}

void hook_objects(cl_icd_dispatch *table)
{
    PLAIN_CALLS(INSTALL)
    CREATING_CALLS(INSTALL)
    COUNTING_CALLS(INSTALL)
    table->clCreateProgramWithSource = hook_clCreateProgramWithSource;
    table->clBuildProgram = hook_clBuildProgram;
    table->clGetProgramBuildInfo = hook_clGetProgramBuildInfo;
    table->clCreateBuffer = hook_clCreateBuffer;
    table->clGetExtensionFunctionAddressForPlatform = hook_clGetExtensionFunctionAddressForPlatform;
    table->clCreateImage = hook_clCreateImage;
    table->clCreateKernelsInProgram = hook_clCreateKernelsInProgram;
    table->clGetKernelWorkGroupInfo = hook_clGetKernelWorkGroupInfo;
}
