// Plain kernels see volumes as dense buffers. An image gets a dense copy, which takes its place for
// the whole of such a run. A padded buffer is replaced by its dense copy, and stays dense.
#pragma once

#include "runtime/launch/node.h"

// Sets up the dense copy of a whole volume without allocating it. A padded buffer that was never
// allocated is replaced at once.
void vxs_dense_copy_describe(vxs_volume *vol);

// Enqueues a copy of all voxels into the dense copy, which then replaces a padded buffer.
vxs_status vxs_dense_copy_fill(vxs_volume *vol);
vxs_status vxs_dense_copy_return(vxs_volume *vol);
