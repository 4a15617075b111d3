// Makes a kernel's plan, or reuses the previous one if it is still valid.
#pragma once

#include "runtime/planner/plan.h"

// Checks the arguments and plans `steps`, then compiles and allocates. If that succeeds, end the
// call with vxs_plan_release().
vxs_status vxs_plan_prepare(vxs_kernel *kernel, uint64_t steps, vxs_plan **out);
