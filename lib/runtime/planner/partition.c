#include "runtime/planner/partition.h"

#include <math.h>
#include <string.h>

#include "runtime/launch/enqueue.h"
#include "runtime/planner/move.h"
#include "runtime/volume/placement.h"

enum { RUNS_WORTH_A_MOVE = 64 };

uint64_t vxs_partition_steady_steps(const vxs_plan *plan)
{
    return vxs_max(RUNS_WORTH_A_MOVE, plan->nz);
}

static bool is_short(const vxs_plan *plan, uint64_t steps)
{
    return vxs_mul(steps, plan->stages[0].runs) < RUNS_WORTH_A_MOVE;
}

static void find_lookups(vxs_plan *plan)
{
    for (const vxs_plan_stage *stage = plan->stages; stage < plan->stages + plan->stage_count;
         stage++)
        for (const vxs_use *use = stage->uses; use < stage->uses + stage->use_count; use++)
            if (use->volume && !use->volume->is_written)
                use->volume->is_lookup |=
                    use->reach == UINT32_MAX || !vxs_volume_may_move(use->volume->volume);
    VXS_EACH_VOLUME (v, plan)
        plan->wraps |= !v->is_lookup && v->z_rule == VXS_BOUNDARY_WRAP;
}

// Checked before the reach, so that a message does not advise reach() where that would not help.
static vxs_status check_stages(const vxs_plan *plan)
{
    const vxs_stage *first = NULL;
    for (size_t s = 0; s < plan->stage_count; s++) {
        const vxs_stage *stage = vxs_plan_node(plan, 0, s)->stage;
        if (!stage->function->is_stencil)
            return vxs_fail(
                VXS_ERR_TOO_LARGE,
                "'%s' is a plain kernel, which needs whole volumes; write it as a stencil",
                stage->info.name);
        if (stage->function->is_once)
            continue;
        first = first ? first : stage;
        if (memcmp(stage->info.size, first->info.size, sizeof first->info.size) != 0)
            return vxs_fail(VXS_ERR_TOO_LARGE,
                            "'%s' covers %s and '%s' %s, and stencils of different sizes need "
                            "whole volumes on one device; use one process with room for them, or "
                            "run each size apart",
                            first->info.name, vxs_size_name(first->info.size).text,
                            stage->info.name, vxs_size_name(stage->info.size).text);
    }
    return VXS_OK;
}

// With ranks, a run cannot fall back on a whole volume. So an unknown reach gets a halo as large as
// the volume.
static vxs_status find_reach(vxs_plan *plan, size_t s)
{
    const vxs_node *node = vxs_plan_node(plan, 0, s);
    vxs_plan_stage *stage = &plan->stages[s];
    stage->depth = node->pass.schedule.depth;
    const vxs_function *function = node->stage->function;
    for (size_t p = 0; p < stage->use_count; p++) {
        const vxs_use *use = &stage->uses[p];
        if (!use->volume || use->volume->is_lookup)
            continue;
        const vxs_volume *vol = use->volume->volume;
        if (!vxs_volume_may_move(vol))
            return vxs_fail(VXS_ERR_TOO_LARGE,
                            "volume '%s' is a strip, or memory that your own code uses, and must "
                            "stay whole",
                            vol->label);
        const bool may_copy_all = vxs_has_ranks(&vol->ctx->ranks) && vol->info.nz == plan->nz &&
                                  vxs_layout_fits(&vol->ctx->device.limits, &vol->layout);
        if (use->reach == UINT32_MAX && !may_copy_all)
            return vxs_fail(VXS_ERR_TOO_LARGE,
                            "'%s' reads '%s' at an unknown reach; promise one with reach()",
                            function->name, function->params[p].name);
        stage->reach = (uint32_t)vxs_max(stage->reach, vxs_min(use->reach, plan->nz));
    }
    return VXS_OK;
}

static vxs_status find_halos(vxs_plan *plan, uint64_t steps, vxs_partition_request *request)
{
    for (size_t s = 0; s < plan->stage_count; s++) {
        const vxs_plan_stage *stage = &plan->stages[s];
        VXS_TRY(find_reach(plan, s));
        request->least_halo = (uint32_t)vxs_max(request->least_halo, stage->reach);
        request->wanted_halo = (uint32_t)vxs_max(
            request->wanted_halo, vxs_min((uint64_t)stage->reach * stage->depth, plan->nz));
        plan->step_reach = vxs_add(plan->step_reach, (uint64_t)stage->reach * stage->runs);
    }
    request->most_halo = (uint32_t)vxs_min(vxs_mul(plan->step_reach, steps), plan->nz);
    request->insists = plan->options.fuse > 1;
    return VXS_OK;
}

