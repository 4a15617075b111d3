// Writes the *facts* of a variant: the macros, such as VXS_CHANNELS_0, that the templates of cl/
// use.
#include "lang/emit/variant_writer.h"

#include "lang/analyse/compound.h"
#include "lang/preprocess/type.h"
#include "support/checked.h"

static void define(const vxs_variant_writer *w, const char *name, uint32_t value)
{
    vxs_text_format(w->out, "#define VXS_%s %u\n", name, value);
}

static void define_of(const vxs_variant_writer *w, const char *name, int p, uint32_t value)
{
    vxs_text_format(w->out, "#define VXS_%s_%d %u\n", name, p, value);
}

static void define_name_of(const vxs_variant_writer *w, const char *name, int p, const char *value)
{
    vxs_text_format(w->out, "#define VXS_%s_%d %s\n", name, p, value);
}

// The macro of cl/types.cl that converts between two types. Halves pass through float.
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

static const char *raw_name(const vxs_type_info *stored)
{
    return stored->number == VXS_FLOAT16 ? "ushort"
           : stored->kind == 'b'         ? "uchar"
                                         : stored->cl_name;
}

// For cl/general.cl.
static void write_stored_types(const vxs_variant_writer *w, const vxs_param *param)
{
    const vxs_type_info *element = vxs_type_find(param->type), *stored;
    define_of(w, "ELEMENT_TYPE", param->number, element->number);
    vxs_text_format(w->out, "#define VXS_STORED_TYPES_%d(DO)", param->number);
    for (size_t i = 0; (stored = vxs_type_at(i)); i++) {
        const bool is_half = stored->number == VXS_FLOAT16;
        const char *guard = stored->bytes < 8     ? ""
                            : stored->kind == 'f' ? "VXS_IF_FP64("
                                                  : "VXS_IF_INT64(";
        vxs_text_format(w->out, " %sDO(%u, %s, %s, %s, %s)%s", guard, stored->number,
                        is_half ? "float" : raw_name(stored), is_half ? "HALF" : "PLAIN",
                        conversion(stored, element), conversion(element, stored),
                        *guard ? ")" : "");
    }
    vxs_text_add(w->out, "\n");
}

static void write_types(const vxs_variant_writer *w, const vxs_param *param,
                        const vxs_variant_field *field)
{
    const int p = param->number;
    const vxs_type_info *stored = vxs_type_find(field->type);
    const vxs_type_info *element = vxs_type_find(param->type);
    const bool is_half = stored->number == VXS_FLOAT16;
    const uint32_t real = vxs_param_real_type(param);
    define_name_of(w, "RAW", p, raw_name(stored));
    define_name_of(w, "ELEMENT", p, element->cl_name);
    define_name_of(w, "VOXEL", p, vxs_vector_name(param->type, param->components).text);
    define_name_of(w, "REAL", p, vxs_type_find(real)->cl_name);
    define_name_of(w, "SAMPLE", p, vxs_vector_name(real, param->components).text);
    define_name_of(w, "LOADING", p, conversion(stored, element));
    define_name_of(w, "STORING", p, conversion(element, stored));
    define_name_of(w, "INDEX", p, field->is_wide ? "long" : "int");
    define_of(w, "IS_HALF", p, is_half);
    define_of(w, "RAW_BYTES", p, stored->bytes);
    define_of(w, "ELEMENT_BYTES", p, element->bytes);
    define_of(w, "SPAN", p, vxs_texel_span(stored->number));
    if (w->variant->is_general)
        write_stored_types(w, param);
}

void vxs_taps_write(const vxs_param *param, vxs_text *out)
{
    for (size_t n = 0; n < param->tap_count; n++) {
        const int *offset = param->taps[n].offset;
        vxs_text_format(out, " DO(%zu, %d, %d, %d)", n, offset[0], offset[1], offset[2]);
    }
    vxs_text_add(out, "\n");
}

// Lists row (j, k) of a block's window if the block reads it, with the voxels needed beyond each
// end.
static void write_span(const vxs_variant_writer *w, const vxs_param *param, int j, int k)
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

static void write_spans(const vxs_variant_writer *w, const vxs_param *param)
{
    const int *reach = param->tap_reach;
    vxs_text_format(w->out, "#define VXS_SPANS_%d(DO)", param->number);
    for (int k = -reach[2]; k < (int)w->variant->block[2] + reach[2]; k++)
        for (int j = -reach[1]; j < (int)w->variant->block[1] + reach[1]; j++)
            write_span(w, param, j, k);
    vxs_text_add(w->out, "\n");
}

