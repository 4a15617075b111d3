// Adds volumes to a context, and removes them.
#pragma once

#include "runtime/volume/volume.h"

vxs_layout_request vxs_volume_request(const vxs_volume_desc *desc);

// Creates a volume that lives in the caller's memory, and checks the fields of `desc` that `layout`
// does not cover. Takes over one reference to `memory`, even on failure.
vxs_status vxs_volume_add_wrapped(vxs_context *ctx, const vxs_volume_desc *desc,
                                  const vxs_layout *layout, cl_mem memory, bool is_read_only,
                                  vxs_volume **out);

// Frees a volume that none of the caller's kernels is bound to. Accepts NULL.
void vxs_volume_remove(vxs_volume *vol);
