// Messages, descriptors and arithmetic for the whole add-on, which cannot see the core's own.
#pragma once

#include <stdbool.h>

#include <voxslab/io.h>

#if defined(__GNUC__)
#define VXS_IO_PRINTF(string, first) __attribute__((format(printf, string, first)))
#else
#define VXS_IO_PRINTF(string, first)
#endif

#define VXS_IO_COUNT(array) (sizeof(array) / sizeof *(array))

// Messages take no floating-point argument, since the locale would change it.
void vxs_io_error(const char *path, const char *format, ...) VXS_IO_PRINTF(2, 3);
void vxs_io_error_errno(const char *path, const char *action);

// Macros, so that the static analyser sees the status.
#define vxs_io_fail(status, ...) (vxs_io_error(__VA_ARGS__), (status))
#define vxs_io_fail_errno(path, action) (vxs_io_error_errno(path, action), VXS_ERR_IO)
#define vxs_io_no_memory(path) vxs_io_fail(VXS_ERR_NO_MEMORY, path, "out of host memory")

typedef struct vxs_io_log {
    vxs_log_fn fn;
    void *user;
    const char *path;
} vxs_io_log;

void vxs_io_say(const vxs_io_log *log, uint32_t level, const char *format, ...) VXS_IO_PRINTF(3, 4);

// Copies a descriptor of any version, or NULL, into the `size` bytes at `out`.
vxs_status vxs_io_resolve(const char *path, const char *name, const void *desc, void *out,
                          size_t size);

// The same for a geometry, whose numbers are also checked.
vxs_status vxs_io_resolve_geometry(const char *path, const vxs_geometry *geometry,
                                   vxs_geometry *out);

// Whether `path` ends in the lower-case `extension`, in any letter case.
bool vxs_io_has_extension(const char *path, const char *extension);

// Compare ASCII letters in any case, whatever the locale.
bool vxs_io_starts_with(const char *text, const char *start);
bool vxs_io_equals(const char *a, const char *b);

// The path of `name` as seen from the folder of the file `path`. To be freed; NULL without memory.
char *vxs_io_path_beside(const char *path, const char *name);

// These saturate: an overflow gives UINT64_MAX, which exceeds every limit.
static inline uint64_t vxs_io_mul(uint64_t a, uint64_t b)
{
    return b != 0 && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

static inline uint64_t vxs_io_add(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline uint64_t vxs_io_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

// Zeroed memory; NULL also when the size is beyond this host's addresses.
void *vxs_io_alloc(uint64_t count, size_t size);
