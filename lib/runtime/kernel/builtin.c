#include "runtime/kernel/builtin.h"

#include <stdlib.h>
#include <string.h>

#include "embedded_cl.h"

enum { MOST_BUILTINS = 96 }; // The size of the cache. Each new `expr:` text takes an entry.
enum { MOST_ENTRIES = 16 };

typedef struct vxs_builtin {
    struct vxs_builtin *next;
    const char *file, *stencil;
    vxs_module *module; // For a stencil: this and `kernel`.
    vxs_kernel kernel;
    vxs_device *device; // For a generated program: this, `program` and `entries`.
    vxs_program program;
    struct named_entry {
        const char *name; // NULL past the last.
        vxs_entry entry;
    } entries[MOST_ENTRIES];
    char preamble[];
} vxs_builtin;

static void remove_at(vxs_builtin **place)
{
    vxs_builtin *builtin = *place;
    *place = builtin->next;
    vxs_pipeline_free(&builtin->kernel.pipeline);
    vxs_module_destroy(builtin->module);
    for (size_t i = 0; i < MOST_ENTRIES; i++)
        vxs_entry_release(&builtin->entries[i].entry);
    vxs_program_release(&builtin->program);
    free(builtin);
}

// Moves the entry to the front of the list, so that the last is the least recently used. A new
// entry is empty, and the caller must build or remove it. Returns NULL if memory runs out.
static vxs_builtin *find_or_add(vxs_context *ctx, vxs_device *device, const char *file,
                                const char *preamble, const char *stencil)
{
    vxs_builtin **place = &ctx->builtins, *builtin;
    for (int count = 1; (builtin = *place); count++) {
        if (builtin->file == file && builtin->device == device &&
            strcmp(builtin->stencil, stencil) == 0 && strcmp(builtin->preamble, preamble) == 0)
            break;
        if (count == MOST_BUILTINS)
            remove_at(place);
        else
            place = &builtin->next;
    }
    const size_t bytes = strlen(preamble) + 1;
    if (builtin) {
        *place = builtin->next;
    } else if ((builtin = malloc(sizeof *builtin + bytes))) {
        *builtin = (vxs_builtin){.file = file, .stencil = stencil, .device = device};
        memcpy(builtin->preamble, preamble, bytes);
    } else {
        return NULL;
    }
    builtin->next = ctx->builtins;
    return ctx->builtins = builtin;
}

static vxs_status read_stencil(vxs_context *ctx, vxs_builtin *builtin)
{
    vxs_text source = {0};
    vxs_text_format(&source, "%s\n%s%s", builtin->preamble, vxs_cl_element, builtin->file);
    vxs_status status = vxs_text_status(&source);
    if (status == VXS_OK)
        status =
            vxs_module_create(&ctx->device, "voxslab", "voxslab", &source, true, &builtin->module);
    vxs_text_free(&source);
    VXS_TRY(status);

    builtin->kernel.ctx = ctx;
    builtin->kernel.sequence = builtin->stencil;
    const vxs_function *function;
    for (size_t i = 0; (function = vxs_unit_function(builtin->module->unit, i)); i++)
        if (strcmp(function->name, builtin->stencil) == 0)
            return vxs_pipeline_of(ctx, builtin->module, function, &builtin->kernel.pipeline);
    return vxs_fail(VXS_ERR_NOT_FOUND, "there is no built-in stencil '%s'", builtin->stencil);
}

vxs_status vxs_builtin_kernel(vxs_context *ctx, const char *file, uint32_t element,
                              uint32_t channels, const char *preamble, const char *stencil,
                              vxs_kernel **out)
{
    vxs_text macros = {0};
    const vxs_type_info *row = vxs_type_find(element);
    vxs_text_format(&macros,
                    "#define CHANNELS %u\n#define ELEMENT %s\n#define ELEMENT_BYTES %u\n"
                    "#define IS_REAL %d\n#define IS_SIGNED %d\n%s",
                    channels, row->cl_name, row->bytes, row->kind == 'f', row->kind != 'u',
                    preamble);
    vxs_builtin *builtin =
        macros.failed ? NULL : find_or_add(ctx, NULL, file, macros.data, stencil);
    vxs_text_free(&macros);
    if (!builtin)
        return vxs_fail_memory();
    *out = &builtin->kernel;
    const vxs_status status = builtin->module ? VXS_OK : read_stencil(ctx, builtin);
    if (status != VXS_OK)
        remove_at(&ctx->builtins);
    return status;
}

static vxs_status build_program(vxs_device *device, const vxs_text *source, vxs_builtin *builtin)
{
    VXS_TRY(vxs_text_status(source));
    vxs_text log = {0};
    const vxs_status status =
        vxs_program_build(device, source->data, false, &builtin->program, &log);
    if (status == VXS_ERR_COMPILE)
        vxs_error_format("a built-in program does not compile:\n%s", vxs_text_string(&log));
    vxs_text_free(&log);
    VXS_TRY(status);
    if (!device->facts.quirks.late_binaries)
        vxs_program_save(device, &builtin->program);
    return VXS_OK;
}

vxs_status vxs_builtin_named_entry(vxs_context *ctx, vxs_device *device, const char *file,
                                   const char *key, vxs_program_writer *write, const void *user,
                                   const char *name, vxs_entry **out)
{
    vxs_builtin *builtin = find_or_add(ctx, device, file, key, "");
    if (!builtin)
        return vxs_fail_memory();
    if (!builtin->program.handle) {
        vxs_text source = {0};
        write(user, key, &source);
        const vxs_status status = build_program(device, &source, builtin);
        vxs_text_free(&source);
        if (status != VXS_OK)
            remove_at(&ctx->builtins);
        VXS_TRY(status);
    }
    struct named_entry *found = builtin->entries;
    while (found->name && strcmp(found->name, name) != 0)
        if (++found == builtin->entries + MOST_ENTRIES)
            return vxs_fail(VXS_ERR_TOO_LARGE, "a built-in program has too many kernels");
    if (!found->name)
        VXS_TRY(vxs_entry_create(device, builtin->program.handle, name, &found->entry));
    found->name = name;
    *out = &found->entry;
    return VXS_OK;
}

void vxs_builtins_free(vxs_context *ctx)
{
    vxs_text_free(&ctx->builtin_use);
    for (vxs_builtin *builtin; (builtin = ctx->builtins); remove_at(&ctx->builtins)) {
        if (builtin->module)
            vxs_module_save(builtin->module);
        if (builtin->entries->entry.has_run && !builtin->device->queue.is_lost)
            vxs_program_save(builtin->device, &builtin->program);
    }
}