// Writes the facts about one plane of parameter `owner`.
static void write_volume_facts(const vxs_variant_writer *w, int owner, int plane)
{
    const vxs_param *whole = &w->stencil->params[owner], *param = vxs_param_plane(whole, plane);
    const vxs_variant_field *field = w->fields[owner];
    const int p = param->number;

    write_types(w, param, field);
    define_of(w, "PARAMETER", p, (uint32_t)owner);
    define_of(w, "PLANE", p, (uint32_t)plane);
    define_of(w, "PLANES", p, (uint32_t)vxs_param_planes(whole));
    define_of(w, "CHANNELS", p, (uint32_t)param->components);
    define_of(w, "STRIDE", p, field->stride);
    define_of(w, "IS_IMAGE", p, field->is_image);
    define_of(w, "IS_ALIGNED", p, field->is_aligned);
    define_of(w, "IS_SLAB", p, field->is_slab);
    define_of(w, "IS_WRITTEN", p, param->is_written);
    define_of(w, "IS_READ", p, param->is_read);
    define_of(w, "STREAMS", p, field->streams);
    define_of(w, "GATHERS", p, param->gathers);
    define_of(w, "HAS_OWN_SIZE", p, param->any_size);
    define_of(w, "FIXED_PITCH", p, field->pitch);
    define_of(w, "FIXED_COLUMNS", p, field->columns);
    vxs_text_format(w->out, "#define VXS_FIXED_SIZE_%d ((int4)(%u, %u, %u, 0))\n", p,
                    field->size[0], field->size[1], field->size[2]);
    define_of(w, "TAP_COUNT", p, (uint32_t)param->tap_count);
    for (int axis = 0; axis < 3; axis++) {
        const bool is_met = param->gathers || param->tap_reach[axis];
        vxs_text_format(w->out, "#define VXS_RULE_%c_%d %u\n", 'X' + axis, p,
                        is_met ? field->boundary[axis] : vxs_unmet_rule(w->variant, axis));
        vxs_text_format(w->out, "#define VXS_REACH_%c_%d %d\n", 'X' + axis, p,
                        param->tap_reach[axis]);
    }
    if (w->stencil->members) // A compound's taps are written for each member.
        return;
    vxs_text_format(w->out, "#define VXS_TAPS_%d(DO)", p);
    vxs_taps_write(param, w->out);
    if (w->variant->schedule == VXS_SCHEDULE_VECTOR && !w->variant->tile[0])
        write_spans(w, param);
}

// Arguments that the templates name, but that the kernel gets under another name, or not at all.
static void write_aliases(const vxs_variant_writer *w, int p)
{
    static const char *const shared[] = {"source", "target", "window", "layout",
                                         "own_x",  "own_y",  "own_z",  "extent"};
    const vxs_param *param = &w->stencil->params[p];
    if (w->fields[p]->in_place)
        vxs_text_format(w->out, "#define vxs_target_%d vxs_source_%d\n", p, p);
    for (int axis = 0; axis < 3; axis++)
        if (!(w->fields[p]->boundary[axis] & VXS_RULE_HAS_OWN_VALUES))
            vxs_text_format(w->out, "#define vxs_own_%c_%d 0\n", 'x' + axis, p);
    for (int plane = 0; plane < param->array_length; plane++)
        for (size_t i = 0; i < VXS_LENGTH(shared); i++)
            vxs_text_format(w->out, "#define vxs_%s_%d vxs_%s_%d\n", shared[i],
                            param->planes[plane].number, shared[i], p);
}

void vxs_variant_write_facts(const vxs_variant_writer *w)
{
    const vxs_variant *variant = w->variant;
    const vxs_function *stencil = w->stencil;
    const uint32_t *size = variant->size;
    uint32_t reach[3] = {0};
    bool has_images = false, has_own_axes = false, vectorises = true;
    for (int p = 0; p < (int)stencil->param_count; p++) {
        if (!w->fields[p])
            continue;
        for (int plane = 0; plane < vxs_param_planes(&stencil->params[p]); plane++)
            write_volume_facts(w, p, plane);
        write_aliases(w, p);
        has_images |= w->fields[p]->is_image;
        for (int axis = 0; axis < 3; axis++)
            has_own_axes |= (w->fields[p]->boundary[axis] & VXS_RULE_HAS_OWN_VALUES) != 0;
        vectorises &= (stencil->params[p].components == 1 || stencil->splits_channels) &&
                      (!stencil->params[p].gathers || w->fields[p]->size[0]);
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
    define(w, "MEMBERS", (uint32_t)vxs_member_count(stencil));
    define(w, "DEPTH", variant->depth);
    define(w, "TILE_X", variant->tile[0]);
    define(w, "TILE_Y", variant->tile[1]);
    define(w, "LOADS_EARLY", variant->loads_early);
    define(w, "HINTS_LOADS", variant->hints_loads);
    define(w, "RIM_X", variant->rim[0]);
    define(w, "RIM_Y", variant->rim[1]);
    define(w, "MIDDLE_X", variant->middle[0]);
    define(w, "MIDDLE_Y", variant->middle[1]);
    define(w, "RUN", variant->run);
    define(w, "HAS_IMAGES", has_images);
    define(w, "HAS_OWN_AXES", has_own_axes);
    define(w, "SPLITS_CHANNELS", vxs_splits_channels(stencil, variant));
    define(w, "VECTORISES", vectorises);
    define(w, "REACHES_FAR", variant->reaches_far);
    define(w, "HAS_BANDS", variant->has_bands);
    define(w, "IS_CHECKED", variant->checked && stencil->has_promise);
    define(w, "IS_GENERAL", variant->is_general);
    define(w, "IS_FIXED", size[0] != 0);
    vxs_text_format(w->out, "#define VXS_FIXED_SIZE (int4)(%u, %u, %u, 0)\n", size[0], size[1],
                    size[2]);
    vxs_text_format(w->out, "#define VXS_PROMISE (int3)(%d, %d, %d)\n", stencil->reach[0],
                    stencil->reach[1], stencil->reach[2]);
}
