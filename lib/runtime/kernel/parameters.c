// Merges the parameters of a sequence's stages by name.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lang/preprocess/type.h"
#include "runtime/kernel/scalars.h"

vxs_shape_text vxs_param_description(const vxs_param_info *info)
{
    const vxs_type_text type = vxs_vector_name(info->element_type, (int)info->components);
    vxs_shape_text name = {"a volume"};
    if (info->is_array)
        snprintf(name.text, sizeof name.text, "an array volume of %s[%u]",
                 vxs_vector_name(info->element_type, 1).text, info->components);
    else if (info->kind != VXS_PARAM_VOLUME || info->components)
        snprintf(name.text, sizeof name.text, "%s %s",
                 info->kind == VXS_PARAM_VOLUME  ? "a volume of"
                 : info->kind == VXS_PARAM_TABLE ? "a table of"
                 : type.text[0] == 'i'           ? "an"
                                                 : "a",
                 type.text);
    return name;
}

// Leaves `has_default` and `is_written` for the caller to set.
static vxs_param_info describe(const vxs_param *param)
{
    if (param->form == VXS_FORM_TABLE)
        return (vxs_param_info){
            .name = param->name, .kind = VXS_PARAM_TABLE, .element_type = param->type};
    if (param->form == VXS_FORM_SCALAR)
        return (vxs_param_info){.name = param->name,
                                .kind = param->type == VXS_FLOAT32   ? VXS_PARAM_FLOAT
                                        : param->type == VXS_FLOAT64 ? VXS_PARAM_DOUBLE
                                        : param->type == VXS_INT32   ? VXS_PARAM_INT
                                                                     : VXS_PARAM_UINT,
                                .components = (uint32_t)param->components,
                                .is_read = param->is_read,
                                .element_type = param->type};
    const bool any_channels = param->form == VXS_FORM_POINTER && param->components == 1;
    return (vxs_param_info){.name = param->name,
                            .kind = VXS_PARAM_VOLUME,
                            .components = any_channels
                                              ? 0
                                              : (uint32_t)(param->array_length ? param->array_length
                                                                               : param->components),
                            // A plain kernel may leave some voxels as they were.
                            .is_read = param->is_read || param->form != VXS_FORM_FIELD,
                            .is_array = param->array_length != 0,
                            .any_size = param->any_size || param->form != VXS_FORM_FIELD,
                            .is_texture = param->form == VXS_FORM_IMAGE,
                            .type = param->form == VXS_FORM_POINTER ? param->type : VXS_FLOAT32,
                            .element_type = param->type};
}

// The results of a `once` function have an implicit default of 0. A default that another function
// states overrides that.
static vxs_status merge_default(vxs_argument *argument, const vxs_function *function,
                                const vxs_param *param)
{
    static const uint32_t zeros[VXS_VALUE_WORDS];
    argument->info.has_default |= param->has_default;
    if (!param->has_default || (function->is_once && param->is_written &&
                                memcmp(param->default_bits, zeros, sizeof zeros) == 0))
        return VXS_OK;
    if (argument->has_stated_default &&
        memcmp(param->default_bits, argument->bits, sizeof argument->bits) != 0)
        return vxs_fail(
            VXS_ERR_INVALID,
            "%s:%d: '%s' has different defaults in '%s' and '%s'; shared names must agree",
            function->file, function->line, argument->info.name, argument->first_in,
            function->name);
    memcpy(argument->bits, param->default_bits, sizeof argument->bits);
    argument->has_stated_default = true;
    return VXS_OK;
}

static vxs_status merge(vxs_argument *argument, const vxs_function *function,
                        const vxs_param *param)
{
    vxs_param_info *info = &argument->info;
    const vxs_param_info other = describe(param);
    // A plain kernel names the stored type, which stencils may declare as any other.
    const bool is_stored = other.kind == VXS_PARAM_VOLUME && param->form != VXS_FORM_FIELD;
    const bool may_differ = is_stored || argument->is_pointer || info->is_texture;
    if (other.kind != info->kind || other.is_array != info->is_array ||
        (other.element_type != info->element_type && !may_differ) ||
        (other.components && info->components && other.components != info->components))
        return vxs_fail(
            VXS_ERR_INVALID, "%s:%d: '%s' is %s in '%s' but %s in '%s'; shared names must agree",
            function->file, function->line, info->name, vxs_param_description(info).text,
            argument->first_in, vxs_param_description(&other).text, function->name);
    VXS_TRY(merge_default(argument, function, param));

    if (!info->components)
        info->components = other.components;
    if (is_stored)
        info->element_type = info->type = other.type;
    argument->is_pointer |= param->form == VXS_FORM_POINTER;
    info->is_read |= other.is_read && !info->is_written;
    info->any_size &= other.any_size;
    info->is_texture |= other.is_texture;
    return VXS_OK;
}

