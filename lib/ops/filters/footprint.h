// Windows of any shape.
//
// Kernels take a footprint as a table of its runs along x. Word 0 is the number of taps. Next comes
// the index of each plane's first run, and one more index for the end. Then come the runs, one word
// each: x
//
// row << 10
//
// length << 20. A plane's runs are sorted by length. As in cl/schedules/staged.cl, a box that is
// one voxel high is a single plane whose rows run along z.
#pragma once

#include "ops/filters/window.h"

// Makes the window for the options' size, footprint and origin, mirrored if `mirrors`. The
// footprint may be empty. One that fills its box gives a plain box without runs, unless
// `needs_runs`.
vxs_status vxs_footprint_window(vxs_arena *memory, const vxs_op_desc *options, bool mirrors,
                                bool needs_runs, vxs_window *out);

// Sets the options' size and footprint to the offsets within an ellipsoid of those radii.
vxs_status vxs_footprint_of_ball(vxs_arena *memory, const double radii[3], vxs_op_desc *options);
