// The condition that ends a job.
#include <inttypes.h>
#include <string.h>

#include "job/setup/setup.h"
#include "support/convert.h"
#include "support/text.h"

const char *vxs_job_condition(const vxs_job *job, const char *until)
{
    const vxs_pragma_info *pragma = until ? NULL : vxs_job_pragma(job, "until");
    until = pragma ? pragma->text : until;
    return until && job->kernels[JOB_STEP] && strcmp(until, "none") != 0 ? until : NULL;
}

// Writes the value as its bit pattern, which is exact.
static void add_literal(vxs_text *text, const job_value *value)
{
    const vxs_param_info *param = value->param;
    const vxs_type_info *type = vxs_type_find(param->element_type);
    if (param->components > 1)
        vxs_text_format(text, "((%s%u)(", type->cl_name, param->components);
    for (uint32_t i = 0; i < param->components; i++) {
        uint32_t narrow;
        memcpy(&narrow, (const char *)value->bits + i * sizeof narrow, sizeof narrow);
        const bool is_wide = type->bytes > sizeof narrow;
        vxs_text_format(text, "%sas_%s(0x%" PRIx64 "%s)", i ? ", " : "", type->cl_name,
                        is_wide ? value->bits[i] : narrow, is_wide ? "ul" : "u");
    }
    vxs_text_add(text, param->components > 1 ? "))" : "");
}

// A NaN from `init` would keep the condition false until the step limit, so it is reported now.
static vxs_status note_nan(vxs_job *job, const job_value *value)
{
    const vxs_param_info *param = value->param;
    double numbers[VXS_LENGTH(value->bits)];
    vxs_convert_values(numbers, VXS_FLOAT64, value->bits, param->element_type, param->components);
    for (uint32_t i = 0; param->is_written && job->info.steps && i < param->components; i++)
        if (isnan(numbers[i]) && !job->divergence &&
            !(job->divergence =
                  vxs_job_format(job, "'%s' of the condition is NaN after init", param->name)))
            return vxs_fail_memory();
    return VXS_OK;
}

// The step's kernel knows only its own scalars. Others, such as the first residual in `rr < 1e-20 *
// rr0`, are constant during a run, so their values are substituted into the text.
static vxs_status write_condition(vxs_job *job, vxs_text *text)
{
    for (const char *at = job->info.until; *at;) {
        const size_t length = vxs_word_length(at), start = text->length;
        const bool is_component = at > job->info.until && at[-1] == '.';
        vxs_text_append(text, at, length ? length : 1);
        VXS_TRY(vxs_text_status(text));
        at += length ? length : 1;
        const job_value *value = is_component ? NULL : vxs_job_find_value(job, text->data + start);
        if (!value || vxs_job_kernel_param(job->kernels[JOB_STEP], value->param->name))
            continue;
        if (value->is_derived)
            return vxs_fail(VXS_ERR_INVALID,
                            "only an output stencil computes '%s', and that does not run in each "
                            "step; make it an ordinary stencil",
                            value->param->name);
        VXS_TRY(note_nan(job, value));
        text->length = start;
        add_literal(text, value);
    }
    return vxs_text_status(text);
}

static vxs_status refuse(const vxs_job *job, vxs_status status)
{
    if (status != VXS_ERR_INVALID && status != VXS_ERR_NOT_FOUND && status != VXS_ERR_COMPILE)
        return status;
    if (job->desc.until)
        return vxs_fail(VXS_ERR_INVALID, "`until`: %s", vxs_last_error());
    status = vxs_job_blame_pragma(vxs_job_pragma(job, "until"));
    if (!job->desc.sequence)
        return status;
    return vxs_fail(VXS_ERR_INVALID, "%s; with this `sequence`, give another `until`, or none",
                    vxs_last_error());
}

vxs_status vxs_job_bind_condition(vxs_job *job)
{
    if (!job->info.until)
        return VXS_OK;
    vxs_text text = {0};
    vxs_status status = write_condition(job, &text);
    const char *condition = vxs_text_string(&text);
    if (status == VXS_OK && (!job->condition || strcmp(job->condition, condition) != 0)) {
        status = vxs_kernel_set_until(job->kernels[JOB_STEP], condition);
        const char *message = vxs_last_error(), *quoted = strstr(message, condition);
        if (status == VXS_ERR_COMPILE && quoted) // Quote the text before substitution.
            vxs_error_format("%.*s%s%s", (int)(quoted - message), message, job->info.until,
                             quoted + strlen(condition));
        if (status == VXS_OK && (status = vxs_arena_keep_string(&job->arena, &condition)) == VXS_OK)
            job->condition = condition;
    }
    vxs_text_free(&text);
    return refuse(job, status);
}
