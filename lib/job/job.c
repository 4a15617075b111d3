// A job's life: it is created, checked, planned, started and run.
#include <stdlib.h>

#include "job/setup/failures.h"
#include "job/setup/files.h"
#include "job/setup/setup.h"
#include "job/watch.h"
#include "support/desc.h"
#include "support/os.h"

static const double default_checkpoint_seconds = 600;

static double tuning_seconds(const vxs_job *job)
{
    return 1e-6 * (double)vxs_context_count(job->ctx, VXS_COUNT_TUNING_MICROSECONDS);
}

static vxs_status open_job(vxs_job *job, const vxs_job_desc *given)
{
    vxs_job_desc *desc = &job->desc;
    VXS_TRY(vxs_desc_copy(given, "vxs_job_desc", desc, sizeof *desc));
    VXS_TRY(
        vxs_desc_copy(desc->kernel, "vxs_kernel_desc", &job->kernel_desc, sizeof job->kernel_desc));
    if (!desc->program || !*desc->program)
        return vxs_fail(VXS_ERR_INVALID, "a job needs `program`");
    if (!desc->checkpoint && desc->resume)
        return vxs_fail(VXS_ERR_INVALID, "`resume` needs `checkpoint`");
    if (!(desc->checkpoint_seconds >= 0))
        return vxs_fail(VXS_ERR_INVALID, "`checkpoint_seconds` must be 0 or more");
    if (desc->checkpoint_seconds == 0)
        desc->checkpoint_seconds = default_checkpoint_seconds;
    for (int axis = 1; axis < 3; axis++)
        desc->size[axis] += desc->size[axis] == 0;
    const char **strings[] = {&desc->program, &desc->source, &desc->sequence, &desc->checkpoint};
    for (size_t i = 0; i < VXS_LENGTH(strings); i++)
        VXS_TRY(vxs_job_keep_string(job, strings[i]));

    job->info.is_finite = true;
    job->info.every = desc->every;
    job->uploaded_before = vxs_context_count(job->ctx, VXS_COUNT_UPLOADED_BYTES);
    job->downloaded_before = vxs_context_count(job->ctx, VXS_COUNT_DOWNLOADED_BYTES);
    job->tuning_before = tuning_seconds(job);
    VXS_TRY(vxs_job_checkpoint_open(job));
    VXS_TRY(vxs_job_load_program(job));
    job->info.step = job->info.first_step;
    job->info.steps = job->kernels[JOB_STEP] ? desc->steps : job->info.step;
    return VXS_OK;
}

vxs_status vxs_job_create(vxs_context *ctx, const vxs_job_desc *desc, vxs_job **out)
{
    if (out)
        *out = NULL;
    if (!ctx || !desc || !out)
        return vxs_fail(VXS_ERR_INVALID, "creating a job needs ctx, desc and out");
    vxs_job *job = calloc(1, sizeof *job);
    if (!job)
        return vxs_fail_memory();
    job->ctx = ctx;
    job->logger =
        (vxs_logger){vxs_context_describe(ctx)->log, vxs_context_describe(ctx)->log_user, NULL};
    const vxs_status status = open_job(job, desc);
    if (status == VXS_OK)
        *out = job;
    else
        vxs_job_destroy(job);
    return status;
}

void vxs_job_destroy(vxs_job *job)
{
    if (!job)
        return;
    for (int which = 0; which < JOB_KERNELS; which++)
        vxs_kernel_destroy(job->kernels[which]);
    for (size_t i = 0; i < job->volume_count; i++) {
        vxs_job_input_close(&job->volumes[i]);
        if (!job->volumes[i].is_callers)
            vxs_volume_destroy(job->volumes[i].volume);
    }
    for (size_t i = 0; i < job->scalar_count; i++)
        free(job->scalars[i].values);
    vxs_job_checkpoint_close(job);
    vxs_arena_free(&job->arena);
    free(job);
}

const vxs_param_info *vxs_job_param(const vxs_job *job, size_t index)
{
    return job && index < job->param_count ? &job->params[index] : NULL;
}

vxs_volume *vxs_job_volume(vxs_job *job, const char *name)
{
    if (!job || !name || !job->info.volumes)
        return NULL;
    job_volume *volume = vxs_job_find_volume(job->volumes, job->volume_count, name);
    if (!volume)
        return NULL;
    volume->is_shared = true;
    return volume->volume;
}

const vxs_job_info *vxs_job_describe(const vxs_job *job)
{
    return job ? &job->info : NULL;
}

// Checking ----------------------------------------------------------------------------------------

