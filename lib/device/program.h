// Builds programs.
#pragma once

#include "device/device.h"

// A fault in the source is VXS_ERR_COMPILE, and leaves the vendor's whole log in `log`.
vxs_status vxs_program_build(vxs_device *device, const char *source, cl_program *out,
                             vxs_text *log);

// Accepts a NULL handle, and leaves one.
void vxs_program_release(cl_program *program);
