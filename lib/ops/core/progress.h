// Tells whoever follows an operation how far it is, and lets them cancel it.
#pragma once

#include "ops/core/operation.h"

// Between two parts of the work, in any unit. Fails if they cancel.
vxs_status vxs_op_report(vxs_op *op, uint64_t done, uint64_t total);

// The same before a pass, in passes. It waits for the earlier ones unless they are brief, and the
// ranks agree.
vxs_status vxs_op_report_pass(vxs_op *op, vxs_context *ctx);

// Whether work that writes `vol` may be cancelled half way, which would leave that undefined. It
// may not if the operation has no follower, or if the volume is also one of its inputs.
bool vxs_op_may_abandon(const vxs_context *ctx, const vxs_volume *vol);

// Between the launches of such work, once `share` of the part that was last reported is done.
vxs_status vxs_op_report_launch(vxs_context *ctx, double share);
