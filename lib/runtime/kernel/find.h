// Finds a context's loaded files, and their functions, by name.
#pragma once

#include "runtime/context/context.h"
#include "runtime/program/module.h"

// `file` may be NULL if the name is unambiguous.
vxs_status vxs_find_function(vxs_context *ctx, const char *file, const char *name,
                             vxs_module **module, const vxs_function **function);

// Takes a file out of the context, unless a kernel uses it.
vxs_status vxs_module_detach(vxs_context *ctx, const char *file, vxs_module **out);
