#include "runtime/kernel/find.h"

#include <string.h>

#include "runtime/kernel/kernel.h"
#include "support/file.h"

const vxs_function_info *vxs_context_function(vxs_context *ctx, size_t index)
{
    if (!ctx)
        return NULL;
    vxs_mutex_lock(ctx->mutex);
    const vxs_module *module = ctx->modules;
    for (; module && index >= module->function_count; module = module->next)
        index -= module->function_count;
    const vxs_function_info *info = module ? &module->infos[index] : NULL;
    vxs_mutex_unlock(ctx->mutex);
    return info;
}

static bool is_stem_of(const char *stem, const char *file_name)
{
    const size_t length = vxs_stem_length(file_name);
    return strlen(stem) == length && memcmp(stem, file_name, length) == 0;
}

// Returns the list link that points to the file's module. It points to NULL if there is none.
static vxs_module **find_file(vxs_context *ctx, const char *file)
{
    vxs_module **place = &ctx->modules;
    while (*place && !is_stem_of((*place)->name, vxs_path_program_name(file)))
        place = &(*place)->next;
    return place;
}

vxs_status vxs_module_detach(vxs_context *ctx, const char *file, vxs_module **out)
{
    vxs_module **place = find_file(ctx, file), *module = *place;
    if (!module)
        return vxs_fail(VXS_ERR_NOT_FOUND, "'%s' is not loaded", file);
    for (const vxs_kernel *kernel = ctx->kernels; kernel; kernel = kernel->next)
        for (size_t s = 0; s < kernel->pipeline.stage_count; s++)
            if (kernel->pipeline.stages[s].module == module)
                return vxs_fail(VXS_ERR_INVALID, "kernel '%s' uses '%s'; destroy it first",
                                kernel->sequence, file);
    *place = module->next;
    *out = module;
    return VXS_OK;
}

const vxs_source_file_info *vxs_context_source_file(vxs_context *ctx, const char *file,
                                                    size_t index)
{
    if (!ctx || !file)
        return NULL;
    vxs_mutex_lock(ctx->mutex);
    const vxs_module *module = *find_file(ctx, file);
    const vxs_source_file *found = module ? module->source.files : NULL;
    for (; found && index > 0; index--)
        found = found->next;
    vxs_mutex_unlock(ctx->mutex);
    return found ? &found->info : NULL;
}

const vxs_pragma_info *vxs_context_pragma(vxs_context *ctx, const char *file, size_t index)
{
    if (!ctx || !file)
        return NULL;
    vxs_mutex_lock(ctx->mutex);
    const vxs_module *module = *find_file(ctx, file);
    const vxs_pragma_info *info = module ? vxs_unit_pragma(module->unit, index) : NULL;
    vxs_mutex_unlock(ctx->mutex);
    return info;
}

static bool is_named(const vxs_function_info *info, const char *file, const char *name)
{
    return strcmp(info->name, name) == 0 &&
           (!file || strcmp(info->file, file) == 0 || is_stem_of(info->file, file));
}

static vxs_status refuse_name(vxs_context *ctx, const char *file, const char *name, bool ambiguous)
{
    vxs_text choices = {0};
    const vxs_function_info *info;
    for (size_t i = 0; (info = vxs_context_function(ctx, i)); i++)
        if (!ambiguous || is_named(info, file, name))
            vxs_text_format(&choices, "%s%s:%s", choices.length ? ", " : "", info->file,
                            info->name);
    if (ambiguous)
        vxs_error_format("'%s' is ambiguous; choose from %s", name, vxs_text_string(&choices));
    else
        vxs_error_format("no stencil or kernel is named '%s%s%s'; %s%s", file ? file : "",
                         file ? ":" : "", name, choices.length ? "choose from " : "none is loaded",
                         vxs_text_string(&choices));
    vxs_text_free(&choices);
    return ambiguous ? VXS_ERR_INVALID : VXS_ERR_NOT_FOUND;
}

vxs_status vxs_find_function(vxs_context *ctx, const char *file, const char *name,
                             vxs_module **module, const vxs_function **function)
{
    size_t found = 0;
    for (vxs_module *candidate = ctx->modules; candidate; candidate = candidate->next)
        for (size_t i = 0; i < candidate->function_count; i++)
            if (is_named(&candidate->infos[i], file, name)) {
                *module = candidate;
                *function = vxs_unit_function(candidate->unit, i);
                found++;
            }
    return found == 1 ? VXS_OK : refuse_name(ctx, file, name, found > 1);
}
