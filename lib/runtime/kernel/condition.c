#include "runtime/kernel/condition.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lang/preprocess/type.h"
#include "support/checked.h"
#include "support/convert.h"

static bool is_scalar(const vxs_argument *argument)
{
    return argument->info.kind != VXS_PARAM_VOLUME && argument->info.kind != VXS_PARAM_TABLE;
}

static bool may_turn_nan(const vxs_argument *argument)
{
    return vxs_argument_is_computed(argument) &&
           vxs_type_find(argument->info.element_type)->kind == 'f';
}

// Whether `text` has `name` as a whole word. The component in "v.x" does not count.
static bool has_name(const char *text, const char *name)
{
    for (const char *at = text; (at = strstr(at, name)); at += vxs_max(1, vxs_word_length(at))) {
        const bool starts_word = at == text || (at[-1] != '.' && !vxs_word_length(at - 1));
        if (starts_word && !vxs_word_length(at + strlen(name)))
            return true;
    }
    return false;
}

// A condition that names no variable, such as a bare tolerance, would hold at once or never.
static bool has_variable(const vxs_pipeline *pipeline, const char *text)
{
    VXS_EACH_ARGUMENT (argument, pipeline)
        if (is_scalar(argument) && has_name(text, argument->info.name))
            return true;
    return has_name(text, "vxs_step");
}

static vxs_status write_function(vxs_pipeline *pipeline, const char *text, vxs_stage *stage,
                                 vxs_text *out)
{
    // Lengthen the parameter's name until it clashes with no name of the user's.
    vxs_text stop = {0};
    vxs_text_add(&stop, "stop");
    while (!stop.failed && (vxs_pipeline_find(pipeline, stop.data) || strstr(text, stop.data)))
        vxs_text_add(&stop, "_");

    size_t count = 0;
    stage->arguments[count++] = pipeline->stop;
    vxs_text_format(out, "once until(out uint2 %s", vxs_text_string(&stop));
    vxs_text nans = {0};
    VXS_EACH_ARGUMENT (argument, pipeline) {
        const vxs_param_info *info = &argument->info;
        if (!may_turn_nan(argument) && !(is_scalar(argument) && has_name(text, info->name)))
            continue;
        if (count < VXS_MAX_PARAMS)
            stage->arguments[count] = argument;
        count++;
        vxs_text_format(out, ", const %s %s",
                        vxs_vector_name(info->element_type, (int)info->components).text,
                        info->name);
        // Spell out the components, because a scalar called `any` would hide that function.
        for (uint32_t i = 0; may_turn_nan(argument) && i < info->components; i++)
            if (info->components > 1)
                vxs_text_format(&nans, " || %s.s%x != %s.s%x", info->name, i, info->name, i);
            else
                vxs_text_format(&nans, " || %s != %s", info->name, info->name);
    }
    vxs_text_format(out, ")\n{\n    %s.y = vxs_step;\n    if (0%s) %s.x = %d; else if (\n",
                    vxs_text_string(&stop), vxs_text_string(&nans), vxs_text_string(&stop),
                    VXS_STOPS_AT_NAN);
    vxs_text_format(out, "#line 1\n%s\n) %s.x = %d;\n}\n", text, vxs_text_string(&stop),
                    VXS_STOPS_CONVERGED);
    out->failed |= stop.failed || nans.failed;
    vxs_text_free(&nans);
    vxs_text_free(&stop);
    if (count > VXS_MAX_PARAMS)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "a condition checks every computed scalar for NaN, so it needs %zu "
                        "scalars, and the limit is %d; merge some into vectors",
                        count - 1, VXS_MAX_PARAMS - 1);
    return vxs_text_status(out);
}

// Any other text could break out of the parentheses of the generated `if`.
static bool is_one_expression(const char *text)
{
    int depth = 0;
    for (const char *at = text; *at && depth >= 0; at++) {
        depth += (*at == '(') - (*at == ')');
        if (strchr(";{}#\\", *at) || (*at == ',' && depth == 0))
            return false;
    }
    return depth == 0;
}

