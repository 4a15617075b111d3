// Installs modules in a context, where they replace older modules of the same names.
#pragma once

#include "runtime/kernel/kernel.h"

// Takes ownership of the list `fresh`, and switches the kernels to the new code. On failure nothing
// changes. `changed` gets the number of modules that are new or differ from those they replace.
vxs_status vxs_modules_install(vxs_context *ctx, vxs_module *fresh, size_t *changed);

// Moves the kernel's arguments that still fit to `pipeline`, and warns of the others.
void vxs_arguments_carry(vxs_kernel *kernel, vxs_pipeline *pipeline);
