// The label filters, which keep some labels and zero the others, by size or position.
//
// If the labels are small numbers, the device keeps an array of counts, indexed by label, and
// only totals are downloaded. Otherwise the host builds a table of measures, because counting one
// range of labels at a time would take many sweeps.
#include "ops/core/parser.h"
#include "ops/objects/measure_sweep.h"

enum { CPU_ITEM_COUNTS = 1 << 16, GPU_ITEM_COUNTS = 64 };

// An "entry" is a label's count on the device, or else a row of the host's table.
typedef struct selection {
    vxs_sweep sweep;
    bool is_on_device;
    uint32_t axes;       // A bit for each axis. Labels that touch its faces are dropped.
    uint64_t first, end; // Of the entries.
    uint64_t limit;      // Entries with more voxels than this are kept.
    uint64_t ties_end; // Entries with exactly `limit` voxels are kept if they come before this one.
    uint32_t (*ranges)[2];
    size_t range_count;
} selection;

// Counting ----------------------------------------------------------------------------------------

static vxs_status count_box(const vxs_sweep *s, const vxs_region *box, bool marks)
{
    const vxs_lines lines = vxs_sweep_lines(s, box);
    return vxs_op_start(s->op,
                        &(vxs_op_launch){vxs_cl_select, "count_labels", .common = vxs_cl_labels,
                                         .items = {lines.items}, .group = lines.group,
                                         .arguments = {VXS_BUFFER(s->tallies), VXS_BUFFER(s->state),
                                                       VXS_UINT(s->counts - 1), VXS_UINT(marks),
                                                       VXS_BUFFER(s->labels.memory),
                                                       VXS_FORMAT(&s->labels), VXS_ARG(lines.from),
                                                       VXS_ARG(lines.size), VXS_ARG(lines.walk)}});
}

static vxs_status count_region(vxs_sweep *s, uint32_t marked_axes)
{
    const uint32_t *origin = s->region.origin, *size = s->region.size;
    const vxs_region box = {.size = {size[0], size[1], size[2]}};
    VXS_TRY(vxs_block_load(s->op, &s->labels, &s->region));
    VXS_TRY(count_box(s, &box, false));
    for (uint32_t i = 0; i < 6; i++) {
        const uint32_t axis = i / 2;
        vxs_region face = box;
        face.origin[axis] = i % 2 * (s->op->from.size[axis] - 1) - origin[axis];
        face.size[axis] = 1;
        if (marked_axes >> axis & 1 && face.origin[axis] < size[axis])
            VXS_TRY(count_box(s, &face, true));
    }
    return VXS_OK;
}

// Leaves `is_on_device` false if it meets a label that is too large, or a value that is not a
// label.
static vxs_status count_on_device(selection *c)
{
    vxs_sweep *s = &c->sweep;
    uint32_t greatest = 0;
    VXS_TRY(vxs_sweep_clear(s, vxs_cl_select, s->counts));
    while (vxs_sweep_next(s)) {
        VXS_TRY(count_region(s, c->axes));
        VXS_TRY(vxs_buffer_read(s->op, s->state, 0, sizeof greatest, &greatest));
        if (greatest == s->counts - 1) {
            s->region = (vxs_region){0};
            s->total += s->done;
            return VXS_OK;
        }
        VXS_TRY(vxs_sweep_report(s));
    }
    c->is_on_device = true;
    c->first = 1;
    c->end = greatest + 1;
    return VXS_OK;
}

// Counts the entries from `first` to before `end` that have `least` to `most` voxels.
static vxs_status count_sizes(const selection *c, uint64_t first, uint64_t end, uint64_t least,
                              uint64_t most, uint64_t *found)
{
    const vxs_sweep *s = &c->sweep;
    *found = 0;
    if (!c->is_on_device) {
        for (size_t row = first; row < end; row++)
            *found +=
                vxs_join_words(vxs_label_table_row(s->table, row)->count) - least <= most - least;
        return VXS_OK;
    }
    const bool is_alone = vxs_sweep_is_alone(s);
    const uint32_t each = is_alone ? CPU_ITEM_COUNTS : GPU_ITEM_COUNTS;
    uint32_t total;
    VXS_TRY(vxs_sweep_clear(s, vxs_cl_select, 0));
    VXS_TRY(vxs_op_start(
        s->op,
        &(vxs_op_launch){vxs_cl_select, "count_sizes", .common = vxs_cl_labels,
                         .items = {(uint32_t)vxs_div_up(end - first, each)}, .group = is_alone,
                         .arguments = {VXS_BUFFER(s->tallies), VXS_BUFFER(s->state),
                                       VXS_UINT4((uint32_t)first, (uint32_t)end, (uint32_t)least,
                                                 (uint32_t)most),
                                       VXS_UINT(each)}}));
    VXS_TRY(vxs_buffer_read(s->op, s->state, 0, sizeof total, &total));
    *found = total;
    return VXS_OK;
}

