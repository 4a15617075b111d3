#include "runtime/exec/tune.h"

#include <inttypes.h>
#include <math.h>

#include "runtime/exec/lookups.h"
#include "runtime/launch/enqueue.h"
#include "runtime/launch/stencil.h"

enum { QUICK_CANDIDATES = 5, TIMINGS = 3, MAX_LAUNCHES = 256 };

static const double share_of_work = 0.1; // The fraction by which automatic tuning may slow a job.
static const double candidate_seconds = 0.6; // The cost of trying a candidate, mostly compiling.
// The budget that justifies a first timing, and the growth in it that justifies a write to the
// cache.
static const double notable_seconds = 0.075;
static const double timing_seconds = 0.005;
static const double clear_win = 0.98;

typedef struct tuner {
    vxs_plan *plan;
    vxs_node *node;
    vxs_tuning_record *record;
    vxs_launch launch;
    size_t most; // Candidates to try in all.
} tuner;

// Until a stencil has been timed, assume that it runs as fast as a simple one.
static double run_seconds(const tuner *t)
{
    if (t->record->run_seconds > 0)
        return t->record->run_seconds;
    const vxs_limits *limits = &t->node->device->limits;
    const uint32_t *size = t->node->stage->info.size;
    const double voxels = (double)size[0] * size[1] * vxs_range_length(t->launch.slices);
    return 2e-6 + voxels / ((limits->is_cpu ? 1e9 : 4e9) * limits->compute_units);
}

static vxs_slab *inout_slab(const vxs_node *node, size_t p)
{
    const vxs_param *param = &node->stage->function->params[p];
    return param->is_read && param->is_written ? node->slabs[p] : NULL;
}

// The `inout` volumes without a second copy, as a bit for each parameter.
static uint64_t find_single_copies(const vxs_node *node, uint64_t *bytes)
{
    uint64_t found = 0;
    *bytes = 0;
    for (size_t p = 0; p < node->stage->function->param_count; p++) {
        const vxs_slab *slab = inout_slab(node, p);
        if (slab && !slab->back) {
            found |= UINT64_C(1) << p;
            *bytes = vxs_add(*bytes, slab->layout.bytes);
        }
    }
    return found;
}

// A volume that is updated in place is timed on a copy, so that its values are kept.
static bool allocate_second_copies(const vxs_node *node, uint64_t params)
{
    for (size_t p = 0; p < VXS_MAX_PARAMS; p++)
        if (params >> p & 1 && vxs_slab_allocate(node->slabs[p], 2) != VXS_OK)
            return false;
    return true;
}

static vxs_status fill_second_copies(const vxs_node *node)
{
    for (size_t p = 0; p < node->stage->function->param_count; p++) {
        vxs_slab *slab = inout_slab(node, p);
        if (slab)
            VXS_TRY(vxs_memory_copy(slab->device, &slab->layout, slab->front, slab->back));
    }
    return VXS_OK;
}

static vxs_status time_launches(const tuner *t, const vxs_pass *pass, uint32_t launches,
                                double *seconds)
{
    vxs_launch launch = t->launch;
    launch.pass = pass;
    const double start = vxs_seconds();
    for (uint32_t i = 0; i < launches; i++)
        VXS_TRY(vxs_lookups_launch(t->plan, t->node, launch));
    VXS_TRY(vxs_context_wait_all(t->plan->ctx));
    *seconds = (vxs_seconds() - start) / launches;
    vxs_plan_begin_writes(t->plan);
    return VXS_OK;
}

// The time of one run: the least of a few timings, as noise only ever adds.
static vxs_status time_pass(const tuner *t, const vxs_pass *pass, double *best)
{
    VXS_TRY(fill_second_copies(t->node));
    vxs_queue_wait(&t->node->device->queue);
    VXS_TRY(time_launches(t, pass, 1, best));
    for (int i = 0; i < TIMINGS; i++) {
        const double launches = fmin(ceil(timing_seconds / *best), MAX_LAUNCHES);
        double seconds;
        VXS_TRY(time_launches(t, pass, (uint32_t)launches, &seconds));
        *best = fmin(*best, seconds);
    }
    *best /= pass->schedule.depth;
    vxs_log(&t->node->device->logger, VXS_LOG_DEBUG, "%s: %s takes %" PRIu64 " ns a run",
            t->node->stage->function->name, vxs_schedule_text(&pass->schedule).text,
            (uint64_t)(*best * 1e9));
    return VXS_OK;
}

