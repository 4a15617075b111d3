// Puts a program together: a variant's facts, the templates and the author's code.
#include "lang/emit/variant_writer.h"

#include "embedded_cl.h"
#include "lang/analyse/compound.h"
#include "lang/emit/emit.h"
#include "lang/emit/scalars.h"
#include "lang/emit/template.h"
#include "plan/staged.h"

static const char generated_line[] = "#line 1 \"<voxslab>\"\n";

enum { VOLUME, SOURCE, FIELD, TARGET, INPUT, OUTPUT, COMPUTED, RESULT, REDUCTION, MEASURED };

static uint8_t in_all(bool is_in)
{
    return is_in ? VXS_IN_ALL_MEMBERS : 0;
}

static void add_volume(const vxs_function *stencil, const vxs_param *plane,
                       vxs_template_group *groups)
{
    const int number = plane->number;
    groups[VOLUME].has[number] = in_all(true);
    groups[SOURCE].has[number] = in_all(plane->is_read);
    groups[FIELD].has[number] = in_all(plane->is_read && !plane->any_size);
    groups[TARGET].has[number] = in_all(plane->is_written);
    groups[INPUT].has[number] = stencil->members ? 0 : groups[FIELD].has[number];
    groups[OUTPUT].has[number] = stencil->members ? 0 : groups[TARGET].has[number];
    for (size_t m = 0; m < stencil->member_count; m++) {
        groups[INPUT].has[number] |= (uint8_t)(plane->accesses[m].is_read << m);
        groups[OUTPUT].has[number] |= (uint8_t)(plane->accesses[m].is_written << m);
    }
}

static void write_template(const vxs_variant_writer *w, const char *template)
{
    vxs_template_group groups[] = {
        [VOLUME] = {.name = "volume"}, // Or a plane of an array volume.
        [SOURCE] = {.name = "source"}, // Is read from memory.
        [FIELD] = {.name = "field"},   // Is read, and the schedule hands its values to the body.
        [TARGET] = {.name = "target"}, // Is written.
        [INPUT] = {.name = "input"},   // Is handed to the member.
        [OUTPUT] = {.name = "output"}, // Is written by the member.
        [COMPUTED] = {.name = "computed"}, // A scalar that lives on the device.
        [RESULT] = {.name = "result"},     // A scalar that it writes.
        [REDUCTION] = {.name = "reduction"},
        [MEASURED] = {.name = "measured"}, // A table whose length it needs.
    };
    for (size_t p = 0; p < w->stencil->param_count; p++) {
        const vxs_param *param = &w->stencil->params[p];
        for (int plane = 0; w->fields[p] && plane < vxs_param_planes(param); plane++)
            add_volume(w->stencil, vxs_param_plane(param, plane), groups);
        groups[COMPUTED].has[p] = in_all(vxs_is_computed(w->variant, p));
        groups[RESULT].has[p] = in_all(param->form == VXS_FORM_SCALAR && param->is_written);
        groups[REDUCTION].has[p] = in_all(param->reducer != VXS_REDUCE_NONE);
        groups[MEASURED].has[p] = in_all(param->needs_length);
    }
    vxs_text_add(w->out, generated_line);
    vxs_template_expand(
        template, &(vxs_template_groups){groups, VXS_LENGTH(groups), vxs_member_count(w->stencil)},
        w->out);
}

static void write_storage_layer(const vxs_variant_writer *w)
{
    write_template(w, vxs_cl_prelude);
    vxs_variant_write_facts(w);
    write_template(w, vxs_cl_boundary);
    write_template(w, vxs_cl_types);
    if (w->variant->is_general)
        write_template(w, vxs_cl_general);
    write_template(w, vxs_cl_storage);
}

static void write_table_checks(vxs_text *out)
{
    vxs_text_format(out, "%s#define VXS_TABLE_SIZES %zu\n%s", generated_line,
                    offsetof(vxs_check_report, table_bytes) / sizeof(int32_t), vxs_cl_tables);
}

