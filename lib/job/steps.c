#include "job/steps.h"

#include "job/output_stencils.h"
#include "job/setup/failures.h"
#include "job/setup/files.h"
#include "job/setup/setup.h"
#include "job/watch.h"
#include "support/os.h"

double vxs_job_tuning_seconds(const vxs_job *job)
{
    return 1e-6 * (double)vxs_context_count(job->ctx, VXS_COUNT_TUNING_MICROSECONDS);
}

// Stepping ----------------------------------------------------------------------------------------

static bool is_multiple(uint32_t step, uint32_t every)
{
    return every && step % every == 0;
}

static bool has_ended(const vxs_job *job)
{
    return job->info.step == job->info.steps || job->info.has_converged || job->divergence;
}

// The steps for one vxs_kernel_run(): up to the next output, sample or checkpoint, and at most
// `left`.
static uint32_t batch_length(const vxs_job *job, uint32_t watch_every, uint32_t done, uint32_t left)
{
    const uint32_t intervals[] = {job->info.every, watch_every,
                                  job->checkpoint ? job->desc.checkpoint_every : 0};
    for (size_t i = 0; i < VXS_LENGTH(intervals); i++)
        if (intervals[i] && intervals[i] - done % intervals[i] < left)
            left = intervals[i] - done % intervals[i];
    return left;
}

uint32_t vxs_job_longest_batch(const vxs_job *job)
{
    const vxs_job_info *info = &job->info;
    return batch_length(job, vxs_job_watch_interval(job, info->steps), 0,
                        info->steps - info->first_step);
}

static bool is_time_to_save(const vxs_job *job)
{
    return job->checkpoint && !job->desc.checkpoint_every &&
           vxs_seconds() - job->saved_at >= job->desc.checkpoint_seconds;
}

// Reports progress, `done` steps into the current batch. Returns nonzero if this rank wants to
// pause.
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

vxs_progress_fn vxs_job_follower(const vxs_job *job)
{
    return job->desc.progress || job->checkpoint ? follow_steps : NULL;
}

static vxs_status take_steps(vxs_job *job, uint32_t steps)
{
    vxs_kernel *kernel = job->kernels[JOB_STEP];
    // The last batch of a series may be shorter, and need a program of its own.
    if (steps != job->last_batch)
        VXS_TRY(vxs_job_prepare_kernel(job, JOB_STEP, steps));
    job->last_batch = steps;
    // So that the timing covers the work of all ranks.
    VXS_TRY(vxs_context_agree(job->ctx, VXS_OK));
    const double start = vxs_seconds() - vxs_job_tuning_seconds(job);
    vxs_status status = vxs_kernel_run(kernel, steps);
    if (status == VXS_ERR_DIVERGED &&
        !(job->divergence = vxs_job_format(job, "%s", vxs_last_error())))
        status = vxs_fail_memory();
    // Agreeing reports a failure of any other rank.
    if (status == VXS_OK || status == VXS_ERR_CANCELLED || status == VXS_ERR_DIVERGED)
        status = vxs_context_agree(job->ctx, vxs_context_finish(job->ctx));
    job->info.seconds += vxs_seconds() - vxs_job_tuning_seconds(job) - start;
    job->info.tuning_seconds = vxs_job_tuning_seconds(job) - job->tuning_before;
    const uint32_t before = job->info.step;
    job->info.step = vxs_kernel_step(kernel);
    if (status != VXS_OK || job->info.step == before)
        return status;
    job->info.has_converged = vxs_kernel_has_converged(kernel);
    vxs_job_outdate(job);
    return vxs_job_fetch_values(job, JOB_STEP);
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
    VXS_TRY(vxs_job_bind_condition(job)); // The caller may have set a scalar of it.
    if (info->step == info->first_step)
        VXS_TRY(vxs_job_sample_watched(job));
    if (!has_ended(job))
        follow_steps(job, 0, 0);
    while (!has_ended(job)) {
        const uint32_t watch_every = vxs_job_watch_interval(job, info->step);
        VXS_TRY(
            take_steps(job, batch_length(job, watch_every, info->step, info->steps - info->step)));
        if (is_multiple(info->step, watch_every) || has_ended(job))
            VXS_TRY(vxs_job_sample_watched(job));
        if (is_multiple(info->step, info->every)) {
            VXS_TRY(vxs_job_run_output_stencils(job, JOB_SAVING));
            VXS_TRY(vxs_job_series_begin(job));
        }
        if (vxs_job_follower(job))
            VXS_TRY(pause_steps(job));
        if (info->cancel_code)
            break;
    }
    return VXS_OK;
}

