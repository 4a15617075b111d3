// Tuning: times a stencil's candidates on its own volumes.
#include <inttypes.h>
#include <math.h>

#include "runtime/prepare.h"
#include "runtime/stencil.h"
#include "support/checked.h"

enum { QUICK_CANDIDATES = 5, TIMINGS = 3, MAX_LAUNCHES = 256 };

static const double share_of_work = 0.1;     // What tuning may add to a job, unasked.
static const double candidate_seconds = 0.6; // Mostly compiling.
static const double notable_credit = 0.075;  // Worth a first timing, or a write to the cache.
static const double timing_seconds = 0.005;
static const double clear_win = 0.98;

// Until a stencil has been timed, it is taken to run as fast as a simple one.
static double run_seconds(const vxs_device *device, const vxs_stage *stage)
{
    if (stage->pass.choice->run_seconds > 0)
        return stage->pass.choice->run_seconds;
    const double a_unit = device->limits.is_cpu ? 1e9 : 4e9;
    return 2e-6 + (double)vxs_product(stage->info.size) / (a_unit * device->limits.compute_units);
}

static vxs_volume *evolving_volume(const vxs_stage *stage, size_t p)
{
    const vxs_param *param = &stage->function->params[p];
    return param->is_read && param->is_written ? stage->arguments[p]->working : NULL;
}

// The `inout` volumes without a second copy, as a bit for each parameter.
static uint64_t find_single_copies(const vxs_stage *stage, uint64_t *bytes)
{
    uint64_t found = 0;
    *bytes = 0;
    for (size_t p = 0; p < stage->function->param_count; p++) {
        const vxs_volume *vol = evolving_volume(stage, p);
        if (vol && !vol->slab.back) {
            found |= UINT64_C(1) << p;
            *bytes = vxs_add(*bytes, vol->info.bytes);
        }
    }
    return found;
}

// A volume that is stepped in place is timed on a copy.
static vxs_status fill_second_copies(vxs_device *device, const vxs_stage *stage)
{
    for (size_t p = 0; p < stage->function->param_count; p++) {
        vxs_volume *vol = evolving_volume(stage, p);
        if (!vol)
            continue;
        VXS_TRY(vxs_volume_allocate_back(vol));
        vxs_overlap_order(vol, true);
        VXS_TRY(vxs_memory_copy(device, &vol->slab.layout, vol->slab.front, vol->slab.back));
    }
    return VXS_OK;
}

static void return_second_copies(vxs_device *device, const vxs_stage *stage, uint64_t borrowed)
{
    for (size_t p = 0; p < stage->function->param_count; p++) {
        vxs_volume *vol = evolving_volume(stage, p);
        if (vol && borrowed >> p & 1 && vol->slab.back && !vxs_stage_needs_back(stage, p, true)) {
            vxs_memory_release(&vol->slab.back);
            device->booked_bytes -= vol->info.bytes;
        }
    }
}

static vxs_status time_launches(vxs_kernel *kernel, vxs_stage *stage, const vxs_pass *pass,
                                vxs_moment moment, uint32_t launches, double *seconds)
{
    const double start = vxs_seconds();
    for (uint32_t i = 0; i < launches; i++)
        VXS_TRY(vxs_pass_launch(kernel, stage, pass, moment, VXS_FOR_TIMING));
    VXS_TRY(vxs_context_settle(kernel->ctx));
    *seconds = (vxs_seconds() - start) / launches;
    return VXS_OK;
}

// The time of one run: the least of a few timings, as noise only ever adds.
static vxs_status time_pass(vxs_kernel *kernel, vxs_stage *stage, const vxs_pass *pass,
                            vxs_moment moment, double *best)
{
    VXS_TRY(fill_second_copies(&kernel->ctx->device, stage));
    VXS_TRY(vxs_context_settle(kernel->ctx));
    VXS_TRY(time_launches(kernel, stage, pass, moment, 1, best));
    for (int i = 0; i < TIMINGS; i++) {
        const double launches = fmin(ceil(timing_seconds / *best), MAX_LAUNCHES);
        double seconds;
        VXS_TRY(time_launches(kernel, stage, pass, moment, (uint32_t)launches, &seconds));
        *best = fmin(*best, seconds);
    }
    *best /= pass->schedule.depth;
    vxs_log(&kernel->ctx->device.logger, VXS_LOG_DEBUG, "%s: %s takes %" PRIu64 " ns a run",
            stage->function->name, vxs_schedule_text(&pass->schedule).text,
            (uint64_t)(*best * 1e9));
    return VXS_OK;
}