static vxs_status try_next(tuner *t)
{
    vxs_tuning_record *record = t->record;
    const size_t candidate = record->tried++;
    vxs_pass pass = {.record = record};
    if (vxs_stencil_compile_candidate(t->node, candidate, &pass) != VXS_OK ||
        vxs_product(pass.schedule.group) > pass.compiled->entry.max_group)
        return VXS_OK; // The device does not take this one.
    double seconds;
    VXS_TRY(time_pass(t, &pass, &seconds));
    if (seconds < clear_win * record->run_seconds) {
        record->best = candidate;
        record->run_seconds = seconds;
        t->node->pass = pass;
    }
    return VXS_OK;
}

static vxs_status search(tuner *t, bool is_asked)
{
    vxs_tuning_record *record = t->record;
    vxs_node *node = t->node;
    const bool was_timed = record->run_seconds > 0;
    const double guess = run_seconds(t);

    // Another node may have changed the record's best. Time it again, so that it is compared with
    // the other candidates under the same load on the machine.
    VXS_TRY(vxs_stencil_compile_candidate(node, record->best, &node->pass));
    VXS_TRY(time_pass(t, &node->pass, &record->run_seconds));
    if (!was_timed) {
        record->budget *= record->run_seconds / guess;
        record->tried = 1;
        vxs_tuning_record_save(node->device, record);
    }

    while (record->tried < t->most && (is_asked || record->budget >= candidate_seconds)) {
        const double start = vxs_seconds();
        VXS_TRY(try_next(t));
        record->budget -= vxs_seconds() - start;
        vxs_tuning_record_save(node->device, record);
    }
    return VXS_OK;
}

// Adds a share of the time of `runs` to the budget. Returns whether that now pays for a timing.
static bool add_to_budget(const tuner *t, uint64_t runs)
{
    vxs_tuning_record *record = t->record;
    record->budget += share_of_work * (double)runs * run_seconds(t);
    // The guess can be far too low, so a first timing is taken well before a search would pay.
    if (record->run_seconds <= 0)
        return record->budget >= notable_seconds;
    if (record->budget - record->saved_budget >= notable_seconds)
        vxs_tuning_record_save(t->node->device, record);
    return record->budget >= candidate_seconds;
}

vxs_status vxs_tune(vxs_plan *plan, vxs_node *node, vxs_launch launch)
{
    vxs_tuning_record *record = node->pass.record;
    const bool is_asked = plan->options.tune == VXS_TUNE_THOROUGH;
    tuner t = {plan, node, record, launch,
               vxs_min(record->candidates.count, is_asked ? SIZE_MAX : QUICK_CANDIDATES)};
    t.launch.purpose = VXS_FOR_TIMING;
    const uint64_t runs = node->untuned_runs;
    node->untuned_runs = 0;
    if (!record->key.may_tune || t.most <= vxs_max(record->tried, 1) ||
        (!add_to_budget(&t, runs) && !is_asked))
        return VXS_OK;
    uint64_t bytes;
    const uint64_t borrowed = find_single_copies(node, &bytes);
    if (!vxs_budget_has_room(node->device, bytes))
        return VXS_OK;

    const double start = vxs_seconds();
    const vxs_status status =
        allocate_second_copies(node, borrowed) ? search(&t, is_asked) : VXS_OK;
    plan->ctx->tuning_seconds += vxs_seconds() - start;
    plan->ctx->revision++;
    for (size_t p = 0; p < VXS_MAX_PARAMS; p++)
        if ((borrowed & ~node->pass.swapped) >> p & 1)
            vxs_slab_release_back(node->slabs[p]);
    vxs_node_describe(node);
    if (status == VXS_OK && record->tried > 1)
        vxs_log(&node->device->logger, VXS_LOG_INFO, "%s: the fastest of %zu is %s",
                node->stage->function->name, record->tried,
                vxs_schedule_text(&node->pass.schedule).text);
    return status;
}

void vxs_tune_credit(vxs_plan *plan, uint64_t steps)
{
    VXS_EACH_NODE (node, plan) {
        const uint64_t runs = vxs_mul(steps, node->stage->info.repeat);
        node->untuned_runs = node->pass.record
                                 ? vxs_mul(runs, plan->partition.shares[node->device->index].slabs)
                                 : 0;
    }
}
