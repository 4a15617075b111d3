// Decides where a run's volumes are to be.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/place.h"
#include "runtime/round.h"
#include "runtime/stage.h"

enum { RUNS_WORTH_A_MOVE = 64 };

vxs_member *vxs_spread_member(const vxs_spread *spread, const vxs_volume *vol)
{
    VXS_EACH_MEMBER (member, spread)
        if (member->volume == vol)
            return member;
    return NULL;
}

static void note_use(vxs_member *member, const vxs_stage *stage, size_t p)
{
    const vxs_param *param = &stage->function->params[p];
    member->is_read |= param->is_read;
    member->z_rule = vxs_argument_boundary(stage->arguments[p])->rules[2];
    member->is_written |= param->is_written;
    member->is_pointer |= param->form == VXS_FORM_POINTER;
    member->is_texture |= param->form == VXS_FORM_IMAGE;
    member->is_lookup |= vxs_param_reach(stage, p) == VXS_ANY_REACH;
    member->copies = (uint32_t)vxs_max(member->copies, 1 + vxs_stage_needs_back(stage, p, true));
    member->unfused_copies =
        (uint32_t)vxs_max(member->unfused_copies, 1 + vxs_stage_needs_back(stage, p, false));
}

static vxs_status list_members(vxs_spread *spread)
{
    const vxs_pipeline *pipeline = &spread->kernel->pipeline;
    spread->members = calloc(pipeline->argument_count + 1, sizeof *spread->members);
    spread->claims = calloc(pipeline->argument_count + 1, sizeof *spread->claims);
    spread->strides = calloc(pipeline->stage_count, sizeof *spread->strides);
    if (!spread->members || !spread->claims || !spread->strides)
        return vxs_fail_memory();
    for (size_t i = 0; i < pipeline->argument_count; i++)
        if (vxs_pipeline_distinct_volume(pipeline, i))
            spread->members[spread->member_count++].volume = pipeline->arguments[i].volume;
    for (const vxs_stage *stage = pipeline->stages;
         stage < pipeline->stages + pipeline->stage_count; stage++)
        for (size_t p = 0; p < stage->function->param_count; p++)
            if (stage->arguments[p]->volume)
                note_use(vxs_spread_member(spread, stage->arguments[p]->volume), stage, p);
    VXS_EACH_MEMBER (member, spread) {
        member->volume->is_claimed = true;
        member->is_lookup =
            !member->is_written && (member->is_lookup || !vxs_volume_may_move(member->volume));
        spread->wraps |= !member->is_lookup && member->z_rule == VXS_BOUNDARY_WRAP;
    }
    return VXS_OK;
}

// Under ranks there is no whole volume to fall back on, so a halo may be all of it.
static vxs_status find_stride(vxs_spread *spread, const vxs_stage *stage, vxs_stride *stride)
{
    const vxs_function *function = stage->function;
    if (!function->is_stencil)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "'%s' is a plain kernel, which needs whole volumes; write it as a stencil",
                        function->name);
    const vxs_stage *first = spread->kernel->pipeline.stages;
    if (memcmp(stage->info.size, first->info.size, sizeof first->info.size) != 0)
        return vxs_fail(VXS_ERR_TOO_LARGE, "'%s' and '%s' cover different sizes; run them apart",
                        first->function->name, function->name);
    *stride = (vxs_stride){.depth = stage->pass.schedule.depth};
    for (size_t p = 0; p < function->param_count; p++) {
        const vxs_volume *vol = stage->arguments[p]->volume;
        if (!vol || vxs_spread_member(spread, vol)->is_lookup)
            continue;
        if (!vxs_volume_may_move(vol))
            return vxs_fail(VXS_ERR_TOO_LARGE,
                            "volume '%s' is a strip, or memory that your own code uses, and must "
                            "stay whole",
                            vol->label);
        const uint32_t reach = vxs_param_reach(stage, p);
        const bool may_copy_all = vxs_has_ranks(&vol->ctx->ranks) && vol->info.nz == spread->nz &&
                                  vxs_layout_fits(&vol->ctx->device.limits, &vol->slab.layout);
        if (reach == VXS_ANY_REACH && !may_copy_all)
            return vxs_fail(VXS_ERR_TOO_LARGE,
                            "'%s' reads '%s' at an unknown reach; promise one with reach()",
                            function->name, function->params[p].name);
        stride->reach = (uint32_t)vxs_max(stride->reach, vxs_min(reach, spread->nz));
    }
    return VXS_OK;
}

