// Opens a context's device, or its list of devices, and finds their speeds.
#pragma once

#include "runtime/context/context.h"

// Call vxs_devices_close() whether or not it succeeds.
vxs_status vxs_devices_open(const vxs_context_desc *desc, cl_command_queue queue, vxs_context *ctx);
void vxs_devices_close(vxs_context *ctx);
