#include "ops/core/launch.h"

#include <string.h>

#include "plan/watchdog.h"
#include "runtime/kernel/builtin.h"
#include "runtime/launch/profile.h"
#include "support/array.h"

enum { GPU_GROUP = 256, CPU_GROUP = 64 };
enum { USUAL_TAPS = 8 }; // The work for each voxel that is assumed if `taps` is 0.

static const double core_tap_seconds = 1e-9, gpu_tap_seconds = 2e-11;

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

static vxs_status enqueue(vxs_op *op, const vxs_arguments *arguments, const vxs_grid *grid,
                          vxs_profile_info *profile)
{
    return vxs_context_launch(op->ctx, &op->ctx->device, arguments, grid, false, profile);
}

// The guess is deliberately low, so that ordinary sizes are not cut: PoCL compiles a kernel again
// for its first launch with a global offset.
static double guess_seconds(const vxs_op *op, const vxs_op_launch *launch)
{
    const vxs_limits *limits = &op->ctx->device.limits;
    const double taps = launch->taps ? (double)launch->taps * (double)vxs_product(op->out.size)
                                     : (double)USUAL_TAPS * (double)vxs_product(op->in.size);
    return taps * (limits->is_cpu ? core_tap_seconds / (double)vxs_max(limits->compute_units, 1)
                                  : gpu_tap_seconds);
}

// The parts are launched with a global offset, which changes only get_global_id().
static bool may_be_cut(const vxs_op_launch *launch)
{
    static const char *const others[] = {"get_group_id", "get_num_groups", "get_global_size"};
    for (size_t i = 0; i < VXS_LENGTH(others); i++)
        if (strstr(launch->file, others[i]) ||
            (launch->common && strstr(launch->common, others[i])))
            return false;
    return true;
}

// vxs_watchdog_split() cuts slices, so each group along x is presented as a slice of one voxel.
static vxs_status enqueue_in_parts(vxs_op *op, const vxs_op_launch *launch,
                                   vxs_arguments *arguments, vxs_grid grid,
                                   vxs_profile_info *profile)
{
    vxs_device *device = &op->ctx->device;
    const vxs_schedule plain = {.kind = VXS_SCHEDULE_PLAIN, .depth = 1};
    const uint32_t size[3] = {1, 1, grid.groups[0]};
    vxs_watchdog_timing timing = {guess_seconds(op, launch) / size[2],
                                  .least_voxels = vxs_watchdog_least_groups(&device->limits)};
    if (size[2] <= timing.least_voxels)
        return enqueue(op, arguments, &grid, profile);
    VXS_TRY(vxs_context_wait_all(op->ctx));
    for (uint32_t done = 0; done < size[2];) {
        const double start = vxs_seconds();
        arguments->first_group = done;
        grid.groups[0] =
            vxs_watchdog_split(&timing, &plain, size, done, device->max_launch_seconds, 0).slices;
        VXS_TRY(enqueue(op, arguments, &grid, profile));
        VXS_TRY(vxs_context_wait_all(op->ctx));
        vxs_watchdog_record(&timing, &plain, grid.groups[0], vxs_seconds() - start, 0);
        done += grid.groups[0];
        if (!vxs_op_may_abandon(op->ctx, op->to.volume))
            continue;
        const vxs_status status =
            vxs_op_report_launch(op->ctx, launch->taps ? (double)done / size[2] : 0);
        if (status != VXS_OK && op->to.volume)
            op->to.volume->is_undefined = true;
        VXS_TRY(status);
    }
    return VXS_OK;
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
    profile->runs++;
    const double seconds = guess_seconds(op, launch), limit = device->max_launch_seconds;
    return limit > 0 && seconds > limit && may_be_cut(launch)
               ? enqueue_in_parts(op, launch, &arguments, grid, profile)
               : enqueue(op, &arguments, &grid, profile);
}
