// Lists a plan's stages. Stencils that follow each other become one stage, a compound, where a
// single pass is expected to be faster than one for each.
#pragma once

#include "runtime/planner/plan.h"

// For a new plan. A step is the sequence, then the sources, the probes and the condition.
vxs_status vxs_plan_list_step(vxs_plan *plan, vxs_kernel *kernel);

// Makes the plan's stages those of the step as it is written.
void vxs_plan_list_apart(vxs_plan *plan);

// For a plan whose stages are apart, and have been planned on whole volumes. Sets `has_compounds`
// if it changes them, and they must then be planned again.
vxs_status vxs_plan_merge(vxs_plan *plan, uint64_t steps);

// The volumes that a compound only passes from member to member, and that no stage reads from
// memory, as a bit for each parameter.
uint64_t vxs_plan_intermediates(const vxs_plan *plan, const vxs_stage *compound);
