// The ICD loader is opened at run time, so that a program starts on a machine without one.
#pragma once

#include <voxslab/opencl.h>

#include "support/text.h"

typedef struct vxs_cl_functions {
#define FUNCTION(name) __typeof__(name) *(name);
#include "device/functions.def"
#undef FUNCTION
} vxs_cl_functions;

// Filled in by the first vxs_loader_open() that succeeds, and never changed again.
extern vxs_cl_functions vxs_cl;

// Fails with VXS_ERR_NOT_FOUND and a message that says what to install. A later call tries again.
vxs_status vxs_loader_open(void);

// Appends the path of the open loader.
void vxs_loader_path(vxs_text *path);

// The CPU driver to recommend on this system. It completes "install ...".
extern const char vxs_cpu_driver[];
