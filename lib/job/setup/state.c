#include "job/setup/state.h"

#include <string.h>

#include "support/text.h"

void vxs_job_note_boundary(job_volume *volume)
{
    if (volume->is_shared)
        memcpy(volume->faces, vxs_volume_describe(volume->volume)->faces, sizeof volume->faces);
}

const char *vxs_job_format(vxs_job *job, const char *format, ...)
{
    vxs_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    vxs_text_vformat(&text, format, arguments);
    va_end(arguments);
    const char *string = vxs_text_string(&text);
    const bool is_kept = !text.failed && vxs_arena_keep_string(&job->arena, &string) == VXS_OK;
    vxs_text_free(&text);
    return is_kept ? string : NULL;
}

const vxs_param_info *vxs_job_kernel_param(const vxs_kernel *kernel, const char *name)
{
    const vxs_param_info *param;
    FOR_EACH_PARAM (param, kernel)
        if (strcmp(param->name, name) == 0)
            return param;
    return NULL;
}

job_volume *vxs_job_find_volume(job_volume *volumes, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(volumes[i].desc.label, name) == 0)
            return &volumes[i];
    return NULL;
}

job_scalar *vxs_job_find_scalar(job_scalar *scalars, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(scalars[i].name, name) == 0)
            return &scalars[i];
    return NULL;
}

job_value *vxs_job_find_value(const vxs_job *job, const char *name)
{
    FOR_EACH_VALUE (value, job)
        if (strcmp(value->param->name, name) == 0)
            return value;
    return NULL;
}

vxs_status vxs_job_param_named(const vxs_job *job, const char *name, bool is_volume,
                               const vxs_param_info **out)
{
    VXS_TRY(vxs_job_require_phase(job, is_volume ? 0 : VXS_JOB_STARTED));
    const vxs_param_info *end = job->params + job->param_count;
    if (!name)
        return vxs_fail(VXS_ERR_INVALID, "a name is missing");
    for (*out = job->params; *out < end; ++*out) {
        if (strcmp((*out)->name, name) != 0)
            continue;
        if (((*out)->kind == VXS_PARAM_VOLUME) == is_volume)
            return VXS_OK;
        if (is_volume && (*out)->is_written)
            return vxs_fail(VXS_ERR_INVALID,
                            "'%s' is not a volume but a computed scalar, which `watch` shows",
                            name);
        return vxs_fail(VXS_ERR_INVALID, "'%s' is %s", name,
                        is_volume ? "not a volume; give it a value with `set_scalar`"
                                  : "a volume; load it with `input`");
    }
    vxs_text choices = {0};
    for (const vxs_param_info *param = job->params; param < end; param++)
        if ((param->kind == VXS_PARAM_VOLUME) == is_volume)
            vxs_text_list(&choices, param->name);
    vxs_error_format("the run has no %s '%s'; it has %s", is_volume ? "volume" : "scalar", name,
                     choices.length ? vxs_text_string(&choices) : "none");
    vxs_text_free(&choices);
    return VXS_ERR_INVALID;
}

vxs_status vxs_job_volume_named(const vxs_job *job, const char *name, job_volume **out)
{
    const vxs_param_info *param;
    VXS_TRY(vxs_job_param_named(job, name, true, &param));
    *out = vxs_job_find_volume(job->volumes, job->volume_count, name);
    return VXS_OK;
}

void vxs_job_outdate(vxs_job *job)
{
    for (size_t i = JOB_OUTPUTS; i < job->kernel_count; i++)
        job->output_stencils[i].is_current = false;
}

vxs_status vxs_job_require_phase(const vxs_job *job, uint32_t phase)
{
    if (job && job->phase <= phase)
        return VXS_OK;
    return vxs_fail(VXS_ERR_INVALID, "%s",
                    !job ? "the call needs a job"
                    : job->phase == JOB_FAILED
                        ? "the job has failed, and can only be destroyed"
                        : "the job is checked, so only scalars can change; set its volumes and "
                          "outputs before vxs_job_prepare() or vxs_job_run()");
}

vxs_status vxs_job_greatest(const vxs_job *job, uint32_t *number)
{
    uint32_t complement = ~*number;
    VXS_TRY(vxs_context_reduce_min(job->ctx, &complement));
    *number = ~complement;
    return VXS_OK;
}

bool vxs_job_writes(const vxs_job *job, size_t which, const char *name)
{
    const vxs_param_info *param = vxs_job_kernel_param(job->kernels[which], name);
    return param && param->is_written;
}

bool vxs_job_is_current(const vxs_job *job, const char *name)
{
    for (size_t which = JOB_OUTPUTS; which < job->kernel_count; which++)
        if (vxs_job_writes(job, which, name) && !job->output_stencils[which].is_current)
            return false;
    return true;
}