// Finds `limit` by bisection, starting low because most labels are small. Then finds `ties_end` by
// a second bisection.
static vxs_status choose_largest(selection *c, uint64_t wanted)
{
    uint64_t ties = wanted, found;
    for (uint64_t high = vxs_product(c->sweep.op->from.size); c->limit < high && ties;) {
        const uint64_t middle = vxs_min((c->limit + high) / 2, vxs_mul(c->limit, 16) | 1);
        VXS_TRY(count_sizes(c, c->first, c->end, middle + 1, UINT64_MAX, &found));
        c->limit = found > wanted ? middle + 1 : found == wanted ? middle : c->limit;
        high = found > wanted ? high : middle;
        ties = found > wanted ? ties : wanted - found;
    }
    c->ties_end = c->first;
    for (uint64_t end = c->end; c->limit && ties && c->ties_end < end;) {
        const uint64_t middle = (c->ties_end + end + 1) / 2;
        VXS_TRY(count_sizes(c, c->ties_end, middle, c->limit, c->limit, &found));
        if (found > ties) {
            end = middle - 1;
        } else {
            c->ties_end = middle;
            ties -= found;
        }
    }
    return VXS_OK;
}

// Dropping ----------------------------------------------------------------------------------------

static bool keeps(const selection *c, size_t row)
{
    const vxs_label_table *table = c->sweep.table;
    const vxs_tally *tally = vxs_label_table_row(table, row);
    for (uint32_t axis = 0; axis < 3; axis++)
        if (c->axes >> axis & 1 &&
            (tally->first[axis] == 0 || tally->last[axis] == table->size[axis] - 1))
            return false;
    return vxs_join_words(tally->count) + (row < c->ties_end) > c->limit;
}

static vxs_status count_kept(const selection *c, uint64_t *kept)
{
    uint64_t ties = 0;
    *kept = 0;
    for (size_t row = 0; !c->is_on_device && row < c->end; row++)
        *kept += keeps(c, row);
    if (!c->is_on_device || c->first == c->end)
        return VXS_OK;
    if (c->limit < INT32_MAX) // Greater counts have the mark of a label that touches a face.
        VXS_TRY(count_sizes(c, c->first, c->end, c->limit + 1, INT32_MAX, kept));
    if (c->ties_end > c->first)
        VXS_TRY(count_sizes(c, c->first, c->ties_end, c->limit, c->limit, &ties));
    *kept += ties;
    return VXS_OK;
}

// Lists the first and the last label of each series of rows that are dropped.
static vxs_status list_ranges(selection *c)
{
    if (!(c->ranges = vxs_allocate(c->end / 2 + 1, sizeof *c->ranges)))
        return vxs_fail_memory();
    bool is_open = false;
    for (size_t row = 0; row < c->end; row++) {
        const uint32_t label = vxs_label_table_row(c->sweep.table, row)->label;
        const bool drops = !keeps(c, row);
        if (drops && !is_open)
            c->ranges[c->range_count++][0] = label;
        if (drops)
            c->ranges[c->range_count - 1][1] = label;
        is_open = drops;
    }
    return VXS_OK;
}

static vxs_status start_copy(const vxs_sweep *s, const char *kernel, const vxs_block *from,
                             vxs_launch_argument choice)
{
    const uint32_t *size = s->region.size;
    const vxs_lines lines = vxs_sweep_lines(s, &(vxs_region){.size = {size[0], size[1], size[2]}});
    return vxs_op_start(
        s->op, &(vxs_op_launch){vxs_cl_select, kernel, .common = vxs_cl_labels,
                                .items = {lines.items}, .group = lines.group,
                                .arguments = {VXS_BUFFER(from->memory), VXS_FORMAT(from),
                                              VXS_BUFFER(s->second.memory), VXS_FORMAT(&s->second),
                                              VXS_BUFFER(s->tallies), choice, VXS_ARG(lines.from),
                                              VXS_ARG(lines.size), VXS_ARG(lines.walk)}});
}

// The ranges are uploaded into the buffer of the tallies. If they do not all fit, they are applied
// in parts, each to the result of the previous one.
static vxs_status drop_in_region(const selection *c)
{
    const vxs_sweep *s = &c->sweep;
    const uint32_t limit[4] = {(uint32_t)vxs_min(c->limit, INT32_MAX), (uint32_t)c->ties_end};
    if (c->is_on_device)
        return start_copy(s, "keep_labels", &s->labels, (vxs_launch_argument)VXS_ARG(limit));
    const size_t most = s->table->tally_bytes * s->slots / sizeof *c->ranges;
    for (size_t done = 0; done < vxs_max(c->range_count, 1); done += most) {
        const uint32_t part = (uint32_t)vxs_min(most, c->range_count - done);
        VXS_TRY(vxs_buffer_write(s->op, s->tallies, 0, part * sizeof *c->ranges, c->ranges + done));
        VXS_TRY(start_copy(s, "drop_labels", done ? &s->second : &s->labels,
                           (vxs_launch_argument)VXS_ARG(part)));
    }
    return VXS_OK;
}

