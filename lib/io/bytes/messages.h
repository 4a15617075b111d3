// Messages about a file, and the parts of lib/support that the whole add-on uses.
#pragma once

#include <voxslab/io.h>

#include "support/checked.h"
#include "support/file.h"
#include "support/number.h"

#define vxs_io_no_memory(path) vxs_fail_in(VXS_ERR_NO_MEMORY, path, "out of host memory")

typedef struct vxs_io_log {
    vxs_log_fn fn;
    void *user;
    const char *path;
} vxs_io_log;

// Takes no floating-point argument, since the locale would change it.
void vxs_io_say(const vxs_io_log *log, uint32_t level, const char *format, ...) VXS_PRINTF(3, 4);

// As vxs_desc_copy(), but a failure names `path`, and the copy is itself a valid descriptor.
vxs_status vxs_io_resolve(const char *path, const char *name, const void *desc, void *out,
                          size_t size);
