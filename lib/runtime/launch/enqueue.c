#include "runtime/launch/enqueue.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/launch/profile.h"

enum { BRIEF_VOXELS = 1 << 20, HIDDEN_ARGUMENT_BYTES = 64, SOLVER_ARGUMENT_BYTES = 32 };

// A stencil gets a computed scalar's offset, not its value.
static bool takes_offset(const vxs_node *node, size_t p)
{
    return vxs_argument_is_computed(node->stage->arguments[p]) && node->stage->function->is_stencil;
}

static size_t value_bytes(const vxs_param *param)
{
    return vxs_value_bytes(param->type, (uint32_t)param->components);
}

uint64_t vxs_node_computed(const vxs_node *node)
{
    uint64_t computed = 0;
    for (size_t p = 0; p < node->stage->function->param_count; p++)
        computed |= (uint64_t)vxs_argument_is_computed(node->stage->arguments[p]) << p;
    return computed;
}

// The axes of a stencil's volume whose constant faces take an argument of their own.
static uint32_t axes_with_values(const vxs_param *param, const vxs_argument *argument)
{
    uint32_t count = 0;
    for (int axis = 0; axis < 3; axis++)
        count += (param->gathers || param->tap_reach[axis]) &&
                 vxs_argument_boundary(argument)->rules[axis] & VXS_RULE_HAS_OWN_VALUES;
    return count;
}

vxs_status vxs_node_check_limits(const vxs_node *node)
{
    const vxs_facts *facts = &node->device->facts;
    const vxs_function *function = node->stage->function;
    uint64_t bytes = HIDDEN_ARGUMENT_BYTES, tables = 0, read_images = 0, written_images = 0;
    if (vxs_pipeline_has_scalars(&node->kernel->pipeline) || vxs_counts_runs(function))
        bytes += SOLVER_ARGUMENT_BYTES;
    bytes += function->members ? sizeof(cl_int4) : 0;
    for (size_t p = 0; p < function->param_count; p++) {
        const vxs_param *param = &function->params[p];
        const vxs_slab *slab = node->slabs[p];
        const bool is_image = slab && vxs_layout_is_image(&slab->layout);
        tables += param->form == VXS_FORM_TABLE;
        read_images += is_image && param->is_read;
        written_images += is_image && param->is_written;
        if (param->form == VXS_FORM_SCALAR)
            bytes += takes_offset(node, p) ? sizeof(cl_int) : value_bytes(param);
        else if (param->form == VXS_FORM_FIELD || is_image)
            bytes += 2 * sizeof(cl_ulong) +
                     sizeof(cl_int4) * (1 + param->any_size + (slab && slab->is_partial) +
                                        axes_with_values(param, node->stage->arguments[p]));
        else
            bytes += sizeof(cl_ulong) + param->needs_length * sizeof(cl_int);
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

void vxs_stage_describe(vxs_stage *stage, uint32_t kind, uint32_t depth)
{
    stage->info.schedule = depth > 1 || stage->members ? VXS_SCHEDULE_FUSED : kind;
    stage->info.fuse = depth;
    for (size_t m = 0; stage->members && m < stage->function->member_count; m++) {
        vxs_stage_info *info = &stage->members[m].info;
        info->schedule = VXS_SCHEDULE_FUSED;
        info->fuse = depth;
        memcpy(info->group, stage->info.group, sizeof info->group);
        memcpy(info->groups, stage->info.groups, sizeof info->groups);
    }
}

void vxs_node_describe(const vxs_node *node)
{
    const vxs_pass *pass = &node->pass;
    vxs_stage_info *info = &node->stage->info;
    if (node->device->index != 0)
        return;
    memcpy(info->group, pass->grid.group, sizeof info->group);
    memcpy(info->groups, pass->grid.groups, sizeof info->groups);
    vxs_stage_describe(node->stage, pass->schedule.kind, pass->schedule.depth);
}

void vxs_node_pass_value(const vxs_node *node, size_t p, vxs_arguments *arguments)
{
    const vxs_param *param = &node->stage->function->params[p];
    const vxs_argument *argument = node->stage->arguments[p];
    if (param->reducer)
        return;
    if (param->form == VXS_FORM_TABLE)
        vxs_pass_memory(arguments, argument->tables[node->device->index]);
    else if (takes_offset(node, p))
        vxs_pass_bytes(arguments, &argument->offset, sizeof(cl_int));
    else
        vxs_pass_bytes(arguments, argument->bits, value_bytes(param));
    if (param->needs_length)
        vxs_pass_bytes(
            arguments,
            &(cl_int){(cl_int)(argument->table_values.length / vxs_type_bytes(param->type))},
            sizeof(cl_int));
}

vxs_status vxs_node_enqueue(vxs_node *node, const vxs_launch *launch, const vxs_grid *grid,
                            const vxs_arguments *arguments)
{
    vxs_context *ctx = node->kernel->ctx;
    const vxs_stage *stage = node->stage;
    const bool is_real = launch->purpose == VXS_FOR_REAL;
    if (is_real && !node->profile && !(node->profile = vxs_profile_of_stage(ctx, stage)))
        return vxs_fail_memory();
    const bool is_brief = vxs_product(stage->info.size) < BRIEF_VOXELS;
    const vxs_status status = vxs_entry_launch(node->device, arguments, grid, is_brief,
                                               is_real ? &node->profile->seconds : NULL);
    if (status != VXS_OK)
        return vxs_fail(status, "'%s': %s", stage->function->name, vxs_last_error());
    if (is_real) {
        vxs_profile_count(node->profile, stage,
                          launch->is_counted ? launch->pass->schedule.depth : 0, launch->skipped);
        ctx->launches++;
    }
    return VXS_OK;
}