static vxs_status find_halos(vxs_spread *spread, uint64_t steps, vxs_demand *demand)
{
    const vxs_pipeline *pipeline = &spread->kernel->pipeline;
    uint64_t step_reach = 0;
    for (size_t s = 0; s < pipeline->stage_count; s++) {
        vxs_stride *stride = &spread->strides[s];
        VXS_TRY(find_stride(spread, &pipeline->stages[s], stride));
        demand->least_halo = (uint32_t)vxs_max(demand->least_halo, stride->reach);
        demand->wanted_halo = (uint32_t)vxs_max(
            demand->wanted_halo, vxs_min((uint64_t)stride->reach * stride->depth, spread->nz));
        step_reach = vxs_add(step_reach, (uint64_t)stride->reach * pipeline->stages[s].info.repeat);
    }
    demand->most_halo = (uint32_t)vxs_min(vxs_mul(step_reach, steps), spread->nz);
    demand->insists = spread->kernel->options.fuse > 1;
    return VXS_OK;
}

static vxs_status reserve_window(vxs_spread *spread, vxs_member *member, vxs_demand *demand)
{
    const vxs_volume *vol = member->volume;
    const vxs_layout *layout = &vol->slab.layout;
    const vxs_footprint *footprint = &spread->kernel->footprint;
    member->is_direct =
        vxs_volume_is_whole(vol) && (!vxs_volume_may_move(vol) || !footprint->is_known ||
                                     layout->bytes <= demand->rooms[0].bytes / 2);
    member->window_slices = vol->info.nz;
    for (size_t lane = 0; footprint->is_known && lane < demand->room_count; lane++)
        member->window_slices = (uint32_t)fmin(
            member->window_slices, fmax(ceil(footprint->high - footprint->low) + 1,
                                        vxs_place_spare_slices(layout, &demand->rooms[lane])));
    for (size_t lane = 0; lane < demand->room_count; lane++) {
        vxs_room *room = &demand->rooms[lane];
        const vxs_layout window =
            lane == 0 && member->is_direct
                ? *layout
                : vxs_layout_of_slices(room->limits, layout, member->window_slices);
        if (!vxs_layout_fits(room->limits, &window) || window.bytes > room->bytes)
            return vxs_fail(VXS_ERR_TOO_LARGE,
                            "it may read any of %u slices of volume '%s', which takes %s in one "
                            "allocation, and that does not fit%s",
                            member->window_slices, vol->label, vxs_bytes_text(window.bytes).text,
                            footprint->is_known ? "" : "; promise a reach with reach()");
        room->bytes -= window.bytes;
        spread->bytes[lane] += window.bytes;
    }
    return VXS_OK;
}

static bool is_short(const vxs_spread *spread, uint64_t steps)
{
    return vxs_mul(steps, spread->kernel->pipeline.stages[0].info.repeat) < RUNS_WORTH_A_MOVE;
}

// The partition that the volumes have, if it serves. Those with values come first.
static bool keep_partition(vxs_spread *spread, uint64_t steps, const vxs_demand *demand)
{
    const vxs_volume *model = NULL;
    VXS_EACH_MEMBER (member, spread)
        if (!member->is_lookup && member->volume->info.placement != VXS_PLACEMENT_STREAMED &&
            (!model || (!vxs_parts_have_values(model) && vxs_parts_have_values(member->volume))))
            model = member->volume;
    if (!model)
        return false;
    spread->partition = model->parts.partition;
    const bool is_good = !vxs_volume_is_whole(model) && model->info.halo >= demand->wanted_halo;
    const bool will_do =
        vxs_parts_have_values(model) && is_short(spread, steps) && !demand->insists;
    return (is_good || will_do) && vxs_partition_fits(&spread->partition, demand);
}

