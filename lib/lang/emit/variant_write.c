// Writes a variant's facts as macros, and puts the templates and the author's code behind them.
#include "lang/emit/variant.h"

#include "embedded_cl.h"
#include "lang/emit/emit.h"
#include "lang/emit/template.h"
#include "lang/preprocess/type.h"
#include "support/checked.h"

static const char generated_line[] = "#line 1 \"<voxslab>\"\n";

typedef struct writer {
    const vxs_function *stencil;
    const vxs_variant *variant;
    const vxs_variant_field *fields[VXS_MAX_PARAMS]; // By parameter; NULL for a scalar or table.
    vxs_text *out;
} writer;

static void define(const writer *w, const char *name, uint32_t value)
{
    vxs_text_format(w->out, "#define VXS_%s %u\n", name, value);
}

static void define_of(const writer *w, const char *name, int p, uint32_t value)
{
    vxs_text_format(w->out, "#define VXS_%s_%d %u\n", name, p, value);
}

static void define_name_of(const writer *w, const char *name, int p, const char *value)
{
    vxs_text_format(w->out, "#define VXS_%s_%d %s\n", name, p, value);
}

// One of the ways in cl/types.cl. Halves pass through float.
static const char *conversion(const vxs_type_info *from, const vxs_type_info *to)
{
    if (from->kind == 'b' || to->kind == 'b')
        return from->kind == 'f' ? "VXS_ROUND_BOOL" : "VXS_SATURATE_BOOL";
    if (to->kind != 'f')
        return from == to ? "VXS_KEEP" : from->kind == 'f' ? "VXS_ROUND" : "VXS_SATURATE";
    if (from->kind == 'f' && (from->bytes == 8) == (to->bytes == 8))
        return "VXS_KEEP";
    return from->number == VXS_FLOAT64 && to->number == VXS_FLOAT16 ? "VXS_ROUND_TO_ODD"
                                                                    : "VXS_CAST";
}

static void write_types(const writer *w, int p)
{
    const vxs_param *param = &w->stencil->params[p];
    const vxs_type_info *stored = vxs_type_find(w->fields[p]->type);
    const vxs_type_info *element = vxs_type_find(param->type);
    const bool is_half = stored->number == VXS_FLOAT16;
    const uint32_t real = vxs_param_real_type(param);
    define_name_of(w, "RAW", p,
                   is_half               ? "ushort"
                   : stored->kind == 'b' ? "uchar"
                                         : stored->cl_name);
    define_name_of(w, "ELEMENT", p, element->cl_name);
    define_name_of(w, "VOXEL", p, vxs_vector_name(param->type, param->components).text);
    define_name_of(w, "REAL", p, vxs_type_find(real)->cl_name);
    define_name_of(w, "SAMPLE", p, vxs_vector_name(real, param->components).text);
    define_name_of(w, "LOADING", p, conversion(stored, element));
    define_name_of(w, "STORING", p, conversion(element, stored));
    define_name_of(w, "INDEX", p, w->fields[p]->is_wide ? "long" : "int");
    define_of(w, "IS_HALF", p, is_half);
    define_of(w, "ELEMENT_BYTES", p, element->bytes);
    define_of(w, "SPAN", p, vxs_texel_span(stored->number));
}

static void write_taps(const writer *w, int p)
{
    const vxs_param *param = &w->stencil->params[p];
    vxs_text_format(w->out, "#define VXS_TAPS_%d(DO)", p);
    for (size_t n = 0; n < param->tap_count; n++) {
        const int *offset = param->taps[n].offset;
        vxs_text_format(w->out, " DO(%zu, %d, %d, %d)", n, offset[0], offset[1], offset[2]);
    }
    vxs_text_add(w->out, "\n");
}

