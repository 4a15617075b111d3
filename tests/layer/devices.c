// Platforms, devices and contexts, with the faulty driver among them.
#include <stdlib.h>
#include <string.h>

#include <CL/cl_ext.h>

#include "parts.h"

enum { MAX_PLATFORMS = 64 };

// The faulty driver's handles. Its device borrows most of its answers from a real one.
static char platform_mark, device_mark;
#define FAULTY_PLATFORM ((cl_platform_id)&platform_mark)
#define FAULTY_DEVICE ((cl_device_id)&device_mark)

static bool fails_at(const char *name)
{
    const bool fails = layer.faults.faulty_driver && strcmp(layer.faults.faulty_driver, name) == 0;
    if (fails && layer.faults.faulty_driver_aborts)
        abort();
    return fails;
}

static cl_int answer_text(const char *text, size_t size, void *value, size_t *size_ret)
{
    return answer(text, strlen(text) + 1, size, value, size_ret);
}

static cl_device_id real_device(void)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    cl_device_id device = NULL;
    next->clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS && !device; i++)
        next->clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    return device;
}

static cl_int CL_API_CALL hook_clGetPlatformIDs(cl_uint room, cl_platform_id *ids, cl_uint *count)
{
    const cl_int error = begin_call("clGetPlatformIDs");
    if (error)
        return error;
    cl_platform_id all[MAX_PLATFORMS + 1] = {FAULTY_PLATFORM};
    cl_uint faulty = layer.faults.faulty_driver != NULL, real = 0;
    if (!layer.faults.hides_drivers)
        next->clGetPlatformIDs(MAX_PLATFORMS, all + faulty, &real);
    const cl_uint total = faulty + (real < MAX_PLATFORMS ? real : MAX_PLATFORMS);
    for (cl_uint i = 0; ids && i < room && i < total; i++)
        ids[i] = all[i];
    if (count)
        *count = total;
    return total ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

static cl_int CL_API_CALL hook_clGetPlatformInfo(cl_platform_id platform, cl_platform_info param,
                                                 size_t size, void *value, size_t *size_ret)
{
    const cl_int error = begin_call("clGetPlatformInfo");
    if (error || platform != FAULTY_PLATFORM)
        return error ? error : next->clGetPlatformInfo(platform, param, size, value, size_ret);
    return fails_at("clGetPlatformInfo") ? CL_INVALID_PLATFORM
                                         : answer_text("Faulty driver", size, value, size_ret);
}

static cl_int CL_API_CALL hook_clGetDeviceIDs(cl_platform_id platform, cl_device_type type,
                                              cl_uint room, cl_device_id *ids, cl_uint *count)
{
    const cl_int error = begin_call("clGetDeviceIDs");
    if (error || platform != FAULTY_PLATFORM)
        return error ? error : next->clGetDeviceIDs(platform, type, room, ids, count);
    if (fails_at("clGetDeviceIDs")) // The count stays unwritten, as with Clover.
        return layer.faults.error ? layer.faults.error : CL_DEVICE_NOT_FOUND;
    if (ids && room)
        *ids = FAULTY_DEVICE;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

static cl_int CL_API_CALL hook_clGetDeviceInfo(cl_device_id device, cl_device_info param,
                                               size_t size, void *value, size_t *size_ret)
{
    cl_int error = begin_call("clGetDeviceInfo");
    if (!error && device == FAULTY_DEVICE) {
        const cl_device_type gpu = CL_DEVICE_TYPE_GPU;
        if (param == CL_DEVICE_NAME)
            return answer_text("Faulty card", size, value, size_ret);
        if (param == CL_DEVICE_TYPE)
            return answer(&gpu, sizeof gpu, size, value, size_ret);
        error = fails_at("clGetDeviceInfo") ? CL_INVALID_DEVICE : CL_SUCCESS;
        device = real_device();
    }
    if (!error && param == CL_DEVICE_PROFILE && layer.limits.no_int64)
        return answer_text("EMBEDDED_PROFILE", size, value, size_ret);
    if (!error && param == CL_DEVICE_VENDOR && layer.habits.vendor)
        return answer_text(layer.habits.vendor, size, value, size_ret);
    if (!error && param == CL_DEVICE_EXTENSIONS)
        return answer_extensions(device, size, value, size_ret);
    if (!error)
        error = next->clGetDeviceInfo(device, param, size, value, size_ret);
    if (!error && value)
        lower_device_answer(param, size, value);
    return error;
}

static cl_context CL_API_CALL hook_clCreateContext(
    const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
    void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *), void *user,
    cl_int *error_ret)
{
    cl_int error = begin_call("clCreateContext");
    if (count && devices && *devices == FAULTY_DEVICE)
        error = CL_DEVICE_NOT_AVAILABLE;
    if (error)
        return refuse(error, error_ret);
    return add_object(next->clCreateContext(properties, count, devices, notify, user, error_ret));
}

void hook_devices(cl_icd_dispatch *table)
{
    table->clGetPlatformIDs = hook_clGetPlatformIDs;
    table->clGetPlatformInfo = hook_clGetPlatformInfo;
    table->clGetDeviceIDs = hook_clGetDeviceIDs;
    table->clGetDeviceInfo = hook_clGetDeviceInfo;
    table->clCreateContext = hook_clCreateContext;
}
