#include "lang/emit/variant_rows.h"

#include "lang/analyse/tap_rows.h"

enum { CHUNK = 16, MANY_FIELDS = 8 };

void vxs_write_member_rows(const vxs_work *work, uint32_t member, vxs_text *out)
{
    // A whole chunk of many fields would not fit in the registers, and would be slow to compile.
    vxs_text_format(out, "#define VXS_LANES_%u %d\n", member,
                    work->field_count > MANY_FIELDS ? CHUNK / 2 : CHUNK);
}

static void define_of(const vxs_row_writer *w, const char *name, uint64_t value)
{
    vxs_text_format(w->out, "#define VXS_%s_%d %u\n", name, w->number, (uint32_t)value);
}

static void define_in(const vxs_row_writer *w, const char *name, uint32_t member, int value)
{
    vxs_text_format(w->out, "#define VXS_%s_%u_%d (%d)\n", name, member, w->number, value);
}

void vxs_write_field_rows(const vxs_row_writer *w, uint32_t depth, uint32_t block_rows)
{
    const vxs_rings rings = vxs_rings_of(w->work, w->levels, w->field, depth, w->source);
    define_of(w, "RINGS", rings.count);
    define_of(w, "LINES", rings.lines);
    define_of(w, "WRITERS", rings.writers);
    define_of(w, "RING_SLICES", rings.span[2]);
    define_of(w, "RING_ROWS", vxs_ring_rows(&rings, block_rows));
    define_of(w, "HALO_X", vxs_ring_margin(&rings));
    define_of(w, "HALO_LOW_Y", rings.halo[1][0]);
    define_of(w, "HALO_HIGH_Y", rings.halo[1][1]);
    define_of(w, "HALO_LOW_Z", rings.halo[2][0]);
    define_of(w, "HALO_HIGH_Z", rings.halo[2][1]);
    define_of(w, "LOADS_RING", w->source == VXS_ROWS_IN_RING && vxs_field_is_handed(w->field));
    for (uint32_t m = 0; m < vxs_work_members(w->work); m++)
        define_in(w, "VERSION", m, (int)vxs_version_read(w->work, w->field, m));
}

static void write_rows(const vxs_row_writer *w, uint32_t member, const vxs_param *own,
                       bool copies_all)
{
    const int *front = vxs_read_offset(own, 0);
    int rows = 0, lines = 0;
    vxs_text_format(w->out, "#define VXS_ROWS_%u_%d(POINT, COPY)", member, w->number);
    for (size_t read = 0; read <= own->tap_count; read++) {
        if (!vxs_is_first_in_row(own, read))
            continue;
        const int *at = vxs_read_offset(own, read);
        const bool is_copied = copies_all || vxs_is_row_shifted(own, read);
        vxs_text_format(w->out, " %s(%d, %d, %d, %d)", is_copied ? "COPY" : "POINT", rows++, lines,
                        at[1], at[2]);
        lines += is_copied;
        // The first tap replaces the voxel's own row, since a body with one tap often ignores that.
        if (read == 1 || at[2] > front[2] || (at[2] == front[2] && at[1] > front[1]))
            front = at;
    }
    vxs_text_add(w->out, "\n");
    define_in(w, "ROW_COUNT", member, rows);
    define_in(w, "FRONT_Y", member, front[1]);
    define_in(w, "FRONT_Z", member, front[2]);
}

static void write_taps(const vxs_row_writer *w, uint32_t member, const vxs_param *own,
                       bool copies_all)
{
    vxs_text_format(w->out, "#define VXS_ROW_TAPS_%u_%d(DO)", member, w->number);
    for (size_t first = 0, row = 0; first <= own->tap_count; first++) {
        if (!vxs_is_first_in_row(own, first))
            continue;
        const bool is_copied = copies_all || vxs_is_row_shifted(own, first);
        for (size_t read = vxs_max(first, 1); read <= own->tap_count; read++) {
            const int *at = vxs_read_offset(own, read);
            if (vxs_reads_share_row(own, first, read))
                vxs_text_format(w->out, " DO(%zu, %zu, %d, %d, %d, %d)", read - 1, row, is_copied,
                                at[0], at[1], at[2]);
        }
        row++;
    }
    vxs_text_add(w->out, "\n");
}

void vxs_write_input_rows(const vxs_row_writer *w, uint32_t member, const vxs_param *own)
{
    const bool reads_ring =
        w->source == VXS_ROWS_IN_RING || vxs_version_read(w->work, w->field, member) > 0;
    const bool copies_all = reads_ring || w->source == VXS_ROWS_IN_LINES;
    define_in(w, "READS_RING", member, reads_ring);
    define_in(w, "COPIES_CENTRE", member, copies_all || vxs_is_row_shifted(own, 0));
    write_rows(w, member, own, copies_all);
    write_taps(w, member, own, copies_all);
}
