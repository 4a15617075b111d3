// What reading a .cl file needs from outside: limits, the device's dialect, and a way to read
// includes.
#pragma once

#include "support/log.h"
#include "support/text.h"

enum {
    VXS_MAX_SOURCE_BYTES = 4 << 20, // A file with all that it includes.
    VXS_MAX_INCLUDE_DEPTH = 32,
    VXS_MAX_COMPONENTS = 16,
};

// What #if can know of the device. Vendors' own macros count as undefined.
typedef struct vxs_dialect {
    const char *extensions; // Separated by spaces; each becomes a macro.
    int opencl_version;     // 120, 300, ...
    bool has_images, little_endian, embedded_profile, fast_math;
} vxs_dialect;

typedef struct vxs_lang_environment {
    // Appends a file, or returns VXS_ERR_NOT_FOUND. vxs_file_read() has this form.
    vxs_status (*read_file)(const char *path, size_t limit, vxs_text *content);
    // May be NULL. Is called once for the file and for each include. The text holds no NUL.
    vxs_status (*note_file)(void *user, const char *path, const char *text, size_t length);
    void *user;
    vxs_dialect dialect;
    vxs_logger logger; // Gets #warning, and the preprocessor's own warnings.
} vxs_lang_environment;
