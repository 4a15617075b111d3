// Image formats.
#pragma once

#include "base/text.h"
#include "device/cl.h"

// The format that holds a stored type: always RGBA, which every device with images has.
cl_image_format vxs_image_format_of(uint32_t type);

// Appends the 2D formats that kernels can both read and write, such as "RGBA/FLOAT R/FLOAT".
vxs_status vxs_image_formats_name(cl_context context, vxs_text *names);
