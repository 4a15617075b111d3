#include "io/bytes/messages.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_SHOWN = 4096, MESSAGE_SIZE = PATH_SHOWN + 512, MAX_DESC_SIZE = 4096 };

static void compose(char message[MESSAGE_SIZE], const char *path, const char *format, va_list args)
{
    int length = path ? snprintf(message, MESSAGE_SIZE, "%.*s: ", PATH_SHOWN, path) : 0;
    (void)vsnprintf(message + length, (size_t)(MESSAGE_SIZE - length), format, args);

    // Names and headers may hold line breaks and terminal escapes.
    for (char *c = message; *c; c++) {
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
    }
}

void vxs_io_error(const char *path, const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    compose(message, path, format, args);
    va_end(args);
    (void)vxs_set_last_error(VXS_ERR_IO, message);
}

void vxs_io_error_errno(const char *path, const char *action)
{
    char cause[128] = "unknown error";
    (void)strerror_r(errno, cause, sizeof cause);
    vxs_io_error(path, "cannot %s: %s", action, cause);
}

void vxs_io_say(const vxs_io_log *log, uint32_t level, const char *format, ...)
{
    if (!log->fn)
        return;
    char message[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    compose(message, log->path, format, args);
    va_end(args);
    log->fn(log->user, level, message);
}

vxs_status vxs_io_resolve(const char *path, const char *name, const void *desc, void *out,
                          size_t size)
{
    memset(out, 0, size);
    if (desc) {
        uint32_t given;
        memcpy(&given, desc, sizeof given);
        if (given < sizeof given || given > MAX_DESC_SIZE)
            return vxs_io_fail(VXS_ERR_INVALID, path, "the struct_size of %s is not set", name);
        for (size_t i = size; i < given; i++) {
            if (((const unsigned char *)desc)[i])
                return vxs_io_fail(VXS_ERR_UNSUPPORTED, path, "%s sets fields of a newer voxslab",
                                   name);
        }
        memcpy(out, desc, (size_t)vxs_io_min(given, size));
    }
    const uint32_t resolved = (uint32_t)size;
    memcpy(out, &resolved, sizeof resolved);
    return VXS_OK;
}

vxs_status vxs_io_resolve_geometry(const char *path, const vxs_geometry *geometry,
                                   vxs_geometry *out)
{
    vxs_status status = vxs_io_resolve(path, "vxs_geometry", geometry, out, sizeof *out);
    if (status != VXS_OK)
        return status;
    if (out->unused)
        return vxs_io_fail(VXS_ERR_INVALID, path, "vxs_geometry.unused must be zero");

    bool finite = isfinite(out->time_step) && isfinite(out->time_origin);
    for (int row = 0; row < 3; row++) {
        if (out->spacing[row] < 0)
            return vxs_io_fail(VXS_ERR_INVALID, path, "the geometry's spacing is negative");
        finite = finite && isfinite(out->spacing[row]);
        for (int column = 0; column < 4; column++)
            finite = finite && isfinite(out->affine[row][column] + out->rigid[row][column]);
    }
    if (!finite)
        return vxs_io_fail(VXS_ERR_INVALID, path, "the geometry holds a NaN or an infinity");
    return VXS_OK;
}

// tolower() would follow the locale.
static int lower_case(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool vxs_io_starts_with(const char *text, const char *start)
{
    while (*start && lower_case(*text) == lower_case(*start))
        text++, start++;
    return !*start;
}

bool vxs_io_equals(const char *a, const char *b)
{
    return vxs_io_starts_with(a, b) && !a[strlen(b)];
}

bool vxs_io_has_extension(const char *path, const char *extension)
{
    const size_t path_length = strlen(path), length = strlen(extension);
    return path_length >= length && vxs_io_equals(path + path_length - length, extension);
}

char *vxs_io_path_beside(const char *path, const char *name)
{
    const char *slash = name[0] == '/' ? NULL : strrchr(path, '/');
    const size_t folder = slash ? (size_t)(slash + 1 - path) : 0, size = strlen(name) + 1;
    char *joined = malloc(folder + size);
    if (joined) {
        memcpy(joined, path, folder);
        memcpy(joined + folder, name, size);
    }
    return joined;
}

void *vxs_io_alloc(uint64_t count, size_t size)
{
    return vxs_io_mul(count, size) > PTRDIFF_MAX ? NULL : calloc((size_t)count, size);
}
