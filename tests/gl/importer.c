// The library takes OpenCL's functions from the process first, and so finds those of this file.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#include "importer.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <voxslab/opencl.h>

#include <CL/cl_ext.h>

#include "../common/common.h"

#define REAL(name) ((__typeof__(&(name)))find_next(#name))

enum { HANDLE_OPAQUE_FD = 0x2060 };

// Mesa's file starts with this.
typedef struct header {
    size_t bytes, offset;
} header;

typedef struct import {
    struct import *older;
    cl_mem buffer;
    header *file;
    size_t bytes;
} import;

importer_state importer;
static import *newest;

static vxs_opencl_fn find_next(const char *name)
{
    void *address = dlsym(RTLD_NEXT, name);
    vxs_opencl_fn function;
    memcpy(&function, &address, sizeof function);
    return function;
}

static void unmap(void *file)
{
    munmap(file, ((header *)file)->bytes);
}

static header *map(int fd)
{
    header *file =
        mmap(NULL, (size_t)lseek(fd, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    assert_true(file != MAP_FAILED);
    at_test_end(unmap, file);
    return file;
}

int make_importable(size_t bytes, void **data)
{
    const int fd = memfd_create("importable", 0);
    assert_int_equal(ftruncate(fd, (off_t)(sizeof(header) + bytes)), 0);
    header *file = map(fd);
    *file = (header){sizeof(header) + bytes, sizeof(header)};
    *data = file + 1;
    return fd;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void *value,
                       size_t *needed)
{
    static const char added[] = " cl_khr_device_uuid cl_khr_external_memory_opaque_fd";
    if (importer.is_on && name == CL_DEVICE_UUID_KHR) {
        memcpy(value, importer.uuid, sizeof importer.uuid);
        return CL_SUCCESS;
    }
    const cl_int error = REAL(clGetDeviceInfo)(device, name, room, value, needed);
    if (importer.is_on && name == CL_DEVICE_EXTENSIONS && needed)
        *needed += sizeof added;
    if (importer.is_on && name == CL_DEVICE_EXTENSIONS && value)
        memcpy((char *)value + strlen(value), added, sizeof added);
    return error;
}

static void forget_newest(void *unused)
{
    (void)unused;
    newest = newest->older;
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_ulong *properties,
                                    cl_mem_flags flags, size_t bytes, void *host, cl_int *error);
cl_mem clCreateBufferWithProperties(cl_context context, const cl_ulong *properties,
                                    cl_mem_flags flags, size_t bytes, void *host, cl_int *error)
{
    if (!importer.is_on)
        return REAL(clCreateBufferWithProperties)(context, properties, flags, bytes, host, error);
    *error = CL_OUT_OF_RESOURCES;
    if (importer.refuses || properties[0] != HANDLE_OPAQUE_FD)
        return NULL;
    import *made = test_memory(sizeof *made);
    cl_mem buffer = REAL(clCreateBuffer)(context, flags, bytes, host, error);
    *made = (import){newest, buffer, map((int)properties[1]), bytes};
    close((int)properties[1]);
    assert_true(made->file->offset + bytes <= made->file->bytes);
    newest = made;
    at_test_end(forget_newest, NULL);
    return buffer;
}

static cl_int hand_over(cl_command_queue queue, cl_mem buffer, bool acquires, cl_event *event)
{
    const import *found = newest;
    while (found && found->buffer != buffer)
        found = found->older;
    if (!found)
        return CL_INVALID_MEM_OBJECT;
    char *data = (char *)found->file + found->file->offset;
    return acquires ? REAL(clEnqueueWriteBuffer)(queue, buffer, CL_FALSE, 0, found->bytes, data, 0,
                                                 NULL, event)
                    : REAL(clEnqueueReadBuffer)(queue, buffer, CL_FALSE, 0, found->bytes, data, 0,
                                                NULL, event);
}

static cl_int acquire(cl_command_queue queue, cl_uint count, const cl_mem *buffers, cl_uint waits,
                      const cl_event *after, cl_event *event)
{
    return count != 1 || waits || after ? CL_INVALID_VALUE
                                        : hand_over(queue, *buffers, true, event);
}

static cl_int release(cl_command_queue queue, cl_uint count, const cl_mem *buffers, cl_uint waits,
                      const cl_event *after, cl_event *event)
{
    return count != 1 || waits || after ? CL_INVALID_VALUE
                                        : hand_over(queue, *buffers, false, event);
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    if (!importer.is_on || !strstr(name, "ExternalMemObjectsKHR"))
        return REAL(clGetExtensionFunctionAddressForPlatform)(platform, name);
    __typeof__(&acquire) function = strstr(name, "Acquire") ? acquire : release;
    void *address;
    memcpy(&address, &function, sizeof address);
    return address;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
