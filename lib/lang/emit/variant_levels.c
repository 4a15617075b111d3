// Writes the facts about each member of a pass, which plan/levels.h explains. With M for a member
// and P for a volume or plane:
//
//     VXS_LOW_X_M, VXS_HIGH_X_M      its reach on each side; the same for Y and Z
//     VXS_LOW_X, VXS_HIGH_X          those of all members together
//     VXS_LAG_Y_M, VXS_LAG_Z_M       its lag in the first step; each step adds VXS_HIGH_Y or _Z
//     VXS_LATER_LOW_X_M, _HIGH_X_M   those of the later members together
//     VXS_INDEXES_M                  as in vxs_function
//     VXS_NEXT_M                     the member that follows it, in this step or the next
//     VXS_LOAD_LAG_Y_P, _Z_P         the lag of a field's loads
//     VXS_HISTORY_P                  one more than the longest delay along z
//
// For each of a member's inputs:
//
//     VXS_LOW_X_M_P, VXS_HIGH_X_M_P, VXS_LEAD_M_P, VXS_TAPS_M_P(DO), VXS_IS_FIRST_M_P
//     VXS_WRITER_M_P                 the level that it reads, less the first level of its step
//     VXS_WRITER_LAG_Y_M_P, _Z_M_P   that level's lag, for a member of the first step
//
// For each of its outputs, VXS_IS_LAST_M_P says that no later member writes it.
#include "lang/emit/variant_writer.h"

#include <stdio.h>

#include "lang/analyse/compound.h"
#include "lang/emit/variant_rows.h"
#include "plan/levels.h"
#include "support/checked.h"

typedef struct level_writer {
    const vxs_variant_writer *w;
    vxs_work work;
    vxs_levels levels;
    struct {
        size_t param;
        int plane;
    } owners[VXS_MAX_FIELDS];
} level_writer;

static void list_fields(level_writer *l)
{
    const vxs_function *stencil = l->w->stencil;
    l->work.member_count = (uint32_t)stencil->member_count;
    for (size_t p = 0; p < stencil->param_count; p++)
        for (int c = 0; l->w->fields[p] && c < vxs_param_planes(&stencil->params[p]); c++) {
            l->owners[l->work.field_count].param = p;
            l->owners[l->work.field_count].plane = c;
            l->work.fields[l->work.field_count++] =
                vxs_field_of(vxs_param_plane(&stencil->params[p], c), l->w->fields[p]->boundary);
        }
}

// The member's own parameter or plane for one of its inputs.
static const vxs_param *own_param(const level_writer *l, uint32_t member, size_t field)
{
    const vxs_function *stencil = l->w->stencil;
    size_t p = l->owners[field].param;
    if (stencil->members) {
        for (p = 0; stencil->members[member].places[p] != l->owners[field].param;)
            p++;
        stencil = stencil->members[member].function;
    }
    return vxs_param_plane(&stencil->params[p], l->owners[field].plane);
}

static void write_reach(vxs_text *out, const uint32_t reach[3][2], const char *suffix)
{
    for (int axis = 0; axis < 3; axis++)
        vxs_text_format(out, "#define VXS_LOW_%c%s %u\n#define VXS_HIGH_%c%s %u\n", 'X' + axis,
                        suffix, reach[axis][0], 'X' + axis, suffix, reach[axis][1]);
}

static void write_lags(const level_writer *l, const char *name, const char *suffix, int level)
{
    for (int axis = 1; axis < 3; axis++)
        vxs_text_format(l->w->out, "#define VXS_%s_%c%s (%d)\n", name, 'X' + axis, suffix,
                        vxs_level_lag(&l->work, &l->levels, level, axis));
}

