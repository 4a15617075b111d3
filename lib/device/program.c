#include "device/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/launch_lock.h"
#include "support/os.h"

enum { MAX_DEVICES = 64, BUILD_ATTEMPTS = 4 };

// With the quirk `late_binaries`, getting a binary costs as much as the first build, and saves only
// about a tenth of that at each later start. So a program relies on the driver's own cache for this
// many starts. Until then its entry holds one byte, which counts them.
enum { STARTS_FOR_A_BINARY = 32 };

static const char binary_kind[] = "binary", checked_kind[] = "checked";

typedef struct options {
    char text[128];
} options;

// Without -w some drivers print warnings on the host's terminal. Without the macro PoCL 7 leaves
// the image functions undeclared in OpenCL C 1.2.
static options options_for(const vxs_device *device, bool fast_math)
{
    options result;
    snprintf(result.text, sizeof result.text, "-cl-std=CL1.2 -w%s%s%s%s",
             device->limits.image_width ? " -D __opencl_c_images=1" : "",
             device->facts.quirks.loses_unrolling ? " -D VXS_LOSES_UNROLLING" : "",
             device->facts.quirks.lacks_llvm_abs ? " -D VXS_LACKS_LLVM_ABS" : "",
             fast_math ? " -cl-fast-relaxed-math" : "");
    return result;
}

static vxs_digest key_of(const vxs_device *device, const char *source, bool fast_math)
{
    vxs_hash hash = vxs_hash_begin();
    vxs_hash_add_string(&hash, options_for(device, fast_math).text);
    vxs_hash_add_string(&hash, source);
    return vxs_hash_end(&hash);
}

double vxs_compile_begin(const vxs_device *device)
{
    if (device->compiling)
        device->compiling(device->logger.user, true);
    return vxs_seconds();
}

void vxs_compile_end(vxs_device *device, double start)
{
    device->compile_seconds += vxs_seconds() - start;
    if (device->compiling)
        device->compiling(device->logger.user, false);
}

static cl_int build(const vxs_device *device, const vxs_program *program)
{
    return vxs_cl.clBuildProgram(program->handle, 1, &device->facts.device,
                                 options_for(device, program->fast_math).text, NULL, NULL);
}

static void read_log(const vxs_device *device, cl_program program, vxs_text *log)
{
    size_t size = 0;
    cl_device_id id = device->facts.device;
    vxs_cl.clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *text = calloc(size + 1, 1);
    if (text &&
        vxs_cl.clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, size, text, NULL) == 0)
        vxs_text_add(log, text);
    free(text);
}

static vxs_status build_source(vxs_device *device, const char *source, vxs_program *program,
                               vxs_text *log)
{
    cl_int error;
    program->handle = vxs_cl.clCreateProgramWithSource(device->context, 1, &source, NULL, &error);
    VXS_TRY(vxs_cl_check(error, "creating a program"));
    device->compilations += program->earlier_starts == 0;
    const double start = vxs_compile_begin(device);
    error = build(device, program);
    vxs_compile_end(device, start);
    program->is_unsaved = error == CL_SUCCESS;
    if (error == CL_SUCCESS)
        return VXS_OK;
    read_log(device, program->handle, log);
    vxs_program_release(program);
    if (error == CL_BUILD_PROGRAM_FAILURE)
        return vxs_fail(VXS_ERR_COMPILE, "the program does not compile");
    return vxs_cl_check(error, "building a program");
}

// Processes that build one program at once, as MPI ranks do, can collide in PoCL's own cache. The
// loser gets this line without any diagnostic.
static bool has_collided(const char *log)
{
    return strstr(log, "failed to build the program") && !strstr(log, "error");
}

static vxs_status from_source(vxs_device *device, const char *source, vxs_program *program,
                              vxs_text *log)
{
    for (int attempt = 1;; attempt++) {
        const vxs_status status = build_source(device, source, program, log);
        if (status != VXS_ERR_COMPILE || attempt == BUILD_ATTEMPTS ||
            !has_collided(vxs_text_string(log)))
            return status;
        vxs_text_free(log);
    }
}

static cl_int from_binary(const vxs_device *device, const vxs_text *binary, vxs_program *program)
{
    const unsigned char *bytes = (const unsigned char *)binary->data;
    cl_int error;
    program->handle = vxs_cl.clCreateProgramWithBinary(device->context, 1, &device->facts.device,
                                                       &binary->length, &bytes, NULL, &error);
    if (error == CL_SUCCESS)
        error = build(device, program);
    // Some drivers reject a binary only when they are asked for its kernels.
    cl_uint kernels = 0;
    if (error == CL_SUCCESS)
        error = vxs_cl.clCreateKernelsInProgram(program->handle, 0, NULL, &kernels);
    return error == CL_SUCCESS && kernels == 0 ? CL_INVALID_BINARY : error;
}

