// Runs a built-in operation on a device, and compares the result with ops_model.h.
#pragma once

#include "ops_model.h"
#include "runner.h"

typedef struct ref_op_case {
    const char *name;
    ref_op op;
    uint32_t channels;
    ref_volume_config in, out; // A device without images gets buffers.
    bool is_in_place;          // Then `out` is unused.
    bool has_extremes;         // NaNs, infinities and repeated values are mixed in.
} ref_op_case;

// Calls the library. Not for reductions.
vxs_status ref_op_apply(const ref_op *op, vxs_volume *in, vxs_volume *out);

// Runs the case on each shape until one fails, and leaves no volume behind. Rank filters, nearest
// samples and counts must be exact, and other values within 1e-5 of the data's range. In a large
// result, only evenly spaced values are compared.
bool ref_op_sweep(vxs_context *ctx, const ref_op_case *test, const ref_shapes *shapes,
                  ref_outcome *outcome);

// The self-test's cases; NULL past the last.
const ref_op_case *ref_op_case_get(size_t index);