// Each rank reads the files for itself, and ranks that disagree would wait for each other.
static vxs_status check_ranks(const vxs_job *job)
{
    uint32_t digest = job->desc.steps;
    FOR_EACH_VOLUME (volume, job) {
        const vxs_volume_desc *d = &volume->desc;
        const uint32_t facts[] = {d->nx, d->ny, d->nz, d->channels, d->type, d->boundary[2]};
        for (size_t i = 0; i < VXS_LENGTH(facts); i++)
            digest = digest * 0x9E3779B1u + facts[i];
    }
    uint32_t greatest = digest;
    VXS_TRY(vxs_job_greatest(job, &greatest));
    if (greatest != digest)
        return vxs_fail(VXS_ERR_IO, "the ranks differ in their volumes or steps; give all the same "
                                    "options and files");
    return VXS_OK;
}

static vxs_status check(vxs_job *job)
{
    if (job->info.is_resumed) {
        VXS_TRY(vxs_job_checkpoint_restore(job));
    } else {
        VXS_TRY(vxs_job_check_scalars(job));
        VXS_TRY(vxs_job_check_volumes(job));
        vxs_job_check_alignment(job);
    }
    VXS_TRY(check_ranks(job));
    VXS_TRY(vxs_job_checkpoint_check(job));
    return vxs_job_outputs_check(job);
}

// Stepping ----------------------------------------------------------------------------------------

static bool is_multiple(uint32_t step, uint32_t every)
{
    return every && step % every == 0;
}

// The steps of one call of the core: up to the next file, sample or checkpoint, or `left`.
static uint32_t batch_length(const vxs_job *job, uint32_t done, uint32_t left)
{
    const uint32_t intervals[] = {job->info.every, vxs_job_watch_interval(job),
                                  job->checkpoint ? job->desc.checkpoint_every : 0};
    for (size_t i = 0; i < VXS_LENGTH(intervals); i++)
        if (intervals[i] && intervals[i] - done % intervals[i] < left)
            left = intervals[i] - done % intervals[i];
    return left;
}

// Volumes are placed for this many steps at a time, so that no later batch moves them.
static uint32_t longest_batch(const vxs_job *job)
{
    return batch_length(job, 0, job->info.steps - job->info.first_step);
}

static bool is_time_to_save(const vxs_job *job)
{
    return job->checkpoint && !job->desc.checkpoint_every &&
           vxs_seconds() - job->saved_at >= job->desc.checkpoint_seconds;
}

// Reports `done` steps past the job's own count. Nonzero if this rank wants the steps to pause.
static int follow_steps(void *user, uint64_t done, uint64_t batch)
{
    (void)batch;
    vxs_job *job = user;
    vxs_job_info *info = &job->info;
    if (job->desc.progress && !info->cancel_code)
        info->cancel_code =
            (uint32_t)job->desc.progress(job->desc.user, info->step + done, info->steps);
    return info->cancel_code || is_time_to_save(job);
}

static bool can_pause(const vxs_job *job)
{
    return job->desc.progress || job->checkpoint;
}

static vxs_status take_steps(vxs_job *job, uint32_t steps)
{
    vxs_kernel *kernel = job->kernels[JOB_STEP];
    // The last batch of a series may be shorter, and need a program of its own.
    if (steps != job->last_batch)
        VXS_TRY(vxs_job_prepare_kernel(job, JOB_STEP, steps));
    job->last_batch = steps;
    VXS_TRY(vxs_context_agree(job->ctx, VXS_OK)); // The clock spans the work of all ranks.
    const double start = vxs_seconds() - tuning_seconds(job);
    vxs_status status = vxs_kernel_run(kernel, steps);
    if (status == VXS_OK || status == VXS_ERR_CANCELLED) // If a rank has failed, agreeing says so.
        status = vxs_context_agree(job->ctx, vxs_context_finish(job->ctx));
    job->info.seconds += vxs_seconds() - tuning_seconds(job) - start;
    job->info.tuning_seconds = tuning_seconds(job) - job->tuning_before;
    job->info.step = vxs_kernel_step(kernel);
    return status;
}

// Between two batches: the ranks decide together whether to save and whether to stop.
static vxs_status pause_steps(vxs_job *job)
{
    uint32_t saves = follow_steps(job, 0, 0);
    VXS_TRY(vxs_job_greatest(job, &saves));
    if (saves)
        VXS_TRY(vxs_job_greatest(job, &job->info.cancel_code));
    if (saves || is_multiple(job->info.step, job->desc.checkpoint_every))
        VXS_TRY(vxs_job_checkpoint_save(job));
    return VXS_OK;
}

static vxs_status step_and_write(vxs_job *job)
{
    const vxs_job_info *info = &job->info;
    const uint32_t watch_every = vxs_job_watch_interval(job);
    if (info->step == info->first_step)
        VXS_TRY(vxs_job_sample_watched(job));
    if (info->step < info->steps)
        follow_steps(job, 0, 0);
    while (info->step < info->steps) {
        VXS_TRY(take_steps(job, batch_length(job, info->step, info->steps - info->step)));
        if (is_multiple(info->step, watch_every) || info->step == info->steps)
            VXS_TRY(vxs_job_sample_watched(job));
        if (is_multiple(info->step, info->every))
            VXS_TRY(vxs_job_series_begin(job));
        if (can_pause(job))
            VXS_TRY(pause_steps(job));
        if (info->cancel_code)
            break;
    }
    return VXS_OK;
}

