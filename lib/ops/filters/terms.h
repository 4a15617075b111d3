// Runs an operation that is made of terms. A term is the input after one or more passes. The terms
// are computed in turn, and each is joined to the total of the earlier ones.
//
// This part chooses the volume that each pass writes, and its caller runs the passes. Only the last
// pass writes the operation's result, so a failure before that pass changes nothing.
#pragma once

#include "ops/core/pass.h"

enum { VXS_TERM_SCRATCH = 3 }; // The total, and the input and output of a pass.

typedef struct vxs_terms vxs_terms;
struct vxs_terms {
    vxs_op *op;
    void *user;
    uint32_t count;
    uint32_t scratch_type;

    // Runs the passes of a term on `*volume`, and points that at the term's values. Each pass gets
    // its output from vxs_terms_next_volume(), and only the last passes `out` on to that.
    vxs_status (*run)(vxs_terms *terms, uint32_t term, vxs_volume *out, vxs_volume **volume);
    // Writes the join of `total` and a term's `values` to `out`. The first term is joined only if
    // it is the only one, and `total` is then NULL. This is NULL if one term is the result as it
    // is.
    vxs_status (*join)(vxs_terms *terms, uint32_t term, vxs_volume *values, vxs_volume *out);

    // The rest starts as zeros.
    vxs_volume *total;
    vxs_volume *scratch[VXS_TERM_SCRATCH];
    vxs_text probe; // A chain's preamble for PROBE(), which is kept for the last pass.
};

// Runs all terms, from the operation's source to its result.
vxs_status vxs_terms_run(vxs_terms *terms);

// Chooses the output of a pass that reads `in`: `out`, or if that is NULL a scratch volume.
vxs_status vxs_terms_next_volume(vxs_terms *terms, const vxs_volume *in, vxs_volume *out,
                                 vxs_volume **next);
