// The host's view of the voxels around one voxel, as they were before a step.
#pragma once

#include <stddef.h>

#include "bench/case.h"

struct bench_window {
    const double *values;
    // shares[axis][d] is what the offset d along that axis contributes to an index into `values`,
    // after the boundary rule. Outside a constant boundary it is so negative that the whole index
    // is.
    const ptrdiff_t *shares[3];
};

static inline double bench_neighbour(const bench_window *w, int component, int dx, int dy, int dz)
{
    const ptrdiff_t index = w->shares[0][dx] + w->shares[1][dy] + w->shares[2][dz];
    return index < 0 ? BENCH_BOUNDARY_VALUE : w->values[index + component];
}
