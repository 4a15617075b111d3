// Binds arguments by name, checking all that can be checked of one argument alone.
#include <string.h>

#include "runtime/kernel/kernel.h"
#include "runtime/kernel/reload.h"
#include "runtime/kernel/scalars.h"
#include "runtime/volume/volume.h"
#include "support/checked.h"
#include "support/convert.h"

vxs_status vxs_kernel_find_argument(const vxs_kernel *kernel, const char *name, vxs_argument **out)
{
    if ((*out = vxs_pipeline_find(&kernel->pipeline, name)))
        return VXS_OK;
    vxs_text names = {0};
    for (size_t i = 0; i < kernel->pipeline.argument_count; i++)
        vxs_text_list(&names, kernel->pipeline.arguments[i].info.name);
    vxs_error_format("'%s' has no parameter '%s'; it has %s", kernel->sequence, name,
                     names.length ? vxs_text_string(&names) : "none");
    vxs_text_free(&names);
    return VXS_ERR_NOT_FOUND;
}

static vxs_status refuse(const vxs_argument *argument, vxs_param_info given)
{
    return vxs_fail(VXS_ERR_INVALID, "'%s' of '%s' is %s, and was given %s", argument->info.name,
                    argument->first_in, vxs_param_description(&argument->info).text,
                    vxs_param_description(&given).text);
}

vxs_status vxs_kernel_bind_volume(vxs_kernel *kernel, const char *name, vxs_volume *vol,
                                  const vxs_boundary *boundary)
{
    vxs_argument *argument;
    VXS_TRY(vxs_kernel_find_argument(kernel, name, &argument));
    const vxs_param_info *info = &argument->info;
    if (info->kind != VXS_PARAM_VOLUME)
        return refuse(argument, (vxs_param_info){.kind = VXS_PARAM_VOLUME});
    if (vol->ctx != kernel->ctx)
        return vxs_fail(VXS_ERR_INVALID,
                        "'%s' was given volume '%s', which belongs to another context", name,
                        vol->label);
    if (info->is_array && !vol->info.is_array)
        return vxs_fail(VXS_ERR_INVALID,
                        "'%s' of '%s' is an array, and volume '%s' is not an array volume; "
                        "create it with vxs_volume_desc.is_array",
                        name, argument->first_in, vol->label);
    if (vol->info.is_array && !info->is_array)
        return vxs_fail(VXS_ERR_INVALID,
                        "volume '%s' is an array volume, and '%s' of '%s' is not an array; only a "
                        "stencil's parameter such as 'inout float %s[%u]' takes one",
                        vol->label, name, argument->first_in, name, vol->info.channels);
    if (info->components && info->components != vol->info.channels)
        return vxs_fail(VXS_ERR_INVALID, "'%s' of '%s' has %u channel%s, and volume '%s' has %u",
                        name, argument->first_in, info->components,
                        info->components == 1 ? "" : "s", vol->label, vol->info.channels);
    argument->volume = vol;
    argument->has_boundary = boundary != NULL;
    argument->boundary = boundary ? *boundary : (vxs_boundary){0};
    argument->is_set = true;
    return VXS_OK;
}

vxs_status vxs_kernel_set_volume(vxs_kernel *kernel, const char *name, vxs_volume *vol)
{
    if (!kernel || !name || !vol)
        return vxs_fail(VXS_ERR_INVALID, "binding a volume needs kernel, name and vol");
    return VXS_LOCKED(kernel->ctx, vxs_kernel_bind_volume(kernel, name, vol, NULL));
}

vxs_status vxs_argument_upload_table(vxs_argument *argument, vxs_device *device)
{
    const vxs_text *values = &argument->table_values;
    cl_mem *table = &argument->tables[device->index];
    return *table || !values->length
               ? VXS_OK
               : vxs_memory_create_from(device, values->data, values->length, table);
}

void vxs_argument_free_table(vxs_argument *argument)
{
    for (size_t d = 0; d < VXS_MAX_DEVICES; d++)
        vxs_memory_release(&argument->tables[d]);
    vxs_text_free(&argument->table_values);
}

static void move_table(vxs_argument *from, vxs_argument *to)
{
    vxs_argument_free_table(to);
    to->table_values = from->table_values;
    memcpy(to->tables, from->tables, sizeof to->tables);
    from->table_values = (vxs_text){0};
    memset(from->tables, 0, sizeof from->tables);
}

