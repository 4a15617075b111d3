// A node whose built-in stencil has the staged schedule. It is launched like any stencil.
#pragma once

#include "runtime/launch/node.h"

static inline bool vxs_node_is_staged(const vxs_node *node)
{
    return node->kernel->staging.size[0] != 0;
}

vxs_status vxs_staged_node_plan(vxs_node *node);
vxs_status vxs_staged_node_compile(vxs_node *node);