static vxs_status plan_window(const vxs_plan *plan, vxs_run_volume *v,
                              vxs_partition_request *request, uint64_t *bytes)
{
    const vxs_volume *vol = v->volume;
    const vxs_layout *layout = &vol->layout;
    const vxs_footprint *footprint = &plan->footprint;
    v->is_direct = vxs_volume_is_whole(vol) && (!vxs_volume_may_move(vol) || !footprint->is_known ||
                                                layout->bytes <= request->budgets[0].bytes / 2);
    v->window_slices = vol->info.nz;
    if (footprint->is_known)
        v->window_slices =
            (uint32_t)fmin(vol->info.nz, fmax(ceil(footprint->high - footprint->low) + 1,
                                              vxs_placement_spare_slices(layout, request)));
    for (size_t d = 0; d < request->device_count; d++) {
        vxs_budget *budget = &request->budgets[d];
        const vxs_layout window =
            vxs_has_window(v, d) ? vxs_layout_of_slices(budget->limits, layout, v->window_slices)
                                 : *layout;
        if (!vxs_layout_fits(budget->limits, &window) || window.bytes > budget->bytes)
            return vxs_fail(VXS_ERR_TOO_LARGE,
                            "it may read any of %u slices of volume '%s', which takes %s in one "
                            "allocation, and that does not fit%s",
                            v->window_slices, vol->label, vxs_bytes_text(window.bytes).text,
                            footprint->is_known ? "" : "; promise a reach with reach()");
        budget->bytes -= window.bytes;
        bytes[d] += window.bytes;
    }
    return VXS_OK;
}

// Keeps the partition that the volumes already have, if it is good enough. A volume that holds
// values is preferred as the model, because moving it would cost a copy.
static bool keep_partition(vxs_plan *plan, uint64_t steps, const vxs_partition_request *request)
{
    const vxs_volume *model = NULL;
    VXS_EACH_VOLUME (v, plan)
        if (!v->is_lookup && v->volume->partition.placement != VXS_PLACEMENT_STREAMED &&
            (!model || (!vxs_slabs_have_values(model) && vxs_slabs_have_values(v->volume))))
            model = v->volume;
    if (!model)
        return false;
    plan->partition = model->partition;
    const bool is_good =
        !vxs_volume_is_whole(model) && model->partition.halo >= request->wanted_halo;
    const bool will_do = vxs_slabs_have_values(model) && is_short(plan, steps) && !request->insists;
    return (is_good || will_do) && vxs_partition_fits(&plan->partition, request);
}

static vxs_status plan_streaming(vxs_plan *plan, const vxs_partition_request *request)
{
    if (!vxs_partition_stream(request, &plan->partition))
        return vxs_partition_refuse(request);
    uint64_t slice_bytes = 0;
    VXS_EACH_VOLUME (v, plan)
        if (!v->is_lookup)
            slice_bytes += vxs_layout_slice_bytes(&v->volume->layout) * vxs_host_copies(plan, v);
    return vxs_placement_fit_host(plan->ctx,
                                  vxs_mul(slice_bytes, vxs_range_length(request->slices)), request,
                                  &plan->partition);
}

static void plan_rounds(vxs_plan *plan, uint32_t wanted_halo)
{
    const vxs_partition *partition = &plan->partition;
    plan->round_reach = partition->placement == VXS_PLACEMENT_WHOLE ? wanted_halo
                        : partition->placement == VXS_PLACEMENT_SPLIT
                            ? (uint32_t)vxs_min(partition->halo, wanted_halo)
                            : partition->halo;
    for (size_t s = 0; s < plan->stage_count; s++) {
        vxs_plan_stage *stage = &plan->stages[s];
        const vxs_node *node = vxs_plan_node(plan, 0, s);
        if (stage->reach)
            stage->depth = (uint32_t)vxs_min(stage->depth, plan->round_reach / stage->reach);
        vxs_stage_describe(node->stage, node->pass.schedule.kind, stage->depth);
    }
}

static vxs_status plan_slabs(vxs_plan *plan, uint64_t steps, uint64_t *bytes)
{
    vxs_partition_request request = vxs_placement_request(plan->ctx, plan->nz);
    VXS_TRY(check_stages(plan));
    VXS_TRY(find_halos(plan, steps, &request));
    request.needs = plan->needs;
    VXS_EACH_VOLUME (v, plan) {
        if (v->is_lookup)
            VXS_TRY(plan_window(plan, v, &request, bytes));
        else
            plan->needs[request.need_count++] = (vxs_memory_need){&v->volume->layout, v->copies};
    }
    if (!keep_partition(plan, steps, &request) &&
        !vxs_placement_resident(plan->ctx, &request, &plan->partition))
        VXS_TRY(plan_streaming(plan, &request));
    for (size_t d = 0; d < request.device_count; d++)
        bytes[d] += vxs_partition_bytes(&plan->partition, d, &request);
    plan->is_split = plan->partition.placement != VXS_PLACEMENT_WHOLE;
    // A window can be filled from anywhere, so its volume may be evicted.
    VXS_EACH_VOLUME (v, plan) {
        v->volume->is_needed = !vxs_has_window(v, 0);
        plan->is_split |= vxs_has_window(v, 0);
    }
    plan_rounds(plan, request.wanted_halo);
    return VXS_OK;
}

