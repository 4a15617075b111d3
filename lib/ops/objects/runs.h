// Union-find on the runs of a slab's mask. cl/ops/components.cl explains the terms.
#pragma once

#include "ops/core/mask.h"

#define VXS_RUN_RESOLVED 0x80000000U
// The other bits of a structure stand for neighbours in earlier rows.
enum { VXS_JOINS_X = 1 << 12 };

typedef struct vxs_runs {
    uint32_t shape[4]; // nx, ny, the slices that are held, and the structure.
    uint32_t count;
    cl_mem mask, starts, before; // One word per word of the mask. `before` counts the earlier runs.
    cl_mem parents;              // One for each run. Runs count from 1, and 0 stands for the seeds.
    cl_mem roots, roots_before;  // A word for each 32 runs.
} vxs_runs;

// The most runs, and the memory, that one slice of the shape in `runs` may need.
uint64_t vxs_runs_most(const vxs_runs *runs);
vxs_op_need vxs_runs_need(const vxs_runs *runs);

vxs_status vxs_runs_open(vxs_op *op, vxs_runs *runs);

// Finds the runs of the mask, and makes each a component of its own.
vxs_status vxs_runs_find(vxs_op *op, vxs_runs *runs);

// Counts the runs in the slices before `z`.
vxs_status vxs_runs_before(vxs_op *op, const vxs_runs *runs, uint32_t z, uint32_t *count);

// Starts a kernel whose first arguments are the mask, starts, before, parents and shape, with
// `items` work-items for each word. `more` ends with an empty argument, or is NULL.
vxs_status vxs_runs_start(vxs_op *op, const vxs_runs *runs, const char *kernel, uint32_t items,
                          const vxs_launch_argument *more);

// Replaces the parent of each run up to `last` with VXS_RUN_RESOLVED plus a number for its
// component. A root up to `uncounted` keeps its own index as that number. Later roots are numbered
// consecutively from `uncounted` + 1, and `*counted` gets how many there are.
vxs_status vxs_runs_resolve(vxs_op *op, const vxs_runs *runs, uint32_t last, uint32_t uncounted,
                            uint32_t *counted);

static inline uint32_t vxs_runs_words(const vxs_runs *runs, uint32_t slices)
{
    return vxs_mask_words(runs->shape[0]) * runs->shape[1] * slices;
}
