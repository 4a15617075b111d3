// Launches the plain OpenCL kernels of a global operation, on the buffers of workspace.h.
#pragma once

#include "embedded_cl.h"
#include "ops/core/progress.h"
#include "ops/core/workspace.h"

typedef struct vxs_launch_argument {
    const void *value;
    size_t bytes;
} vxs_launch_argument;

// A variable, such as a cl_mem or an array of four floats; and numbers for a uint and a uint4.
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

// The program is cl/prelude.cl, the macros, cl/ops/bits.cl, `common` and the file. It also sees
// VXS_IS_CPU, and VXS_LOOPS_ARE_CAPPED where vxs_limits has a loop_limit. A context builds it once
// for each text of macros.
typedef struct vxs_op_launch {
    const char *file, *kernel; // Static.
    const char *macros;        // May be NULL.
    const char *common;        // A file that several begin with, or NULL.
    uint32_t items[3];         // Rounded up to whole groups. A 0 after the first counts as 1.
    // Work-items in a group, all along x. It is halved until the kernel allows it. Default: 256, or
    // 64 on a CPU. PoCL compiles a kernel again for each size.
    uint32_t group;
    bool counts_groups; // items[0] is the number of groups, whatever their size comes to.
    uint32_t taps;      // For each voxel of the result, if this launch is the bulk of the work.
    vxs_launch_argument arguments[VXS_MOST_LAUNCH_ARGUMENTS]; // Up to the first empty one.
} vxs_op_launch;

// Only starts it, unless it may take long: it is then cut along x, waited for, and may be
// cancelled. A file that asks for groups or the global size is never cut. In the profile it is
// "voxslab:KERNEL".
vxs_status vxs_op_start(vxs_op *op, const vxs_op_launch *launch);

// Masks. Voxel x of a row is bit x % 32 of its word x / 32, and a row's spare bits are 0.
static inline uint32_t vxs_mask_words(uint32_t nx)
{
    return (nx + 31) / 32;
}

// Sets the bits of the voxels that are not zero, or with `inverts` of those that are, for the first
// `rows` rows of a block of one channel. One program serves every type.
vxs_status vxs_mask_pack(vxs_op *op, const vxs_block *block, uint32_t nx, uint32_t rows,
                         bool inverts, cl_mem bits);

// The reverse, into a block of uint8 or bool.
vxs_status vxs_mask_unpack(vxs_op *op, cl_mem bits, uint32_t nx, uint32_t rows, bool inverts,
                           const vxs_block *block);
