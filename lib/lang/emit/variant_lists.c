// Writes the lists of a variant's parameters. The order is in variant.h.
#include "lang/emit/variant_writer.h"

#include "lang/analyse/compound.h"
#include "lang/emit/scalars.h"
#include "lang/preprocess/type.h"

// Each list below is written twice: with types to declare it, and without to pass it on.

static void list_memory(const vxs_variant_writer *w, int p, const char *name, const char *type,
                        bool typed)
{
    // With `restrict`, a compiler would move the loads past barriers, as late as it can.
    const bool is_restricted = !w->fields[p]->is_image && !w->variant->loads_early;
    vxs_text_add(w->out, ", ");
    if (typed)
        vxs_text_format(w->out, "VXS_%s_%d %s", type,
                        vxs_param_plane(&w->stencil->params[p], 0)->number,
                        is_restricted ? "restrict " : "");
    vxs_text_format(w->out, "vxs_%s_%d", name, p);
}

static void list_report(const vxs_variant_writer *w, bool typed)
{
    if (w->variant->checked)
        vxs_text_format(w->out, ", %svxs_report", typed ? "global int *" : "");
}

static void list_values(const vxs_variant_writer *w, bool typed)
{
    for (size_t p = 0; p < w->stencil->param_count; p++) {
        const vxs_param *param = &w->stencil->params[p];
        if (w->fields[p] || param->reducer)
            continue;
        vxs_text_add(w->out, ", ");
        if (typed && vxs_is_computed(w->variant, p))
            vxs_text_add(w->out, "int");
        else if (typed)
            vxs_text_format(w->out, param->form == VXS_FORM_TABLE ? "constant %s *" : "%s",
                            vxs_vector_name(param->type, param->components).text);
        vxs_text_format(w->out, " vxs_value_%zu", p);
        if (param->needs_length)
            vxs_text_format(w->out, ", %svxs_length_%zu", typed ? "int " : "", p);
    }
}

static void list_solver_state(const vxs_variant_writer *w, bool typed)
{
    if (vxs_counts_runs(w->stencil))
        vxs_text_format(w->out, ", %svxs_counter", typed ? "uint4 " : "");
    if (w->stencil->members)
        vxs_text_format(w->out, ", %svxs_skipped", typed ? "uint2 " : "");
    if (w->variant->has_scalars)
        vxs_text_format(w->out, ", %svxs_scalars",
                        !typed                ? ""
                        : w->stencil->is_once ? "global uchar *"
                                              : "global const uchar *restrict ");
    if (w->stencil->reduces)
        vxs_text_format(w->out, ", %svxs_partials", typed ? "global vxs_totals *restrict " : "");
}

static void list_kernel_params(const vxs_variant_writer *w, bool typed)
{
    const vxs_param *params = w->stencil->params;
    const char *int4 = typed ? "int4 " : "";
    vxs_text_format(w->out, "%svxs_time, %svxs_range", int4, int4);
    list_solver_state(w, typed);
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
        for (int axis = 0; w->fields[p] && axis < 3; axis++)
            if (w->fields[p]->boundary[axis] & VXS_RULE_HAS_OWN_VALUES)
                vxs_text_format(w->out, ", %svxs_own_%c_%d", int4, 'x' + axis, p);
        if (w->fields[p] && params[p].any_size)
            vxs_text_format(w->out, ", %svxs_extent_%d", int4, p);
    }
    list_report(w, typed);
    list_values(w, typed);
}

static void list_reader_params(const vxs_variant_writer *w, bool typed)
{
    vxs_text_add(w->out, typed ? "private vxs_cell_state *vxs_cell" : "vxs_cell");
    for (int p = 0; p < (int)w->stencil->param_count; p++)
        if (w->fields[p] && w->stencil->params[p].gathers)
            list_memory(w, p, "source", "SOURCE", typed);
    list_report(w, typed);
}

static void write_call(const vxs_variant_writer *w, size_t member)
{
    const vxs_function *stencil = vxs_member_function(w->stencil, member);
    vxs_text_format(w->out, "#define VXS_CALL_BODY_%zu(vxs_cell) vxs_body", member);
    if (w->stencil->members)
        vxs_text_format(w->out, "_%zu", member);
    vxs_text_add(w->out, "(");
    list_reader_params(w, false);
    for (int own = 0; own < (int)stencil->param_count; own++) {
        const int p = vxs_member_number(w->stencil, member, own);
        if (!w->fields[p] && !stencil->params[own].is_written)
            vxs_text_format(w->out,
                            vxs_is_computed(w->variant, (size_t)p) ? ", (vxs_cell)->scalar_%d"
                                                                   : ", vxs_value_%d",
                            p);
    }
    vxs_text_add(w->out, ")\n");
}

void vxs_variant_write_lists(const vxs_variant_writer *w)
{
    vxs_text_add(w->out, "#define VXS_PARAMS ");
    list_kernel_params(w, true);
    vxs_text_add(w->out, "\n#define VXS_ARGS ");
    list_kernel_params(w, false);
    vxs_text_add(w->out, "\n#define VXS_READER_PARAMS ");
    list_reader_params(w, true);
    vxs_text_add(w->out, "\n#define VXS_READER ");
    list_reader_params(w, false);
    vxs_text_add(w->out, "\n#define VXS_CALL_BODY VXS_CALL_BODY_0\n");
    for (size_t member = 0; member < vxs_member_count(w->stencil); member++)
        write_call(w, member);
}
