// Code that stencils and plain kernels share for planning and launching.
#pragma once

#include "runtime/launch/node.h"

// Checks the arguments against the device's limits, because not every driver does.
vxs_status vxs_node_check_limits(const vxs_node *node);

// Brings the stage's public description in line with the node's pass.
void vxs_node_describe(const vxs_node *node);

// Sets the schedule in the stage's public description, and in those of a compound's members.
void vxs_stage_describe(vxs_stage *stage, uint32_t kind, uint32_t depth);

// Returns a bit for each parameter that is a computed scalar.
uint64_t vxs_node_computed(const vxs_node *node);

// Passes a scalar or a table.
void vxs_node_pass_value(const vxs_node *node, size_t p, vxs_arguments *arguments);

vxs_status vxs_node_enqueue(vxs_node *node, const vxs_launch *launch, const vxs_grid *grid,
                            const vxs_arguments *arguments);
