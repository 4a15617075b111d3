#include "runtime/kernel/reload.h"

#include <stdlib.h>

#include "runtime/kernel/condition.h"
#include "runtime/kernel/scalars.h"

typedef struct change {
    vxs_module *old, *fresh; // `old` is NULL for a new file.
    bool differs;
} change;

// Replaces `from` in the context's list. A NULL `from` appends, and a NULL `to` removes.
static void exchange(vxs_context *ctx, vxs_module *from, vxs_module *to)
{
    vxs_module **place = &ctx->modules;
    while (*place && *place != from)
        place = &(*place)->next;
    vxs_module *rest = from ? from->next : NULL;
    if (to)
        to->next = rest;
    *place = to ? to : rest;
}

static bool is_stale(const vxs_context *ctx, const vxs_kernel *kernel)
{
    for (size_t s = 0; s < kernel->pipeline.stage_count; s++) {
        const vxs_module *module = kernel->pipeline.stages[s].module;
        if (vxs_module_named(ctx->modules, module->name) != module)
            return true;
    }
    return false;
}

static vxs_status resolve_again(vxs_kernel *kernel, vxs_pipeline *pipeline)
{
    VXS_TRY(vxs_pipeline_resolve(kernel->ctx, kernel->text, &kernel->pipeline, pipeline));
    VXS_TRY(vxs_condition_set(pipeline, kernel->condition));
    return vxs_scalars_fetch(&kernel->pipeline);
}

// Fills in a pipeline for each stale kernel, and leaves the others' empty.
static vxs_status resolve_stale(vxs_context *ctx, vxs_pipeline *pipelines)
{
    for (vxs_kernel *kernel = ctx->kernels; kernel; kernel = kernel->next, pipelines++) {
        const vxs_status status = is_stale(ctx, kernel) ? resolve_again(kernel, pipelines) : VXS_OK;
        if (status != VXS_OK)
            return vxs_fail(status,
                            "the new code does not serve kernel '%s', so the old code stays: %s",
                            kernel->sequence, vxs_last_error());
    }
    return VXS_OK;
}

static vxs_status renew_kernels(vxs_context *ctx)
{
    size_t count = 0;
    for (const vxs_kernel *kernel = ctx->kernels; kernel; kernel = kernel->next)
        count++;
    vxs_pipeline *pipelines = calloc(count + 1, sizeof *pipelines), *pipeline = pipelines;
    if (!pipelines)
        return vxs_fail_memory();
    const vxs_status status = resolve_stale(ctx, pipelines);
    for (vxs_kernel *kernel = ctx->kernels; kernel; kernel = kernel->next, pipeline++) {
        if (status == VXS_OK && pipeline->stages) {
            const vxs_pipeline old = kernel->pipeline;
            vxs_arguments_carry(kernel, pipeline);
            kernel->pipeline = *pipeline;
            *pipeline = old;
        }
        vxs_pipeline_free(pipeline);
    }
    free(pipelines);
    return status;
}

// Destroying a module is safe, because the driver retains the programs of queued launches.
static void commit(const change *c)
{
    if (!c->differs) { // Keep the compiled module, but take the new source: comments may differ.
        const vxs_module_source source = c->old->source;
        c->old->source = c->fresh->source;
        c->fresh->source = source;
    }
    vxs_module_destroy(c->differs ? c->old : c->fresh);
}

static void undo(vxs_context *ctx, const change *c)
{
    if (c->differs)
        exchange(ctx, c->fresh, c->old);
    vxs_module_destroy(c->fresh);
}

vxs_status vxs_modules_install(vxs_context *ctx, vxs_module *fresh, size_t *changed)
{
    size_t count = 0, differing = 0;
    for (const vxs_module *module = fresh; module; module = module->next)
        count++;
    *changed = 0;
    change *changes = calloc(count + 1, sizeof *changes);
    if (!changes) {
        vxs_modules_destroy(&fresh);
        return vxs_fail_memory();
    }
    for (change *c = changes; fresh; c++) {
        *c = (change){.old = vxs_module_named(ctx->modules, fresh->name), .fresh = fresh};
        fresh = fresh->next;
        c->differs = !vxs_module_is_same(c->old, c->fresh);
        differing += c->differs;
        if (c->differs)
            exchange(ctx, c->old, c->fresh);
    }
    const vxs_status status = renew_kernels(ctx);
    for (const change *c = changes; c->fresh; c++) {
        if (status == VXS_OK)
            commit(c);
        else
            undo(ctx, c);
    }
    free(changes);
    *changed = status == VXS_OK ? differing : 0;
    return status;
}
