#include "runtime/round.h"

#include <math.h>
#include <string.h>

#include "runtime/stencil.h"

uint32_t vxs_param_reach(const vxs_stage *stage, size_t p)
{
    const vxs_function *function = stage->function;
    const vxs_param *param = &function->params[p];
    if (!param->gathers)
        return (uint32_t)param->tap_reach[2];
    const uint32_t *size = vxs_volume_size(stage->arguments[p]->volume);
    const bool is_promised =
        function->has_promise && memcmp(size, stage->info.size, sizeof stage->info.size) == 0;
    return is_promised ? (uint32_t)vxs_max(function->reach[2], param->tap_reach[2]) : VXS_ANY_REACH;
}

// Taking ------------------------------------------------------------------------------------------

static uint64_t runs_that_fit(const vxs_spread *spread, const vxs_cursor *cursor,
                              const vxs_round *round)
{
    const vxs_pipeline *pipeline = &spread->kernel->pipeline;
    const vxs_stage *stage = &pipeline->stages[cursor->stage];
    const vxs_stride stride = spread->strides[cursor->stage];
    const uint64_t waiting =
        vxs_mul(pipeline->stage_count == 1 ? cursor->steps : 1, stage->info.repeat) -
        cursor->moment.runs_done;
    if (!stride.reach)
        return waiting;
    const uint64_t fitting = (spread->round_reach - round->reach) / stride.reach;
    return stage->function->prints ? vxs_min(fitting, 1)
           : fitting >= waiting    ? waiting
                                   : fitting - fitting % stride.depth;
}

static void move_on(const vxs_pipeline *pipeline, uint64_t runs, vxs_cursor *cursor)
{
    const vxs_stage *stage = &pipeline->stages[cursor->stage];
    const uint64_t finished = (cursor->moment.runs_done + runs) / stage->info.repeat;
    const uint32_t step = cursor->moment.step;
    cursor->moment = vxs_moment_after(stage, cursor->moment, runs);
    if (finished && ++cursor->stage < pipeline->stage_count) {
        cursor->moment.step = step;
    } else if (finished) {
        cursor->stage = 0;
        cursor->steps -= finished;
    }
}

static void note_needs(vxs_spread *spread, const vxs_round *round)
{
    VXS_EACH_MEMBER (member, spread) {
        member->is_loaded = member->is_stored = false;
        member->halo = 0;
    }
    uint32_t later = round->reach;
    for (const vxs_leg *leg = round->legs; leg < round->legs + round->leg_count; leg++) {
        const vxs_stage *stage = &spread->kernel->pipeline.stages[leg->stage];
        const uint32_t reach = spread->strides[leg->stage].reach;
        for (size_t p = 0; p < stage->function->param_count; p++) {
            const vxs_param *param = &stage->function->params[p];
            vxs_member *member = vxs_spread_member(spread, stage->arguments[p]->volume);
            if (!member || member->is_lookup)
                continue;
            if (param->is_read && !member->is_stored) {
                member->is_loaded = true;
                member->halo = (uint32_t)vxs_max(
                    member->halo, later - reach + vxs_min(vxs_param_reach(stage, p), reach));
            }
            member->is_stored |= param->is_written;
        }
        later -= (uint32_t)(leg->runs * reach);
    }
}

void vxs_round_take(vxs_spread *spread, vxs_cursor *cursor, vxs_round *round)
{
    const vxs_pipeline *pipeline = &spread->kernel->pipeline;
    round->leg_count = round->reach = 0;
    for (bool goes_on = true; goes_on && cursor->steps && round->leg_count < VXS_MAX_LEGS;) {
        const uint64_t runs = runs_that_fit(spread, cursor, round);
        if (!runs)
            break;
        round->legs[round->leg_count++] = (vxs_leg){cursor->stage, cursor->moment, runs};
        round->reach += (uint32_t)(runs * spread->strides[cursor->stage].reach);
        goes_on = !pipeline->stages[cursor->stage].function->prints; // Halos would print too.
        move_on(pipeline, runs, cursor);
    }
    note_needs(spread, round);
}

// Halos from elsewhere ----------------------------------------------------------------------------

bool vxs_round_has_stale_halos(const vxs_spread *spread)
{
    VXS_EACH_MEMBER (member, spread)
        if (vxs_member_is_stale(member))
            return true;
    return false;
}

vxs_status vxs_round_post_halos(const vxs_spread *spread)
{
    vxs_context *ctx = spread->kernel->ctx;
    vxs_ranks *ranks = &ctx->ranks;
    VXS_EACH_MEMBER (member, spread) {
        if (!vxs_member_is_stale(member))
            continue;
        vxs_span wants[VXS_MAX_DEVICES];
        for (size_t lane = 0; lane < ctx->lane_count; lane++)
            wants[lane] =
                vxs_halo_span(spread, spread->partition.shares[lane].slices, member->halo);
        for (uint32_t rank = 0; vxs_has_ranks(ranks) && rank < ranks->link.count; rank++)
            ranks->reports[rank].wanted =
                vxs_halo_span(spread, vxs_rank_share(ranks, rank, spread->nz), member->halo);
        VXS_TRY(vxs_mail_post(member->volume, wants));
    }
    return VXS_OK;
}