// A file that could not be written does not cost the others. But a checkpoint stands for a complete
// series, so none is saved after a member has failed.
static vxs_status write_results(vxs_job *job, vxs_status written)
{
    vxs_failures failures = {0};
    written = written == VXS_OK ? vxs_job_checkpoint_save(job) : written;
    vxs_failures_add(&failures, vxs_context_agree(job->ctx, written));
    vxs_failures_add(&failures, vxs_job_outputs_write(job));
    return vxs_failures_end(&failures);
}

static vxs_status finish(vxs_job *job, vxs_status written)
{
    vxs_job_info *info = &job->info;
    info->cancel_code = 0; // It came too late.
    VXS_TRY(write_results(job, written));
    vxs_job_note_memory(job);
    info->uploaded_bytes =
        vxs_context_count(job->ctx, VXS_COUNT_UPLOADED_BYTES) - job->uploaded_before;
    info->downloaded_bytes =
        vxs_context_count(job->ctx, VXS_COUNT_DOWNLOADED_BYTES) - job->downloaded_before;
    // The kernel's stages are to describe the whole run, not a short last batch.
    if (job->last_batch != longest_batch(job))
        VXS_TRY(vxs_kernel_prepare(job->kernels[JOB_STEP], longest_batch(job)));
    if (job->desc.check_finite)
        VXS_TRY(vxs_job_check_finite(job));
    return vxs_context_agree(job->ctx, VXS_OK);
}

// Phases ------------------------------------------------------------------------------------------

static vxs_status plan(vxs_job *job)
{
    return vxs_job_plan(job, longest_batch(job), can_pause(job) ? follow_steps : NULL);
}

// Compiles and allocates first, so that neither fails after a long load or counts as stepping.
// `init` may hold whole what the step streams: preparing the step would send zeros to and fro.
static vxs_status start(vxs_job *job)
{
    vxs_kernel *init = job->kernels[JOB_INIT];
    if (job->info.steps == 0 && job->desc.steps > 1)
        vxs_job_warn(job, "only init runs, so `steps` has no effect");
    if (job->info.every > job->info.steps)
        vxs_job_warn(job, "`every` %u is past the last step, so no series is written",
                     job->info.every);
    if (longest_batch(job) && !(init && vxs_job_has_placement(job, VXS_PLACEMENT_STREAMED)))
        VXS_TRY(vxs_job_prepare_kernel(job, JOB_STEP, longest_batch(job)));
    if (init)
        VXS_TRY(vxs_job_prepare_kernel(job, JOB_INIT, 1));
    FOR_EACH_VOLUME (volume, job)
        if (volume->reader) {
            VXS_TRY(vxs_job_input_load(volume));
            vxs_job_input_close(volume);
        }
    if (init)
        VXS_TRY(vxs_kernel_run(init, 1));
    VXS_TRY(vxs_job_checkpoint_load(job));
    VXS_TRY(vxs_context_finish(job->ctx));
    job->saved_at = vxs_seconds();
    return VXS_OK;
}

vxs_status vxs_job_prepare(vxs_job *job, uint32_t phase)
{
    static vxs_status (*const leave[])(vxs_job *) = {check, plan, start};
    VXS_TRY(vxs_job_require_phase(job, VXS_JOB_STARTED));
    if (phase < VXS_JOB_CHECKED || phase > VXS_JOB_STARTED)
        return vxs_fail(VXS_ERR_INVALID, "%u is no VXS_JOB_* phase", phase);
    if (phase == VXS_JOB_STARTED && job->desc.plan_only)
        return vxs_fail(VXS_ERR_INVALID, "a job with `plan_only` cannot start");
    for (; job->phase < phase; job->phase++) {
        const vxs_status status = leave[job->phase](job);
        if (status != VXS_OK) {
            job->phase = job->phase ? JOB_FAILED : 0;
            return status;
        }
    }
    return VXS_OK;
}

vxs_status vxs_job_run(vxs_job *job)
{
    VXS_TRY(vxs_job_prepare(job, VXS_JOB_STARTED));
    FOR_EACH_VOLUME (volume, job)
        job->may_differ |= volume->is_shared;
    const vxs_job_info *info = &job->info;
    job->info.cancel_code = 0;
    vxs_status status = vxs_job_series_end(job, step_and_write(job));
    if (status == VXS_OK && info->step < info->steps)
        return vxs_fail(VXS_ERR_CANCELLED, "cancelled after step %u of %u", info->step,
                        info->steps);
    if (status == VXS_OK || (status == VXS_ERR_IO && info->step == info->steps))
        status = finish(job, status);
    if (status != VXS_OK) {
        job->phase = JOB_FAILED;
        job->info.cancel_code = 0;
    }
    return status;
}
