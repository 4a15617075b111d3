// A node that is a source or a probe. To the executor it is a stencil of one volume and no reach.
#pragma once

#include "runtime/launch/node.h"
#include "runtime/points/points.h"

// Has the kernel's steps end with them, and takes them over unless it fails. The context is locked.
vxs_status vxs_kernel_attach(vxs_kernel *kernel, vxs_points *points);

// Fails if the kernel has no volume of their name.
vxs_status vxs_points_stage(const vxs_kernel *kernel, vxs_points *points, vxs_stage *out);

vxs_status vxs_points_node_plan(vxs_node *node);
vxs_status vxs_points_node_launch(vxs_node *node, vxs_launch launch);
