#include "runtime/spread.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/place.h"
#include "runtime/round.h"
#include "runtime/stencil.h"

// Placing -----------------------------------------------------------------------------------------

static vxs_partition target_of(const vxs_spread *spread, const vxs_member *member)
{
    return spread->is_whole    ? vxs_partition_whole(member->volume->info.nz)
           : member->is_lookup ? member->volume->parts.partition
                               : spread->partition;
}

static bool must_move(const vxs_spread *spread, const vxs_member *member)
{
    const vxs_partition target = target_of(spread, member);
    return memcmp(&target, &member->volume->parts.partition, sizeof target) != 0;
}

static bool is_crowded(const vxs_spread *spread, size_t lane, uint64_t more)
{
    const vxs_context *ctx = spread->kernel->ctx;
    return vxs_add(spread->bytes[lane] + more, vxs_place_others_bytes(ctx, lane)) >
           ctx->lanes[lane]->device.limits.max_memory;
}

bool vxs_spread_moves_values(const vxs_spread *spread)
{
    const vxs_context *ctx = spread->kernel->ctx;
    bool evicts = false;
    for (size_t lane = 0; lane < ctx->lane_count; lane++)
        evicts |= is_crowded(spread, lane, 0);
    for (const vxs_volume *vol = ctx->volumes; vol; vol = vol->next)
        if (vxs_parts_have_values(vol) &&
            (vol->is_claimed ? must_move(spread, vxs_spread_member(spread, vol)) : evicts))
            return true;
    return false;
}

// Earlier runs may have left second copies that the plan does not count.
static void free_spare_copies(const vxs_spread *spread, size_t lane)
{
    uint64_t held = 0;
    VXS_EACH_MEMBER (member, spread)
        held += vxs_parts_bytes(member->volume, spread->kernel->ctx->lanes[lane]);
    VXS_EACH_MEMBER (member, spread)
        if (is_crowded(spread, lane, held) &&
            (spread->is_whole ? member->unfused_copies : member->copies) == 1)
            vxs_parts_free_second_copy(member->volume);
}

static vxs_status move_in(const vxs_spread *spread, const vxs_member *member)
{
    vxs_volume *vol = member->volume;
    const vxs_partition target = target_of(spread, member);
    if (spread->is_whole && !vxs_layout_fits(&vol->ctx->device.limits, &vol->slab.layout)) {
        vol->slab.layout = vxs_layout_as_buffer(&vol->slab.layout);
        vxs_parts_describe(vol);
    }
    VXS_TRY(vxs_parts_move_in(vol, &target));
    static const char *const placements[] = {"whole", "split", "streamed"};
    vxs_log(&vol->ctx->device.logger, VXS_LOG_INFO,
            "%s: volume '%s' is %s, in %u slab%s with a halo of %u", spread->kernel->sequence,
            vol->label, placements[vol->info.placement], vol->info.slabs,
            vol->info.slabs == 1 ? "" : "s", vol->info.halo);
    return VXS_OK;
}

vxs_status vxs_spread_place(vxs_spread *spread)
{
    vxs_context *ctx = spread->kernel->ctx;
    VXS_EACH_MEMBER (member, spread)
        if (must_move(spread, member))
            VXS_TRY(vxs_parts_move_out(member->volume));
    for (size_t lane = 0; lane < ctx->lane_count; lane++) {
        VXS_TRY(vxs_place_make_room(ctx, lane, spread->bytes[lane]));
        free_spare_copies(spread, lane);
    }
    VXS_EACH_MEMBER (member, spread)
        if (must_move(spread, member))
            VXS_TRY(move_in(spread, member));
    return VXS_OK;
}

// Preparing ---------------------------------------------------------------------------------------

static vxs_status agree_on_rounds(vxs_spread *spread)
{
    vxs_ranks *ranks = &spread->kernel->ctx->ranks;
    VXS_TRY(vxs_ranks_least(ranks, &spread->round_reach));
    for (size_t s = 0; s < spread->kernel->pipeline.stage_count; s++)
        VXS_TRY(vxs_ranks_least(ranks, &spread->strides[s].depth));
    return VXS_OK;
}

static vxs_status add_slab(const vxs_member *member, vxs_context *lane, uint32_t capacity,
                           uint32_t copies, vxs_volume **out)
{
    VXS_TRY(vxs_slab_create(member->volume, lane, capacity, out));
    VXS_TRY(vxs_volume_allocate(*out));
    return copies > 1 ? vxs_volume_allocate_back(*out) : VXS_OK;
}

static vxs_status add_windows(const vxs_spread *spread, vxs_member *member, size_t lane)
{
    vxs_context *ctx = spread->kernel->ctx->lanes[lane];
    const vxs_partition *partition = &spread->partition;
    if (member->is_lookup)
        return member->is_direct && lane == 0
                   ? VXS_OK
                   : add_slab(member, ctx, member->window_slices, 1, &member->windows[lane]);
    const uint32_t capacity = vxs_partition_capacity(partition, lane, spread->nz);
    for (size_t slot = 0; slot < partition->slots; slot++)
        VXS_TRY(add_slab(member, ctx, capacity, member->copies, &member->windows[slot]));
    const bool has_inboxes = partition->placement == VXS_PLACEMENT_SPLIT && partition->halo &&
                             member->is_read && vxs_lane_has_inbox(ctx);
    for (size_t side = 0; has_inboxes && side < 2; side++)
        VXS_TRY(add_slab(member, ctx, (uint32_t)vxs_min(partition->halo, capacity), 1,
                         &member->inboxes[lane][side]));
    return VXS_OK;
}

