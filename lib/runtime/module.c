#include "runtime/module.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "device/program.h"
#include "lang/emit.h"

static vxs_reader reader_for(const vxs_device *device)
{
    const vxs_facts *facts = &device->facts;
    const char *version = facts->info.version; // "OpenCL 3.0 ...", by the specification.
    const bool numbered = strlen(version) >= 10 && version[8] == '.';
    return (vxs_reader){
        .read_file = vxs_file_read,
        .logger = device->logger,
        .dialect = {.extensions = facts->info.extensions,
                    .opencl_version =
                        numbered ? 100 * (version[7] - '0') + 10 * (version[9] - '0') : 120,
                    .has_images = device->limits.image_width != 0,
                    .little_endian = facts->little_endian,
                    .embedded_profile = facts->embedded_profile,
                    .fast_math = device->fast_math}};
}

static vxs_status read_module(vxs_device *device, const char *path, const char *origin,
                              const vxs_text *source, vxs_module *module)
{
    module->name = vxs_string_copy(vxs_path_name(path));
    module->origin = vxs_string_copy(origin);
    if (!module->name || !module->origin)
        return vxs_fail_memory();
    module->name[vxs_stem_length(module->name)] = '\0';

    const vxs_reader reader = reader_for(device);
    VXS_TRY(vxs_unit_read(&reader, path, vxs_text_string(source), source->length, &module->unit));
    while (vxs_unit_function(module->unit, module->function_count))
        module->function_count++;
    module->infos = calloc(module->function_count + 1, sizeof *module->infos);
    if (!module->infos)
        return vxs_fail_memory();
    for (size_t i = 0; i < module->function_count; i++) {
        const vxs_function *function = vxs_unit_function(module->unit, i);
        module->infos[i] = (vxs_function_info){function->name, module->name, function->is_stencil,
                                               function->is_stencil ? function->repeat : 1};
    }
    return VXS_OK;
}

size_t vxs_stem_length(const char *file_name)
{
    const size_t length = strlen(file_name);
    const bool has_extension =
        length > 3 && vxs_contains_ignoring_case(file_name + length - 3, ".cl");
    return has_extension ? length - 3 : length;
}

vxs_status vxs_module_create(vxs_device *device, const char *path, const char *origin,
                             const vxs_text *source, vxs_module **out)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return vxs_fail_memory();
    const vxs_status status = read_module(device, path, origin, source, *out);
    if (status != VXS_OK) {
        vxs_module_destroy(*out);
        *out = NULL;
    }
    return status;
}

static void destroy_built(vxs_built *built)
{
    vxs_entry_release(&built->entry);
    vxs_program_release(&built->program);
    free(built);
}

void vxs_module_destroy(vxs_module *module)
{
    if (!module)
        return;
    for (vxs_built *built = module->built, *next; built; built = next) {
        next = built->next;
        destroy_built(built);
    }
    for (struct vxs_choice_link *choice = module->choices, *next; choice; choice = next) {
        next = choice->next;
        free(choice);
    }
    vxs_program_release(&module->program);
    vxs_unit_destroy(module->unit);
    free(module->infos);
    free(module->origin);
    free(module->name);
    free(module);
}

// Consumes `source`.
static vxs_status compile(vxs_device *device, const vxs_module *module, vxs_text *source,
                          cl_program *out)
{
    vxs_text log = {0}, translated = {0};
    vxs_status status = vxs_text_status(source);
    if (status == VXS_OK)
        status = vxs_program_build(device, source->data, out, &log);
    if (status == VXS_ERR_COMPILE) {
        vxs_translate_log(source->data, vxs_text_string(&log), &translated);
        while (translated.length && translated.data[translated.length - 1] == '\n')
            translated.data[--translated.length] = '\0';
        vxs_error_format("%s does not compile:\n%s", vxs_path_name(module->origin),
                         vxs_text_string(&translated));
    }
    vxs_text_free(&translated);
    vxs_text_free(&log);
    vxs_text_free(source);
    return status;
}

vxs_status vxs_module_check(vxs_device *device, vxs_module *module)
{
    vxs_text source = {0};
    vxs_unit_write(module->unit, &source);
    return compile(device, module, &source, &module->program);
}

static vxs_status build_plain(vxs_device *device, vxs_module *module, vxs_built *built)
{
    size_t index = 0;
    while (vxs_unit_function(module->unit, index) != built->function)
        index++;
    char name[32];
    snprintf(name, sizeof name, "vxs_kernel_%zu", index);
    return vxs_entry_create(device, module->program, name, &built->entry);
}

static vxs_status build_stencil(vxs_device *device, const vxs_module *module, vxs_built *built)
{
    const double start = vxs_seconds();
    vxs_text source = {0};
    vxs_variant_write(module->unit, built->function, &built->variant, &source);
    VXS_TRY(compile(device, module, &source, &built->program));
    vxs_log(&device->logger, VXS_LOG_DEBUG, "%s: built the %s schedule in %d ms",
            built->function->name, vxs_schedule_name(built->variant.schedule),
            (int)(1000 * (vxs_seconds() - start)));
    return vxs_entry_create(device, built->program, "vxs_main", &built->entry);
}

vxs_status vxs_module_build(vxs_device *device, vxs_module *module, const vxs_function *function,
                            const vxs_variant *variant, vxs_built **out)
{
    for (*out = module->built; *out; *out = (*out)->next)
        if ((*out)->function == function &&
            (!variant || memcmp(&(*out)->variant, variant, vxs_variant_bytes(variant)) == 0))
            return VXS_OK;

    vxs_built *built = calloc(1, sizeof *built);
    if (!built)
        return vxs_fail_memory();
    built->function = function;
    if (variant)
        memcpy(&built->variant, variant, vxs_variant_bytes(variant));
    const vxs_status status =
        variant ? build_stencil(device, module, built) : build_plain(device, module, built);
    if (status != VXS_OK) {
        destroy_built(built);
        return vxs_fail(status, "'%s': %s", function->name, vxs_last_error());
    }
    built->next = module->built;
    *out = module->built = built;
    return VXS_OK;
}