// The row (j, k) of a block's window if a tap lands in it, with how far its ends stick out.
static void write_span(const writer *w, const vxs_param *param, int j, int k)
{
    const uint32_t *block = w->variant->block;
    bool used = (uint32_t)j < block[1] && (uint32_t)k < block[2];
    int left = 0, right = 0;
    for (size_t n = 0; n < param->tap_count; n++) {
        const int *offset = param->taps[n].offset;
        if ((uint32_t)(j - offset[1]) >= block[1] || (uint32_t)(k - offset[2]) >= block[2])
            continue;
        used = true;
        left = -offset[0] > left ? -offset[0] : left;
        right = offset[0] > right ? offset[0] : right;
    }
    if (used)
        vxs_text_format(w->out, " DO(%d, %d, %d, %d)", j, k, left, right);
}

static void write_spans(const writer *w, int p)
{
    const vxs_param *param = &w->stencil->params[p];
    const int *reach = param->tap_reach;
    vxs_text_format(w->out, "#define VXS_SPANS_%d(DO)", p);
    for (int k = -reach[2]; k < (int)w->variant->block[2] + reach[2]; k++)
        for (int j = -reach[1]; j < (int)w->variant->block[1] + reach[1]; j++)
            write_span(w, param, j, k);
    vxs_text_add(w->out, "\n");
}

static void write_volume_facts(const writer *w, int p)
{
    const vxs_param *param = &w->stencil->params[p];
    const vxs_variant_field *field = w->fields[p];

    write_types(w, p);
    define_of(w, "CHANNELS", p, (uint32_t)param->components);
    define_of(w, "STRIDE", p, field->stride);
    define_of(w, "IS_IMAGE", p, field->is_image);
    define_of(w, "IS_ALIGNED", p, field->is_aligned);
    define_of(w, "IS_SLAB", p, field->is_slab);
    define_of(w, "IS_WRITTEN", p, param->is_written);
    define_of(w, "STREAMS", p, field->streams);
    define_of(w, "GATHERS", p, param->gathers);
    define_of(w, "HAS_OWN_SIZE", p, param->any_size);
    define_of(w, "FIXED_PITCH", p, field->pitch);
    define_of(w, "FIXED_COLUMNS", p, field->columns);
    define_of(w, "LEAD", p, (uint32_t)vxs_param_lead(param));
    define_of(w, "TAP_COUNT", p, (uint32_t)param->tap_count);
    for (int axis = 0; axis < 3; axis++) {
        vxs_text_format(w->out, "#define VXS_RULE_%c_%d %u\n", 'X' + axis, p,
                        field->boundary[axis]);
        vxs_text_format(w->out, "#define VXS_REACH_%c_%d %d\n", 'X' + axis, p,
                        param->tap_reach[axis]);
    }
    write_taps(w, p);
    if (w->variant->schedule == VXS_SCHEDULE_VECTOR && w->variant->depth == 1)
        write_spans(w, p);
    if (field->in_place)
        vxs_text_format(w->out, "#define vxs_target_%d vxs_source_%d\n", p, p);
}

static void write_facts(const writer *w)
{
    const vxs_variant *variant = w->variant;
    const vxs_function *stencil = w->stencil;
    const uint32_t *size = variant->size;
    uint32_t reach[3] = {0};
    bool has_images = false, vectorises = true;
    for (int p = 0; p < (int)stencil->param_count; p++) {
        if (!w->fields[p])
            continue;
        write_volume_facts(w, p);
        has_images |= w->fields[p]->is_image;
        vectorises &= stencil->params[p].components == 1 && !stencil->params[p].gathers;
        for (int axis = 0; axis < 3; axis++)
            reach[axis] = (uint32_t)vxs_max(reach[axis], stencil->params[p].tap_reach[axis]);
    }
    for (int axis = 0; axis < 3; axis++) {
        const char name = (char)('X' + axis);
        const bool is_known = size[axis] && !(axis == 2 && variant->is_split);
        vxs_text_format(w->out, "#define VXS_REACH_%c %u\n", name, reach[axis]);
        vxs_text_format(w->out, "#define VXS_WRAPS_%c %u\n", name, variant->wraps[axis]);
        vxs_text_format(w->out, "#define VXS_BLOCK_%c %u\n", name, variant->block[axis]);
        vxs_text_format(w->out, "#define VXS_DIVIDES_%c %d\n", name,
                        variant->block[axis] == 1 ||
                            (is_known && size[axis] % variant->block[axis] == 0));
    }
    define(w, "DEPTH", variant->depth);
    define(w, "TILE_X", variant->tile[0]);
    define(w, "TILE_Y", variant->tile[1]);
    define(w, "RUN", variant->run);
    define(w, "HAS_IMAGES", has_images);
    define(w, "VECTORISES", vectorises);
    define(w, "REACHES_FAR", variant->reaches_far);
    define(w, "HAS_BANDS", variant->has_bands);
    define(w, "IS_CHECKED", variant->checked && stencil->has_promise);
    define(w, "IS_FIXED", size[0] != 0);
    vxs_text_format(w->out, "#define VXS_FIXED_SIZE (int4)(%u, %u, %u, 0)\n", size[0], size[1],
                    size[2]);
    vxs_text_format(w->out, "#define VXS_PROMISE (int3)(%d, %d, %d)\n", stencil->reach[0],
                    stencil->reach[1], stencil->reach[2]);
}

