// Launches the plain OpenCL kernels of a global operation, on the buffers of workspace.h.
#pragma once

#include "embedded_cl.h"
#include "ops/core/progress.h"
#include "ops/core/workspace.h"

typedef struct vxs_launch_argument {
    const void *value;
    size_t bytes;
} vxs_launch_argument;

// Initialisers for arguments. VXS_ARG() takes a variable, such as an array of four floats. The
// others take values.
#define VXS_ARG(variable)                                                                          \
    {                                                                                              \
        &(variable), sizeof(variable)                                                              \
    }
#define VXS_BUFFER(memory)                                                                         \
    {                                                                                              \
        &(const cl_mem){memory}, sizeof(cl_mem)                                                    \
    }
#define VXS_UINT(number)                                                                           \
    {                                                                                              \
        &(const uint32_t){number}, sizeof(uint32_t)                                                \
    }
#define VXS_UINT4(...)                                                                             \
    {                                                                                              \
        (const uint32_t[4]){__VA_ARGS__}, 4 * sizeof(uint32_t)                                     \
    }

enum { VXS_MOST_LAUNCH_ARGUMENTS = 16 };

// A launch of a plain kernel. Its program is cl/prelude.cl, `macros`, cl/ops/bits.cl, `common` and
// `file`, in that order. VXS_IS_CPU and VXS_LOOPS_ARE_CAPPED are defined as 0 or 1, from the
// device's limits. A context builds the program once for each text of `macros`.
typedef struct vxs_op_launch {
    const char *file, *kernel; // Both must be static strings.
    const char *macros;        // May be NULL.
    const char *common;        // Source that several files share, or NULL.
    uint32_t items[3];         // Rounded up to whole groups. A 0 after the first counts as 1.
    // Work-items in a group, all along x. It is halved until the kernel allows it. Default: 256, or
    // 64 on a CPU. PoCL compiles a kernel again for each size.
    uint32_t group;
    bool counts_groups; // items[0] is the number of groups, not of work-items.
    uint32_t taps;      // Reads for each voxel of the result, if this launch does most of the work.
    vxs_launch_argument arguments[VXS_MOST_LAUNCH_ARGUMENTS]; // Up to the first empty one.
} vxs_op_launch;

// Enqueues the launch without waiting. A launch that may take long is instead cut along x and
// waited for, and can be cancelled, unless its source uses group numbers or the global size. The
// profile lists it as "voxslab:KERNEL".
vxs_status vxs_op_start(vxs_op *op, const vxs_op_launch *launch);