static vxs_status plan_streaming(vxs_spread *spread, const vxs_demand *demand)
{
    if (!vxs_partition_stream(demand, &spread->partition))
        return vxs_partition_refuse(demand);
    uint64_t slice_bytes = 0;
    VXS_EACH_MEMBER (member, spread)
        if (!member->is_lookup)
            slice_bytes += vxs_layout_slice_bytes(&member->volume->slab.layout) *
                           (1 + vxs_member_has_two_blocks(spread, member));
    return vxs_place_check_host(spread->kernel->ctx,
                                vxs_mul(slice_bytes, vxs_range_length(demand->slices)));
}

static void plan_rounds(vxs_spread *spread, uint32_t wanted_halo)
{
    const vxs_partition *partition = &spread->partition;
    spread->round_reach = partition->placement == VXS_PLACEMENT_WHOLE ? wanted_halo
                          : partition->placement == VXS_PLACEMENT_SPLIT
                              ? (uint32_t)vxs_min(partition->halo, wanted_halo)
                              : partition->halo;
    for (size_t s = 0; s < spread->kernel->pipeline.stage_count; s++) {
        vxs_stage *stage = &spread->kernel->pipeline.stages[s];
        vxs_stride *stride = &spread->strides[s];
        if (stride->reach)
            stride->depth = (uint32_t)vxs_min(stride->depth, spread->round_reach / stride->reach);
        stage->info.fuse = stride->depth;
        stage->info.schedule = stride->depth > 1 ? VXS_SCHEDULE_FUSED : stage->pass.schedule.kind;
    }
}

static vxs_status plan_slabs(vxs_spread *spread, uint64_t steps)
{
    const vxs_context *ctx = spread->kernel->ctx;
    vxs_demand demand = vxs_place_demand(ctx, spread->nz);
    VXS_TRY(find_halos(spread, steps, &demand));
    demand.claims = spread->claims;
    bool has_windows = false;
    VXS_EACH_MEMBER (member, spread) {
        if (member->is_lookup)
            VXS_TRY(reserve_window(spread, member, &demand));
        else
            spread->claims[demand.claim_count++] =
                (vxs_claim){&member->volume->slab.layout, member->copies};
        has_windows |= member->is_lookup && !member->is_direct;
    }
    const vxs_partition *partition = &spread->partition;
    if (!keep_partition(spread, steps, &demand) &&
        !vxs_place_resident(ctx, &demand, &spread->partition))
        VXS_TRY(plan_streaming(spread, &demand));
    for (size_t lane = 0; lane < ctx->lane_count; lane++)
        spread->bytes[lane] += vxs_partition_bytes(partition, lane, &demand);
    spread->is_whole = partition->placement == VXS_PLACEMENT_WHOLE && !has_windows;
    plan_rounds(spread, demand.wanted_halo);
    VXS_EACH_MEMBER (member, spread) // A window is filled from anywhere.
        member->volume->is_claimed = !member->is_lookup || member->is_direct;
    return VXS_OK;
}