// Each list below is written twice: with types to declare it, and without to pass it on.

static void list_memory(const writer *w, int p, const char *name, const char *type, bool typed)
{
    vxs_text_add(w->out, ", ");
    if (typed)
        vxs_text_format(w->out, "VXS_%s_%d %s", type, p, w->fields[p]->is_image ? "" : "restrict ");
    vxs_text_format(w->out, "vxs_%s_%d", name, p);
}

static void list_report(const writer *w, bool typed)
{
    if (w->variant->checked)
        vxs_text_format(w->out, ", %svxs_report", typed ? "global int *" : "");
}

static void list_values(const writer *w, bool typed)
{
    for (int p = 0; p < (int)w->stencil->param_count; p++) {
        const vxs_param *param = &w->stencil->params[p];
        if (w->fields[p])
            continue;
        vxs_text_add(w->out, ", ");
        if (typed)
            vxs_text_format(w->out, param->form == VXS_FORM_TABLE ? "constant %s *" : "%s",
                            vxs_vector_name(param->type, param->components).text);
        vxs_text_format(w->out, " vxs_value_%d", p);
    }
}

static void list_kernel_params(const writer *w, bool typed)
{
    const vxs_param *params = w->stencil->params;
    const char *int4 = typed ? "int4 " : "";
    vxs_text_format(w->out, "%svxs_time, %svxs_range", int4, int4);
    for (int p = 0; p < (int)w->stencil->param_count; p++) {
        if (w->fields[p] && params[p].is_read)
            list_memory(w, p, "source", w->fields[p]->in_place ? "TARGET" : "SOURCE", typed);
        if (w->fields[p] && params[p].is_written && !w->fields[p]->in_place)
            list_memory(w, p, "target", "TARGET", typed);
        if (w->fields[p] && w->fields[p]->is_slab)
            vxs_text_format(w->out, ", %svxs_window_%d", int4, p);
    }
    vxs_text_format(w->out, ", %svxs_extent", int4);
    for (int p = 0; p < (int)w->stencil->param_count; p++) {
        if (w->fields[p])
            vxs_text_format(w->out, ", %svxs_layout_%d", int4, p);
        if (w->fields[p] && params[p].any_size)
            vxs_text_format(w->out, ", %svxs_extent_%d", int4, p);
    }
    list_report(w, typed);
    list_values(w, typed);
}

static void list_reader_params(const writer *w, bool typed)
{
    vxs_text_add(w->out, typed ? "private vxs_cell_state *vxs_cell" : "vxs_cell");
    for (int p = 0; p < (int)w->stencil->param_count; p++)
        if (w->fields[p] && w->stencil->params[p].gathers)
            list_memory(w, p, "source", "SOURCE", typed);
    list_report(w, typed);
}

static void write_lists(const writer *w)
{
    vxs_text_add(w->out, "#define VXS_PARAMS ");
    list_kernel_params(w, true);
    vxs_text_add(w->out, "\n#define VXS_ARGS ");
    list_kernel_params(w, false);
    vxs_text_add(w->out, "\n#define VXS_READER_PARAMS ");
    list_reader_params(w, true);
    vxs_text_add(w->out, "\n#define VXS_READER ");
    list_reader_params(w, false);
    vxs_text_add(w->out, "\n#define VXS_CALL_BODY(vxs_cell) vxs_body(");
    list_reader_params(w, false);
    list_values(w, false);
    vxs_text_add(w->out, ")\n");
}