static void write_use(const level_writer *l, uint32_t member, size_t i, int number)
{
    vxs_text *out = l->w->out;
    const vxs_field *field = &l->work.fields[i];
    const vxs_input input = vxs_input_of(&l->work, field, member);
    char suffix[24];
    snprintf(suffix, sizeof suffix, "_%u_%d", member, number);
    if (input.access.is_written)
        vxs_text_format(out, "#define VXS_IS_LAST%s %d\n", suffix,
                        vxs_is_last_writer(&l->work, field, member));
    if (!input.access.is_read)
        return;
    write_reach(out, input.access.reach, suffix);
    write_lags(l, "WRITER_LAG", suffix, input.writer == VXS_NEVER_WRITTEN ? 0 : input.writer);
    vxs_text_format(out, "#define VXS_LEAD%s %u\n#define VXS_IS_FIRST%s %d\n", suffix,
                    input.access.lead, suffix, input.is_first);
    vxs_text_format(out, "#define VXS_WRITER%s (%d)\n#define VXS_TAPS%s(DO)", suffix, input.writer,
                    suffix);
    vxs_taps_write(own_param(l, member, i), out);
}

static void write_rows(const level_writer *l, size_t i, int number)
{
    const vxs_row_writer rows = {.work = &l->work,
                                 .levels = &l->levels,
                                 .field = &l->work.fields[i],
                                 .number = number,
                                 .source = l->w->fields[l->owners[i].param]->row_source,
                                 .out = l->w->out};
    vxs_write_field_rows(&rows, l->w->variant->depth, l->w->variant->block[1]);
    for (uint32_t m = 0; m < vxs_work_members(&l->work); m++)
        if (vxs_input_of(&l->work, rows.field, m).access.is_read)
            vxs_write_input_rows(&rows, m, own_param(l, m, i));
}

static void write_field(const level_writer *l, size_t i)
{
    const vxs_field *field = &l->work.fields[i];
    const uint32_t members = vxs_work_members(&l->work);
    const int number =
        vxs_param_plane(&l->w->stencil->params[l->owners[i].param], l->owners[i].plane)->number;
    for (uint32_t m = 0; m < members; m++)
        write_use(l, m, i, number);
    if (l->w->variant->schedule == VXS_SCHEDULE_ROWS)
        write_rows(l, i, number);
    for (int axis = 1; axis < 3; axis++)
        vxs_text_format(l->w->out, "#define VXS_LOAD_LAG_%c_%d %d\n", 'X' + axis, number,
                        vxs_load_lag(&l->work, &l->levels, field, axis));
    uint64_t longest = 0;
    for (uint32_t level = 0; level < l->w->variant->depth * members; level++)
        if (vxs_input_of(&l->work, field, level % members).access.is_read)
            longest = vxs_max(
                longest, (uint64_t)vxs_input_delay(&l->work, &l->levels, field, (int)level, 2));
    vxs_text_format(l->w->out, "#define VXS_HISTORY_%d %u\n", number, (uint32_t)longest + 1);
}

void vxs_variant_write_levels(const vxs_variant_writer *w)
{
    level_writer l = {.w = w};
    list_fields(&l);
    l.levels = vxs_levels_of(&l.work);
    const vxs_levels *levels = &l.levels;
    write_reach(w->out, levels->step_reach, "");
    for (uint32_t m = 0; m < vxs_work_members(&l.work); m++) {
        char suffix[16];
        snprintf(suffix, sizeof suffix, "_%u", m);
        write_reach(w->out, levels->reach[m], suffix);
        for (int n = 0; n < 6; n++)
            vxs_text_format(w->out, "#define VXS_LATER_%s_%c_%u %u\n", n % 2 ? "HIGH" : "LOW",
                            'X' + n / 2, m, vxs_later_reach(&l.work, levels, m, n / 2, n % 2));
        vxs_text_format(w->out, "#define VXS_INDEXES_%u %d\n", m,
                        vxs_member_function(w->stencil, m)->indexes);
        write_lags(&l, "LAG", suffix, (int)m);
        if (w->variant->schedule == VXS_SCHEDULE_ROWS)
            vxs_write_member_rows(&l.work, m, w->out);
        vxs_text_format(w->out, "#define VXS_NEXT_%u %u\n", m, (m + 1) % vxs_work_members(&l.work));
    }
    for (size_t i = 0; i < l.work.field_count; i++)
        write_field(&l, i);
}
