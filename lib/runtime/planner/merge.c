#include "runtime/planner/merge.h"

#include <string.h>

#include "lang/analyse/compound.h"
#include "runtime/launch/enqueue.h"
#include "runtime/launch/points_node.h"
#include "runtime/launch/stencil.h"

static void set_stages(vxs_plan *plan, vxs_stage *const *stages, size_t count)
{
    plan->stage_count = count;
    for (size_t i = 0; i < count * plan->ctx->device_count; i++)
        plan->nodes[i] = (vxs_node){.device = plan->ctx->devices[i / count],
                                    .kernel = plan->kernel,
                                    .stage = stages[i % count]};
}

void vxs_plan_list_apart(vxs_plan *plan)
{
    const vxs_sequence *sequence = &plan->kernel->pipeline.sequence;
    set_stages(plan, plan->written, plan->written_count);
    plan->has_compounds = false;
    plan->group_count = sequence->group_count;
    for (size_t g = 0; g < plan->group_count; g++)
        plan->groups[g] = sequence->groups[g];
}

vxs_status vxs_plan_list_step(vxs_plan *plan, vxs_kernel *kernel)
{
    vxs_pipeline *pipeline = &kernel->pipeline;
    vxs_arena *arena = &pipeline->plan_memory;
    plan->kernel = kernel;
    plan->written_count = plan->stage_count;
    if (!(plan->written = vxs_arena_take(arena, plan->stage_count, sizeof(vxs_stage *))) ||
        !(plan->merged = vxs_arena_take(arena, plan->stage_count, sizeof(vxs_stage *))) ||
        !(plan->compounds =
              vxs_arena_take(arena, pipeline->stage_count / 2 + 1, sizeof(vxs_stage))) ||
        !(plan->groups =
              vxs_arena_take(arena, pipeline->sequence.group_count + 1, sizeof(vxs_group))))
        return vxs_fail_memory();

    vxs_stage **next = plan->written;
    for (size_t s = 0; s < pipeline->stage_count; s++)
        *next++ = &pipeline->stages[s];
    for (int sources = 1; sources >= 0; sources--)
        for (vxs_points *points = kernel->points; points; points = points->next) {
            if (points->is_source != sources)
                continue;
            if (!(*next = vxs_arena_take(arena, 1, sizeof **next)))
                return vxs_fail_memory();
            VXS_TRY(vxs_points_stage(kernel, points, *next++));
        }
    if (pipeline->condition.module)
        *next = &pipeline->condition;
    vxs_plan_list_apart(plan);
    return VXS_OK;
}

// A compound has one counter for `vxs_run`. So a stencil that uses `vxs_run` may be a member only
// if it occurs nowhere else in the step.
static bool may_be_member(const vxs_plan *plan, const vxs_stage *stage)
{
    if (stage->points || !vxs_may_be_member(stage->function) || stage->repeat != 1)
        return false;
    for (size_t s = 0; vxs_counts_runs(stage->function) && s < plan->written_count; s++)
        if (plan->written[s] != stage && plan->written[s]->function == stage->function)
            return false;
    return true;
}

// The most stages from `first` on that might form a compound.
static size_t longest_run(const vxs_plan *plan, size_t first)
{
    const vxs_stage *leader = plan->written[first];
    size_t end = vxs_min(first + VXS_MAX_MEMBERS, plan->written_count);
    for (const vxs_group *g = plan->groups; g < plan->groups + plan->group_count; g++) {
        end = g->first > first ? vxs_min(end, g->first) : end;
        end = g->end > first ? vxs_min(end, g->end) : end;
    }
    size_t s = first;
    while (s < end && may_be_member(plan, plan->written[s]) &&
           plan->written[s]->module == leader->module &&
           memcmp(plan->written[s]->info.size, leader->info.size, sizeof leader->info.size) == 0)
        s++;
    return s - first;
}

// Returns the argument's index among the compound's, or -1 if the compound is impossible. With one
// volume under two names, a member would not see the results of the previous one.
static int place_argument(vxs_stage *compound, size_t *count, vxs_argument *argument)
{
    for (size_t p = 0; p < *count; p++) {
        const vxs_argument *other = compound->arguments[p];
        if (other == argument)
            return (int)p;
        if (argument->volume && other->volume == argument->volume)
            return -1;
    }
    if (*count == VXS_MAX_PARAMS)
        return -1;
    compound->arguments[*count] = argument;
    return (int)(*count)++;
}

