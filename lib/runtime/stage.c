#include "runtime/stage.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/profile.h"
#include "support/checked.h"

enum { BRIEF_VOXELS = 1 << 20, HIDDEN_ARGUMENT_BYTES = 64 };

static size_t value_bytes(const vxs_param *param)
{
    return vxs_type_bytes(param->type) * (param->components == 3 ? 4 : (size_t)param->components);
}

static vxs_status check_aliases(const vxs_stage *stage)
{
    const vxs_function *function = stage->function;
    for (size_t p = 0; p < function->param_count; p++)
        for (size_t q = 0; q < p; q++) {
            const vxs_volume *vol = stage->arguments[p]->volume;
            if (vol && vol == stage->arguments[q]->volume &&
                (function->params[p].is_written || function->params[q].is_written))
                return vxs_fail(VXS_ERR_INVALID,
                                "'%s' and '%s' of '%s' are both volume '%s', which it writes; bind "
                                "two volumes, or use one inout parameter",
                                function->params[q].name, function->params[p].name, function->name,
                                vol->label);
        }
    return VXS_OK;
}

// Drivers differ in whether they notice these.
static vxs_status check_argument_limits(const vxs_facts *facts, const vxs_stage *stage)
{
    const vxs_function *function = stage->function;
    uint64_t bytes = HIDDEN_ARGUMENT_BYTES, tables = 0, read_images = 0, written_images = 0;
    for (size_t p = 0; p < function->param_count; p++) {
        const vxs_param *param = &function->params[p];
        const vxs_volume *vol = stage->arguments[p]->working;
        const bool is_image = vol && vxs_layout_is_image(&vol->slab.layout);
        tables += param->form == VXS_FORM_TABLE;
        read_images += is_image && param->is_read;
        written_images += is_image && param->is_written;
        if (param->form == VXS_FORM_SCALAR)
            bytes += value_bytes(param);
        else if (param->form == VXS_FORM_FIELD || is_image)
            bytes += 2 * sizeof(cl_ulong) +
                     sizeof(cl_int4) * (1 + param->any_size + (vol && vol->is_slab));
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

vxs_status vxs_stage_plan(vxs_kernel *kernel, vxs_stage *stage)
{
    VXS_TRY(check_aliases(stage));
    VXS_TRY(check_argument_limits(&kernel->ctx->device.facts, stage));
    return stage->function->is_stencil ? vxs_stencil_plan(kernel, stage)
                                       : vxs_plain_plan(kernel, stage);
}

void vxs_stage_set_grid(vxs_stage *stage, vxs_grid grid)
{
    stage->grid = grid;
    memcpy(stage->info.group, grid.group, sizeof grid.group);
    memcpy(stage->info.groups, grid.groups, sizeof grid.groups);
}

void vxs_stage_pass_value(const vxs_stage *stage, size_t p, vxs_arguments *arguments)
{
    const vxs_param *param = &stage->function->params[p];
    if (param->form == VXS_FORM_TABLE)
        vxs_pass_memory(arguments, stage->arguments[p]->table);
    else
        vxs_pass_bytes(arguments, stage->arguments[p]->bits, value_bytes(param));
}

// A trial is no part of a run, which orders its volumes before it launches anything.
static void order_trial(const vxs_stage *stage)
{
    for (size_t p = 0; p < stage->function->param_count; p++)
        if (stage->arguments[p]->working)
            vxs_overlap_order(stage->arguments[p]->working, stage->function->params[p].is_written);
}

vxs_status vxs_stage_enqueue(vxs_kernel *kernel, const vxs_stage *stage,
                             const vxs_arguments *arguments)
{
    vxs_context *ctx = kernel->ctx;
    vxs_profile_info *costs = NULL;
    if (stage->is_trial)
        order_trial(stage);
    else if (!(costs = vxs_profile_find(ctx, stage)))
        return vxs_fail_memory();
    const bool is_brief = vxs_product(stage->info.size) < BRIEF_VOXELS;
    const vxs_status status = vxs_entry_launch(&ctx->device, arguments, &stage->grid, is_brief,
                                               costs ? &costs->seconds : NULL);
    if (status != VXS_OK)
        return vxs_fail(status, "'%s': %s", stage->function->name, vxs_last_error());
    if (costs) {
        vxs_profile_count(costs, stage);
        ctx->launches++;
    }
    return VXS_OK;
}