void vxs_variant_write(const vxs_unit *unit, const vxs_function *stencil,
                       const vxs_variant *variant, vxs_text *out)
{
    vxs_variant_writer w = {.stencil = stencil, .variant = variant, .out = out};
    const uint32_t schedule = variant->schedule;
    const vxs_variant_field *next = variant->fields;
    for (size_t p = 0; p < stencil->param_count; p++)
        w.fields[p] = stencil->params[p].form == VXS_FORM_FIELD ? next++ : NULL;

    write_storage_layer(&w);
    vxs_scalar_facts_write(stencil, variant, out);
    vxs_variant_write_lists(&w);
    if (schedule == VXS_SCHEDULE_ROWS || variant->tile[0])
        vxs_variant_write_levels(&w);
    if (stencil->reduces)
        write_template(&w, vxs_cl_reduce);
    write_template(&w, vxs_cl_cell);
    if (stencil->uses_random)
        write_template(&w, vxs_cl_random);
    const bool checks_tables = variant->checked && stencil->has_tables;
    if (checks_tables)
        write_table_checks(out);
    if (schedule == VXS_SCHEDULE_STAGED)
        vxs_text_format(out, "#define LANES(name) name%s\n", variant->block[0] > 1 ? "##16" : "");
    const bool splits = vxs_splits_channels(stencil, variant);
    if (splits)
        write_template(&w, vxs_cl_channels);
    vxs_emit_stencil(unit, stencil,
                     checks_tables ? VXS_IF_CHECKED
                     : splits      ? VXS_IF_SPLIT
                                   : VXS_AS_WRITTEN,
                     out);
    if (stencil->reduces)
        write_template(&w, vxs_cl_partials);
    if (stencil->is_once) {
        write_template(&w, vxs_cl_once);
    } else if (schedule == VXS_SCHEDULE_STAGED) {
        if (variant->block[0] > 1)
            write_template(&w, variant->is_general ? vxs_cl_general_row_copy : vxs_cl_row_copy);
        write_template(&w, vxs_cl_staged);
    } else if (schedule == VXS_SCHEDULE_ROWS) {
        write_template(&w, vxs_cl_row_copy);
        write_template(&w, vxs_cl_row_rings);
        write_template(&w, vxs_cl_row_step);
        write_template(&w, vxs_cl_rows);
    } else if (variant->tile[0]) {
        write_template(&w, vxs_cl_tile_patches);
        write_template(&w, vxs_cl_tile_edges);
        write_template(&w, vxs_cl_tiles);
    } else {
        write_template(&w, schedule == VXS_SCHEDULE_VECTOR ? vxs_cl_vector : vxs_cl_direct);
    }
}

void vxs_fold_program_write(const vxs_function *stencil, uint32_t most_items, vxs_text *out)
{
    const vxs_variant_writer w = {.stencil = stencil, .variant = &(vxs_variant){0}, .out = out};
    write_template(&w, vxs_cl_prelude);
    vxs_text_format(out, "#define VXS_MOST_ITEMS %u\n", most_items);
    vxs_reduction_facts_write(stencil, out);
    write_template(&w, vxs_cl_reduce);
    write_template(&w, vxs_cl_fold);
}

void vxs_reader_program_write(const vxs_layout *const *layouts, size_t count, uint32_t run,
                              bool is_general, const char *const *templates, vxs_text *out)
{
    vxs_param params[VXS_MAX_PARAMS];
    const vxs_function reader = {.params = params, .param_count = count};
    vxs_variant variant = {.depth = 1, .run = run, .is_general = is_general};
    vxs_variant_writer w = {.stencil = &reader, .variant = &variant, .out = out};
    for (size_t i = 0; i < count; i++) {
        params[i] = (vxs_param){.components = (int)layouts[i]->channels,
                                .type = vxs_type_element(layouts[i]->type),
                                .is_read = true,
                                .number = (int)i};
        variant.fields[i] = vxs_variant_field_of(layouts[i], is_general);
        w.fields[i] = &variant.fields[i];
    }
    write_storage_layer(&w);
    for (; *templates; templates++)
        write_template(&w, *templates);
}

void vxs_reader_program_name(const vxs_layout *const *layouts, size_t count, bool is_general,
                             vxs_text *out)
{
    for (size_t i = 0; i < count; i++) {
        const vxs_variant_field field = vxs_variant_field_of(layouts[i], is_general);
        vxs_text_format(out, "// %d %u %u %u %u %u %u\n", is_general, layouts[i]->channels,
                        vxs_type_element(layouts[i]->type), field.type, field.is_image,
                        field.is_aligned, field.is_wide);
    }
}

void vxs_checked_kernel_write(const vxs_unit *unit, const vxs_function *kernel, vxs_text *out)
{
    vxs_text_add(out, generated_line);
    vxs_text_add(out, vxs_cl_prelude);
    write_table_checks(out);
    vxs_emit_checked_kernel(unit, kernel, out);
}

void vxs_unit_write(const vxs_unit *unit, vxs_text *out)
{
    vxs_text_add(out, generated_line);
    vxs_text_add(out, vxs_cl_prelude);
    vxs_emit_unit(unit, out);
}
