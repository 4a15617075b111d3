#include "runtime/program/module.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lang/analyse/parsed.h"
#include "lang/emit/emit.h"
#include "runtime/program/tuning_record.h"
#include "support/file.h"
#include "support/os.h"

enum { MAX_LOGGED_WARNINGS = 10 };

// Built-in operations have rules for NaNs and rounding, which relaxed maths would break.
static bool has_fast_math(const vxs_device *device, const vxs_module *module)
{
    return device->fast_math && !module->is_built_in;
}

// `end` points to the last link of a list of files.
static vxs_status keep_file(void *end, const char *path, const char *text, size_t length)
{
    const size_t path_bytes = strlen(path) + 1;
    vxs_source_file ***link = end, *file = calloc(1, sizeof *file + path_bytes + length + 1);
    if (!file)
        return vxs_fail_memory();
    file->info.path = memcpy(file->strings, path, path_bytes);
    file->info.text = memcpy(file->strings + path_bytes, text, length);
    **link = file;
    *link = &file->next;
    return VXS_OK;
}

static vxs_lang_environment reader_for(const vxs_device *device, const vxs_module *module)
{
    const vxs_facts *facts = &device->facts;
    const char *version = facts->info.version; // "OpenCL 3.0 ...", by the specification.
    const bool numbered = strlen(version) >= 10 && version[8] == '.';
    return (vxs_lang_environment){
        .read_file = vxs_file_read,
        .logger = device->logger,
        .dialect = {.extensions = facts->info.extensions,
                    .opencl_version =
                        numbered ? 100 * (version[7] - '0') + 10 * (version[9] - '0') : 120,
                    .has_images = device->limits.image_width != 0,
                    .little_endian = facts->little_endian,
                    .embedded_profile = facts->embedded_profile,
                    .fast_math = has_fast_math(device, module)}};
}

// Includes line numbers and file names, because error messages contain them. Folders are left out,
// so that the spelling of a path does not matter.
static vxs_digest digest_of(const vxs_unit *unit)
{
    vxs_hash hash = vxs_hash_begin();
    const char *file = NULL;
    for (const vxs_token *token = unit->tokens.items; token->kind != VXS_TOKEN_END; token++) {
        vxs_hash_add_string(&hash, token->file == file ? "" : vxs_path_name(token->file));
        vxs_hash_add(&hash, &token->line, sizeof token->line);
        vxs_hash_add_string(&hash, vxs_spelling(token));
        file = token->file;
    }
    return vxs_hash_end(&hash);
}

static vxs_status read_module(vxs_device *device, const char *path, const char *origin,
                              const vxs_text *source, vxs_module *module)
{
    module->name = vxs_string_copy(vxs_path_program_name(path));
    vxs_module_source *from = &module->source;
    vxs_text_add(&from->path, path);
    vxs_path_absolute(path, &from->absolute);
    vxs_text_add(&from->origin, origin);
    if (!module->name || from->path.failed || from->absolute.failed || from->origin.failed)
        return vxs_fail_memory();
    module->name[vxs_stem_length(module->name)] = '\0';

    vxs_source_file **last_link = &from->files;
    vxs_lang_environment reader = reader_for(device, module);
    reader.note_file = module->is_built_in ? NULL : keep_file;
    reader.user = (void *)&last_link;
    VXS_TRY(vxs_unit_read(&reader, path, vxs_text_string(source), source->length, &module->unit));
    module->digest = digest_of(module->unit);
    while (vxs_unit_function(module->unit, module->function_count))
        module->function_count++;
    module->infos = calloc(module->function_count + 1, sizeof *module->infos);
    module->logged = calloc(module->function_count + 1, sizeof *module->logged);
    if (!module->infos || !module->logged)
        return vxs_fail_memory();
    for (size_t i = 0; i < module->function_count; i++) {
        const vxs_function *function = vxs_unit_function(module->unit, i);
        module->infos[i] =
            (vxs_function_info){.name = function->name,
                                .file = module->name,
                                .is_stencil = function->is_stencil,
                                .repeat = function->is_stencil ? function->repeat : 1,
                                .is_once = function->is_once,
                                .is_output = function->is_output};
    }
    return VXS_OK;
}

