#include "runtime/load.h"

#include <stdlib.h>
#include <string.h>

static vxs_status install(vxs_context *ctx, vxs_module *module)
{
    vxs_module **place = &ctx->modules;
    while (*place && strcmp((*place)->name, module->name) != 0)
        place = &(*place)->next;
    if (*place)
        return vxs_fail(VXS_ERR_INVALID,
                        "'%s' and '%s' would both qualify their kernels as '%s:'; rename one",
                        (*place)->origin, module->origin, module->name);
    VXS_TRY(vxs_module_check(&ctx->device, module));
    *place = module;
    return VXS_OK;
}

static vxs_status load_text(vxs_context *ctx, const char *path, const char *origin,
                            const vxs_text *source)
{
    vxs_module *module;
    VXS_TRY(vxs_module_create(&ctx->device, path, origin, source, &module));
    const vxs_status status = install(ctx, module);
    if (status != VXS_OK)
        vxs_module_destroy(module);
    return status;
}

static vxs_status load_file(vxs_context *ctx, const char *path)
{
    vxs_text source = {0}, origin = {0};
    vxs_path_resolve(path, &origin);
    vxs_status status =
        origin.failed ? vxs_fail_memory() : vxs_file_read(path, VXS_MAX_SOURCE_BYTES, &source);
    if (status == VXS_OK)
        status = load_text(ctx, path, origin.data, &source);
    vxs_text_free(&source);
    vxs_text_free(&origin);
    return status;
}

static vxs_status load_if_kernel_file(void *ctx, const char *path)
{
    const char *name = vxs_path_name(path);
    if (!name[vxs_stem_length(name)] || vxs_path_kind_of(path) == VXS_PATH_FOLDER)
        return VXS_OK;
    return load_file(ctx, path);
}

static void unload_from(vxs_module **place)
{
    while (*place) {
        vxs_module *module = *place;
        *place = module->next;
        vxs_module_destroy(module);
    }
}

// A folder loads whole or not at all.
static vxs_status load_path(vxs_context *ctx, const char *path)
{
    if (vxs_path_kind_of(path) != VXS_PATH_FOLDER)
        return load_file(ctx, path);
    vxs_module **end = &ctx->modules;
    while (*end)
        end = &(*end)->next;
    const vxs_status status = vxs_folder_visit(path, load_if_kernel_file, ctx);
    if (status != VXS_OK)
        unload_from(end);
    return status;
}

vxs_status vxs_load_path_list(vxs_context *ctx, const char *list)
{
    if (vxs_path_kind_of(list) != VXS_PATH_MISSING) // Its name may contain the separator.
        return load_path(ctx, list);
    char *paths = vxs_string_copy(list);
    vxs_status status = paths ? VXS_OK : vxs_fail_memory();
    for (char *path = paths, *end; path && status == VXS_OK; path = end) {
        if ((end = strchr(path, VXS_PATH_LIST_SEPARATOR)))
            *end++ = '\0';
        if (*path)
            status = load_path(ctx, path);
    }
    free(paths);
    return status;
}

void vxs_unload_all(vxs_context *ctx)
{
    unload_from(&ctx->modules);
    unload_from(&ctx->copier);
}

vxs_status vxs_context_load(vxs_context *ctx, const char *path)
{
    if (!ctx || !path)
        return vxs_fail(VXS_ERR_INVALID, "loading kernels needs ctx and path");
    return VXS_LOCKED(ctx, load_path(ctx, path));
}

vxs_status vxs_context_load_source(vxs_context *ctx, const char *name, const char *source)
{
    if (!ctx || !name || !*vxs_path_name(name) || !source)
        return vxs_fail(VXS_ERR_INVALID, "loading source needs ctx, a name and the source");
    const vxs_text text = {.data = (char *)source, .length = strlen(source)};
    return VXS_LOCKED(ctx, load_text(ctx, name, name, &text));
}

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

static bool is_named(const vxs_function_info *info, const char *file, const char *name)
{
    if (strcmp(info->name, name) != 0)
        return false;
    if (!file || strcmp(info->file, file) == 0)
        return true;
    const size_t length = vxs_stem_length(file);
    return strlen(info->file) == length && memcmp(info->file, file, length) == 0;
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
