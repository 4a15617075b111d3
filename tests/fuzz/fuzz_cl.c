// The .cl reader and all that it feeds, short of the driver. What follows a form feed in the input
// is the content of every included file, and also stands for a build log and a sequence.
#include <stdlib.h>
#include <string.h>

#include "lang/analyse/sequence.h"
#include "lang/emit/emit.h"
#include "lang/emit/variant.h"
#include "target.h"

enum { MAX_WRITTEN_STENCILS = 4 };

static vxs_text second_part;

static void require(bool condition)
{
    if (!condition)
        abort();
}

static vxs_status read_file(const char *path, size_t limit, vxs_text *content)
{
    if (strstr(path, "missing"))
        return VXS_ERR_NOT_FOUND;
    if (second_part.length > limit)
        return vxs_fail(VXS_ERR_TOO_LARGE, "more than %zu bytes", limit);
    vxs_text_append(content, vxs_text_string(&second_part), second_part.length);
    return VXS_OK;
}

// The fast schedules load no farther than the reach.
static void check_reach(const vxs_function *stencil, const vxs_param *param)
{
    for (size_t n = 0; n < param->tap_count; n++)
        for (int axis = 0; axis < 3; axis++)
            require(abs(param->taps[n].offset[axis]) <= param->tap_reach[axis] &&
                    param->tap_reach[axis] <= stencil->reach[axis] &&
                    stencil->reach[axis] <= VXS_MAX_OFFSET);
    for (int c = 0; c < param->array_length; c++) {
        const vxs_param *plane = &param->planes[c];
        require(plane->number < VXS_MAX_PARAMS + VXS_MAX_PLANES &&
                plane->gathers <= param->gathers);
        check_reach(stencil, plane);
    }
}

static void write_stencil(const vxs_unit *unit, const vxs_function *stencil)
{
    vxs_variant variant = {
        .schedule = VXS_SCHEDULE_DIRECT, .depth = 1, .run = 1, .block = {1, 1, 1}};
    for (const vxs_param *p = stencil->params; p < stencil->params + stencil->param_count; p++) {
        if (p->form == VXS_FORM_SCALAR && p->is_written) {
            variant.has_scalars = variant.segment = variant.group_items = 1;
            variant.computed[p->number / 32] |= 1U << p->number % 32;
        }
        if (p->form != VXS_FORM_FIELD)
            continue;
        check_reach(stencil, p);
        variant.fields[variant.field_count++].stride = (uint32_t)p->components;
    }
    vxs_text program = {0};
    vxs_variant_write(unit, stencil, &variant, &program);
    variant.checked = true;
    vxs_variant_write(unit, stencil, &variant, &program);
    require(program.length > 0);
    vxs_text_free(&program);
}

static void write_programs(const vxs_unit *unit)
{
    vxs_text program = {0}, log = {0};
    vxs_unit_write(unit, &program);
    vxs_translate_log(vxs_text_string(&program), vxs_text_string(&second_part), &log);
    vxs_text_free(&log);

    const vxs_pragma_info *pragma;
    for (size_t i = 0; (pragma = vxs_unit_pragma(unit, i)); i++)
        require(strlen(pragma->key) && strlen(pragma->text) && pragma->path);

    const vxs_function *function;
    for (size_t i = 0; i < MAX_WRITTEN_STENCILS && (function = vxs_unit_function(unit, i)); i++)
        if (function->is_stencil)
            write_stencil(unit, function);
        else if (function->has_tables)
            vxs_checked_kernel_write(unit, function, &program);
    vxs_text_free(&program);
}

static void check_sequence(const char *text)
{
    vxs_sequence sequence;
    if (vxs_sequence_parse(text, &sequence) != VXS_OK)
        return;
    for (const vxs_group *g = sequence.groups; g < sequence.groups + sequence.group_count; g++)
        require(g->first < g->end && g->end <= sequence.count && g->repeat <= VXS_MAX_REPEAT);
    vxs_sequence_free(&sequence);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const vxs_lang_environment reader = {
        .read_file = read_file,
        .dialect = {.extensions = "cl_khr_fp64", .opencl_version = 120, .has_images = true},
    };
    const char *source = (const char *)data, *feed = size ? memchr(source, '\f', size) : NULL;
    const size_t length = feed ? (size_t)(feed - source) : size;
    if (feed)
        vxs_text_append(&second_part, feed + 1, size - length - 1);

    vxs_unit *unit;
    vxs_set_last_error(VXS_OK, "");
    const vxs_status status = vxs_unit_read(&reader, "dir/fuzz.cl", source, length, &unit);
    require(status == VXS_OK ? unit != NULL : status == VXS_ERR_COMPILE && *vxs_last_error());
    if (unit)
        write_programs(unit);
    vxs_unit_destroy(unit);

    check_sequence(vxs_text_string(&second_part));
    vxs_text_free(&second_part);
    return 0;
}
