// A node that is a `once` function. It is launched as a stencil is, on one work-item.
#pragma once

#include "runtime/launch/node.h"

vxs_status vxs_once_plan(vxs_node *node);
vxs_status vxs_once_compile(vxs_node *node);