// New values get a new buffer, because launches that are still queued read the old one.
static vxs_status bind_table(vxs_device *device, vxs_argument *argument, const void *values,
                             size_t count)
{
    const size_t bytes = vxs_type_bytes(argument->info.element_type);
    const uint64_t limit = device->facts.info.constant_memory / bytes;
    if (count > limit)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "table '%s' has %zu values, and this device allows %zu; use a volume and "
                        "vxs_at()",
                        argument->info.name, count, (size_t)limit);
    const vxs_text *old = &argument->table_values;
    if (old->length == count * bytes && memcmp(old->data, values, old->length) == 0)
        return VXS_OK;
    vxs_argument fresh = {0};
    vxs_text_append(&fresh.table_values, values, count * bytes);
    const vxs_status status =
        fresh.table_values.failed ? vxs_fail_memory() : vxs_argument_upload_table(&fresh, device);
    if (status == VXS_OK)
        move_table(&fresh, argument);
    vxs_argument_free_table(&fresh);
    return status;
}

static vxs_status bind_values(vxs_kernel *kernel, const char *name, uint32_t type,
                              const void *values, size_t count)
{
    vxs_argument *argument;
    VXS_TRY(vxs_kernel_find_argument(kernel, name, &argument));
    const vxs_param_info *info = &argument->info;
    const bool is_table = info->kind == VXS_PARAM_TABLE;
    if (info->kind == VXS_PARAM_VOLUME || info->element_type != type ||
        (!is_table && info->components != count))
        return refuse(argument, (vxs_param_info){.components = (uint32_t)vxs_min(count, INT32_MAX),
                                                 .element_type = type});
    if (vxs_argument_is_computed(argument)) {
        VXS_TRY(vxs_scalars_fetch(&kernel->pipeline));
        vxs_scalars_discard(&kernel->pipeline);
    }
    if (is_table)
        VXS_TRY(bind_table(&kernel->ctx->device, argument, values, count));
    else
        memcpy(argument->bits, values, count * vxs_type_bytes(type));
    argument->is_set = true;
    argument->is_undefined = false;
    return VXS_OK;
}

vxs_status vxs_kernel_set_values(vxs_kernel *kernel, const char *name, uint32_t type,
                                 const void *values, size_t count)
{
    if (!kernel || !name)
        return vxs_fail(VXS_ERR_INVALID, "binding a value needs kernel and name");
    if (!values || count == 0)
        return vxs_fail(VXS_ERR_INVALID, "'%s' was given no values", name);
    if (!vxs_type_find(type))
        return vxs_fail(VXS_ERR_INVALID, "'%s' was given type %u, which is not a stored type", name,
                        type);
    return VXS_LOCKED(kernel->ctx, bind_values(kernel, name, type, values, count));
}

static vxs_status get_values(vxs_kernel *kernel, const char *name, uint32_t type, void *values,
                             size_t count)
{
    vxs_argument *argument;
    VXS_TRY(vxs_kernel_find_argument(kernel, name, &argument));
    const vxs_param_info *info = &argument->info;
    if (info->kind == VXS_PARAM_VOLUME || info->kind == VXS_PARAM_TABLE ||
        info->components != count)
        return vxs_fail(VXS_ERR_INVALID, "'%s' of '%s' is %s, and cannot be read as %zu value%s",
                        name, argument->first_in, vxs_param_description(info).text, count,
                        count == 1 ? "" : "s");
    if (!argument->is_set && !info->has_default)
        return vxs_fail(VXS_ERR_INVALID, "'%s' of '%s' has no value yet", name, argument->first_in);
    if (vxs_argument_is_computed(argument))
        VXS_TRY(vxs_scalars_fetch(&kernel->pipeline));
    VXS_TRY(vxs_scalar_check_defined(argument));
    vxs_convert_values(values, type, argument->bits, info->element_type, count);
    return VXS_OK;
}

vxs_status vxs_kernel_get_values(vxs_kernel *kernel, const char *name, uint32_t type, void *values,
                                 size_t count)
{
    if (!kernel || !name || !values || !vxs_type_find(type))
        return vxs_fail(VXS_ERR_INVALID,
                        "reading a scalar needs kernel, name, values and a stored type");
    return VXS_LOCKED(kernel->ctx, get_values(kernel, name, type, values, count));
}

