// A node that is a source or a probe. To the executor it is a stencil of one volume and no reach.
#pragma once

#include "runtime/launch/node.h"
#include "runtime/points/points.h"

// Adds `points` to the end of each of the kernel's steps. On success the kernel owns them. Hold the
// context's mutex.
vxs_status vxs_kernel_attach(vxs_kernel *kernel, vxs_points *points);

// Makes the stage for `points`. Fails if the kernel has no volume of that name.
vxs_status vxs_points_stage(const vxs_kernel *kernel, vxs_points *points, vxs_stage *out);

vxs_status vxs_points_node_plan(vxs_node *node);
vxs_status vxs_points_node_launch(vxs_node *node, vxs_launch launch);