// Leaves `out->function` NULL if these stages cannot form a compound.
static vxs_status form_compound(const vxs_plan *plan, size_t first, size_t count, vxs_stage *out)
{
    vxs_stage *leader = plan->written[first];
    *out = (vxs_stage){.module = leader->module, .members = leader};
    vxs_member members[VXS_MAX_MEMBERS] = {0};
    size_t argument_count = 0;
    for (size_t m = 0; m < count; m++) {
        members[m].function = leader[m].function;
        for (size_t p = 0; p < leader[m].function->param_count; p++) {
            const int place = place_argument(out, &argument_count, leader[m].arguments[p]);
            if (place < 0)
                return VXS_OK;
            members[m].places[p] = (uint8_t)place;
        }
    }
    const vxs_function *function;
    VXS_TRY(vxs_compound_find(leader->module->unit, members, count, &function));
    if (!function)
        return VXS_OK;
    vxs_stage_begin(out, function, 1);
    out->info.repeat = leader->info.repeat;
    for (const vxs_group *g = plan->groups; g < plan->groups + plan->group_count; g++)
        out->repeat *= g->first == first && g->end == first + count ? g->repeat : 1;
    return VXS_OK;
}

// Whether the compound can run, and is either asked for or expected to beat its members' separate
// passes.
static bool is_better(vxs_plan *plan, size_t first, vxs_stage *compound, uint64_t steps)
{
    const size_t count = compound->function->member_count;
    const uint64_t runs = vxs_mul(count == plan->written_count ? steps : 1, compound->repeat);
    vxs_node node = {.device = &plan->ctx->device,
                     .kernel = plan->kernel,
                     .stage = compound,
                     .max_depth = (uint32_t)vxs_min(vxs_max(runs, 1), VXS_MAX_DEPTH)};
    for (size_t p = 0; p < compound->function->param_count; p++)
        if (compound->arguments[p]->volume)
            node.slabs[p] = &vxs_plan_add_volume(plan, compound->arguments[p]->volume)->as_whole;
    double apart = 0;
    for (size_t s = first; s < first + count; s++)
        apart += vxs_plan_node(plan, 0, s)->pass.record->candidates.costs[0];
    return vxs_node_plan(&node) == VXS_OK &&
           (plan->options.fuse > 1 || node.pass.record->candidates.costs[0] < apart);
}

// Chooses the longest worthwhile compound that starts at stage `first`, or else that stage alone.
static vxs_status choose_stage(vxs_plan *plan, size_t first, uint64_t steps, vxs_stage **out)
{
    *out = plan->written[first];
    for (size_t count = longest_run(plan, first); count > 1; count--) {
        vxs_stage *compound = &plan->compounds[first / 2]; // Each has at least two members.
        VXS_TRY(form_compound(plan, first, count, compound));
        if (compound->function && is_better(plan, first, compound, steps)) {
            *out = compound;
            break;
        }
        // Planning the compound marked them as fused.
        for (size_t s = first; s < first + count; s++)
            vxs_node_describe(vxs_plan_node(plan, 0, s));
    }
    return VXS_OK;
}

// `places` maps each written stage to its index after merging. A group that has shrunk to one stage
// is dropped, as it has become that stage's repeat count.
static void renumber_groups(vxs_plan *plan, const uint32_t *places)
{
    size_t kept = 0;
    for (size_t g = 0; g < plan->group_count; g++) {
        const vxs_group old = plan->groups[g];
        if (places[old.first] != places[old.end - 1])
            plan->groups[kept++] =
                (vxs_group){places[old.first], places[old.end - 1] + 1, old.repeat};
    }
    plan->group_count = kept;
}

uint64_t vxs_plan_intermediates(const vxs_plan *plan, const vxs_stage *compound)
{
    uint64_t found = 0;
    for (size_t p = 0; p < compound->function->param_count; p++) {
        const vxs_volume *vol = compound->arguments[p]->volume;
        bool is_read = !vol;
        for (size_t s = 0; s < plan->stage_count; s++) {
            const vxs_stage *stage = vxs_plan_node(plan, 0, s)->stage;
            for (size_t q = 0; q < stage->function->param_count; q++)
                is_read |= stage->arguments[q]->volume == vol &&
                           (stage->function->params[q].is_read || !stage->function->is_stencil);
        }
        found |= (uint64_t)!is_read << p;
    }
    return found;
}

vxs_status vxs_plan_merge(vxs_plan *plan, uint64_t steps)
{
    const vxs_kernel_desc *options = &plan->options;
    // With several devices or ranks, all would have to make the same choice.
    if (!vxs_context_is_alone(plan->ctx) || plan->stays_apart || options->checked ||
        options->fuse == 1 || (options->schedule && !options->fuse))
        return VXS_OK;
    const size_t sequence_count = plan->kernel->pipeline.stage_count;
    uint32_t places[VXS_MAX_STAGES];
    size_t count = 0;
    for (size_t s = 0; s < plan->written_count; count++) {
        VXS_TRY(choose_stage(plan, s, steps, &plan->merged[count]));
        for (const size_t end = s + vxs_member_count(plan->merged[count]->function); s < end; s++)
            if (s < sequence_count)
                places[s] = (uint32_t)count;
    }
    if (count == plan->written_count)
        return VXS_OK;
    plan->has_compounds = true;
    set_stages(plan, plan->merged, count);
    renumber_groups(plan, places);
    return VXS_OK;
}
