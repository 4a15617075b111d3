// Sets the calling thread's error message. Write it once, in the function that knows the facts.
#pragma once

#include <voxslab/voxslab.h>

#if defined(__MINGW32__) && !defined(__clang__) // MinGW's "printf" means that of msvcrt.dll.
#define VXS_PRINTF(format_at, first_at) __attribute__((format(gnu_printf, format_at, first_at)))
#elif defined(__GNUC__)
#define VXS_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#else
#define VXS_PRINTF(format_at, first_at)
#endif

#define VXS_LENGTH(array) (sizeof(array) / sizeof *(array))

// The arguments may include vxs_last_error(). Avoid %f and %g, which follow the locale.
void vxs_error_format(const char *format, ...) VXS_PRINTF(1, 2);

// The same, as one line that starts with "PATH: ". See vxs_text_message().
void vxs_error_format_in(const char *path, const char *format, ...) VXS_PRINTF(2, 3);

// Macros, so that static analysis sees which status comes back.
#define vxs_fail(status, ...) (vxs_error_format(__VA_ARGS__), (status))
#define vxs_fail_in(status, ...) (vxs_error_format_in(__VA_ARGS__), (status))
#define vxs_fail_memory() vxs_fail(VXS_ERR_NO_MEMORY, "out of host memory")

// Returns a failure to the caller at once. Use it only in functions that hold nothing to release.
#define VXS_TRY(call)                                                                              \
    do {                                                                                           \
        const vxs_status tried_ = (call);                                                          \
        if (tried_ != VXS_OK)                                                                      \
            return tried_;                                                                         \
    } while (0)