size_t vxs_stem_length(const char *file_name)
{
    const size_t length = strlen(file_name);
    const bool has_extension =
        length > 3 && vxs_equals_ignoring_case(file_name + length - 3, ".cl");
    return has_extension ? length - 3 : length;
}

vxs_status vxs_module_create(vxs_device *device, const char *path, const char *origin,
                             const vxs_text *source, bool is_built_in, vxs_module **out)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return vxs_fail_memory();
    (*out)->is_built_in = is_built_in;
    const vxs_status status = read_module(device, path, origin, source, *out);
    if (status != VXS_OK) {
        vxs_module_destroy(*out);
        *out = NULL;
    }
    return status;
}

static void destroy_compiled(vxs_compiled_kernel *compiled)
{
    vxs_entry_release(&compiled->entry);
    vxs_program_release(&compiled->program);
    free(compiled);
}

void vxs_module_destroy(vxs_module *module)
{
    if (!module)
        return;
    for (vxs_compiled_kernel *compiled = module->compiled, *next; compiled; compiled = next) {
        next = compiled->next;
        destroy_compiled(compiled);
    }
    for (vxs_tuning_record *record = module->records, *next; record; record = next) {
        next = record->next;
        free(record);
    }
    for (vxs_source_file *file = module->source.files, *next; file; file = next) {
        next = file->next;
        free(file);
    }
    vxs_program_release(&module->program);
    vxs_unit_destroy(module->unit);
    free(module->infos);
    free(module->logged);
    vxs_text_free(&module->refusal);
    vxs_text_free(&module->source.path);
    vxs_text_free(&module->source.absolute);
    vxs_text_free(&module->source.origin);
    vxs_text_free(&module->source.text);
    free(module->name);
    free(module);
}

void vxs_modules_destroy(vxs_module **list)
{
    while (*list) {
        vxs_module *module = *list;
        *list = module->next;
        vxs_module_destroy(module);
    }
}

vxs_module *vxs_module_named(vxs_module *list, const char *name)
{
    while (list && strcmp(list->name, name) != 0)
        list = list->next;
    return list;
}

bool vxs_module_is_same(const vxs_module *a, const vxs_module *b)
{
    return a && memcmp(&a->digest, &b->digest, sizeof a->digest) == 0;
}

static vxs_program *program_of(vxs_module *module, vxs_compiled_kernel *compiled)
{
    return compiled->program.handle ? &compiled->program : &module->program;
}

void vxs_module_save(vxs_module *module)
{
    for (vxs_compiled_kernel *compiled = module->compiled; compiled; compiled = compiled->next)
        if ((compiled->decides_plan || (compiled->entry.has_run && !compiled->is_trial)) &&
            !compiled->device->queue.is_lost)
            vxs_program_save(compiled->device, program_of(module, compiled));
}

// Appends our own warnings about the lines that the compiler's log names, as hints.
static void add_hints(const vxs_module *module, vxs_text *log)
{
    vxs_text hints = {0};
    for (const vxs_warning *w = vxs_unit_warnings(module->unit); w; w = w->next) {
        vxs_text place = {0};
        vxs_text_format(&place, "%s:%d:", w->file, w->line);
        if (!place.failed && strstr(vxs_text_string(log), place.data))
            vxs_text_format(&hints, "\nhint: %s %s", place.data, w->text);
        vxs_text_free(&place);
    }
    vxs_text_add(log, vxs_text_string(&hints));
    vxs_text_free(&hints);
}

void vxs_module_warn(const vxs_device *device, const vxs_module *module)
{
    const vxs_warning *w = vxs_unit_warnings(module->unit);
    for (int count = 0; w && count < MAX_LOGGED_WARNINGS; w = w->next, count++)
        vxs_log(&device->logger, VXS_LOG_WARNING, "%s:%d: %s", w->file, w->line, w->text);
    if (w)
        vxs_log(&device->logger, VXS_LOG_WARNING,
                "%s:%d: further warnings from here on are left out", w->file, w->line);
}

typedef vxs_status builder(vxs_device *device, const char *source, bool fast_math, vxs_program *out,
                           vxs_text *log);