// Ending ------------------------------------------------------------------------------------------

// One file that cannot be written does not stop the others. But a checkpoint implies that the
// series is complete up to it, so none is saved after a member has failed.
static vxs_status write_results(vxs_job *job, vxs_status written)
{
    vxs_failures failures = {0};
    written = written == VXS_OK ? vxs_job_checkpoint_save(job) : written;
    vxs_failures_add(&failures, vxs_context_agree(job->ctx, written));
    if (vxs_failures_add(&failures, vxs_job_run_output_stencils(job, JOB_RESULTS)) == VXS_OK)
        vxs_failures_add(&failures, vxs_job_outputs_write(job));
    vxs_failures_add(&failures, vxs_job_traces_write(job));
    return vxs_failures_end(&failures);
}

static vxs_status finish(vxs_job *job, vxs_status written)
{
    vxs_job_info *info = &job->info;
    info->cancel_code = 0; // A cancellation after the last step has no effect.
    VXS_TRY(write_results(job, written));
    vxs_job_note_memory(job);
    info->uploaded_bytes =
        vxs_context_count(job->ctx, VXS_COUNT_UPLOADED_BYTES) - job->uploaded_before;
    info->downloaded_bytes =
        vxs_context_count(job->ctx, VXS_COUNT_DOWNLOADED_BYTES) - job->downloaded_before;
    // The report on stages and placement should describe the whole run. A short last batch or an
    // output stencil may have changed them, so plan the usual batch again.
    const uint32_t batch = vxs_job_longest_batch(job);
    if (batch && (job->last_batch != batch || job->kernel_count > JOB_OUTPUTS))
        VXS_TRY(vxs_kernel_prepare(job->kernels[JOB_STEP], batch));
    if (job->desc.check_finite)
        VXS_TRY(vxs_job_check_finite(job));
    return vxs_context_agree(job->ctx, VXS_OK);
}

static vxs_status judge_condition(const vxs_job *job)
{
    const vxs_job_info *info = &job->info;
    if (job->divergence)
        return vxs_fail(VXS_ERR_DIVERGED, "%s", job->divergence);
    if (info->until && !info->has_converged && info->steps > 0)
        return vxs_fail(
            VXS_ERR_DIVERGED,
            "not converged: '%s' does not hold after step %u; `steps` raises that limit",
            info->until, info->step);
    return VXS_OK;
}

vxs_status vxs_job_run_steps(vxs_job *job)
{
    const vxs_job_info *info = &job->info;
    FOR_EACH_VOLUME (volume, job)
        job->may_differ |= volume->is_shared;
    if (job->may_differ)
        vxs_job_outdate(job);
    job->info.cancel_code = 0;
    vxs_status status = vxs_job_series_end(job, step_and_write(job));
    if (status == VXS_OK && !has_ended(job))
        return vxs_fail(VXS_ERR_CANCELLED, "cancelled after step %u of %u", info->step,
                        info->steps);
    if (status == VXS_OK || (status == VXS_ERR_IO && has_ended(job)))
        status = finish(job, status);
    if (status == VXS_OK)
        return judge_condition(job);
    job->phase = JOB_FAILED;
    job->info.cancel_code = 0;
    return status;
}
