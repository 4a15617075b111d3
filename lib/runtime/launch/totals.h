// Finishes a stencil's reductions. Its launches leave partial totals, which are folded into one
// total for each slice, and those into the scalars. Totals are kept by slice because a slice is
// never divided between slabs or ranks.
#pragma once

#include "runtime/launch/node.h"

// The size of the struct of a function's reductions on a device; 0 without any.
uint32_t vxs_total_bytes(const vxs_function *function);

// The most slices for one launch of the pass, which keeps the partial totals small.
uint32_t vxs_totals_most_slices(const vxs_node *node, const vxs_pass *pass);

// The buffer for the partial totals of that launch.
vxs_status vxs_totals_reserve(vxs_node *node, const vxs_launch *launch, cl_mem *out);

// Call after that launch, to fold its partial totals into the totals of its slices.
vxs_status vxs_totals_fold_slices(vxs_node *node, const vxs_launch *launch);

// Waits, and downloads the totals of all slices. Only those that this node has run on are valid.
vxs_status vxs_totals_download(vxs_node *node, void *slices);

// Folds the slices' totals into the scalars on the node's device. `slices` has all the totals on
// the host, or is NULL if the node has computed them all itself.
vxs_status vxs_totals_finish(vxs_node *node, const void *slices);