// An image that is too large may become a buffer, if `may_convert`.
static bool plan_whole(vxs_spread *spread, bool may_convert)
{
    const vxs_context *ctx = spread->kernel->ctx;
    const vxs_limits *limits = &ctx->device.limits;
    uint64_t least = 0, wanted = 0;
    VXS_EACH_MEMBER (member, spread) {
        vxs_layout layout = member->volume->slab.layout;
        if (!vxs_layout_fits(limits, &layout) && may_convert && !member->is_texture)
            layout = vxs_layout_as_buffer(&layout);
        if (!vxs_layout_fits(limits, &layout))
            return false;
        const uint32_t twins =
            member->is_pointer && !vxs_layout_is_dense(&layout) &&
            (vxs_layout_is_image(&layout) || vxs_parts_have_values(member->volume));
        least = vxs_add(least, vxs_mul(layout.bytes, member->unfused_copies + twins));
        wanted = vxs_add(wanted, vxs_mul(layout.bytes, member->copies + twins));
    }
    const uint64_t room = vxs_place_demand(ctx, 1).rooms[0].bytes;
    if (least > room || vxs_has_ranks(&ctx->ranks))
        return false;
    memset(spread->bytes, 0, sizeof spread->bytes);
    spread->bytes[0] = wanted <= room ? wanted : least;
    return spread->is_whole = true;
}

// Windows take only what a footprint needs, which may be far less than moving the volume.
static bool prefers_whole(const vxs_spread *spread)
{
    VXS_EACH_MEMBER (member, spread)
        if (member->is_lookup && spread->kernel->footprint.is_known &&
            !vxs_volume_is_whole(member->volume))
            return false;
    return spread->kernel->ctx->lane_count == 1;
}

// A short run, such as one that sets up a long one, leaves slabs on the device as they are.
static bool stays_split(const vxs_spread *spread, uint64_t steps)
{
    VXS_EACH_MEMBER (member, spread)
        if (!member->is_lookup && member->volume->info.placement != VXS_PLACEMENT_SPLIT)
            return false;
    return is_short(spread, steps);
}

static vxs_status refuse(const vxs_spread *spread, vxs_status status)
{
    const vxs_context *ctx = spread->kernel->ctx;
    uint64_t bytes = 0;
    VXS_EACH_MEMBER (member, spread)
        bytes = vxs_add(bytes, vxs_mul(member->volume->slab.layout.bytes, member->unfused_copies));
    if (vxs_has_ranks(&ctx->ranks))
        return vxs_fail(status, "'%s' cannot run on these ranks: %s", spread->kernel->sequence,
                        vxs_last_error());
    return vxs_fail(status,
                    "'%s' does not fit whole: its volumes need %s, and this device allows %s, with "
                    "%s in one allocation. Nor can it be split: %s",
                    spread->kernel->sequence, vxs_bytes_text(bytes).text,
                    vxs_bytes_text(ctx->device.limits.max_memory).text,
                    vxs_bytes_text(ctx->device.limits.max_alloc).text, vxs_last_error());
}

vxs_status vxs_spread_plan(vxs_kernel *kernel, uint64_t steps, vxs_spread **out)
{
    vxs_spread *spread = *out = malloc(sizeof *spread);
    if (!spread)
        return vxs_fail_memory();
    *spread = (vxs_spread){.kernel = kernel, .nz = kernel->pipeline.stages[0].info.size[2]};
    VXS_TRY(list_members(spread));
    if (prefers_whole(spread) && !stays_split(spread, steps) && plan_whole(spread, false))
        return VXS_OK;
    const vxs_status status = plan_slabs(spread, steps);
    if (status == VXS_OK || !plan_whole(spread, true))
        return status == VXS_OK ? status : refuse(spread, status);
    vxs_log(&kernel->ctx->device.logger, VXS_LOG_INFO,
            "%s: runs whole, on one device, as it cannot be split: %s", kernel->sequence,
            vxs_last_error());
    return VXS_OK;
}

uint64_t vxs_spread_bytes(const vxs_spread *spread)
{
    const vxs_context *ctx = spread->kernel->ctx;
    uint64_t bytes = 0;
    for (size_t lane = 0; lane < ctx->lane_count; lane++)
        bytes += vxs_min(vxs_add(spread->bytes[lane], vxs_place_others_bytes(ctx, lane)),
                         ctx->lanes[lane]->device.limits.max_memory);
    return bytes;
}
