// Plain kernels see volumes as dense buffers. An image gets a dense copy, which takes its place for
// the whole of such a run. A padded buffer is replaced by its dense copy, and stays dense.
#pragma once

#include "runtime/launch/node.h"

// Describes the dense copy of a whole volume, which takes no memory until it is allocated. A buffer
// that has held only zeros is replaced at once.
void vxs_dense_copy_describe(vxs_volume *vol);

// Starts to copy every voxel into the dense copy, and then replaces a buffer by it.
vxs_status vxs_dense_copy_fill(vxs_volume *vol);
vxs_status vxs_dense_copy_return(vxs_volume *vol);
