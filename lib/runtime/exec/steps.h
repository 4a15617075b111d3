// Runs a kernel's steps in batches. Sources, probes and a condition limit the length of a batch.
#pragma once

#include "runtime/planner/plan.h"

// Enqueues `steps`, or fewer if the condition stops the run, and counts them in `kernel->step`.
vxs_status vxs_steps_take(vxs_kernel *kernel, vxs_plan *plan, uint64_t steps);
