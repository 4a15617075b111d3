// Tracks the scalars' values from `init` to the step, and on to the output stencils.
#include "job/setup/setup.h"
#include "support/text.h"

static bool is_given(const vxs_job *job, const char *name)
{
    return vxs_job_find_scalar(job->scalars, job->scalar_count, name);
}

// Checking ----------------------------------------------------------------------------------------

static bool is_computed_before(const vxs_job *job, size_t which, const char *name)
{
    for (size_t i = job->info.is_resumed ? JOB_STEP : JOB_INIT; i < which; i++)
        if (i != JOB_WHOLE && vxs_job_writes(job, i, name))
            return true;
    return false;
}

// Returns the parameter that would read the scalar before it has a value, or NULL. `init` and the
// step are separate kernels, so a default in one does not apply to the other.
static const vxs_param_info *find_lack(const vxs_job *job, const vxs_param_info *whole)
{
    const job_value *value = vxs_job_find_value(job, whole->name);
    const bool is_known = value && value->is_known;
    for (size_t which = job->info.is_resumed ? JOB_STEP : JOB_INIT; which < job->kernel_count;
         which++) {
        const vxs_param_info *param = vxs_job_kernel_param(job->kernels[which], whole->name);
        const bool is_passed =
            is_known && (which >= JOB_OUTPUTS || (which == JOB_STEP && whole->is_written));
        if (which != JOB_WHOLE && param && !param->has_default && !vxs_job_wipes(param) &&
            !is_passed && !is_computed_before(job, which, whole->name))
            return param;
    }
    return NULL;
}

static void warn_if_unread(const vxs_job *job, const vxs_param_info *param)
{
    const vxs_param_info *in_step = vxs_job_kernel_param(job->kernels[JOB_STEP], param->name);
    const bool is_unread =
        in_step ? vxs_job_wipes(in_step) && !param->is_read
                : param->is_written && vxs_job_find_value(job, param->name)->is_derived;
    if (is_unread && !job->info.is_resumed)
        vxs_job_warn(job, "`set_scalar` %s has no effect: it is computed before it is read",
                     param->name);
}

vxs_status vxs_job_check_scalars(const vxs_job *job)
{
    vxs_text missing = {0};
    const vxs_param_info *first = NULL;
    for (const vxs_param_info *p = job->params; p < job->params + job->param_count; p++) {
        if (p->kind == VXS_PARAM_VOLUME || job->desc.plan_only)
            continue;
        const vxs_param_info *reader = is_given(job, p->name) ? NULL : find_lack(job, p);
        if (is_given(job, p->name))
            warn_if_unread(job, p);
        if (reader && p->is_written) {
            vxs_text_free(&missing);
            return vxs_fail(VXS_ERR_INVALID,
                            "%s:%u: '%s' is read before anything gives it a value; %s, declare a "
                            "default, or give one with `set_scalar`",
                            reader->path, reader->line, p->name,
                            job->info.is_resumed
                                ? "the checkpoint lacks it and init does not run again, so compute "
                                  "it earlier in the step"
                                : "compute it earlier in the step or in init");
        }
        if (reader)
            vxs_text_list(&missing, p->name);
        first = first ? first : reader;
    }
    if (first)
        vxs_error_format("%s:%u: no value and no default for %s; give one with `set_scalar`",
                         first->path, first->line, vxs_text_string(&missing));
    vxs_text_free(&missing);
    return first ? VXS_ERR_INVALID : VXS_OK;
}

// Passing -----------------------------------------------------------------------------------------

vxs_status vxs_job_bind_placeholders(const vxs_job *job)
{
    static const job_value zeros;
    const vxs_param_info *p;
    for (size_t which = 0; which < job->kernel_count; which++)
        FOR_EACH_PARAM (p, job->kernels[which])
            if (p->kind != VXS_PARAM_VOLUME && !p->has_default && !is_given(job, p->name))
                VXS_TRY(vxs_kernel_set_values(job->kernels[which], p->name, p->element_type,
                                              zeros.bits,
                                              p->kind == VXS_PARAM_TABLE ? 1 : p->components));
    return VXS_OK;
}

vxs_status vxs_job_fetch_values(vxs_job *job, size_t which)
{
    FOR_EACH_VALUE (value, job) {
        const vxs_param_info *p = vxs_job_kernel_param(job->kernels[which], value->param->name);
        // The caller's value replaces the one that `init` would give.
        if (!p || !p->is_written || (which == JOB_INIT && !p->is_read && is_given(job, p->name)))
            continue;
        VXS_TRY(vxs_kernel_get_values(job->kernels[which], p->name, p->element_type, value->bits,
                                      p->components));
        value->is_known = true;
    }
    return VXS_OK;
}

vxs_status vxs_job_pass_values(const vxs_job *job, size_t which)
{
    FOR_EACH_VALUE (value, job) {
        const vxs_param_info *p = vxs_job_kernel_param(job->kernels[which], value->param->name);
        if (p && value->is_known)
            VXS_TRY(vxs_kernel_set_values(job->kernels[which], p->name, p->element_type,
                                          value->bits, p->components));
    }
    return VXS_OK;
}
