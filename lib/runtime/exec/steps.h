// Takes a kernel's steps in batches, which its sources, probes and condition keep short.
#pragma once

#include "runtime/planner/plan.h"

// Enqueues `steps`, or fewer if the condition stops the run, and counts them in `kernel->step`.
vxs_status vxs_steps_take(vxs_kernel *kernel, vxs_plan *plan, uint64_t steps);
