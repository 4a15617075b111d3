#include "job/watch.h"

vxs_status vxs_job_watch(vxs_job *job, const char *name)
{
    job_volume *volume;
    VXS_TRY(vxs_job_volume_named(job, name, &volume));
    volume->is_watched = true;
    return VXS_OK;
}

uint32_t vxs_job_watch_interval(const vxs_job *job)
{
    enum { SAMPLES = 20 };
    const uint32_t every = job->desc.watch_every ? job->desc.watch_every : job->info.every;
    const uint32_t steps = job->info.steps;
    FOR_EACH_VOLUME (volume, job)
        if (volume->is_watched)
            return every ? every : steps / SAMPLES + (steps % SAMPLES != 0);
    return 0;
}

static void warn(const vxs_job *job, const job_volume *volume, const char *found)
{
    const char *name = volume->desc.label;
    const uint32_t step = job->info.step;
    if (step == job->info.first_step)
        vxs_job_warn(job, "'%s' is not finite before the first step: it holds %s", name, found);
    else if (!volume->is_watched)
        vxs_job_warn(job,
                     "'%s' is not finite after step %u: it holds %s; `watch` %s shows since when",
                     name, step, found, name);
    else
        vxs_job_warn(job, "'%s' is not finite after step %u: it holds %s, and did not at step %u",
                     name, step, found, job->last_watched_step);
}

static vxs_status examine(vxs_job *job, job_volume *volume)
{
    bool has_nan = false, has_infinity = false;
    vxs_summary summary;
    const vxs_volume_desc *desc = &volume->desc;
    vxs_watch_info sample = {desc->label, job->info.step, 0, desc->channels, desc->type, &summary};
    for (; sample.channel < sample.channels; sample.channel++) {
        VXS_TRY(vxs_op_summarise(volume->volume, sample.channel, &summary));
        if (volume->is_watched && job->desc.watch)
            job->desc.watch(job->desc.user, &sample);
        has_nan |= summary.nan_count > 0;
        has_infinity |= isinf(summary.minimum) || isinf(summary.maximum);
    }
    if ((has_nan || has_infinity) && !volume->is_not_finite) {
        volume->is_not_finite = true;
        job->info.is_finite = false;
        warn(job, volume, !has_nan ? "infinities" : has_infinity ? "NaNs and infinities" : "NaNs");
    }
    return VXS_OK;
}

vxs_status vxs_job_sample_watched(vxs_job *job)
{
    FOR_EACH_VOLUME (volume, job)
        if (volume->is_watched)
            VXS_TRY(examine(job, volume));
    job->last_watched_step = job->info.step;
    return VXS_OK;
}

vxs_status vxs_job_check_finite(vxs_job *job)
{
    FOR_EACH_VOLUME (volume, job) {
        const vxs_param_info *param =
            job->info.step ? volume->param
                           : vxs_job_kernel_param(job->kernels[JOB_INIT], volume->desc.label);
        if (vxs_type_find(volume->desc.type)->kind == 'f' && param && param->is_written &&
            !volume->is_watched)
            VXS_TRY(examine(job, volume));
    }
    return VXS_OK;
}