// An image that is too large may become a buffer, if `may_convert`.
static bool plan_whole(const vxs_plan *plan, bool may_convert, uint64_t *bytes)
{
    const vxs_limits *limits = &plan->ctx->device.limits;
    uint64_t least = 0, wanted = 0;
    VXS_EACH_VOLUME (v, plan) {
        vxs_layout layout = v->volume->layout;
        if (!vxs_layout_fits(limits, &layout) && may_convert && !v->is_texture)
            layout = vxs_layout_as_buffer(&layout);
        if (!vxs_layout_fits(limits, &layout))
            return false;
        const uint32_t dense = v->is_pointer && !vxs_layout_is_dense(&layout) &&
                               (vxs_layout_is_image(&layout) || vxs_slabs_have_values(v->volume));
        least = vxs_add(least, vxs_mul(layout.bytes, v->unfused_copies + dense));
        wanted = vxs_add(wanted, vxs_mul(layout.bytes, v->copies + dense));
    }
    const uint64_t room = vxs_placement_request(plan->ctx, 1).budgets[0].bytes;
    if (least > room || vxs_has_ranks(&plan->ctx->ranks))
        return false;
    memset(bytes, 0, VXS_MAX_DEVICES * sizeof *bytes);
    bytes[0] = wanted <= room ? wanted : least;
    return true;
}

static bool prefers_whole(const vxs_plan *plan, uint64_t steps)
{
    // A short run, such as one that sets up a long one, leaves slabs on the device as they are.
    bool stays_split = is_short(plan, steps);
    VXS_EACH_VOLUME (v, plan) {
        // A window holds only the footprint's slices, which may cost far less than moving the
        // volume.
        if (v->is_lookup && plan->footprint.is_known && !vxs_volume_is_whole(v->volume))
            return false;
        stays_split &= v->is_lookup || v->volume->partition.placement == VXS_PLACEMENT_SPLIT;
    }
    return plan->ctx->device_count == 1 && !stays_split;
}

static vxs_status refuse(const vxs_plan *plan, const char *name, vxs_status status)
{
    const vxs_context *ctx = plan->ctx;
    uint64_t bytes = 0;
    VXS_EACH_VOLUME (v, plan)
        bytes = vxs_add(bytes, vxs_mul(v->volume->layout.bytes, v->unfused_copies));
    if (vxs_has_ranks(&ctx->ranks))
        return vxs_fail(status, "'%s' cannot run on these ranks: %s", name, vxs_last_error());
    return vxs_fail(status,
                    "'%s' does not fit whole: its volumes need %s, and this device allows %s, with "
                    "%s in one allocation. Nor can it be split: %s",
                    name, vxs_bytes_text(bytes).text,
                    vxs_bytes_text(ctx->device.limits.max_memory).text,
                    vxs_bytes_text(ctx->device.limits.max_alloc).text, vxs_last_error());
}

// `bytes` gets what the volumes and their buffers need on each device.
static vxs_status choose(vxs_plan *plan, const char *name, uint64_t steps, uint64_t *bytes)
{
    find_lookups(plan);
    if (prefers_whole(plan, steps) && plan_whole(plan, false, bytes))
        return VXS_OK;
    const vxs_status status = plan_slabs(plan, steps, bytes);
    if (status == VXS_OK)
        return VXS_OK;
    if (!plan_whole(plan, true, bytes))
        return refuse(plan, name, status);
    vxs_log(&plan->ctx->device.logger, VXS_LOG_INFO,
            "%s: runs whole, on one device, as it cannot be split: %s", name, vxs_last_error());
    return VXS_OK;
}

vxs_status vxs_plan_partition(vxs_plan *plan, const char *name, uint64_t steps,
                              bool may_move_values, uint64_t *bytes, bool *is_placed)
{
    const vxs_context *ctx = plan->ctx;
    uint64_t needed[VXS_MAX_DEVICES] = {0};
    VXS_EACH_VOLUME (v, plan)
        v->volume->is_needed = true;
    vxs_status status = choose(plan, name, steps, needed);
    if (status == VXS_OK) {
        *bytes = 0;
        for (size_t d = 0; d < ctx->device_count; d++)
            *bytes += vxs_min(vxs_add(needed[d], vxs_placement_others_bytes(ctx, d)),
                              ctx->devices[d]->limits.max_memory);
        *is_placed = may_move_values || !vxs_plan_moves_values(plan, needed);
        status = *is_placed ? vxs_plan_move(plan, name, needed) : VXS_OK;
    }
    VXS_EACH_VOLUME (v, plan)
        v->volume->is_needed = false;
    return status;
}
