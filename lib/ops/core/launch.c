#include "ops/core/launch.h"

#include "runtime/kernel/builtin.h"
#include "runtime/launch/profile.h"
#include "support/array.h"

enum { GPU_GROUP = 256, CPU_GROUP = 64 };

static void write_program(const void *user, const char *macros, vxs_text *source)
{
    const vxs_op_launch *launch = user;
    vxs_text_format(source, "%s%s\n%s%s%s", vxs_cl_prelude, macros, vxs_cl_bits,
                    launch->common ? launch->common : "", launch->file);
}

static vxs_status find_entry(vxs_op *op, const vxs_op_launch *launch, vxs_entry **entry)
{
    vxs_device *device = &op->ctx->device;
    vxs_text macros = {0};
    vxs_text_format(&macros, "#define VXS_IS_CPU %d\n#define VXS_LOOPS_ARE_CAPPED %d\n%s",
                    device->limits.is_cpu, device->limits.loop_limit > 0,
                    launch->macros ? launch->macros : "");
    vxs_status status = vxs_text_status(&macros);
    if (status == VXS_OK)
        status = vxs_builtin_named_entry(op->ctx, device, launch->file, macros.data, write_program,
                                         launch, launch->kernel, entry);
    vxs_text_free(&macros);
    return status;
}

vxs_status vxs_op_start(vxs_op *op, const vxs_op_launch *launch)
{
    vxs_device *device = &op->ctx->device;
    vxs_arguments arguments = {0};
    VXS_TRY(find_entry(op, launch, &arguments.entry));
    vxs_profile_info *profile = vxs_profile_find(op->ctx, "voxslab", launch->kernel);
    if (!profile)
        return vxs_fail_memory();
    for (size_t i = 0; i < VXS_LENGTH(launch->arguments) && launch->arguments[i].value; i++)
        vxs_pass_bytes(&arguments, launch->arguments[i].value, launch->arguments[i].bytes);

    uint32_t group = launch->group ? launch->group : device->limits.is_cpu ? CPU_GROUP : GPU_GROUP;
    while (group > 1 &&
           group > vxs_min(arguments.entry->max_group, device->limits.max_group_axis[0]))
        group /= 2;
    const uint32_t *items = launch->items;
    const vxs_grid grid = {
        {group, 1, 1},
        {launch->counts_groups ? items[0] : (uint32_t)vxs_div_up(items[0], group),
         (uint32_t)vxs_max(items[1], 1), (uint32_t)vxs_max(items[2], 1)}};
    if (!items[0])
        return VXS_OK;
    VXS_TRY(vxs_entry_launch(device, &arguments, &grid, false, &profile->seconds));
    profile->launches++;
    profile->runs++;
    op->ctx->launches++;
    return VXS_OK;
}

vxs_status vxs_op_report(vxs_op *op, uint64_t done, uint64_t total)
{
    if (op->options.progress && op->options.progress(op->options.user, done, total))
        return vxs_fail(VXS_ERR_CANCELLED, "it was cancelled");
    return VXS_OK;
}

// A zero of a real type may have its sign bit set.
vxs_status vxs_mask_pack(vxs_op *op, const vxs_block *block, uint32_t nx, uint32_t rows,
                         bool inverts, cl_mem bits)
{
    const vxs_type_info *type = vxs_type_find(block->type);
    return vxs_op_start(
        op, &(vxs_op_launch){vxs_cl_mask, "pack_mask", .items = {rows * vxs_mask_words(nx)},
                             .arguments = {VXS_BUFFER(block->memory), VXS_BUFFER(bits),
                                           VXS_UINT4(nx, rows, block->pitch, inverts),
                                           VXS_UINT(type->bytes), VXS_UINT(type->kind == 'f')}});
}

vxs_status vxs_mask_unpack(vxs_op *op, cl_mem bits, uint32_t nx, uint32_t rows, bool inverts,
                           const vxs_block *block)
{
    return vxs_op_start(
        op, &(vxs_op_launch){vxs_cl_mask, "unpack_mask", .items = {rows * vxs_mask_words(nx)},
                             .arguments = {VXS_BUFFER(bits), VXS_BUFFER(block->memory),
                                           VXS_UINT4(nx, rows, block->pitch, inverts)}});
}
