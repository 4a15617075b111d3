// Puts modules into a context, in place of the older ones of their names.
#pragma once

#include "runtime/kernel/kernel.h"

// Consumes the list `fresh`, and moves the kernels to it: all of it, or on failure none. `changed`
// gets the number of modules that are new or differ from those they replace.
vxs_status vxs_modules_install(vxs_context *ctx, vxs_module *fresh, size_t *changed);

// Moves the kernel's arguments that still fit to `pipeline`, and warns of the others.
void vxs_arguments_carry(vxs_kernel *kernel, vxs_pipeline *pipeline);