vxs_status vxs_kernel_set_float(vxs_kernel *kernel, const char *name, float value)
{
    return vxs_kernel_set_values(kernel, name, VXS_FLOAT32, &value, 1);
}

vxs_status vxs_kernel_set_double(vxs_kernel *kernel, const char *name, double value)
{
    return vxs_kernel_set_values(kernel, name, VXS_FLOAT64, &value, 1);
}

vxs_status vxs_kernel_set_int(vxs_kernel *kernel, const char *name, int32_t value)
{
    return vxs_kernel_set_values(kernel, name, VXS_INT32, &value, 1);
}

vxs_status vxs_kernel_set_uint(vxs_kernel *kernel, const char *name, uint32_t value)
{
    return vxs_kernel_set_values(kernel, name, VXS_UINT32, &value, 1);
}

vxs_status vxs_kernel_set_floats(vxs_kernel *kernel, const char *name, const float *values,
                                 size_t count)
{
    return vxs_kernel_set_values(kernel, name, VXS_FLOAT32, values, count);
}

vxs_status vxs_kernel_set_ints(vxs_kernel *kernel, const char *name, const int32_t *values,
                               size_t count)
{
    return vxs_kernel_set_values(kernel, name, VXS_INT32, values, count);
}

vxs_status vxs_kernel_set_uints(vxs_kernel *kernel, const char *name, const uint32_t *values,
                                size_t count)
{
    return vxs_kernel_set_values(kernel, name, VXS_UINT32, values, count);
}

vxs_status vxs_kernel_check_bound(const vxs_kernel *kernel)
{
    for (size_t i = 0; i < kernel->pipeline.argument_count; i++) {
        const vxs_argument *argument = &kernel->pipeline.arguments[i];
        const vxs_param_info *info = &argument->info;
        const bool lacks_value = !argument->is_set && !info->has_default;
        if (lacks_value && vxs_argument_is_computed(argument) && info->is_read)
            return vxs_fail(VXS_ERR_INVALID,
                            "%s:%u: '%s' reads '%s' before anything gives it a value; compute it "
                            "earlier in the sequence, give it a default, or set it",
                            info->path, info->line, argument->first_in, info->name);
        if (lacks_value && !vxs_argument_is_computed(argument))
            return vxs_fail(VXS_ERR_INVALID, "'%s' of '%s' is not set; it is %s",
                            argument->info.name, argument->first_in,
                            vxs_param_description(&argument->info).text);
        if (argument->info.is_written && argument->volume && argument->volume->is_read_only)
            return vxs_fail(VXS_ERR_INVALID, "'%s' writes '%s', and volume '%s' wraps %s",
                            kernel->sequence, argument->info.name, argument->volume->label,
                            argument->volume->wrapped_array ? "a read-only array"
                                                            : "CL_MEM_READ_ONLY memory");
    }
    return VXS_OK;
}

static bool still_fits(const vxs_argument *old, const vxs_param_info *info)
{
    if (old->info.kind != info->kind)
        return false;
    if (old->volume)
        return !info->is_array == !old->volume->info.is_array &&
               (!info->components || info->components == old->volume->info.channels);
    return old->info.components == info->components && old->info.element_type == info->element_type;
}

void vxs_arguments_carry(vxs_kernel *kernel, vxs_pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->argument_count; i++) {
        vxs_argument *argument = &pipeline->arguments[i];
        vxs_argument *old = vxs_pipeline_find(&kernel->pipeline, argument->info.name);
        if (!old || !old->is_set)
            continue;
        if (!still_fits(old, &argument->info)) {
            vxs_log(&kernel->ctx->device.logger, VXS_LOG_WARNING,
                    "'%s' of '%s' was %s and is now %s, so it is no longer set", old->info.name,
                    argument->first_in, vxs_param_description(&old->info).text,
                    vxs_param_description(&argument->info).text);
            continue;
        }
        memcpy(argument->bits, old->bits, sizeof argument->bits);
        argument->volume = old->volume;
        argument->is_set = true;
        argument->is_undefined = old->is_undefined;
        move_table(old, argument);
    }
}