static vxs_status refuse(const vxs_pipeline *pipeline, const char *text, const char *cause)
{
    vxs_text names = {0};
    VXS_EACH_ARGUMENT (argument, pipeline)
        if (is_scalar(argument))
            vxs_text_list(&names, argument->info.name);
    vxs_error_format(
        "the condition \"%s\" must be one expression, such as \"rr < 1e-16\", of "
        "vxs_step%s%s%s%s",
        text, names.length ? " and the scalars " : " alone, since the sequence has no scalars",
        vxs_text_string(&names), *cause ? ": " : "", cause);
    vxs_text_free(&names);
    return VXS_ERR_COMPILE;
}

static vxs_status compile(vxs_pipeline *pipeline, const char *text, vxs_stage *stage)
{
    if (!is_one_expression(text))
        return refuse(pipeline, text, "");
    if (strchr(text, '^')) // `rr < 10^-6` would compile, and always hold.
        return refuse(pipeline, text, "^ is not a power in C, so write 1e-6 or pow()");
    if (strpbrk(text, "'\"")) // A string literal would always hold too.
        return refuse(pipeline, text, "leave out the quotes, which only a shell needs");
    if (!has_variable(pipeline, text))
        return refuse(pipeline, text, "it uses none of these names");
    vxs_device *device = &pipeline->ctx->device;
    vxs_text source = {0};
    vxs_status status = write_function(pipeline, text, stage, &source);
    // Compile it as a built-in module, so that fast maths cannot remove the tests for NaN.
    if (status == VXS_OK)
        status = vxs_module_create(device, "until", "until", &source, true, &stage->module);
    if (status == VXS_OK)
        status = vxs_module_check(device, stage->module);
    if (status == VXS_OK)
        vxs_stage_begin(stage, vxs_unit_function(stage->module->unit, 0), 1);
    vxs_text_free(&source);
    return status == VXS_ERR_COMPILE ? refuse(pipeline, text, vxs_last_error()) : status;
}

vxs_status vxs_condition_set(vxs_pipeline *pipeline, const char *text)
{
    vxs_stage stage = {0};
    const vxs_status status = text ? compile(pipeline, text, &stage) : VXS_OK;
    if (status != VXS_OK) {
        vxs_module_destroy(stage.module);
        return status;
    }

    vxs_module *old = pipeline->condition.module;
    for (size_t d = 0; old && d < pipeline->ctx->device_count; d++)
        vxs_queue_wait(&pipeline->ctx->devices[d]->queue);
    if (old)
        vxs_module_save(old);
    vxs_module_destroy(old);
    pipeline->condition = stage;
    vxs_pipeline_drop_plan(pipeline);
    return VXS_OK;
}

vxs_status vxs_condition_fail_nan(const vxs_pipeline *pipeline)
{
    vxs_text names = {0};
    VXS_EACH_ARGUMENT (argument, pipeline) {
        const uint32_t count = may_turn_nan(argument) ? argument->info.components : 0;
        double values[VXS_MAX_COMPONENTS];
        bool has_nan = false;
        vxs_convert_values(values, VXS_FLOAT64, argument->bits, argument->info.element_type, count);
        for (uint32_t i = 0; i < count; i++)
            has_nan |= isnan(values[i]);
        if (has_nan)
            vxs_text_format(&names, "%s'%s'", names.length ? ", " : "", argument->info.name);
    }
    vxs_error_format("%s turned NaN in step %u, so the condition was not tested",
                     vxs_text_string(&names), pipeline->stop->bits[1] + 1);
    vxs_text_free(&names);
    return VXS_ERR_DIVERGED;
}

static vxs_status set_until(vxs_kernel *kernel, const char *condition)
{
    char *copy = condition ? vxs_string_copy(condition) : NULL;
    const vxs_status status =
        condition && !copy ? vxs_fail_memory() : vxs_condition_set(&kernel->pipeline, condition);
    free(status == VXS_OK ? kernel->condition : copy);
    if (status == VXS_OK) {
        kernel->condition = copy;
        kernel->has_converged = false;
    }
    return status;
}

vxs_status vxs_kernel_set_until(vxs_kernel *kernel, const char *condition)
{
    if (!kernel)
        return vxs_fail(VXS_ERR_INVALID, "setting a condition needs a kernel");
    return VXS_LOCKED(kernel->ctx, set_until(kernel, condition));
}

uint32_t vxs_kernel_has_converged(const vxs_kernel *kernel)
{
    return kernel && kernel->has_converged;
}
