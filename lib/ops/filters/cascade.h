// Operations that are made of several filters. A "term" is the input after a chain of filters, and
// a stencil of cl/ops/combine.cl joins the terms. For example, a top-hat has two terms, the input
// itself and its opening, and subtracts them.
#pragma once

#include "ops/filters/window.h"

enum { VXS_MOST_TERMS = 3, VXS_MOST_FILTERS = 6 };

typedef struct vxs_term {
    uint32_t count;
    vxs_filter filters[VXS_MOST_FILTERS];
} vxs_term;

typedef struct vxs_cascade {
    const char *combination; // The stencil that joins the terms; NULL for a single term.
    uint32_t count;
    vxs_term terms[VXS_MOST_TERMS];
} vxs_cascade;

// Makes an empty cascade the operation's state.
vxs_status vxs_cascade_begin(vxs_op *op, const char *combination, vxs_cascade **out);

// Appends a minimum or maximum filter. A box without a footprint is separable, and becomes one pass
// for each axis.
void vxs_term_add_extreme(vxs_term *term, const vxs_filter *filter);

// Completes the plan with the passes, the reach and the scratch.
void vxs_cascade_plan(vxs_op *op);

// The `run` function for a row of the table.
vxs_status vxs_cascade_run(vxs_op *op);

// Runs one term, with scratch of its own.
vxs_status vxs_term_run(vxs_op *op, const vxs_term *term, vxs_volume *in, vxs_volume *out);
