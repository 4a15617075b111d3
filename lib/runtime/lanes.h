// A context on several devices has a lane for each. The first is the context itself, and the others
// are contexts without files or kernels, which hold slabs for it.
#pragma once

#include "runtime/context.h"

// Opens the device or devices that `desc` names. Call vxs_lanes_close() whether or not it succeeds.
vxs_status vxs_lanes_open(const vxs_context_desc *desc, cl_command_queue queue, vxs_context *ctx);

// All but the first.
void vxs_lanes_close(vxs_context *ctx);