static bool from_cache(vxs_device *device, vxs_program *program)
{
    vxs_text binary = {0};
    const bool is_known =
        vxs_cache_get(&device->cache, binary_kind, &program->key, sizeof program->key, &binary);
    if (is_known && binary.length == sizeof program->earlier_starts) {
        program->earlier_starts = (uint8_t)binary.data[0];
    } else if (is_known) {
        const cl_int error = from_binary(device, &binary, program);
        if (error != CL_SUCCESS) {
            vxs_log(&device->logger, VXS_LOG_INFO,
                    "the driver rejects a cached program with %s, so it is built from source",
                    vxs_cl_error_name(error));
            vxs_program_release(program);
        }
    }
    vxs_text_free(&binary);
    return program->handle != NULL;
}

vxs_status vxs_program_build(vxs_device *device, const char *source, bool fast_math,
                             vxs_program *out, vxs_text *log)
{
    *out = (vxs_program){.key = key_of(device, source, fast_math), .fast_math = fast_math};
    return from_cache(device, out) ? VXS_OK : from_source(device, source, out, log);
}

vxs_status vxs_program_check(vxs_device *device, const char *source, bool fast_math,
                             vxs_program *out, vxs_text *log)
{
    *out = (vxs_program){.key = key_of(device, source, fast_math), .fast_math = fast_math};
    vxs_text nothing = {0};
    const bool has_passed =
        vxs_cache_get(&device->cache, checked_kind, &out->key, sizeof out->key, &nothing);
    vxs_text_free(&nothing);
    if (has_passed)
        return VXS_OK;
    VXS_TRY(from_source(device, source, out, log));
    vxs_cache_put(&device->cache, checked_kind, &out->key, sizeof out->key, "", 0);
    return VXS_OK;
}

static cl_int ask(cl_program program, cl_program_info param, size_t size, void *answer)
{
    return vxs_cl.clGetProgramInfo(program, param, size, answer, NULL);
}

// The caller's context may have several devices, and a program then has a binary for each.
static unsigned char *read_binary(const vxs_device *device, cl_program program, size_t *size)
{
    cl_uint count = 0, own = 0;
    cl_device_id ids[MAX_DEVICES];
    size_t sizes[MAX_DEVICES] = {0};
    unsigned char *binaries[MAX_DEVICES] = {0}; // The driver skips those that stay NULL.
    if (ask(program, CL_PROGRAM_NUM_DEVICES, sizeof count, &count) != CL_SUCCESS ||
        count > MAX_DEVICES)
        return NULL;
    if (count > 1 && ask(program, CL_PROGRAM_DEVICES, sizeof ids, ids) != CL_SUCCESS)
        return NULL;
    while (count > 1 && own < count && ids[own] != device->facts.device)
        own++;
    if (own == count ||
        ask(program, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes) != CL_SUCCESS)
        return NULL;
    *size = sizes[own];
    binaries[own] = *size ? calloc(*size, 1) : NULL;
    if (binaries[own] &&
        ask(program, CL_PROGRAM_BINARIES, count * sizeof *binaries, binaries) == CL_SUCCESS)
        return binaries[own];
    free(binaries[own]);
    return NULL;
}

static void save_binary(vxs_device *device, const vxs_program *program)
{
    size_t size = 0;
    const double start = vxs_compile_begin(device); // PoCL compiles once more for the binary.
    vxs_launch_lock(device, true);
    unsigned char *binary = read_binary(device, program->handle, &size);
    vxs_launch_unlock(device, true);
    vxs_compile_end(device, start);
    if (binary)
        vxs_cache_put(&device->cache, binary_kind, &program->key, sizeof program->key, binary,
                      size);
    else
        vxs_log(&device->logger, VXS_LOG_INFO, "the driver gives no binary to cache");
    free(binary);
}

void vxs_program_save(vxs_device *device, vxs_program *program)
{
    if (!program->is_unsaved || !vxs_cache_prepare(&device->cache))
        return;
    program->is_unsaved = false;
    const uint8_t starts = (uint8_t)(program->earlier_starts + 1);
    if (device->facts.quirks.late_binaries && starts < STARTS_FOR_A_BINARY)
        vxs_cache_put(&device->cache, binary_kind, &program->key, sizeof program->key, &starts,
                      sizeof starts);
    else
        save_binary(device, program);
}

void vxs_program_release(vxs_program *program)
{
    if (program->handle)
        vxs_cl.clReleaseProgram(program->handle);
    program->handle = NULL;
    program->is_unsaved = false;
}
