#include "runtime/exec/round.h"

#include "runtime/exec/halos.h"
#include "runtime/exec/lookups.h"
#include "runtime/exec/tune.h"

static vxs_step_index index_after(const vxs_plan_stage *stage, vxs_step_index index, uint64_t runs)
{
    const uint64_t done = index.runs_done + runs;
    return (vxs_step_index){index.step + (uint32_t)(done / stage->repeat),
                            (uint32_t)(done % stage->repeat), index.first_run};
}

// Taking ------------------------------------------------------------------------------------------

static uint64_t runs_that_fit(const vxs_plan *plan, const vxs_cursor *cursor,
                              const vxs_round *round)
{
    const vxs_plan_stage *stage = &plan->stages[cursor->stage];
    const uint64_t waiting =
        vxs_runs_in_a_row(plan, cursor->stage, cursor->steps) - cursor->index.runs_done;
    if (stage->is_once)
        return 0;
    if (!stage->reach)
        return stage->reduces ? 1 : waiting;
    const uint64_t fitting = (plan->round_reach - round->reach) / stage->reach;
    return stage->prints || stage->reduces ? vxs_min(fitting, 1)
           : fitting >= waiting            ? waiting
                                           : fitting - fitting % stage->depth;
}

static size_t next_stage(const vxs_plan *plan, vxs_cursor *cursor)
{
    for (size_t g = 0; g < plan->group_count; g++) {
        if (plan->groups[g].end != cursor->stage + 1)
            continue;
        if (++cursor->turns[g] < plan->groups[g].repeat)
            return plan->groups[g].first;
        cursor->turns[g] = 0;
    }
    return cursor->stage + 1;
}

void vxs_cursor_advance(const vxs_plan *plan, uint64_t runs, vxs_cursor *cursor)
{
    const vxs_plan_stage *stage = &plan->stages[cursor->stage];
    const uint64_t finished = (cursor->index.runs_done + runs) / stage->repeat;
    const uint32_t step = cursor->index.step;
    cursor->index = index_after(stage, cursor->index, runs);
    if (!finished)
        return;
    cursor->runs[stage->first_of_function] += stage->repeat;
    cursor->stage = next_stage(plan, cursor);
    if (cursor->stage < plan->stage_count) {
        cursor->index.step = step;
    } else {
        cursor->stage = 0;
        cursor->steps -= finished;
        for (size_t s = 0; s < plan->stage_count; s++)
            cursor->runs[plan->stages[s].first_of_function] = 0;
    }
    cursor->index.first_run = cursor->runs[plan->stages[cursor->stage].first_of_function];
}

static void note_needs(vxs_plan *plan, vxs_round *round)
{
    round->has_stale_halos = false;
    VXS_EACH_VOLUME (v, plan) {
        v->is_loaded = v->is_stored = false;
        v->halo = 0;
    }
    uint32_t later = round->reach;
    for (const vxs_stage_runs *runs = round->runs; runs < round->runs + round->count; runs++) {
        const vxs_plan_stage *stage = &plan->stages[runs->stage];
        for (const vxs_use *use = stage->uses; use < stage->uses + stage->use_count; use++) {
            vxs_run_volume *v = use->volume;
            if (!v || v->is_lookup)
                continue;
            if (use->is_read && !v->is_stored) {
                v->is_loaded = true;
                v->halo = (uint32_t)vxs_max(v->halo, later - stage->reach +
                                                         vxs_min(use->reach, stage->reach));
                round->has_stale_halos |= vxs_halo_is_stale(v);
            }
            v->is_stored |= use->is_written;
        }
        later -= (uint32_t)(runs->count * stage->reach);
    }
}

void vxs_round_take(vxs_plan *plan, vxs_cursor *cursor, vxs_round *round)
{
    round->count = round->reach = 0;
    for (bool goes_on = true; goes_on && cursor->steps && round->count < VXS_MAX_ROUND_STAGES;) {
        const vxs_plan_stage *stage = &plan->stages[cursor->stage];
        const uint64_t count = runs_that_fit(plan, cursor, round);
        if (!count)
            break;
        round->runs[round->count++] = (vxs_stage_runs){cursor->stage, cursor->index, count};
        round->reach += (uint32_t)(count * stage->reach);
        goes_on = !stage->reduces && !stage->prints; // printf() would also run in the halos.
        vxs_cursor_advance(plan, count, cursor);
    }
    note_needs(plan, round);
}

// Launching ---------------------------------------------------------------------------------------

// A round's progress on one slab.
typedef struct slab_round {
    vxs_plan *plan;
    size_t device;
    vxs_range own;
    uint32_t later; // The reach of the runs that are still to come.
    vxs_node *node;
    vxs_launch launch;
    vxs_span slices; // Those that the pass must compute.
} slab_round;

static vxs_status next_pass(slab_round *r, const vxs_stage_runs *runs, uint64_t done)
{
    const vxs_plan_stage *stage = &r->plan->stages[runs->stage];
    // Whole volumes may differ in size.
    const vxs_range own = vxs_range_common(r->own, (vxs_range){0, stage->nz});
    r->node = vxs_plan_node(r->plan, r->device, runs->stage);
    r->launch = (vxs_launch){.index = index_after(stage, runs->index, done), .slices = own};
    r->launch.skipped = stage->intermediates;
    if (r->node->untuned_runs)
        VXS_TRY(vxs_tune(r->plan, r->node, r->launch));
    VXS_TRY(vxs_node_next_pass(r->node, runs->count - done, &r->launch.pass));
    const vxs_step_index next = index_after(stage, r->launch.index, r->launch.pass->schedule.depth);
    if (next.step == r->plan->last_step + 1) // The last pass must store its intermediates too.
        r->launch.skipped = 0;
    r->later -= r->launch.pass->schedule.depth * stage->reach;
    r->slices = r->later ? vxs_halo_span(r->plan, own, r->later) : (vxs_span){{own}};
    return VXS_OK;
}

static vxs_status launch(slab_round *r, vxs_range slices)
{
    if (!vxs_range_length(slices))
        return VXS_OK;
    const uint32_t first = r->plan->partition.shares[0].slices.begin;
    r->launch.slices = slices;
    r->launch.is_counted = r->own.begin == first && slices.begin <= first && first < slices.end;
    return vxs_lookups_launch(r->plan, r->node, r->launch);
}

vxs_status vxs_round_launch(vxs_plan *plan, const vxs_round *round, size_t device, vxs_range own,
                            vxs_range early, bool is_early)
{
    slab_round r = {.plan = plan, .device = device, .own = own, .later = round->reach};
    for (const vxs_stage_runs *runs = round->runs; runs < round->runs + round->count; runs++)
        for (uint64_t done = 0; done < runs->count; done += r.launch.pass->schedule.depth) {
            VXS_TRY(next_pass(&r, runs, done));
            if (is_early) {
                VXS_TRY(launch(&r, vxs_range_common(r.slices.ranges[0], early)));
                return launch(&r, vxs_range_common(r.slices.ranges[1], early));
            }
            for (int i = 0; i < VXS_SPAN_PIECES; i++)
                VXS_TRY(launch(&r, vxs_span_outside(r.slices, early, i)));
            vxs_node_swap_copies(r.node, r.launch.pass);
            early = (vxs_range){0};
        }
    return VXS_OK;
}
