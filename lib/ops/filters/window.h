// Runs filters over one box of neighbours: in a general program, or in one unrolled for the box.
#pragma once

#include "ops/core/parser.h"
#include "ops/core/pass.h"

enum { VXS_MOST_WINDOW_SIDE = 8001 };
enum { VXS_MOST_WEIGHTS = 16384 }; // The constant memory that every device has.

// Offsets from the voxel, both included.
typedef struct vxs_window {
    int32_t first[3], last[3];
} vxs_window;

// SciPy's: it starts size / 2 before the voxel.
vxs_window vxs_window_of(const uint32_t size[3]);

// For an operation whose parameter is the size of a box.
void vxs_window_parse(vxs_parser *p, vxs_op_desc *options);

// Refuses a size whose sides are out of range, or that has more than `most` voxels, called `noun`.
vxs_status vxs_window_check(const uint32_t size[3], uint64_t most, const char *noun);

// Whether a volume is large enough for a program that serves only some windows.
bool vxs_window_repays_program(const vxs_volume *vol);

// Runs the stencil of `pass` in the staged schedule, which goes through the window at most `sweeps`
// times. `weights` may be NULL.
vxs_status vxs_window_stage(vxs_op *op, vxs_op_pass pass, const vxs_window *window, uint32_t sweeps,
                            const int32_t how[2], const double *weights);

// `stencil` is "minimum", "maximum", or "weigh" with a weight for each tap of the box.
vxs_status vxs_window_run(vxs_op *op, vxs_volume *in, vxs_volume *out, const char *stencil,
                          vxs_window window, const double *weights);

static inline int32_t vxs_window_side(const vxs_window *window, int axis)
{
    return window->last[axis] - window->first[axis] + 1;
}

static inline int32_t vxs_window_reach(const vxs_window *window, int axis)
{
    return -window->first[axis] > window->last[axis] ? -window->first[axis] : window->last[axis];
}

static inline uint64_t vxs_window_taps(const vxs_window *window)
{
    return (uint64_t)vxs_window_side(window, 0) * (uint64_t)vxs_window_side(window, 1) *
           (uint64_t)vxs_window_side(window, 2);
}
