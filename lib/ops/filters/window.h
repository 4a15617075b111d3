// Runs a filter over a window of neighbours, either in the staged program, which serves any window,
// or in a program that is unrolled for this one.
#pragma once

#include "ops/core/parser.h"
#include "ops/core/pass.h"

enum { VXS_MOST_WINDOW_SIDE = 8001 };
enum { VXS_MOST_WEIGHTS = 16384 }; // The constant memory that every device has.

typedef struct vxs_window {
    int32_t first[3], last[3]; // The bounding box, as inclusive offsets from the voxel.
    const uint8_t *footprint;  // The box's places that take part, x fastest; NULL for all.
    const int32_t *runs;       // The same as a table; see footprint.h.
    size_t run_words;
} vxs_window;

// One pass over a window.
typedef struct vxs_filter {
    enum vxs_fold { VXS_FOLD_SUM, VXS_FOLD_LEAST, VXS_FOLD_GREATEST } fold;
    vxs_window window;
    // One for each place of the box. They are optional for a minimum or maximum, which adds them to
    // the values, and whose window must then have runs.
    const double *weights;
} vxs_filter;

// Places a box as SciPy does: it starts size / 2 + origin before the voxel. `mirrors` reflects it
// through the voxel. Fails if the origin would leave the voxel outside the box.
vxs_status vxs_window_place(const uint32_t size[3], const int32_t origin[3], bool mirrors,
                            vxs_window *out);

// The box's line along one axis.
vxs_window vxs_window_line(const vxs_window *box, int axis);

// For an operation whose parameter is the size of a box.
void vxs_window_parse(vxs_parser *p, vxs_op_desc *options);

// Fails if a side is out of range, or if the box has more than `most` places. The message calls
// those `noun`.
vxs_status vxs_window_check(const uint32_t size[3], uint64_t most, const char *noun);

// Whether a volume is large enough to be worth compiling a program for one particular window.
bool vxs_window_repays_program(const vxs_volume *vol);

// Runs the stencil of `pass` in the staged schedule. The stencil goes through the window at most
// `sweeps` times. `weights` may be NULL. This sets the first VXS_WINDOW_BINDINGS bindings, and the
// caller may set the later ones.
enum { VXS_WINDOW_BINDINGS = 5 };
vxs_status vxs_window_stage(vxs_op *op, vxs_op_pass pass, const vxs_window *window, uint32_t sweeps,
                            const int32_t how[2], const double *weights);

// Makes the next pass's sums and differences of integers wrap round, if the options ask for that.
void vxs_window_define_overflow(vxs_op *op);

vxs_status vxs_filter_run(vxs_op *op, const vxs_filter *filter, vxs_volume *in, vxs_volume *out);

static inline int32_t vxs_window_side(const vxs_window *window, int axis)
{
    return window->last[axis] - window->first[axis] + 1;
}

static inline int32_t vxs_window_reach(const vxs_window *window, int axis)
{
    return -window->first[axis] > window->last[axis] ? -window->first[axis] : window->last[axis];
}

static inline uint64_t vxs_window_places(const vxs_window *window)
{
    return (uint64_t)vxs_window_side(window, 0) * (uint64_t)vxs_window_side(window, 1) *
           (uint64_t)vxs_window_side(window, 2);
}

static inline uint64_t vxs_window_taps(const vxs_window *window)
{
    return window->runs ? (uint64_t)window->runs[0] : vxs_window_places(window);
}

static inline bool vxs_window_has(const vxs_window *window, int32_t i, int32_t j, int32_t k)
{
    const int32_t *first = window->first;
    const int32_t row = (k - first[2]) * vxs_window_side(window, 1) + j - first[1];
    return !window->footprint || window->footprint[row * vxs_window_side(window, 0) + i - first[0]];
}
