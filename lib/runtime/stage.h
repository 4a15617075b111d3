// One stage of a run, from checking its arguments to launching it. stage.c has what stencils and
// plain kernels share.
#pragma once

#include "runtime/kernel.h"
#include "runtime/volume.h"

// When a launch happens: its `vxs_step`, and how often the stage has already run in that step.
typedef struct vxs_moment {
    uint32_t step, runs_done;
} vxs_moment;

// Checks the arguments together, and chooses the schedule and grid. Touches no device.
vxs_status vxs_stage_plan(vxs_kernel *kernel, vxs_stage *stage);
vxs_status vxs_stencil_plan(vxs_kernel *kernel, vxs_stage *stage);
vxs_status vxs_plain_plan(vxs_kernel *kernel, vxs_stage *stage);

// Compiles, and fits the group to the kernel's own limit.
vxs_status vxs_stencil_build(vxs_kernel *kernel, vxs_stage *stage);
vxs_status vxs_plain_build(vxs_kernel *kernel, vxs_stage *stage);

// One pass, and for a stencil also any number of whole steps from `step` on.
vxs_status vxs_stencil_advance(vxs_kernel *kernel, vxs_stage *stage, uint32_t step, uint64_t steps);
vxs_status vxs_stencil_launch(vxs_kernel *kernel, vxs_stage *stage, vxs_moment moment);
vxs_status vxs_plain_launch(vxs_kernel *kernel, vxs_stage *stage, vxs_moment moment);

// Launches over no slices, for drivers that finish compiling at a kernel's first launch.
vxs_status vxs_stencil_rehearse(vxs_kernel *kernel, vxs_stage *stage);

// After a checked run: fails if a read broke the stencil's promise.
vxs_status vxs_stencil_check_promise(vxs_kernel *kernel, vxs_stage *stage);

// Whether the stage writes parameter `p` into a second copy, `as_planned` or else if it is not
// fused.
bool vxs_stage_needs_back(const vxs_stage *stage, size_t p, bool as_planned);

// Records the grid in the stage and its public description.
void vxs_stage_set_grid(vxs_stage *stage, vxs_grid grid);

// Passes a scalar or a table.
void vxs_stage_pass_value(const vxs_stage *stage, size_t p, vxs_arguments *arguments);

// Launches the stage's grid with the arguments as passed.
vxs_status vxs_stage_enqueue(vxs_kernel *kernel, const vxs_stage *stage,
                             const vxs_arguments *arguments);

static inline bool vxs_param_is_volume(const vxs_param *param)
{
    return param->form != VXS_FORM_SCALAR && param->form != VXS_FORM_TABLE;
}
