// Stands in for OpenCL.dll. It lists a broken platform in front of the system's own, which fails
// as %BROKEN_DRIVER% says: "crash" or "hang" when asked for devices, or "start" before that.
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include <CL/cl.h>

#define FUNCTION(name) void (*target_##name)(void);
#include "../../lib/device/functions.def"
#undef FUNCTION

// Each export is a jump through its pointer, so that it needs no signature.
__attribute__((used)) static void exports(void)
{
#define FUNCTION(name) __asm__(".globl " #name "; " #name ": jmp *target_" #name "(%rip)");
#include "../../lib/device/functions.def"
#undef FUNCTION
}

static char broken;
static __typeof__(clGetPlatformIDs) *real_platforms;
static __typeof__(clGetPlatformInfo) *real_info;
static __typeof__(clGetDeviceIDs) *real_devices;

static void fail_if(const char *fault)
{
    const char *wanted = getenv("BROKEN_DRIVER");
    if (!wanted || strcmp(wanted, fault) != 0)
        return;
    if (strcmp(fault, "hang") == 0)
        Sleep(INFINITE);
    RaiseException(EXCEPTION_ACCESS_VIOLATION, EXCEPTION_NONCONTINUABLE, 0, NULL);
}

static void find_targets(void);

static cl_int platforms(cl_uint capacity, cl_platform_id *list, cl_uint *count)
{
    fail_if("start");
    find_targets();
    cl_uint real_count = 0;
    real_platforms(0, NULL, &real_count);
    if (count)
        *count = real_count + 1;
    if (list)
        list[0] = (cl_platform_id)&broken;
    return list && capacity > 1 ? real_platforms(capacity - 1, list + 1, NULL) : CL_SUCCESS;
}

static cl_int info(cl_platform_id platform, cl_platform_info name, size_t capacity, void *value,
                   size_t *size)
{
    if (platform == (cl_platform_id)&broken)
        real_platforms(1, &platform, NULL);
    return real_info(platform, name, capacity, value, size);
}

static cl_int devices(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id *list, cl_uint *count)
{
    if (platform != (cl_platform_id)&broken)
        return real_devices(platform, type, capacity, list, count);
    fail_if("crash");
    fail_if("hang");
    return CL_DEVICE_NOT_FOUND;
}

static void find_targets(void)
{
    HMODULE real = LoadLibraryW(L"C:\\windows\\system32\\OpenCL.dll");
#define FUNCTION(name) target_##name = (void (*)(void))GetProcAddress(real, #name);
#include "../../lib/device/functions.def"
#undef FUNCTION
#define WRAP(name, saved, wrapper)                                                                 \
    (saved) = (__typeof__(saved))target_##name, target_##name = (void (*)(void))(wrapper)
    WRAP(clGetPlatformIDs, real_platforms, platforms);
    WRAP(clGetPlatformInfo, real_info, info);
    WRAP(clGetDeviceIDs, real_devices, devices);
}

// It is too early to load the real DLL here. That is left to clGetPlatformIDs(), which every client
// calls first.
__attribute__((constructor)) static void begin(void)
{
    target_clGetPlatformIDs = (void (*)(void))platforms;
}
