#include "runtime/launch/enqueue.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/launch/profile.h"

enum { BRIEF_VOXELS = 1 << 20, HIDDEN_ARGUMENT_BYTES = 64 };

static size_t value_bytes(const vxs_param *param)
{
    return vxs_type_bytes(param->type) * (param->components == 3 ? 4 : (size_t)param->components);
}

vxs_status vxs_node_check_limits(const vxs_node *node)
{
    const vxs_facts *facts = &node->device->facts;
    const vxs_function *function = node->stage->function;
    uint64_t bytes = HIDDEN_ARGUMENT_BYTES, tables = 0, read_images = 0, written_images = 0;
    for (size_t p = 0; p < function->param_count; p++) {
        const vxs_param *param = &function->params[p];
        const vxs_slab *slab = node->slabs[p];
        const bool is_image = slab && vxs_layout_is_image(&slab->layout);
        tables += param->form == VXS_FORM_TABLE;
        read_images += is_image && param->is_read;
        written_images += is_image && param->is_written;
        if (param->form == VXS_FORM_SCALAR)
            bytes += value_bytes(param);
        else if (param->form == VXS_FORM_FIELD || is_image)
            bytes += 2 * sizeof(cl_ulong) +
                     sizeof(cl_int4) * (1 + param->any_size + (slab && slab->is_partial));
        else
            bytes += sizeof(cl_ulong);
    }
    const struct {
        uint64_t need, limit;
        const char *what, *way_out;
    } checks[] = {
        {bytes, facts->max_argument_bytes, "bytes of arguments", "merge volumes into channels"},
        {tables, facts->max_tables, "tables", "merge some"},
        {read_images, facts->max_read_images, "images to read", "use storage \"buffer\""},
        {written_images, facts->max_written_images, "images to write", "use storage \"buffer\""},
    };
    for (size_t i = 0; i < VXS_LENGTH(checks); i++)
        if (checks[i].need > checks[i].limit)
            return vxs_fail(VXS_ERR_TOO_LARGE,
                            "'%s' has %" PRIu64 " %s, and this device allows %" PRIu64 "; %s",
                            function->name, checks[i].need, checks[i].what, checks[i].limit,
                            checks[i].way_out);
    return VXS_OK;
}

void vxs_node_describe(const vxs_node *node)
{
    const vxs_pass *pass = &node->pass;
    vxs_stage_info *info = &node->stage->info;
    if (node->device->index != 0)
        return;
    info->schedule = pass->schedule.depth > 1 ? VXS_SCHEDULE_FUSED : pass->schedule.kind;
    info->fuse = pass->schedule.depth;
    memcpy(info->group, pass->grid.group, sizeof info->group);
    memcpy(info->groups, pass->grid.groups, sizeof info->groups);
}

void vxs_node_pass_value(const vxs_node *node, size_t p, vxs_arguments *arguments)
{
    const vxs_param *param = &node->stage->function->params[p];
    const vxs_argument *argument = node->stage->arguments[p];
    if (param->form == VXS_FORM_TABLE)
        vxs_pass_memory(arguments, argument->tables[node->device->index]);
    else
        vxs_pass_bytes(arguments, argument->bits, value_bytes(param));
}

vxs_status vxs_node_enqueue(vxs_node *node, const vxs_launch *launch, const vxs_grid *grid,
                            const vxs_arguments *arguments)
{
    vxs_context *ctx = node->kernel->ctx;
    const vxs_stage *stage = node->stage;
    const bool is_real = launch->purpose == VXS_FOR_REAL;
    if (is_real && !node->profile &&
        !(node->profile = vxs_profile_find(ctx, stage->module->name, stage->function->name)))
        return vxs_fail_memory();
    const bool is_brief = vxs_product(stage->info.size) < BRIEF_VOXELS;
    const vxs_status status = vxs_entry_launch(node->device, arguments, grid, is_brief,
                                               is_real ? &node->profile->seconds : NULL);
    if (status != VXS_OK)
        return vxs_fail(status, "'%s': %s", stage->function->name, vxs_last_error());
    if (is_real) {
        vxs_profile_count(node->profile, stage,
                          launch->is_counted ? launch->pass->schedule.depth : 0);
        ctx->launches++;
    }
    return VXS_OK;
}
