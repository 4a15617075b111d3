// Gives values to a job's scalars, vectors and tables.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "job/setup/setup.h"
#include "support/convert.h"
#include "support/text.h"

static vxs_status bind_values(const vxs_job *job, const vxs_param_info *param, const void *values,
                              size_t count)
{
    for (int i = 0; i < JOB_KERNELS; i++)
        if (vxs_job_kernel_param(job->kernels[i], param->name))
            VXS_TRY(vxs_kernel_set_values(job->kernels[i], param->name, param->element_type, values,
                                          count));
    return VXS_OK;
}

vxs_status vxs_job_bind_scalar(vxs_job *job, const vxs_param_info *param, const void *values,
                               size_t count)
{
    const size_t bytes = vxs_type_bytes(param->element_type);
    void *copy = calloc(count, bytes);
    const vxs_status status = copy ? bind_values(job, param, values, count) : vxs_fail_memory();
    if (status != VXS_OK) {
        free(copy);
        return status;
    }
    job_scalar *scalar = vxs_job_find_scalar(job->scalars, job->scalar_count, param->name);
    if (!scalar)
        scalar = &job->scalars[job->scalar_count++];
    free(scalar->values);
    *scalar = (job_scalar){param->name, param->kind, param->element_type, (uint32_t)count,
                           memcpy(copy, values, count * bytes)};
    return VXS_OK;
}

// Converting saturates integers and overflows floats, so converting back shows what did not fit.
static vxs_status check_values(const vxs_param_info *param, const double *values,
                               const char *converted, size_t count)
{
    const vxs_type_info *type = vxs_type_find(param->element_type);
    for (size_t i = 0; i < count; i++) {
        double back;
        vxs_convert_values(&back, VXS_FLOAT64, converted + i * type->bytes, type->number, 1);
        if (type->kind == 'f' ? isinf(back) && !isinf(values[i]) : back != values[i])
            return vxs_fail(VXS_ERR_INVALID, "'%s' takes %s, and value %zu does not fit that",
                            param->name, type->name, i);
    }
    return VXS_OK;
}

vxs_status vxs_job_set_scalar(vxs_job *job, const char *name, const double *values, size_t count)
{
    const vxs_param_info *param;
    VXS_TRY(vxs_job_require_phase(job, VXS_JOB_STARTED));
    VXS_TRY(vxs_job_param_named(job, name, false, &param));
    if (!values || count == 0)
        return vxs_fail(VXS_ERR_INVALID, "setting '%s' needs at least one value", name);
    void *converted = calloc(count, vxs_type_bytes(param->element_type));
    if (!converted)
        return vxs_fail_memory();
    vxs_convert_values(converted, param->element_type, values, VXS_FLOAT64, count);
    vxs_status status = check_values(param, values, converted, count);
    if (status == VXS_OK)
        status = vxs_job_bind_scalar(job, param, converted, count);
    free(converted);
    return status;
}

// `init` and the step run apart, so a default in one does not serve the other.
static bool lacks_value(const vxs_job *job, const char *name)
{
    const vxs_param_info *in_init = vxs_job_kernel_param(job->kernels[JOB_INIT], name);
    const vxs_param_info *in_step = vxs_job_kernel_param(job->kernels[JOB_STEP], name);
    return !vxs_job_find_scalar(job->scalars, job->scalar_count, name) &&
           ((in_init && !in_init->has_default) || (in_step && !in_step->has_default));
}

vxs_status vxs_job_check_scalars(vxs_job *job)
{
    static const double zeros[16]; // The longest vector.
    vxs_text missing = {0};
    for (const vxs_param_info *p = job->params; p < job->params + job->param_count; p++) {
        if (p->kind == VXS_PARAM_VOLUME || !lacks_value(job, p->name))
            continue;
        if (job->desc.plan_only)
            VXS_TRY(bind_values(job, p, zeros, p->kind == VXS_PARAM_TABLE ? 1 : p->components));
        else
            vxs_text_list(&missing, p->name);
    }
    const vxs_status status =
        missing.length ? vxs_fail(VXS_ERR_INVALID,
                                  "no value and no default for %s; give one with `set_scalar`",
                                  vxs_text_string(&missing))
                       : vxs_text_status(&missing);
    vxs_text_free(&missing);
    return status;
}
