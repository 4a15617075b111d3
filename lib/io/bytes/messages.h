// Messages about a file, and the parts of lib/support that the whole add-on uses.
#pragma once

#include <voxslab/io.h>

#include "support/checked.h"
#include "support/file.h"
#include "support/log.h"
#include "support/number.h"
#include "support/types.h"

#define vxs_io_no_memory(path) vxs_fail_in(VXS_ERR_NO_MEMORY, path, "out of host memory")

// As vxs_desc_copy(), but a failure names `path`, and the copy is itself a valid descriptor.
vxs_status vxs_io_resolve(const char *path, const char *name, const void *desc, void *out,
                          size_t size);

// As vxs_type_find(), but an unknown number is a failure that names `path`.
vxs_status vxs_io_find_type(const char *path, uint32_t number, const vxs_type_info **type);
