// The built-in operations as rows. tools/bench/peers/ops_harness.py gives the peers the same work.
#pragma once

#include "bench/library.h"

typedef struct bench_operation {
    bench_stencil stencil; // First, since a row points to it. Only filters have a reference.
    // From the first field to the second, or to the state.
    vxs_status (*apply)(library_state *s);
    vxs_status (*check)(bench_case *c, uint32_t seed);
} bench_operation;

extern const bench_operation bench_op_gaussian, bench_op_uniform, bench_op_median, bench_op_maximum,
    bench_op_minimum, bench_op_laplace, bench_op_gradient, bench_op_correlate, bench_op_affine,
    bench_op_histogram, bench_op_sum;

extern const bench_runner bench_voxslab_operation;

static inline const bench_operation *bench_operation_of(const bench_row *row)
{
    return (const bench_operation *)row->stencil;
}
