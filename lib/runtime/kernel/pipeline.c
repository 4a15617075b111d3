// Turns a sequence into stages, and merges their parameters by name.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/memory.h"
#include "lang/analyse/sequence.h"
#include "lang/preprocess/type.h"
#include "runtime/kernel/kernel.h"
#include "runtime/kernel/load.h"

vxs_shape_text vxs_param_description(const vxs_param_info *info)
{
    const vxs_type_text type = vxs_vector_name(info->element_type, (int)info->components);
    vxs_shape_text name = {"a volume"};
    if (info->kind != VXS_PARAM_VOLUME || info->components)
        snprintf(name.text, sizeof name.text, "%s %s",
                 info->kind == VXS_PARAM_VOLUME  ? "a volume of"
                 : info->kind == VXS_PARAM_TABLE ? "a table of"
                 : type.text[0] == 'i'           ? "an"
                                                 : "a",
                 type.text);
    return name;
}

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
                                .has_default = param->has_default,
                                .element_type = param->type};
    const bool any_channels = param->form == VXS_FORM_POINTER && param->components == 1;
    return (vxs_param_info){.name = param->name,
                            .kind = VXS_PARAM_VOLUME,
                            .components = any_channels ? 0 : (uint32_t)param->components,
                            // A plain kernel may leave some voxels as they were.
                            .is_read = param->is_read || param->form != VXS_FORM_FIELD,
                            .is_written = param->is_written,
                            .any_size = param->any_size || param->form != VXS_FORM_FIELD,
                            .is_texture = param->form == VXS_FORM_IMAGE,
                            .type = param->form == VXS_FORM_POINTER ? param->type : VXS_FLOAT32,
                            .element_type = param->type};
}