static vxs_status select_labels(selection *c, uint64_t largest)
{
    vxs_sweep *s = &c->sweep;
    VXS_TRY(vxs_sweep_plan(s));
    if (s->op->mode != VXS_OP_RUN)
        return VXS_OK;
    VXS_TRY(vxs_sweep_open(s));
    if (s->counts)
        VXS_TRY(count_on_device(c));
    if (!c->is_on_device) {
        VXS_TRY(vxs_sweep_gather(s));
        VXS_TRY(vxs_label_table_sort(s->table));
        c->end = s->table->length;
    }
    if (largest)
        VXS_TRY(choose_largest(c, largest));
    uint64_t kept;
    VXS_TRY(count_kept(c, &kept));
    vxs_op_note(s->op, "labels", &(double){(double)kept}, 1);
    if (!c->is_on_device)
        VXS_TRY(list_ranges(c));
    while (vxs_sweep_next(s)) {
        VXS_TRY(vxs_block_load(s->op, &s->labels, &s->region));
        VXS_TRY(drop_in_region(c));
        VXS_TRY(vxs_block_store(s->op, &s->second, &s->region));
        if (!s->op->to.volume) // Do not offer to cancel while a volume is half written.
            VXS_TRY(vxs_sweep_report(s));
    }
    return VXS_OK;
}

// Operations --------------------------------------------------------------------------------------

enum { TRAITS = VXS_OP_IS_GLOBAL | VXS_OP_GIVES_LABELS };

static vxs_status run(vxs_op *op, selection c, uint64_t largest)
{
    c.sweep = (vxs_sweep){op, &op->to, .total = 2 * (uint64_t)op->from.size[2]};
    // At most every other voxel starts a component. Counts must fit in 31 bits, because the sign
    // bit marks labels that touch a face.
    const uint64_t voxels = vxs_product(op->from.size);
    const uint64_t labels = vxs_type_bytes(op->from.type) > 2 ? voxels / 2 : 0;
    c.sweep.counts = voxels > INT32_MAX ? 0 : (uint32_t)labels + UINT16_MAX + 2;
    VXS_TRY(vxs_label_table_create(op->from.size, NULL, VXS_MEASURE_DESC(), &c.sweep.table));
    const vxs_status status = select_labels(&c, largest);
    vxs_label_table_destroy(c.sweep.table);
    free(c.ranges);
    return status;
}

static vxs_status plan(vxs_op *op)
{
    vxs_op_keep_type(op, NULL, 0);
    op->changes = VXS_CHANGED_VALUES;
    return vxs_op_check_one_channel(op);
}

static void parse_largest(vxs_parser *p, vxs_op_desc *options)
{
    options->count = vxs_parser_index(p, 0);
    vxs_parser_require(p, options->count > 0);
}

static vxs_status run_largest(vxs_op *op)
{
    return run(op, (selection){0}, vxs_max(op->options.count, 1));
}

VXS_OPERATION(largest, "[:N]", "keep the N labels with the most voxels; default: 1",
              "N is a whole number from 1", TRAITS, parse_largest, plan, .run = run_largest);

static void parse_min_size(vxs_parser *p, vxs_op_desc *options)
{
    options->count = vxs_parser_volume(p);
}

static vxs_status run_min_size(vxs_op *op)
{
    return run(op, (selection){.limit = vxs_max(op->options.count, 1) - 1}, 0);
}

VXS_NAMED_OPERATION(min_size, "min-size", ":SIZE",
                    "keep the labels of at least SIZE voxels, mm3 or um3",
                    "SIZE is not negative, in voxels or in a unit such as mm3, um3 or ml", TRAITS,
                    parse_min_size, plan, .run = run_min_size);

static vxs_status plan_clear_border(vxs_op *op)
{
    VXS_TRY(vxs_op_take_axes(op));
    vxs_op_warn_of_one_slice(op);
    return plan(op);
}

static vxs_status run_clear_border(vxs_op *op)
{
    return run(op, (selection){.axes = op->options.axes}, 0);
}

VXS_NAMED_OPERATION(clear_border, "clear-border", "[:AXES]", "keep the labels that touch no face",
                    VXS_AXES_RULE, TRAITS, vxs_parser_axis_set, plan_clear_border,
                    .run = run_clear_border);
