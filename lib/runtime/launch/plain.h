// A node that is a plain kernel. Its volumes are whole.
#pragma once

#include "runtime/launch/node.h"

vxs_status vxs_plain_plan(vxs_node *node);
vxs_status vxs_plain_compile(vxs_node *node);
vxs_status vxs_plain_launch(vxs_node *node, vxs_launch launch);