static vxs_status merge(vxs_argument *argument, const vxs_function *function,
                        const vxs_param *param)
{
    vxs_param_info *info = &argument->info;
    const vxs_param_info other = describe(param);
    // A plain kernel names the stored type, which stencils may declare as any other.
    const bool is_stored = other.kind == VXS_PARAM_VOLUME && param->form != VXS_FORM_FIELD;
    const bool may_differ = is_stored || argument->is_pointer || info->is_texture;
    if (other.kind != info->kind || (other.element_type != info->element_type && !may_differ) ||
        (other.components && info->components && other.components != info->components))
        return vxs_fail(VXS_ERR_INVALID,
                        "'%s' is %s in '%s' but %s in '%s'; shared names must agree", info->name,
                        vxs_param_description(info).text, argument->first_in,
                        vxs_param_description(&other).text, function->name);
    if (param->has_default && info->has_default &&
        memcmp(param->default_bits, argument->bits, sizeof argument->bits) != 0)
        return vxs_fail(VXS_ERR_INVALID,
                        "'%s' has different defaults in '%s' and '%s'; shared names must agree",
                        info->name, argument->first_in, function->name);

    if (param->has_default) {
        memcpy(argument->bits, param->default_bits, sizeof argument->bits);
        info->has_default = true;
    }
    if (!info->components)
        info->components = other.components;
    if (is_stored)
        info->element_type = info->type = other.type;
    argument->is_pointer |= param->form == VXS_FORM_POINTER;
    info->is_read |= other.is_read && !info->is_written;
    info->is_written |= other.is_written;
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

static vxs_status share_arguments(vxs_pipeline *pipeline)
{
    size_t most = 1;
    pipeline->argument_count = 0;
    for (size_t s = 0; s < pipeline->stage_count; s++)
        most += pipeline->stages[s].function->param_count;
    pipeline->arguments = calloc(most, sizeof *pipeline->arguments);
    if (!pipeline->arguments)
        return vxs_fail_memory();

    for (size_t s = 0; s < pipeline->stage_count; s++) {
        vxs_stage *stage = &pipeline->stages[s];
        const vxs_function *function = stage->function;
        for (size_t p = 0; p < function->param_count; p++) {
            const vxs_param *param = &function->params[p];
            vxs_argument *argument = vxs_pipeline_find(pipeline, param->name);
            if (!argument) {
                argument = &pipeline->arguments[pipeline->argument_count++];
                *argument = (vxs_argument){.info = describe(param), .first_in = function->name};
                memcpy(argument->bits, param->default_bits, sizeof argument->bits);
            }
            VXS_TRY(merge(argument, function, param));
            stage->arguments[p] = argument;
        }
    }
    return VXS_OK;
}

static vxs_status add_stage(vxs_pipeline *pipeline, vxs_module *module,
                            const vxs_function *function, uint32_t repeat)
{
    if (function->unusable)
        return vxs_fail(VXS_ERR_UNSUPPORTED, "%s:%d: kernel '%s' cannot be run: %s", function->file,
                        function->line, function->name, function->unusable);
    vxs_stage *stage = &pipeline->stages[pipeline->stage_count++];
    stage->module = module;
    stage->function = function;
    stage->info = (vxs_stage_info){.name = function->name,
                                   .repeat = repeat                 ? repeat
                                             : function->is_stencil ? function->repeat
                                                                    : 1,
                                   .schedule = function->is_stencil ? VXS_SCHEDULE_DIRECT
                                                                    : VXS_SCHEDULE_PLAIN,
                                   .fuse = 1};
    for (int axis = 0; axis < 3; axis++)
        stage->info.reach[axis] =
            function->is_stencil && function->reach_known ? function->reach[axis] : -1;
    return VXS_OK;
}

// The stage's function as its file now has it, or NULL.
static const vxs_function *find_successor(vxs_context *ctx, const vxs_stage *stage,
                                          vxs_module **module)
{
    *module = vxs_module_named(ctx->modules, stage->module->name);
    const vxs_function *function = vxs_unit_function((*module)->unit, 0);
    for (size_t i = 1; function && strcmp(function->name, stage->function->name) != 0; i++)
        function = vxs_unit_function((*module)->unit, i);
    return function;
}

// Once for each function, as a caller may make many kernels of it.
static void warn_of_step(const vxs_context *ctx, const vxs_stage *stage)
{
    const vxs_function *function = stage->function;
    bool *has_warned =
        &stage->module->has_warned_of_step[function - vxs_unit_function(stage->module->unit, 0)];
    if (!function->uses_step || stage->info.repeat == 1 || *has_warned)
        return;
    *has_warned = true;
    vxs_log(&ctx->device.logger, VXS_LOG_WARNING,
            "%s:%d: vxs_step stands still during the %u runs of '%s' in each step; if it is to "
            "count them, run '%s' once a step and take more steps",
            function->file, function->line, stage->info.repeat, function->name, function->name);
}

static vxs_status add_stages(vxs_context *ctx, const vxs_sequence *sequence,
                             const vxs_pipeline *before, vxs_pipeline *pipeline)
{
    pipeline->stages = calloc(sequence->count, sizeof *pipeline->stages);
    if (!pipeline->stages)
        return vxs_fail_memory();
    for (size_t i = 0; i < sequence->count; i++) {
        const vxs_sequence_item *item = &sequence->items[i];
        vxs_module *module;
        const vxs_function *function =
            before ? find_successor(ctx, &before->stages[i], &module) : NULL;
        if (!function)
            VXS_TRY(vxs_find_function(ctx, item->file, item->name, &module, &function));
        VXS_TRY(add_stage(pipeline, module, function, item->repeat));
        warn_of_step(ctx, &pipeline->stages[i]);
    }
    return share_arguments(pipeline);
}

vxs_status vxs_pipeline_resolve(vxs_context *ctx, const char *text, const vxs_pipeline *before,
                                vxs_pipeline *pipeline)
{
    *pipeline = (vxs_pipeline){0};
    vxs_sequence sequence;
    VXS_TRY(vxs_sequence_parse(text, &sequence));
    const vxs_status status = add_stages(ctx, &sequence, before, pipeline);
    vxs_sequence_free(&sequence);
    return status;
}

vxs_status vxs_pipeline_of(vxs_module *module, const vxs_function *function, vxs_pipeline *pipeline)
{
    *pipeline = (vxs_pipeline){.stages = calloc(1, sizeof *pipeline->stages)};
    if (!pipeline->stages)
        return vxs_fail_memory();
    VXS_TRY(add_stage(pipeline, module, function, 1));
    return share_arguments(pipeline);
}

void vxs_pipeline_free(vxs_pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->argument_count; i++)
        vxs_argument_free_table(&pipeline->arguments[i]);
    vxs_arena_free(&pipeline->plan_memory);
    free(pipeline->arguments);
    free(pipeline->stages);
    *pipeline = (vxs_pipeline){0};
}
