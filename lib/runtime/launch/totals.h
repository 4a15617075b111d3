// Folds the partial totals that a stencil's launches leave into a total for each slice, and those
// into the stencil's scalars. Slices are the unit because slabs and ranks never share one.
#pragma once

#include "runtime/launch/node.h"

// The size of the struct of a function's reductions on a device; 0 without any.
uint32_t vxs_total_bytes(const vxs_function *function);

// The most slices for one launch of the pass, which keeps the partial totals small.
uint32_t vxs_totals_most_slices(const vxs_node *node, const vxs_pass *pass);

// The buffer for the partial totals of that launch.
vxs_status vxs_totals_reserve(vxs_node *node, const vxs_launch *launch, cl_mem *out);

// After that launch.
vxs_status vxs_totals_fold_slices(vxs_node *node, const vxs_launch *launch);

// Waits for the totals of all slices, of which those that the node has covered have meaning.
vxs_status vxs_totals_download(vxs_node *node, void *slices);

// Sets the scalars on the node's device. `slices` has the total of each, or is NULL if the node
// has covered them all.
vxs_status vxs_totals_finish(vxs_node *node, const void *slices);