static void write_template(const writer *w, const char *template)
{
    enum { VOLUME, SOURCE, FIELD, TARGET, EVOLVING };
    vxs_template_group groups[] = {
        [VOLUME] = {"volume", 0},     [SOURCE] = {"source", 0}, // Is read.
        [FIELD] = {"field", 0},       // Is read, and the schedule hands its values to the body.
        [TARGET] = {"target", 0},     // Is written.
        [EVOLVING] = {"evolving", 0}, // Is read and written.
    };
    for (size_t p = 0; p < w->stencil->param_count; p++) {
        const vxs_param *param = &w->stencil->params[p];
        const uint64_t bit = w->fields[p] ? UINT64_C(1) << p : 0;
        groups[VOLUME].members |= bit;
        groups[SOURCE].members |= param->is_read ? bit : 0;
        groups[FIELD].members |= param->is_read && !param->any_size ? bit : 0;
        groups[TARGET].members |= param->is_written ? bit : 0;
    }
    groups[EVOLVING].members = groups[SOURCE].members & groups[TARGET].members;
    vxs_text_add(w->out, generated_line);
    vxs_template_expand(template, groups, VXS_LENGTH(groups), w->out);
}

static void write_storage_layer(const writer *w)
{
    write_template(w, vxs_cl_prelude);
    write_facts(w);
    write_template(w, vxs_cl_boundary);
    write_template(w, vxs_cl_types);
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
    writer w = {.stencil = stencil, .variant = variant, .out = out};
    const uint32_t schedule = variant->schedule;
    const vxs_variant_field *next = variant->fields;
    for (size_t p = 0; p < stencil->param_count; p++)
        w.fields[p] = stencil->params[p].form == VXS_FORM_FIELD ? next++ : NULL;

    write_storage_layer(&w);
    write_lists(&w);
    write_template(&w, vxs_cl_cell);
    const bool checks_tables = variant->checked && stencil->has_tables;
    if (checks_tables)
        write_table_checks(out);
    vxs_emit_stencil(unit, stencil, checks_tables, out);
    if (schedule == VXS_SCHEDULE_ROWS) {
        write_template(&w, vxs_cl_row_copy);
        write_template(&w, vxs_cl_rows);
    } else if (variant->depth > 1) {
        write_template(&w, vxs_cl_tile_edges);
        write_template(&w, vxs_cl_tiles);
    } else {
        write_template(&w, schedule == VXS_SCHEDULE_VECTOR ? vxs_cl_vector : vxs_cl_direct);
    }
}

void vxs_reader_program_write(const vxs_layout *const *layouts, size_t count, uint32_t run,
                              const char *const *templates, vxs_text *out)
{
    vxs_param params[VXS_MAX_PARAMS];
    const vxs_function reader = {.params = params, .param_count = count};
    vxs_variant variant = {.depth = 1, .run = run};
    writer w = {.stencil = &reader, .variant = &variant, .out = out};
    for (size_t i = 0; i < count; i++) {
        params[i] = (vxs_param){.components = (int)layouts[i]->channels,
                                .type = vxs_type_element(layouts[i]->type),
                                .is_read = true};
        variant.fields[i] = vxs_variant_field_of(layouts[i]);
        w.fields[i] = &variant.fields[i];
    }
    write_storage_layer(&w);
    for (; *templates; templates++)
        write_template(&w, *templates);
}

void vxs_reader_program_name(const vxs_layout *const *layouts, size_t count, vxs_text *out)
{
    for (size_t i = 0; i < count; i++) {
        const vxs_variant_field field = vxs_variant_field_of(layouts[i]);
        vxs_text_format(out, "// %u %u %u %u %u\n", layouts[i]->channels, field.type,
                        field.is_image, field.is_aligned, field.is_wide);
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
