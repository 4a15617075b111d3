#include "runtime/kernel/load.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/kernel/reload.h"
#include "support/file.h"

// Modules that have been read and checked, but not yet added to the context.
typedef struct batch {
    vxs_context *ctx;
    vxs_module *modules;
} batch;

static vxs_status check_same_file(const vxs_module *namesake, const vxs_module *module)
{
    if (!namesake || strcmp(namesake->source.origin.data, module->source.origin.data) == 0 ||
        strcmp(namesake->source.absolute.data, module->source.absolute.data) == 0)
        return VXS_OK;
    return vxs_fail(VXS_ERR_INVALID,
                    "'%s' and '%s' would both qualify their kernels as '%s:'; rename one",
                    namesake->source.origin.data, module->source.origin.data, module->name);
}

// Checks a new version of a loaded file. A failure is remembered, or a program that reloads every
// frame would compile the same typo again and again.
static vxs_status check_successor(vxs_device *device, vxs_module *loaded, vxs_module *module)
{
    if (vxs_module_is_same(loaded, module))
        return VXS_OK;
    if (loaded->refusal.length &&
        memcmp(&loaded->refused_digest, &module->digest, sizeof module->digest) == 0)
        return vxs_fail(VXS_ERR_COMPILE, "%s", loaded->refusal.data);
    const vxs_status status = vxs_module_check(device, module);
    if (status == VXS_ERR_COMPILE) {
        vxs_text_free(&loaded->refusal);
        vxs_text_add(&loaded->refusal, vxs_last_error());
        loaded->refused_digest = module->digest;
    }
    return status;
}

static vxs_status admit(batch *b, vxs_module *module)
{
    vxs_module *loaded = vxs_module_named(b->ctx->modules, module->name);
    VXS_TRY(vxs_text_status(&module->source.text));
    VXS_TRY(check_same_file(loaded, module));
    VXS_TRY(check_same_file(vxs_module_named(b->modules, module->name), module));
    vxs_device *device = &b->ctx->device;
    return loaded ? check_successor(device, loaded, module) : vxs_module_check(device, module);
}

static vxs_status add_text(batch *b, const char *path, const char *origin, const vxs_text *text,
                           bool keeps_text)
{
    vxs_module *module;
    VXS_TRY(vxs_module_create(&b->ctx->device, path, origin, text, false, &module));
    if (keeps_text)
        vxs_text_append(&module->source.text, text->data, text->length);
    const vxs_status status = admit(b, module);
    if (status != VXS_OK || vxs_module_named(b->modules, module->name)) {
        vxs_module_destroy(module);
        return status;
    }
    if (!vxs_module_is_same(vxs_module_named(b->ctx->modules, module->name), module))
        vxs_module_warn(&b->ctx->device, module);
    vxs_module **end = &b->modules;
    while (*end)
        end = &(*end)->next;
    *end = module;
    return VXS_OK;
}

static vxs_status add_file(batch *b, const char *path)
{
    vxs_text source = {0}, origin = {0};
    vxs_path_resolve(path, &origin);
    vxs_status status =
        origin.failed ? vxs_fail_memory() : vxs_file_read(path, VXS_MAX_SOURCE_BYTES, &source);
    if (status == VXS_OK)
        status = add_text(b, path, origin.data, &source, vxs_path_kind_of(path) != VXS_PATH_FILE);
    vxs_text_free(&source);
    vxs_text_free(&origin);
    return status;
}

static vxs_status add_if_kernel_file(void *b, const char *path)
{
    const char *name = vxs_path_name(path);
    if (!name[vxs_stem_length(name)] || vxs_path_kind_of(path) == VXS_PATH_FOLDER)
        return VXS_OK;
    return add_file(b, path);
}

// Installs the whole batch if `status` is VXS_OK, and otherwise discards it.
static vxs_status conclude(batch *b, vxs_status status)
{
    size_t changed;
    if (status == VXS_OK)
        return vxs_modules_install(b->ctx, b->modules, &changed);
    vxs_modules_destroy(&b->modules);
    return status;
}

static vxs_status load_path(vxs_context *ctx, const char *path)
{
    batch b = {.ctx = ctx};
    return conclude(&b, vxs_path_kind_of(path) == VXS_PATH_FOLDER
                            ? vxs_folder_visit(path, add_if_kernel_file, &b)
                            : add_file(&b, path));
}

static vxs_status load_string(vxs_context *ctx, const char *name, const char *source)
{
    batch b = {.ctx = ctx};
    const vxs_text text = {.data = (char *)source, .length = strlen(source)};
    return conclude(&b, add_text(&b, name, name, &text, true));
}

// A source that was given as a string is parsed again too, because its includes may have changed.
static vxs_status add_again(batch *b, const vxs_module_source *source)
{
    vxs_text now = {0};
    vxs_path_absolute(source->path.data, &now);
    const bool has_moved = strcmp(vxs_text_string(&now), source->absolute.data) != 0;
    const char *path = has_moved ? source->absolute.data : source->path.data;
    vxs_text_free(&now);
    return source->text.data ? add_text(b, path, source->origin.data, &source->text, true)
                             : add_file(b, path);
}

// A file that is missing or does not compile keeps its old code, and does not stop the others from
// reloading. Those are installed together, because they may share a header and a sequence.
static vxs_status reload(vxs_context *ctx, size_t *changed)
{
    batch b = {.ctx = ctx};
    vxs_text faults = {0};
    vxs_status first = VXS_OK;
    for (const vxs_module *module = ctx->modules; module; module = module->next) {
        const vxs_status status = add_again(&b, &module->source);
        if (status != VXS_OK)
            vxs_text_format(&faults, "%s'%s' keeps its old code: %s", faults.length ? "\n" : "",
                            module->name, vxs_last_error());
        first = first == VXS_OK ? status : first;
    }
    const vxs_status installed = vxs_modules_install(ctx, b.modules, changed);
    if (first != VXS_OK)
        vxs_error_format("%s%s%s", vxs_text_string(&faults), installed == VXS_OK ? "" : "\n",
                         installed == VXS_OK ? "" : vxs_last_error());
    vxs_text_free(&faults);
    return first == VXS_OK ? installed : first;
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
    for (vxs_module *module = ctx->modules; module; module = module->next)
        vxs_module_save(module);
    vxs_modules_destroy(&ctx->modules);
}

vxs_status vxs_context_load(vxs_context *ctx, const char *path)
{
    if (!ctx || !path)
        return vxs_fail(VXS_ERR_INVALID, "loading kernels needs ctx and path");
    return VXS_LOCKED(ctx, load_path(ctx, path));
}

vxs_status vxs_context_load_source(vxs_context *ctx, const char *name, const char *source)
{
    if (!ctx || !name || !*vxs_path_program_name(name) || !source)
        return vxs_fail(VXS_ERR_INVALID, "loading source needs ctx, a name and the source");
    return VXS_LOCKED(ctx, load_string(ctx, name, source));
}

vxs_status vxs_context_reload(vxs_context *ctx, size_t *changed)
{
    size_t unwanted;
    changed = changed ? changed : &unwanted;
    *changed = 0;
    if (!ctx)
        return vxs_fail(VXS_ERR_INVALID, "reloading needs a context");
    return VXS_LOCKED(ctx, reload(ctx, changed));
}
