// Turns a sequence into stages.
#include <stdlib.h>
#include <string.h>

#include "device/memory.h"
#include "runtime/kernel/condition.h"
#include "runtime/kernel/find.h"
#include "runtime/kernel/scalars.h"
#include "support/checked.h"

void vxs_stage_begin(vxs_stage *stage, const vxs_function *function, uint32_t repeat)
{
    stage->function = function;
    stage->repeat = repeat ? repeat : function->is_stencil ? function->repeat : 1;
    stage->info = (vxs_stage_info){.name = function->name,
                                   .repeat = stage->repeat,
                                   .schedule = function->is_once      ? VXS_SCHEDULE_ONCE
                                               : function->is_stencil ? VXS_SCHEDULE_DIRECT
                                                                      : VXS_SCHEDULE_PLAIN,
                                   .fuse = 1};
    for (int axis = 0; axis < 3; axis++)
        stage->info.reach[axis] =
            function->is_stencil && function->reach_known ? function->reach[axis] : -1;
}

static vxs_status add_stage(vxs_pipeline *pipeline, vxs_module *module,
                            const vxs_function *function, uint32_t repeat)
{
    if (function->unusable)
        return vxs_fail(VXS_ERR_UNSUPPORTED, "%s:%d: kernel '%s' cannot be run: %s", function->file,
                        function->line, function->name, function->unusable);
    vxs_stage *stage = &pipeline->stages[pipeline->stage_count++];
    stage->module = module;
    vxs_stage_begin(stage, function, repeat);
    return VXS_OK;
}

// Multiplies out the groups to count each stage's runs in a step. A group of one stage becomes a
// repeat count of that stage, so that its runs can be fused.
static vxs_status apply_groups(vxs_pipeline *pipeline)
{
    vxs_sequence *sequence = &pipeline->sequence;
    size_t kept = 0;
    for (size_t g = 0; g < sequence->group_count; g++) {
        const vxs_group group = sequence->groups[g];
        for (uint32_t s = group.first; s < group.end; s++) {
            vxs_stage_info *info = &pipeline->stages[s].info;
            if (vxs_mul(info->repeat, group.repeat) > VXS_MAX_REPEAT)
                return vxs_fail(VXS_ERR_TOO_LARGE,
                                "'%s' would run more often in a step than the limit of %d times",
                                info->name, VXS_MAX_REPEAT);
            info->repeat *= group.repeat;
        }
        if (group.end == group.first + 1)
            pipeline->stages[group.first].repeat *= group.repeat;
        else
            sequence->groups[kept++] = group;
    }
    sequence->group_count = kept;
    return VXS_OK;
}

// The stage's function in the reloaded version of its file, or NULL if it is gone.
static const vxs_function *find_successor(vxs_context *ctx, const vxs_stage *stage,
                                          vxs_module **module)
{
    *module = vxs_module_named(ctx->modules, stage->module->name);
    const vxs_function *function = vxs_unit_function((*module)->unit, 0);
    for (size_t i = 1; function && strcmp(function->name, stage->function->name) != 0; i++)
        function = vxs_unit_function((*module)->unit, i);
    return function;
}

// Warns only once for each function, because a caller may create many kernels from it.
static void warn_of_step(const vxs_context *ctx, const vxs_stage *stage)
{
    const vxs_function *function = stage->function;
    bool *has_warned = &vxs_module_logged(stage->module, function)->has_warned_of_step;
    if (!function->uses_step || function->uses_run || stage->info.repeat == 1 || *has_warned)
        return;
    *has_warned = true;
    vxs_log(&ctx->device.logger, VXS_LOG_WARNING,
            "%s:%d: vxs_step stands still during the %u runs of '%s' in each step; %s",
            function->file, function->line, stage->info.repeat, function->name,
            function->is_stencil ? "vxs_run counts them"
                                 : "to count them, run it once a step and take more steps");
}

vxs_status vxs_pipeline_resolve(vxs_context *ctx, const char *text, const vxs_pipeline *before,
                                vxs_pipeline *pipeline)
{
    *pipeline = (vxs_pipeline){.ctx = ctx};
    const vxs_sequence *sequence = &pipeline->sequence;
    VXS_TRY(vxs_sequence_parse(text, &pipeline->sequence));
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
    }
    VXS_TRY(apply_groups(pipeline));
    for (size_t i = 0; i < sequence->count; i++)
        warn_of_step(ctx, &pipeline->stages[i]);
    return vxs_pipeline_share_arguments(pipeline);
}

vxs_status vxs_pipeline_of(vxs_context *ctx, vxs_module *module, const vxs_function *function,
                           vxs_pipeline *pipeline)
{
    *pipeline = (vxs_pipeline){.ctx = ctx, .stages = calloc(1, sizeof *pipeline->stages)};
    if (!pipeline->stages)
        return vxs_fail_memory();
    VXS_TRY(add_stage(pipeline, module, function, 1));
    return vxs_pipeline_share_arguments(pipeline);
}

void vxs_pipeline_drop_plan(vxs_pipeline *pipeline)
{
    vxs_arena_free(&pipeline->plan_memory);
    pipeline->plan = NULL;
}

void vxs_pipeline_free(vxs_pipeline *pipeline)
{
    vxs_condition_set(pipeline, NULL);
    vxs_scalars_discard(pipeline);
    for (vxs_totals_memory *m = pipeline->totals; m < pipeline->totals + VXS_MAX_DEVICES; m++) {
        vxs_memory_release(&m->partials[0].memory);
        vxs_memory_release(&m->partials[1].memory);
        vxs_memory_release(&m->slices.memory);
    }
    for (size_t i = 0; i < pipeline->argument_count; i++)
        vxs_argument_free_table(&pipeline->arguments[i]);
    for (size_t s = 0; s < pipeline->stage_count; s++) {
        vxs_text_free(&pipeline->stages[s].reduction_facts);
        free(pipeline->stages[s].params);
    }
    vxs_sequence_free(&pipeline->sequence);
    free(pipeline->arguments);
    free(pipeline->stages);
    *pipeline = (vxs_pipeline){0};
}