// Consumes `source`.
static vxs_status compile(vxs_device *device, const vxs_module *module, builder *build,
                          vxs_text *source, vxs_program *out)
{
    vxs_text log = {0}, translated = {0};
    vxs_status status = vxs_text_status(source);
    if (status == VXS_OK)
        status = build(device, source->data, has_fast_math(device, module), out, &log);
    if (status == VXS_ERR_COMPILE) {
        vxs_translate_log(source->data, vxs_text_string(&log), &translated);
        while (translated.length && translated.data[translated.length - 1] == '\n')
            translated.data[--translated.length] = '\0';
        if (!module->is_built_in)
            add_hints(module, &translated);
        vxs_error_format("%s does not compile:\n%s",
                         vxs_path_program_name(module->source.origin.data),
                         vxs_text_string(&translated));
    }
    vxs_text_free(&translated);
    vxs_text_free(&log);
    vxs_text_free(source);
    return status;
}

static vxs_status compile_file(vxs_device *device, vxs_module *module, builder *build)
{
    vxs_text source = {0};
    vxs_unit_write(module->unit, &source);
    return compile(device, module, build, &source, &module->program);
}

vxs_status vxs_module_check(vxs_device *device, vxs_module *module)
{
    return compile_file(device, module, vxs_program_check);
}

static vxs_status build_plain(vxs_device *device, vxs_module *module, vxs_compiled_kernel *compiled)
{
    if (compiled->variant.checked) {
        vxs_text source = {0};
        vxs_checked_kernel_write(module->unit, compiled->function, &source);
        VXS_TRY(compile(device, module, vxs_program_build, &source, &compiled->program));
    } else if (!module->program.handle) {
        VXS_TRY(compile_file(device, module, vxs_program_build));
    }
    size_t index = 0;
    while (vxs_unit_function(module->unit, index) != compiled->function)
        index++;
    char name[32];
    snprintf(name, sizeof name, "vxs_kernel_%zu", index);
    return vxs_entry_create(device, program_of(module, compiled)->handle, name, &compiled->entry);
}

static vxs_status build_stencil(vxs_device *device, const vxs_module *module,
                                vxs_compiled_kernel *compiled)
{
    const double start = vxs_seconds();
    vxs_text source = {0};
    vxs_variant_write(module->unit, compiled->function, &compiled->variant, &source);
    VXS_TRY(compile(device, module, vxs_program_build, &source, &compiled->program));
    const bool is_new = compiled->program.is_unsaved && !compiled->program.earlier_starts;
    vxs_log(&device->logger, VXS_LOG_DEBUG, "%s: %s the %s schedule in %d ms",
            compiled->function->name, is_new ? "built" : "loaded",
            vxs_schedule_name(compiled->variant.schedule), (int)(1000 * (vxs_seconds() - start)));
    return vxs_entry_create(device, compiled->program.handle, "vxs_main", &compiled->entry);
}

vxs_status vxs_module_build(vxs_device *device, vxs_module *module, const vxs_function *function,
                            const vxs_variant *variant, vxs_compiled_kernel **out)
{
    for (*out = module->compiled; *out; *out = (*out)->next)
        if ((*out)->function == function && (*out)->device == device &&
            memcmp(&(*out)->variant, variant, vxs_variant_bytes(variant)) == 0)
            return VXS_OK;

    vxs_compiled_kernel *compiled = calloc(1, sizeof *compiled);
    if (!compiled)
        return vxs_fail_memory();
    compiled->device = device;
    compiled->function = function;
    memcpy(&compiled->variant, variant, vxs_variant_bytes(variant));
    const vxs_status status = function->is_stencil ? build_stencil(device, module, compiled)
                                                   : build_plain(device, module, compiled);
    if (status != VXS_OK) {
        destroy_compiled(compiled);
        return vxs_fail(status, "'%s': %s", function->name, vxs_last_error());
    }
    if (!device->facts.quirks.late_binaries)
        vxs_program_save(device, program_of(module, compiled));
    compiled->next = module->compiled;
    *out = module->compiled = compiled;
    return VXS_OK;
}
