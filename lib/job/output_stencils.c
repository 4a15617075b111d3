#include "job/output_stencils.h"

#include "job/setup/setup.h"

// Marks the output stencils that write `name`, and recursively those that they depend on.
static void want(vxs_job *job, const char *name)
{
    const vxs_param_info *param;
    for (size_t which = JOB_OUTPUTS; which < job->kernel_count; which++) {
        if (job->output_stencils[which].is_wanted || !vxs_job_writes(job, which, name))
            continue;
        job->output_stencils[which].is_wanted = true;
        FOR_EACH_PARAM (param, job->kernels[which])
            want(job, param->name);
    }
}

static void want_nothing(vxs_job *job)
{
    for (size_t which = JOB_OUTPUTS; which < job->kernel_count; which++)
        job->output_stencils[which].is_wanted = false;
}

static void want_for(vxs_job *job, job_occasion occasion)
{
    want_nothing(job);
    FOR_EACH_VOLUME (volume, job)
        if ((occasion != JOB_SAVING && volume->is_watched) ||
            (occasion != JOB_WATCHING && volume->is_saved) ||
            (occasion == JOB_RESULTS && volume->is_shared))
            want(job, volume->desc.label);
    FOR_EACH_VALUE (value, job)
        if (occasion == JOB_RESULTS || (occasion == JOB_WATCHING && value->is_watched))
            want(job, value->param->name);
}

// Before the first step, a scalar that only the step computes has no value. Returns the name of
// such a scalar that the stencil needs, or of a volume that depends on one; else NULL.
static const char *find_unknown(const vxs_job *job, size_t which)
{
    const vxs_param_info *param;
    FOR_EACH_PARAM (param, job->kernels[which]) {
        const job_value *value = vxs_job_find_value(job, param->name);
        if (value && !value->is_known && !param->is_written && !param->has_default)
            return param->name;
        for (size_t earlier = JOB_OUTPUTS; earlier < which; earlier++)
            if (vxs_job_writes(job, earlier, param->name) &&
                !job->output_stencils[earlier].is_current)
                return param->name;
    }
    return NULL;
}

static vxs_status run_one(vxs_job *job, size_t which)
{
    vxs_kernel *kernel = job->kernels[which];
    VXS_TRY(vxs_job_pass_values(job, which));
    VXS_TRY(vxs_kernel_set_step(kernel, job->info.step));
    VXS_TRY(vxs_kernel_run(kernel, 1));
    VXS_TRY(vxs_job_fetch_values(job, which));
    vxs_job_note_memory(job);
    job->output_stencils[which].is_current = true;
    return VXS_OK;
}

// A later stencil may have overwritten an earlier one's result, so if any must run, all run again.
static vxs_status run_wanted(vxs_job *job)
{
    const job_output_stencil *stencils = job->output_stencils;
    bool must_run = false;
    for (size_t which = JOB_OUTPUTS; which < job->kernel_count; which++)
        must_run |= stencils[which].is_wanted && !stencils[which].is_current;
    for (size_t which = JOB_OUTPUTS; must_run && which < job->kernel_count; which++)
        if (stencils[which].is_wanted && !find_unknown(job, which))
            VXS_TRY(run_one(job, which));
    return VXS_OK;
}

vxs_status vxs_job_prepare_output_stencils(vxs_job *job)
{
    want_for(job, JOB_RESULTS);
    for (size_t which = JOB_OUTPUTS; which < job->kernel_count; which++)
        if (job->output_stencils[which].is_wanted)
            VXS_TRY(vxs_job_prepare_kernel(job, which, 1));
    return VXS_OK;
}

vxs_status vxs_job_run_output_stencils(vxs_job *job, job_occasion occasion)
{
    want_for(job, occasion);
    VXS_TRY(run_wanted(job));
    for (size_t which = JOB_OUTPUTS; occasion == JOB_RESULTS && which < job->kernel_count; which++)
        if (job->output_stencils[which].is_wanted && !job->output_stencils[which].is_current)
            vxs_job_warn(job, "output stencil '%s' has not run: '%s' has no value before a step",
                         job->output_stencils[which].name, find_unknown(job, which));
    return VXS_OK;
}

vxs_status vxs_job_derive(vxs_job *job, const char *name)
{
    want_nothing(job);
    want(job, name);
    return job->phase == VXS_JOB_STARTED ? run_wanted(job) : VXS_OK;
}
