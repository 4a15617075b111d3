// Gives values to a job's scalars, vectors and tables.
#include <stdlib.h>
#include <string.h>

#include "job/setup/setup.h"
#include "support/arguments.h"
#include "support/convert.h"

// A float may be rounded, and an integer may not.
static vxs_status convert(const char *values, uint32_t type, const job_scalar *scalar)
{
    for (size_t i = 0; i < scalar->count; i++, values += vxs_type_bytes(type)) {
        char *converted = (char *)scalar->values + i * vxs_type_bytes(scalar->type);
        vxs_losses lost = {0};
        vxs_convert_counting(converted, scalar->type, values, type, 1, &lost);
        if (lost.out_of_range || (lost.rounded && vxs_type_find(scalar->type)->kind != 'f'))
            return vxs_fail(VXS_ERR_INVALID, "'%s' takes %s, and value %zu does not fit that",
                            scalar->name, vxs_type_name(scalar->type), i);
    }
    return VXS_OK;
}

static vxs_status parse(const char *text, const job_scalar *scalar)
{
    if (vxs_values_parse(text, scalar->type, scalar->values, scalar->count) != VXS_OK)
        return vxs_fail(VXS_ERR_INVALID, "`set_scalar` %s: %s", scalar->name, vxs_last_error());
    return VXS_OK;
}

// The `values` are of `type`, or text if that is NULL.
static vxs_status set_values(vxs_job *job, const vxs_param_info *param, const vxs_type_info *type,
                             const void *values, uint32_t count)
{
    job_scalar next = {param->name, param->kind, param->element_type, count,
                       .values = calloc(count, vxs_type_bytes(param->element_type))};
    if (!next.values)
        return vxs_fail_memory();
    vxs_status status = type ? convert(values, type->number, &next) : parse(values, &next);
    for (size_t i = 0; status == VXS_OK && i < job->kernel_count; i++)
        if (vxs_job_kernel_param(job->kernels[i], next.name))
            status =
                vxs_kernel_set_values(job->kernels[i], next.name, next.type, next.values, count);
    if (status != VXS_OK) {
        free(next.values);
        return status;
    }
    job_scalar *scalar = vxs_job_find_scalar(job->scalars, job->scalar_count, next.name);
    if (!scalar)
        scalar = &job->scalars[job->scalar_count++];
    free(scalar->values);
    *scalar = next;
    job_value *value = vxs_job_find_value(job, next.name);
    if (value) {
        memcpy(value->bits, next.values, (size_t)count * vxs_type_bytes(next.type));
        value->is_known = true;
    }
    if (job->phase >= VXS_JOB_CHECKED) { // A new value lets a finished run continue.
        job->info.has_converged = false;
        job->divergence = NULL;
        vxs_job_outdate(job);
    }
    return VXS_OK;
}

vxs_status vxs_job_set_scalar(vxs_job *job, const char *name, uint32_t type, const void *values,
                              size_t count)
{
    const vxs_param_info *param;
    VXS_TRY(vxs_job_param_named(job, name, false, &param));
    if (!values || count == 0 || count > UINT32_MAX || !vxs_type_find(type))
        return vxs_fail(VXS_ERR_INVALID, "setting '%s' needs values, their count and their type",
                        name);
    return set_values(job, param, vxs_type_find(type), values, (uint32_t)count);
}

vxs_status vxs_job_parse_scalar(vxs_job *job, const char *name, const char *text)
{
    const vxs_param_info *param;
    VXS_TRY(vxs_job_param_named(job, name, false, &param));
    text = text ? text : "";
    uint32_t count = 1;
    for (const char *c = text; *c; c++)
        count += *c == ',';
    if (param->kind != VXS_PARAM_TABLE && count != param->components)
        return vxs_fail(VXS_ERR_INVALID, "`set_scalar` %s takes %u value%s, and '%s' is %u", name,
                        param->components, param->components == 1 ? "" : "s", text, count);
    return set_values(job, param, NULL, text, count);
}