vxs_argument *vxs_pipeline_find(const vxs_pipeline *pipeline, const char *name)
{
    for (size_t i = 0; i < pipeline->argument_count; i++)
        if (strcmp(pipeline->arguments[i].info.name, name) == 0)
            return &pipeline->arguments[i];
    return NULL;
}

static vxs_status check_renamings(const vxs_function *function, const vxs_renaming *renaming)
{
    for (; renaming; renaming = renaming->next) {
        vxs_text names = {0};
        bool is_param = false;
        for (size_t p = 0; p < function->param_count; p++) {
            is_param |= strcmp(function->params[p].name, renaming->param) == 0;
            vxs_text_list(&names, function->params[p].name);
        }
        if (!is_param)
            vxs_error_format("%s:%d: '%s' has no parameter '%s' to rename; it has %s",
                             function->file, function->line, function->name, renaming->param,
                             names.length ? vxs_text_string(&names) : "none");
        vxs_text_free(&names);
        if (!is_param)
            return VXS_ERR_INVALID;
    }
    return VXS_OK;
}

static const char *name_in_sequence(const vxs_param *param, const vxs_renaming *renaming)
{
    while (renaming && strcmp(renaming->param, param->name) != 0)
        renaming = renaming->next;
    return renaming ? renaming->name : param->name;
}

// A stage reads all its parameters before it writes any.
static vxs_status note_writes(const vxs_stage *stage)
{
    const vxs_function *function = stage->function;
    for (size_t p = 0; p < function->param_count; p++) {
        const vxs_param *param = &function->params[p];
        vxs_argument *argument = stage->arguments[p];
        argument->info.is_written |= param->is_written;
        for (size_t q = 0; q < p; q++)
            if (stage->arguments[q] == argument && param->is_written &&
                function->params[q].is_written)
                return vxs_fail(VXS_ERR_INVALID,
                                "%s:%d: '%s' would write '%s' as both '%s' and '%s'; rename one",
                                function->file, function->line, function->name, argument->info.name,
                                function->params[q].name, param->name);
    }
    return VXS_OK;
}

static vxs_status share_stage(vxs_pipeline *pipeline, vxs_stage *stage,
                              const vxs_renaming *renamings)
{
    const vxs_function *function = stage->function;
    VXS_TRY(check_renamings(function, renamings));
    if (!(stage->params = calloc(function->param_count + 1, sizeof *stage->params)))
        return vxs_fail_memory();
    for (size_t p = 0; p < function->param_count; p++) {
        const vxs_param *param = &function->params[p];
        const char *name = name_in_sequence(param, renamings);
        vxs_param_info *own = &stage->params[p];
        *own = describe(param);
        own->name = name;
        own->path = function->file;
        own->line = (uint32_t)function->line;
        vxs_argument *argument = vxs_pipeline_find(pipeline, name);
        if (!argument) {
            argument = &pipeline->arguments[pipeline->argument_count++];
            *argument = (vxs_argument){.info = *own, .first_in = function->name};
        }
        own->has_default = param->has_default;
        own->is_written = param->is_written;
        VXS_TRY(merge(argument, function, param));
        stage->arguments[p] = argument;
    }
    return note_writes(stage);
}

vxs_status vxs_pipeline_share_arguments(vxs_pipeline *pipeline)
{
    size_t most = 1; // For `stop`.
    for (size_t s = 0; s < pipeline->stage_count; s++)
        most += pipeline->stages[s].function->param_count;
    pipeline->arguments = calloc(most, sizeof *pipeline->arguments);
    if (!pipeline->arguments)
        return vxs_fail_memory();

    pipeline->argument_count = 0;
    const vxs_sequence_item *items = pipeline->sequence.items;
    for (size_t s = 0; s < pipeline->stage_count; s++)
        VXS_TRY(share_stage(pipeline, &pipeline->stages[s], items ? items[s].renamings : NULL));
    VXS_EACH_ARGUMENT (argument, pipeline)
        if (argument->info.kind != VXS_PARAM_VOLUME && !argument->info.is_written)
            argument->info.is_read = false;
    vxs_scalars_lay_out(pipeline);
    return VXS_OK;
}
