// Makes a kernel's plan, or finds that the one that it has still serves.
#pragma once

#include "runtime/planner/plan.h"

// Checks the arguments and plans `steps`, then compiles and allocates. If that succeeds, end the
// call with vxs_plan_release().
vxs_status vxs_plan_prepare(vxs_kernel *kernel, uint64_t steps, vxs_plan **out);
