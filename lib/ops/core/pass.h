// Runs one stencil of cl/ops/ for an operation.
#pragma once

#include "embedded_cl.h"
#include "ops/core/operation.h"
#include "runtime/kernel/builtin.h"

// A stencil argument. One of the pointers is set, or none for a table that will not be read. A
// stencil that lacks the name ignores it.
typedef struct vxs_binding {
    const char *name;
    vxs_volume *volume;
    const float *floats;
    const int32_t *ints;
    const double *values; // Converted to the parameter's type.
    size_t count;         // Needed only for a table.
} vxs_binding;

#define VXS_VALUES(...) .values = ((const double[]){__VA_ARGS__})

enum { VXS_MOST_BINDINGS = 18 };

// One pass; see vxs_builtin_kernel(). Two parameters are bound automatically. `int2 chunk` gets the
// slice at which `out` starts in its whole volume, and that volume's nz. `range` gets vxs_op.range.
typedef struct vxs_op_pass {
    const char *file, *stencil;
    uint32_t schedule; // A VXS_SCHEDULE_*.
    // The stencil's parameters "source", with the operation's boundary rules, and "result". `in`
    // sets the number of channels, and may be NULL. If both are the same volume, the result goes
    // through a scratch volume.
    vxs_volume *in, *out;
    vxs_footprint footprint;                 // The slices of `in` that it reads.
    vxs_staging staging;                     // For the staged schedule.
    vxs_binding bindings[VXS_MOST_BINDINGS]; // Up to the first without a name.
} vxs_op_pass;

// Runs the pass. It reports progress before and between launches, and so may be cancelled. It
// clears the operation's preamble.
vxs_status vxs_op_run(vxs_op *op, const vxs_op_pass *pass);

// The element type for copying: it holds every value of `out`, and a value of `in` is rounded only
// once.
uint32_t vxs_op_copy_element(const vxs_volume *in, const vxs_volume *out);

// Copies all values, unless the two are one volume.
vxs_status vxs_op_assign(const vxs_op *op, vxs_volume *in, vxs_volume *out);
