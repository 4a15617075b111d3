// What stencils and plain kernels share when they are planned and launched.
#pragma once

#include "runtime/launch/node.h"

// Drivers differ in whether they notice too many arguments.
vxs_status vxs_node_check_limits(const vxs_node *node);

// Brings the stage's public description in line with the node's pass.
void vxs_node_describe(const vxs_node *node);

// Sets the schedule in that description, and hands it on to a compound's members.
void vxs_stage_describe(vxs_stage *stage, uint32_t kind, uint32_t depth);

// The parameters that are computed scalars, as bits.
uint64_t vxs_node_computed(const vxs_node *node);

// Passes a scalar or a table.
void vxs_node_pass_value(const vxs_node *node, size_t p, vxs_arguments *arguments);

vxs_status vxs_node_enqueue(vxs_node *node, const vxs_launch *launch, const vxs_grid *grid,
                            const vxs_arguments *arguments);