static vxs_status build_stage(vxs_spread *spread, size_t lane, size_t s, uint64_t steps)
{
    vxs_kernel *kernel = &spread->lanes[lane];
    vxs_stage *stage = &kernel->pipeline.stages[s];
    const vxs_stride stride = spread->strides[s];
    const uint64_t later = spread->round_reach - stride.depth * stride.reach;
    stage->split_slices = (uint32_t)vxs_min(
        vxs_partition_thickness(&spread->partition, lane) + 2 * later, spread->nz);
    stage->runs_in_a_row = stride.depth;
    stage->holder = ++kernel->ctx->last_holder;
    VXS_TRY(vxs_stage_plan(kernel, stage));
    VXS_TRY(vxs_stencil_build(kernel, stage));
    const uint64_t runs =
        vxs_mul(kernel->pipeline.stage_count == 1 ? steps : 1, stage->info.repeat);
    return runs % stride.depth ? vxs_stencil_build_rest(kernel, stage) : VXS_OK;
}

static vxs_status prepare_lane(vxs_spread *spread, size_t lane, uint64_t steps)
{
    const vxs_kernel *model = spread->kernel;
    vxs_kernel *kernel = &spread->lanes[lane];
    *kernel = (vxs_kernel){
        .ctx = model->ctx->lanes[lane], .sequence = model->sequence, .options = model->options};
    kernel->options.tune = VXS_TUNE_OFF;
    kernel->options.fuse = VXS_MAX_DEPTH; // So all lanes fuse as deeply as a stage's runs allow.
    VXS_TRY(vxs_queue_check(&kernel->ctx->device.queue));
    VXS_TRY(vxs_pipeline_copy(&model->pipeline, &kernel->ctx->device, &kernel->pipeline));
    VXS_EACH_MEMBER (member, spread)
        VXS_TRY(add_windows(spread, member, lane));
    vxs_round_bind(spread, lane, spread->partition.shares[lane].slices.begin, 0);
    for (size_t s = 0; s < kernel->pipeline.stage_count; s++) {
        VXS_TRY(build_stage(spread, lane, s, steps));
        if (lane == 0)
            model->pipeline.stages[s].info = kernel->pipeline.stages[s].info;
    }
    return VXS_OK;
}

vxs_status vxs_spread_prepare(vxs_spread *spread, uint64_t steps)
{
    vxs_context *ctx = spread->kernel->ctx;
    VXS_TRY(agree_on_rounds(spread));
    VXS_EACH_MEMBER (member, spread) {
        const bool has_second_copy = spread->partition.slots
                                         ? vxs_member_has_two_blocks(spread, member)
                                         : member->copies > 1;
        VXS_TRY(vxs_parts_allocate(member->volume, has_second_copy));
    }
    for (size_t lane = 0; lane < ctx->lane_count; lane++)
        if (spread->partition.shares[lane].slabs)
            VXS_TRY(prepare_lane(spread, lane, steps));
    return vxs_context_settle(ctx); // Other queues are about to use what is being cleared.
}

void vxs_spread_free(vxs_spread *spread)
{
    if (!spread)
        return;
    for (size_t lane = 0; lane < VXS_MAX_DEVICES; lane++) {
        vxs_pipeline_free(&spread->lanes[lane].pipeline);
        vxs_event_release(&spread->mail_read[lane]);
        VXS_EACH_MEMBER (member, spread) {
            vxs_volume_free(member->windows[lane]);
            vxs_volume_free(member->inboxes[lane][0]);
            vxs_volume_free(member->inboxes[lane][1]);
        }
    }
    VXS_EACH_MEMBER (member, spread) {
        member->volume->is_claimed = false;
        vxs_mail_discard(member->volume);
    }
    free(spread->members);
    free(spread->claims);
    free(spread->strides);
    free(spread);
}

// Stepping ----------------------------------------------------------------------------------------

static vxs_status fetch_lookups(vxs_spread *spread)
{
    vxs_ranks *ranks = &spread->kernel->ctx->ranks;
    VXS_EACH_MEMBER (member, spread) {
        if (!member->is_lookup || !vxs_has_ranks(ranks) || spread->has_lookups_mail)
            continue;
        for (uint32_t rank = 0; rank < ranks->link.count; rank++)
            ranks->reports[rank].wanted =
                vxs_lookup_span(spread, member, vxs_rank_share(ranks, rank, spread->nz));
        VXS_TRY(vxs_mail_fetch(member->volume));
    }
    spread->has_lookups_mail = true;
    return VXS_OK;
}

vxs_status vxs_spread_advance(vxs_spread *spread, uint64_t steps)
{
    vxs_context *ctx = spread->kernel->ctx;
    VXS_TRY(fetch_lookups(spread));
    vxs_round round;
    for (vxs_cursor cursor = {.steps = steps, .moment.step = spread->kernel->step}; cursor.steps;) {
        vxs_round_take(spread, &cursor, &round);
        VXS_TRY(spread->partition.slots ? vxs_round_stream(spread, &round)
                                        : vxs_round_resident(spread, &round));
        VXS_EACH_MEMBER (member, spread)
            member->fresh_halo =
                member->is_stored ? 0 : (uint32_t)vxs_max(member->fresh_halo, member->halo);
    }
    VXS_TRY(vxs_context_finish_transfers(ctx, VXS_TO_DEVICE));
    return vxs_context_settle(ctx);
}

uint64_t vxs_spread_round_steps(const vxs_spread *spread)
{
    const vxs_pipeline *pipeline = &spread->kernel->pipeline;
    uint64_t step_reach = 0;
    for (size_t s = 0; s < pipeline->stage_count; s++)
        step_reach += (uint64_t)spread->strides[s].reach * pipeline->stages[s].info.repeat;
    return step_reach ? vxs_max(spread->round_reach / step_reach, 1) : spread->strides[0].depth;
}
