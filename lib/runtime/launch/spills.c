#include "runtime/launch/spills.h"

#include <inttypes.h>
#include <string.h>

#include "plan/vendors.h"
#include "runtime/launch/stencil.h"

// After FUSED_SPILLS programs have spilt, steps are no longer fused. After MOST_SPILLS, the direct
// schedule runs.
enum { FUSED_SPILLS = 2, MOST_SPILLS = 4 };

// Raises `*bytes` to the private memory of the node's direct schedule.
static vxs_status raise_to_direct(const vxs_node *node, uint64_t *bytes)
{
    vxs_work work;
    vxs_stencil_describe(node, &work);
    const char *obstacle;
    const vxs_schedule direct =
        vxs_schedule_choose(&node->device->limits, &work, VXS_SCHEDULE_DIRECT, &obstacle);
    vxs_compiled_kernel *compiled;
    VXS_TRY(vxs_stencil_build(node, &work, &direct, &compiled));
    compiled->decides_plan = true;
    *bytes = vxs_max(*bytes, compiled->entry.spill_bytes);
    return VXS_OK;
}

// Finds the private memory that the body needs under any schedule, for example for an array that it
// indexes at run time. The direct schedule measures this, because it needs almost none itself. A
// compound's members run in turn and reuse that memory, so the largest counts.
static vxs_status find_own_spills(const vxs_node *node, uint64_t *bytes)
{
    const vxs_function *function = node->stage->function;
    *bytes = 0;
    if (!function->members)
        return raise_to_direct(node, bytes);
    for (size_t m = 0; m < function->member_count; m++) {
        vxs_node member = *node;
        member.stage = &node->stage->members[m];
        for (size_t p = 0; p < member.stage->function->param_count; p++)
            member.slabs[p] = node->slabs[function->members[m].places[p]];
        VXS_TRY(raise_to_direct(&member, bytes));
    }
    return VXS_OK;
}

// Whether the kernel's options allow `next` to replace the pass's schedule. `next` is NULL if a
// compound has no candidates left, and its members would have to be planned separately.
static bool may_follow(const vxs_node *node, const vxs_pass *pass, const vxs_schedule *next)
{
    const vxs_kernel_desc *options = &node->kernel->options;
    if (!next)
        return options->fuse <= 1 && pass == &node->pass;
    return memcmp(next, &pass->schedule, sizeof *next) != 0 &&
           (options->fuse <= 1 || next->depth == pass->schedule.depth) &&
           (!options->schedule || next->kind == pass->schedule.kind);
}

static bool shrink(const vxs_node *node, const vxs_pass *pass, uint64_t registers,
                   const vxs_work *work)
{
    vxs_tuning_record *record = pass->record;
    vxs_kernel_bounds bounds = record->bounds;
    if (bounds.spills++ == 0)
        bounds.first_spilt = pass->schedule;
    bounds.may_fuse &= bounds.spills < FUSED_SPILLS;
    bounds.max_registers = bounds.spills < MOST_SPILLS ? (uint32_t)(registers * 7 / 8) : 1;

    vxs_candidates rest;
    vxs_tuning_record_list(record, work, &bounds, &rest);
    if (!may_follow(node, pass, rest.count ? rest.schedules : NULL))
        return false;
    record->bounds = bounds;
    vxs_tuning_record_narrow(node->device, work, record);
    return true;
}

vxs_status vxs_spills_avoid(const vxs_node *node, const vxs_pass *pass, bool *has_shrunk)
{
    const vxs_limits *limits = &node->device->limits;
    vxs_tuning_record *record = pass->record;
    const uint64_t bytes = pass->compiled->entry.spill_bytes;
    const uint64_t cheap = vxs_vendor_of(limits)->cheap_spill_bytes;
    *has_shrunk = false;
    // Spills do not matter in a schedule that tuning has found to be the fastest.
    if (bytes <= cheap || pass->schedule.kind != VXS_SCHEDULE_VECTOR || record->tried > 1 ||
        record->keeps_spills)
        return VXS_OK;
    pass->compiled->decides_plan = true;
    uint64_t own;
    VXS_TRY(find_own_spills(node, &own));
    if (bytes - cheap <= own)
        return VXS_OK;

    vxs_work work;
    vxs_stencil_describe(node, &work);
    *has_shrunk = shrink(node, pass, vxs_schedule_registers(limits, &work, &pass->schedule), &work);
    record->keeps_spills = !*has_shrunk;
    vxs_log(&node->device->logger, VXS_LOG_INFO, "%s: %s spills %" PRIu64 " bytes, %s",
            node->stage->function->name, vxs_schedule_text(&pass->schedule).text, bytes,
            *has_shrunk ? "so a smaller schedule is tried"
                        : "but no smaller schedule does what was asked");
    return VXS_OK;
}
