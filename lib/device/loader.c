#include "device/loader.h"

#include <stdatomic.h>

#include "support/error.h"
#include "support/library.h"
#include "support/os.h"

#if defined(_WIN32)
static const char loader_name[] = "OpenCL.dll";
static const char loader_advice[] = "it comes with your GPU vendor's driver. Install that, or";
const char vxs_cpu_driver[] = "Intel's CPU Runtime for OpenCL to use the CPU";
#elif defined(__APPLE__)
static const char loader_name[] = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
static const char loader_advice[] = "this macOS lacks it. Link Khronos's loader, and install";
const char vxs_cpu_driver[] = "PoCL to use the CPU";
#else
static const char loader_name[] = "libOpenCL.so.1";
static const char loader_advice[] =
    "install it (ocl-icd-libopencl1 on Debian and Ubuntu), and your GPU vendor's driver or";
const char vxs_cpu_driver[] = "PoCL to use the CPU (pocl-opencl-icd on Debian and Ubuntu)";
#endif

static const char *const names[] = {
#define FUNCTION(name) #name,
#include "device/functions.def"
#undef FUNCTION
};

vxs_cl_functions vxs_cl;
static vxs_library *loader; // NULL if the process has every function already.
static atomic_bool is_open;

// Prefers the functions that the process already has, as linking would: those of a loader that the
// program links, and those that a tool such as Oclgrind preloads.
static vxs_library_fn find(const char *name)
{
    const vxs_library_fn own = vxs_library_find(NULL, name);
    return own || !loader ? own : vxs_library_find(loader, name);
}

static vxs_status open_library(void)
{
    size_t own = 0;
    for (size_t i = 0; i < VXS_LENGTH(names); i++)
        own += vxs_library_find(NULL, names[i]) != NULL;
    if (own == VXS_LENGTH(names))
        return VXS_OK;
    // A preloaded tool that wraps only some functions looks for the real ones in the global scope,
    // so the loader goes there. Otherwise it stays local, so as not to replace another module's
    // loader.
    vxs_text reason = {0};
    loader = vxs_library_open(loader_name, own > 0, &reason);
    if (!loader)
        vxs_error_format("OpenCL's ICD loader cannot be opened (%s); %s %s",
                         vxs_text_string(&reason), loader_advice, vxs_cpu_driver);
    vxs_text_free(&reason);
    return loader ? VXS_OK : VXS_ERR_NOT_FOUND;
}

static vxs_status fill_table(void)
{
    VXS_TRY(open_library());
    for (size_t i = 0; i < VXS_LENGTH(names); i++)
        if (!find(names[i]))
            return vxs_fail(VXS_ERR_NOT_FOUND,
                            "%s lacks %s; install an ICD loader for OpenCL 1.2 or later",
                            loader_name, names[i]);
#define FUNCTION(name) vxs_cl.name = (__typeof__(name) *)find(#name);
#include "device/functions.def"
#undef FUNCTION
    is_open = true;
    return VXS_OK;
}

vxs_status vxs_loader_open(void)
{
    if (is_open)
        return VXS_OK;
    vxs_process_lock();
    const vxs_status status = is_open ? VXS_OK : fill_table();
    vxs_process_unlock();
    return status;
}

void vxs_loader_path(vxs_text *path)
{
    vxs_library_path((vxs_library_fn)vxs_cl.clGetPlatformIDs, path);
}

vxs_opencl_fn vxs_opencl_function(const char *name)
{
    if (!name) {
        vxs_error_format("finding an OpenCL function needs its name");
        return NULL;
    }
    if (vxs_loader_open() != VXS_OK)
        return NULL;
    const vxs_library_fn function = find(name);
    if (!function)
        vxs_error_format("OpenCL's ICD loader has no function %s", name);
    return function;
}