static vxs_status try_next(vxs_kernel *kernel, vxs_stage *stage, const vxs_work *work,
                           vxs_moment moment)
{
    vxs_choice *choice = stage->pass.choice;
    const size_t candidate = choice->tried++;
    vxs_pass pass = {.choice = choice};
    vxs_pass_select(work, candidate, &pass);
    if (vxs_pass_build(kernel, stage, work, &pass) != VXS_OK ||
        vxs_product(pass.schedule.group) > pass.built->entry.max_group)
        return VXS_OK; // The device does not take this one.
    double seconds;
    VXS_TRY(time_pass(kernel, stage, &pass, moment, &seconds));
    if (seconds < clear_win * choice->run_seconds) {
        choice->best = candidate;
        choice->run_seconds = seconds;
        stage->pass = pass;
    }
    return VXS_OK;
}

static vxs_status search(vxs_kernel *kernel, vxs_stage *stage, vxs_moment moment, size_t most)
{
    vxs_choice *choice = stage->pass.choice;
    vxs_work work;
    vxs_stencil_describe(stage, &work);
    const bool is_asked = kernel->options.tune == VXS_TUNE_THOROUGH;
    const bool was_timed = choice->run_seconds > 0;
    const double guess = run_seconds(&kernel->ctx->device, stage);

    // Another stage may have found a new favourite. It is timed afresh, under its rivals' load.
    vxs_pass_select(&work, choice->best, &stage->pass);
    VXS_TRY(vxs_pass_build(kernel, stage, &work, &stage->pass));
    VXS_TRY(time_pass(kernel, stage, &stage->pass, moment, &choice->run_seconds));
    if (!was_timed) {
        choice->credit *= choice->run_seconds / guess;
        choice->tried = 1;
        vxs_choice_remember(&kernel->ctx->device, choice);
    }

    while (choice->tried < most && (is_asked || choice->credit >= candidate_seconds)) {
        const double start = vxs_seconds();
        VXS_TRY(try_next(kernel, stage, &work, moment));
        choice->credit -= vxs_seconds() - start;
        vxs_choice_remember(&kernel->ctx->device, choice);
    }
    return VXS_OK;
}

// Adds the credit for `runs`. True if it is enough for a timing.
static bool earn_credit(vxs_device *device, const vxs_stage *stage, uint64_t runs)
{
    vxs_choice *choice = stage->pass.choice;
    choice->credit += share_of_work * (double)runs * run_seconds(device, stage);
    // The guess can be far too low, so a first timing is taken well before a search would pay.
    if (choice->run_seconds <= 0)
        return choice->credit >= notable_credit;
    if (choice->credit - choice->kept_credit >= notable_credit)
        vxs_choice_remember(device, choice);
    return choice->credit >= candidate_seconds;
}

vxs_status vxs_stencil_tune(vxs_kernel *kernel, vxs_stage *stage, vxs_moment moment)
{
    vxs_device *device = &kernel->ctx->device;
    vxs_choice *choice = stage->pass.choice;
    const bool is_asked = kernel->options.tune == VXS_TUNE_THOROUGH;
    const size_t most = vxs_min(choice->candidates.count, is_asked ? SIZE_MAX : QUICK_CANDIDATES);
    const uint64_t runs = stage->unweighed_runs;
    stage->unweighed_runs = 0;
    if (runs == 0 || !choice->key.may_tune || most <= vxs_max(choice->tried, 1))
        return VXS_OK;

    if (!earn_credit(device, stage, runs) && !is_asked)
        return VXS_OK;
    uint64_t bytes;
    const uint64_t borrowed = find_single_copies(stage, &bytes);
    if (vxs_add(device->booked_bytes, bytes) > device->limits.max_memory)
        return VXS_OK;

    const double start = vxs_seconds();
    const vxs_status status = search(kernel, stage, moment, most);
    kernel->ctx->tuning_seconds += vxs_seconds() - start;
    return_second_copies(device, stage, borrowed);
    vxs_stencil_report(stage);
    // Waiting for the timings ended the run's claim on its volumes.
    vxs_begin_writes(&kernel->pipeline);
    if (status == VXS_OK && choice->tried > 1)
        vxs_log(&device->logger, VXS_LOG_INFO, "%s: the fastest of %zu is %s",
                stage->function->name, choice->tried,
                vxs_schedule_text(&stage->pass.schedule).text);
    return status;
}
