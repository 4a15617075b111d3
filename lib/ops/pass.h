// What the operations share: checks, and running one stencil of cl/ops/.
#pragma once

#include <voxslab/ops.h>

#include "embedded_cl.h"
#include "runtime/builtin.h"
#include "runtime/scratch.h"

// A stencil argument. Exactly one of the pointers is set.
typedef struct vxs_binding {
    const char *name;
    vxs_volume *volume;
    const float *floats;
    const int32_t *ints;
    size_t count;
} vxs_binding;

enum { VXS_MOST_BINDINGS = 18 };

// See vxs_builtin_kernel().
typedef struct vxs_op_pass {
    const char *file, *stencil;
    const char *preamble; // May be NULL.
    uint32_t element;     // Default: VXS_FLOAT32.
    uint32_t schedule;    // A VXS_SCHEDULE_*.
    // Its parameters "source" and "result". The first may be NULL, and gives the channels if not.
    // If they are one volume, the result goes through scratch volume 0.
    vxs_volume *in, *out;
    vxs_footprint footprint;                 // In `in`.
    vxs_binding bindings[VXS_MOST_BINDINGS]; // Up to the first without a name.
} vxs_op_pass;

vxs_status vxs_op_run(const vxs_op_pass *pass);

// Wraps the body of a public operation on `vol`: it checks, locks and names the operation in a
// failure. Scratch volumes are taken until it ends.
#define VXS_OP(name, vol, call)                                                                    \
    ((vol) ? (vxs_mutex_lock((vol)->ctx->mutex), vxs_op_leave((vol)->ctx, name, call))             \
           : vxs_fail(VXS_ERR_INVALID, "%s: a volume is NULL", name))
vxs_status vxs_op_leave(vxs_context *ctx, const char *name, vxs_status status);

enum { VXS_SAME_SIZE = 1, VXS_SAME_CHANNELS = 2, VXS_SAME_SHAPE = 3 };

// Refuses a `b` that is NULL or another context's, or that differs in what `same` names.
vxs_status vxs_op_check_pair(const vxs_volume *a, const vxs_volume *b, unsigned same);
vxs_status vxs_op_check_channel(const vxs_volume *vol, uint32_t channel);

// Where a volume lies in the one that it is a chunk of, which by default is itself.
typedef struct vxs_chunk {
    uint32_t whole_size[3];
    int32_t first;
    int32_t argument[2]; // The stencils' `chunk`: the first slice, wrapped, and the whole's count.
} vxs_chunk;
vxs_chunk vxs_op_chunk(const vxs_volume *vol);

// Fails with "NAME is NULL".
#define VXS_NEED(pointer)                                                                          \
    VXS_TRY((pointer) ? VXS_OK : vxs_fail(VXS_ERR_INVALID, #pointer " is NULL"))

// vxs_op_convert(), for use within an operation.
vxs_status vxs_op_assign(vxs_volume *in, vxs_volume *out);
