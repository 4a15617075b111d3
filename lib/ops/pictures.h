// The ways in which the picture operations read a volume of several slabs. They work on any volume.
#pragma once

#include "ops/pass.h"

// The scratch volume that both use. The operations that fill it may use number 0.
enum { VXS_PICTURE_SCRATCH = 1 };

// vxs_op_project() through copies of at most `depth` slices, or straight from `in` if that is 0.
vxs_status vxs_project_in_chunks(vxs_volume *in, vxs_volume *out, uint32_t axis, uint32_t kind,
                                 uint32_t depth);

// vxs_op_raycast() of a copy of at most `voxels`, or of `in` itself if that is 0.
vxs_status vxs_raycast_reduced(vxs_volume *in, vxs_volume *out, const vxs_raycast_desc *desc,
                               uint64_t voxels);
