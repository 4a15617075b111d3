// Image formats.
#pragma once

#include "device/cl.h"
#include "support/text.h"

// The format that holds a stored type: always RGBA, which every device with images has.
cl_image_format vxs_image_format_of(uint32_t type);

// Appends the 2D formats that kernels can both read and write, such as "RGBA/FLOAT R/FLOAT".
vxs_status vxs_image_formats_name(cl_context context, vxs_text *names);

// Appends a name such as "RGBA/FLOAT" to a list that is separated by spaces.
void vxs_image_format_add_name(cl_image_format format, vxs_text *out);
