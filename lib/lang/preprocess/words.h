// The names that OpenCL C and voxslab have taken.
#pragma once

#include "lang/preprocess/environment.h"

bool vxs_is_reserved(const char *name); // vxs_* and VXS_*.
bool vxs_is_keyword(const char *name);  // Apart from the arithmetic types of type.h.
bool vxs_is_built_in_function(const char *name);

// A built-in function whose arguments and result all have one floating type.
bool vxs_is_real_function(const char *name);

// "PI" for the number that M_PI stands for, and so on; else NULL.
const char *vxs_math_constant_name(const char *number);

// Work-item functions, barriers, fences and what a group of work-items does together.
bool vxs_is_schedule_function(const char *name);

// Appends one line for each of OpenCL C's macros, as it would follow "#define". A macro whose value
// depends on the driver expands to its own name.
void vxs_standard_macros(const vxs_dialect *dialect, vxs_text *out);
