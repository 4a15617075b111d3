// Adds volumes to a context, and removes them.
#pragma once

#include "runtime/volume/volume.h"

vxs_layout_request vxs_volume_request(const vxs_volume_desc *desc);

// Checks the rest of `desc`, and makes a volume in the caller's memory. It takes over one reference
// to `memory`, even if it fails.
vxs_status vxs_volume_add_wrapped(vxs_context *ctx, const vxs_volume_desc *desc,
                                  const vxs_layout *layout, cl_mem memory, bool is_read_only,
                                  vxs_volume **out);

// Frees a volume that none of the caller's kernels is bound to. Accepts NULL.
void vxs_volume_remove(vxs_volume *vol);
