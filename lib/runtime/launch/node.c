#include "runtime/launch/node.h"

#include "runtime/launch/enqueue.h"
#include "runtime/launch/plain.h"
#include "runtime/launch/stencil.h"

vxs_status vxs_node_plan(vxs_node *node)
{
    const bool is_stencil = node->stage->function->is_stencil;
    node->launch = is_stencil ? vxs_stencil_launch : vxs_plain_launch;
    node->rest.compiled = NULL;
    VXS_TRY(vxs_node_check_limits(node));
    VXS_TRY(is_stencil ? vxs_stencil_plan(node) : vxs_plain_plan(node));
    vxs_node_describe(node);
    return VXS_OK;
}

vxs_status vxs_node_compile(vxs_node *node)
{
    VXS_TRY(node->stage->function->is_stencil ? vxs_stencil_compile(node, &node->pass)
                                              : vxs_plain_compile(node));
    vxs_node_describe(node);
    return VXS_OK;
}

vxs_status vxs_node_next_pass(vxs_node *node, uint64_t runs, const vxs_pass **out)
{
    *out = runs >= node->pass.schedule.depth ? &node->pass : &node->rest;
    return *out == &node->pass || node->rest.compiled ? VXS_OK : vxs_stencil_compile_rest(node);
}

vxs_status vxs_node_begin(vxs_node *node, uint64_t runs)
{
    const vxs_stage *stage = node->stage;
    node->run_number = ++node->kernel->ctx->run_count;
    for (size_t p = 0; p < stage->function->param_count; p++)
        if (stage->function->params[p].form == VXS_FORM_TABLE)
            VXS_TRY(vxs_argument_upload_table(stage->arguments[p], node->device));
    if (runs % node->pass.schedule.depth && !node->rest.compiled)
        VXS_TRY(vxs_stencil_compile_rest(node));
    static const int32_t empty[VXS_REPORT_INTS];
    return vxs_stencil_is_checked(node)
               ? vxs_memory_create_from(node->device, empty, sizeof empty, &node->report)
               : VXS_OK;
}

void vxs_node_end(vxs_node *node)
{
    vxs_memory_release(&node->report);
}