vxs_status vxs_round_trade_halos(const vxs_spread *spread)
{
    VXS_TRY(vxs_mail_await(spread->kernel->ctx));
    VXS_EACH_MEMBER (member, spread)
        if (vxs_member_is_stale(member))
            VXS_TRY(vxs_mail_trade(member->volume));
    return VXS_OK;
}

// Launching ---------------------------------------------------------------------------------------

void vxs_round_bind(vxs_spread *spread, size_t lane, uint32_t z, size_t slot)
{
    const vxs_pipeline *pipeline = &spread->lanes[lane].pipeline;
    for (size_t i = 0; i < pipeline->argument_count; i++) {
        vxs_argument *argument = &pipeline->arguments[i];
        const vxs_member *member = vxs_spread_member(spread, argument->volume);
        if (!member)
            continue;
        if (member->is_lookup)
            argument->working = member->windows[lane] ? member->windows[lane] : member->volume;
        else if (spread->partition.slots)
            argument->working = member->windows[slot];
        else
            argument->working = vxs_parts_find(member->volume, z)->slab;
    }
}

vxs_span vxs_lookup_span(const vxs_spread *spread, const vxs_member *member, vxs_range slices)
{
    const vxs_footprint *footprint = &spread->kernel->footprint;
    const vxs_volume_info *info = &member->volume->info;
    if (!vxs_range_length(slices))
        return (vxs_span){0};
    if (!footprint->is_known)
        return (vxs_span){{{0, info->nz}}};
    const double a = footprint->slope * slices.begin, b = footprint->slope * (slices.end - 1);
    return vxs_span_between((int64_t)floor(fmin(a, b) + footprint->low),
                            (int64_t)floor(fmax(a, b) + footprint->high), info->nz, member->z_rule);
}

// Shortens `slices` to what the lane's windows can serve at once.
static vxs_status fill_windows(vxs_spread *spread, size_t lane, vxs_range *slices)
{
    VXS_EACH_MEMBER (member, spread) {
        vxs_volume *window = member->is_lookup ? member->windows[lane] : NULL;
        if (!window || member->is_window_full[lane])
            continue;
        vxs_span span;
        while (vxs_span_length(span = vxs_lookup_span(spread, member, *slices)) > window->info.nz &&
               vxs_range_length(*slices) > 1)
            slices->end = slices->begin + vxs_range_length(*slices) * 3 / 4;
        VXS_TRY(vxs_slab_load(member->volume, window, span, &window->ctx->device.queue));
        member->is_window_full[lane] = vxs_span_length(span) == member->volume->info.nz;
    }
    return VXS_OK;
}

typedef struct walk {
    vxs_spread *spread;
    size_t lane;
    vxs_range own;
    uint32_t later; // The reach of the runs that are still to come.
    vxs_stage *stage;
    const vxs_pass *pass;
    vxs_moment moment;
} walk;

static vxs_status next_pass(walk *w, const vxs_leg *leg, uint64_t runs_done)
{
    vxs_kernel *kernel = &w->spread->lanes[w->lane];
    w->stage = &kernel->pipeline.stages[leg->stage];
    w->moment = vxs_moment_after(w->stage, leg->moment, runs_done);
    VXS_TRY(vxs_stencil_next_pass(kernel, w->stage, leg->runs - runs_done, &w->pass));
    w->later -= w->pass->schedule.depth * w->spread->strides[leg->stage].reach;
    return VXS_OK;
}

static vxs_status launch(const walk *w, vxs_range slices)
{
    const uint32_t first = vxs_rank_share(&w->spread->kernel->ctx->ranks,
                                          w->spread->kernel->ctx->ranks.link.rank, w->spread->nz)
                               .begin;
    for (vxs_range some; slices.begin < slices.end; slices.begin = some.end) {
        some = slices;
        VXS_TRY(fill_windows(w->spread, w->lane, &some));
        const bool counted = w->own.begin == first && some.begin <= first && first < some.end;
        VXS_TRY(vxs_pass_launch_range(&w->spread->lanes[w->lane], w->stage, w->pass, w->moment,
                                      some, counted));
    }
    return VXS_OK;
}

vxs_status vxs_round_launch_early(vxs_spread *spread, const vxs_round *round, size_t lane,
                                  vxs_range own, vxs_range early)
{
    walk w = {.spread = spread, .lane = lane, .own = own, .later = round->reach};
    VXS_TRY(next_pass(&w, round->legs, 0));
    const vxs_span span = vxs_halo_span(spread, own, w.later);
    VXS_TRY(launch(&w, vxs_range_common(span.ranges[0], early)));
    return launch(&w, vxs_range_common(span.ranges[1], early));
}

vxs_status vxs_round_launch(vxs_spread *spread, const vxs_round *round, size_t lane, vxs_range own,
                            vxs_range early)
{
    walk w = {.spread = spread, .lane = lane, .own = own, .later = round->reach};
    for (const vxs_leg *leg = round->legs; leg < round->legs + round->leg_count; leg++)
        for (uint64_t done = 0; done < leg->runs; done += w.pass->schedule.depth) {
            VXS_TRY(next_pass(&w, leg, done));
            const vxs_span span = vxs_halo_span(spread, own, w.later);
            for (int i = 0; i < 4; i++)
                VXS_TRY(launch(&w, vxs_range_beside(span.ranges[i / 2], early, i % 2)));
            vxs_pass_swap_copies(w.stage, w.pass);
            early = (vxs_range){0};
        }
    return VXS_OK;
}
