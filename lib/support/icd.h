// Lists the OpenCL drivers that .icd files register with the ICD loader.
#pragma once

#include <stdbool.h>

// False on Windows, which uses its registry, and on macOS, which has no loader.
extern const bool vxs_icd_has_files;

// `origin` is the file or variable that names `library`. For a file that names none, `library` is
// NULL and vxs_last_error() says why.
typedef void (*vxs_icd_fn)(void *user, const char *origin, const char *library);
void vxs_icd_visit(vxs_icd_fn visit, void *user);
