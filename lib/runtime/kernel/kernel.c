#include "runtime/kernel/kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/desc.h"

enum { MAX_FUSE = 8 };

// Shortens a long sequence for messages. A multigrid cycle would otherwise fill the screen before
// the message got to its cause.
static const char *abbreviate(vxs_kernel *kernel, const char *sequence)
{
    int length = (int)(sizeof kernel->abbreviation - sizeof ", ...");
    if (strlen(sequence) < sizeof kernel->abbreviation)
        return kernel->text;
    while (length > 0 && sequence[length] != ',')
        length--;
    snprintf(kernel->abbreviation, sizeof kernel->abbreviation, "%.*s, ...", length, sequence);
    return length ? kernel->abbreviation : kernel->text;
}

static vxs_status create_kernel(vxs_context *ctx, const char *sequence, vxs_kernel **out)
{
    vxs_kernel *kernel = malloc(sizeof *kernel);
    if (!kernel)
        return vxs_fail_memory();
    *kernel = (vxs_kernel){.ctx = ctx, .next = ctx->kernels, .text = vxs_string_copy(sequence)};
    ctx->kernels = kernel;
    kernel->sequence = abbreviate(kernel, sequence);
    const vxs_status status = kernel->text
                                  ? vxs_pipeline_resolve(ctx, sequence, NULL, &kernel->pipeline)
                                  : vxs_fail_memory();
    if (status == VXS_OK)
        *out = kernel;
    else
        vxs_kernel_destroy(kernel);
    return status;
}

vxs_status vxs_kernel_create(vxs_context *ctx, const char *sequence, vxs_kernel **out)
{
    if (out)
        *out = NULL;
    if (!ctx || !sequence || !out)
        return vxs_fail(VXS_ERR_INVALID, "creating a kernel needs ctx, a name and out");
    return VXS_LOCKED(ctx, create_kernel(ctx, sequence, out));
}

void vxs_kernel_destroy(vxs_kernel *kernel)
{
    if (!kernel)
        return;
    vxs_context *ctx = kernel->ctx;
    vxs_mutex_lock(ctx->mutex);
    vxs_kernel **place = &ctx->kernels;
    while (*place != kernel)
        place = &(*place)->next;
    *place = kernel->next;
    vxs_pipeline_free(&kernel->pipeline);
    if (kernel->points)
        kernel->free_points(kernel->points);
    free(kernel->condition);
    free(kernel->text);
    free(kernel);
    vxs_mutex_unlock(ctx->mutex);
}

void vxs_kernels_unbind(vxs_context *ctx, const vxs_volume *vol)
{
    for (vxs_kernel *kernel = ctx->kernels; kernel; kernel = kernel->next)
        for (size_t i = 0; i < kernel->pipeline.argument_count; i++) {
            vxs_argument *argument = &kernel->pipeline.arguments[i];
            if (argument->volume == vol) {
                argument->volume = NULL;
                argument->is_set = false;
            }
        }
}

const vxs_param_info *vxs_kernel_param(const vxs_kernel *kernel, size_t index)
{
    if (!kernel)
        return NULL;
    vxs_mutex_lock(kernel->ctx->mutex); // Another thread may be reloading.
    const vxs_pipeline *pipeline = &kernel->pipeline;
    const vxs_param_info *info =
        index < pipeline->argument_count ? &pipeline->arguments[index].info : NULL;
    vxs_mutex_unlock(kernel->ctx->mutex);
    return info;
}

const vxs_stage_info *vxs_kernel_stage(const vxs_kernel *kernel, size_t index)
{
    if (!kernel)
        return NULL;
    vxs_mutex_lock(kernel->ctx->mutex);
    const vxs_pipeline *pipeline = &kernel->pipeline;
    const vxs_stage_info *info =
        index < pipeline->stage_count ? &pipeline->stages[index].info : NULL;
    vxs_mutex_unlock(kernel->ctx->mutex);
    return info;
}

const vxs_param_info *vxs_kernel_stage_param(const vxs_kernel *kernel, size_t stage, size_t index)
{
    if (!kernel)
        return NULL;
    vxs_mutex_lock(kernel->ctx->mutex);
    const vxs_pipeline *pipeline = &kernel->pipeline;
    const vxs_stage *own = stage < pipeline->stage_count ? &pipeline->stages[stage] : NULL;
    const vxs_param_info *info =
        own && index < own->function->param_count ? &own->params[index] : NULL;
    vxs_mutex_unlock(kernel->ctx->mutex);
    return info;
}

uint32_t vxs_kernel_step(const vxs_kernel *kernel)
{
    return kernel ? kernel->step : 0;
}

vxs_status vxs_kernel_set_step(vxs_kernel *kernel, uint32_t step)
{
    if (!kernel)
        return vxs_fail(VXS_ERR_INVALID, "setting the step needs a kernel");
    kernel->step = step;
    return VXS_OK;
}

vxs_status vxs_kernel_configure(vxs_kernel *kernel, const vxs_kernel_desc *desc)
{
    if (!kernel)
        return vxs_fail(VXS_ERR_INVALID, "configuring needs a kernel");
    vxs_kernel_desc options;
    VXS_TRY(vxs_desc_copy(desc, "vxs_kernel_desc", &options, sizeof options));
    if (options.schedule >= VXS_SCHEDULE_PLAIN)
        return vxs_fail(VXS_ERR_INVALID, "schedule %u is not auto, direct, vector or rows",
                        options.schedule);
    if (options.fuse > MAX_FUSE)
        return vxs_fail(VXS_ERR_INVALID, "fuse is %u, and the limit is %d", options.fuse, MAX_FUSE);
    if (options.tune > VXS_TUNE_THOROUGH)
        return vxs_fail(VXS_ERR_INVALID, "tune %u is not auto, off or thorough", options.tune);
    if (options.unused)
        return vxs_fail(VXS_ERR_INVALID, "vxs_kernel_desc.unused must be zero");
    for (int axis = 0; axis < 3; axis++)
        if (options.grid[axis] > VXS_MAX_AXIS)
            return vxs_fail(VXS_ERR_TOO_LARGE, "the grid is %u long in %c, and the limit is %d",
                            options.grid[axis], 'x' + axis, VXS_MAX_AXIS);
    kernel->options = options;
    return VXS_OK;
}
