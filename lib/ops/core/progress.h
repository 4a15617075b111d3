// Reports an operation's progress to its callback, which may cancel it.
#pragma once

#include "ops/core/operation.h"

// Call between two parts of the work, counted in any unit. Fails if the callback cancels.
vxs_status vxs_op_report(vxs_op *op, uint64_t done, uint64_t total);

// Call before each pass, to report in passes. It first waits for the earlier passes, unless they
// are very short. If one rank cancels, all do.
vxs_status vxs_op_report_pass(vxs_op *op, vxs_context *ctx);

// Whether work that writes `vol` may be cancelled half way, which leaves `vol` undefined. It may
// not if the operation has no progress callback, or if `vol` is also one of its inputs.
bool vxs_op_may_abandon(const vxs_context *ctx, const vxs_volume *vol);

// Call between the launches of such work. `share` is the finished fraction of the current part.
vxs_status vxs_op_report_launch(vxs_context *ctx, double share);
