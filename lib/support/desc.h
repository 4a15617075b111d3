// Reads descriptors whose struct may be older or newer in the caller than in the library.
#pragma once

#include "support/error.h"

// Copies `desc`, or zeros if it is NULL. Fields that the caller's version lacks become zero;
// fields that ours lacks must be zero.
vxs_status vxs_desc_copy(const void *desc, const char *type_name, void *out, size_t out_size);
