// A node that is a stencil. stencil.c plans and compiles it, and stencil_launch.c launches it.
#pragma once

#include "runtime/launch/node.h"

vxs_status vxs_stencil_plan(vxs_node *node);
void vxs_stencil_describe(const vxs_node *node, vxs_work *work);

// What vxs_pass.swapped is for a pass of that depth.
uint64_t vxs_stencil_swapped(const vxs_node *node, uint32_t depth);

vxs_status vxs_stencil_build(const vxs_node *node, const vxs_work *work,
                             const vxs_schedule *schedule, vxs_compiled_kernel **out);

// Selects that candidate from the pass's tuning record and compiles it, with no fallback.
vxs_status vxs_stencil_compile_candidate(const vxs_node *node, size_t candidate, vxs_pass *pass);

// These fall back on another candidate if the device rejects the best one, or it spills.
vxs_status vxs_stencil_compile(vxs_node *node, vxs_pass *pass);
vxs_status vxs_stencil_compile_rest(vxs_node *node);

vxs_status vxs_stencil_launch(vxs_node *node, vxs_launch launch);
