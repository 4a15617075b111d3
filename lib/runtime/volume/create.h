// Adds volumes to a context, and removes them.
#pragma once

#include "runtime/volume/volume.h"

vxs_layout_request vxs_volume_request(const vxs_volume_desc *desc);

// Checks the rest of `desc`, and makes a volume that has its slabs and is in the context's list.
vxs_status vxs_volume_add(vxs_context *ctx, const vxs_volume_desc *desc, const vxs_layout *layout,
                          bool is_anchored, vxs_volume **out);

// Frees a volume that none of the caller's kernels is bound to. Accepts NULL.
void vxs_volume_remove(vxs_volume *vol);
