#include "runtime/launch/once.h"

#include "runtime/launch/enqueue.h"

vxs_status vxs_once_plan(vxs_node *node)
{
    node->pass = (vxs_pass){.schedule = {.kind = VXS_SCHEDULE_ONCE, .depth = 1, .share = {1, 1, 1}},
                            .grid = {{1, 1, 1}, {1, 1, 1}}};
    return VXS_OK;
}

vxs_status vxs_once_compile(vxs_node *node)
{
    const uint64_t computed = vxs_node_computed(node);
    const vxs_variant variant = {.schedule = VXS_SCHEDULE_ONCE,
                                 .depth = 1,
                                 .run = 1,
                                 .checked = vxs_node_is_checked(node),
                                 .has_scalars = true,
                                 .computed = {(uint32_t)computed, (uint32_t)(computed >> 32)}};
    return vxs_module_build(node->device, node->stage->module, node->stage->function, &variant,
                            &node->pass.compiled);
}
