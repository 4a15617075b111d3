#include "runtime/launch/node.h"

#include <inttypes.h>

#include "runtime/launch/enqueue.h"
#include "runtime/launch/once.h"
#include "runtime/launch/plain.h"
#include "runtime/launch/points_node.h"
#include "runtime/launch/staged.h"
#include "runtime/launch/stencil.h"

vxs_status vxs_node_plan(vxs_node *node)
{
    const vxs_function *function = node->stage->function;
    node->launch = node->stage->points    ? vxs_points_node_launch
                   : function->is_stencil ? vxs_stencil_launch
                                          : vxs_plain_launch;
    node->rest.compiled = NULL;
    if (node->stage->points)
        return vxs_points_node_plan(node);
    VXS_TRY(vxs_node_check_limits(node));
    VXS_TRY(function->is_once          ? vxs_once_plan(node)
            : vxs_node_is_staged(node) ? vxs_staged_node_plan(node)
            : function->is_stencil     ? vxs_stencil_plan(node)
                                       : vxs_plain_plan(node));
    vxs_node_describe(node);
    return VXS_OK;
}

vxs_status vxs_node_compile(vxs_node *node)
{
    const vxs_function *function = node->stage->function;
    if (node->stage->points)
        return vxs_points_node_launch(node, (vxs_launch){0});
    VXS_TRY(function->is_once          ? vxs_once_compile(node)
            : vxs_node_is_staged(node) ? vxs_staged_node_compile(node)
            : function->is_stencil     ? vxs_stencil_compile(node, &node->pass)
                                       : vxs_plain_compile(node));
    vxs_node_describe(node);
    return VXS_OK;
}

vxs_status vxs_node_next_pass(vxs_node *node, uint64_t runs, const vxs_pass **out)
{
    *out = runs >= node->pass.schedule.depth ? &node->pass : &node->rest;
    return *out == &node->pass || node->rest.compiled ? VXS_OK : vxs_stencil_compile_rest(node);
}

static vxs_status create_report(vxs_node *node)
{
    vxs_check_report report = {0};
    for (size_t p = 0; p < node->stage->function->param_count; p++)
        report.table_bytes[p] =
            (int32_t)vxs_min(node->stage->arguments[p]->table_values.length, INT32_MAX);
    return vxs_memory_create_from(node->device, &report, sizeof report, &node->report);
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
    return vxs_node_is_checked(node) ? create_report(node) : VXS_OK;
}

void vxs_node_end(vxs_node *node)
{
    vxs_memory_release(&node->report);
}

static vxs_status fail_table(const vxs_stage *stage, const vxs_check_report *report)
{
    const vxs_function *function = stage->function;
    const vxs_param *table = &function->params[report->param - 1];
    const int64_t bytes = vxs_type_bytes(table->type);
    const int64_t length = report->table_bytes[report->param - 1] / bytes;
    int64_t index = (int64_t)((uint64_t)report->table.high << 32 | report->table.low) / bytes;
    if (index >= 0 && index < length) // A vector starts there, and ends outside.
        index = length;
    const char *file = function->file;
    int line = function->line;
    vxs_unit_find_place(stage->module->unit, report->table.place, &file, &line);
    return vxs_fail(VXS_ERR_INVALID,
                    "%s:%d: '%s' read table '%s' at index %" PRId64 ", and its length is %" PRId64,
                    file, line, function->name, table->name, index, length);
}

vxs_status vxs_node_check_reads(vxs_node *node)
{
    if (!node->report)
        return VXS_OK;
    vxs_check_report report;
    VXS_TRY(vxs_context_wait_all(node->kernel->ctx));
    VXS_TRY(vxs_memory_read_back(node->device, node->report, sizeof report, &report));
    const vxs_function *function = node->stage->function;
    if (report.param <= 0 || (size_t)report.param > function->param_count)
        return VXS_OK;
    const vxs_param *param = &function->params[report.param - 1];
    if (param->form == VXS_FORM_TABLE)
        return fail_table(node->stage, &report);
    const int32_t *offset = report.volume.offset, *voxel = report.volume.voxel;
    return vxs_fail(VXS_ERR_INVALID,
                    "%s:%d: '%s' promises reach(%d,%d,%d), but read '%s' at offset (%d,%d,%d) from "
                    "voxel (%d,%d,%d)",
                    function->file, function->line, function->name, function->reach[0],
                    function->reach[1], function->reach[2], param->name, offset[0], offset[1],
                    offset[2], voxel[0], voxel[1], voxel[2]);
}
