// Windows of any shape.
//
// Kernels take a footprint as a table of runs along x. It starts with the number of taps. Then, for
// each plane, comes the index of its first run, and one more index for the end. Each run is one
// word: x | row << 10 | length << 20. A plane's runs are sorted by length. As in
// cl/schedules/staged.cl, a box that is flat in y is one plane, whose rows follow z.
#pragma once

#include "ops/filters/window.h"

// The window of the options' size, footprint and origin, or its mirror image. The footprint may be
// empty. One that fills its box gives a plain box, unless the caller `needs_runs`.
vxs_status vxs_footprint_window(vxs_arena *memory, const vxs_op_desc *options, bool mirrors,
                                bool needs_runs, vxs_window *out);

// Sets the options' size and footprint to the offsets within an ellipsoid of those radii.
vxs_status vxs_footprint_of_ball(vxs_arena *memory, const double radii[3], vxs_op_desc *options);
