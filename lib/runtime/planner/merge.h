// Lists a plan's stages. Consecutive stencils are merged into one stage, a compound, where a single
// pass is expected to be faster than one pass for each.
#pragma once

#include "runtime/planner/plan.h"

// Lists the stages of one step in a new plan: the sequence, the sources, the probes, and last the
// condition.
vxs_status vxs_plan_list_step(vxs_plan *plan, vxs_kernel *kernel);

// Resets the plan's stages to that list, without compounds.
void vxs_plan_list_apart(vxs_plan *plan);

// Merges stages that have been planned separately on whole volumes. If it forms a compound, it sets
// `has_compounds`, and the stages must be planned again.
vxs_status vxs_plan_merge(vxs_plan *plan, uint64_t steps);

// Returns a bit for each of a compound's volumes that only passes values between its members. No
// stage reads those from memory, so they need to be stored only in the last step.
uint64_t vxs_plan_intermediates(const vxs_plan *plan, const vxs_stage *compound);
