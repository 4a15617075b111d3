// The filters that keep some labels and drop the others, by their measures.
#include "ops/core/parser.h"
#include "ops/objects/measure_sweep.h"

// Its table has no image, so each row is one tally.
typedef struct selection {
    const vxs_op *op;
    const vxs_table *table;
    uint64_t least; // Labels with more voxels stay, and so do the first `ties` with that many.
    uint64_t ties;
    bool clears_faces;
} selection;

static uint64_t count_at(const vxs_table *table, size_t row)
{
    return vxs_join_words(vxs_table_tally(table, row)->count);
}

static uint64_t count_larger(const vxs_table *table, uint64_t voxels)
{
    uint64_t labels = 0;
    for (size_t row = 0; row < table->length; row++)
        labels += count_at(table, row) > voxels;
    return labels;
}

static void choose_largest(selection *s)
{
    const uint64_t wanted = vxs_max(s->op->options.count, 1);
    uint64_t high = 0;
    for (size_t row = 0; row < s->table->length; row++)
        high = vxs_max(high, count_at(s->table, row));
    while (s->least < high) {
        const uint64_t middle = (s->least + high) / 2;
        if (count_larger(s->table, middle) > wanted)
            s->least = middle + 1;
        else
            high = middle;
    }
    s->ties = wanted - count_larger(s->table, s->least);
}

static void choose_by_size(selection *s)
{
    s->least = s->op->options.count;
    s->ties = UINT64_MAX;
}

static void choose_inner(selection *s)
{
    s->clears_faces = true;
}

// To be asked of each row in turn.
static bool keeps(selection *s, size_t row)
{
    const vxs_tally *tally = vxs_table_tally(s->table, row);
    for (uint32_t axis = 0; s->clears_faces && axis < s->op->in.dimensions; axis++)
        if (tally->first[axis] == 0 || tally->last[axis] == s->table->size[axis] - 1)
            return false;
    const uint64_t count = count_at(s->table, row);
    if (count != s->least || !s->ties)
        return count > s->least;
    s->ties--;
    return true;
}

// Lists the first and the last label of each series of rows that are dropped.
static size_t list_ranges(selection *s, uint32_t (*ranges)[2])
{
    size_t count = 0;
    bool is_open = false;
    for (size_t row = 0; row < s->table->length; row++) {
        const bool drops = !keeps(s, row);
        if (drops && !is_open)
            ranges[count++][0] = vxs_table_tally(s->table, row)->label;
        if (drops)
            ranges[count - 1][1] = vxs_table_tally(s->table, row)->label;
        is_open = drops;
    }
    return count;
}

// The ranges take the place of the device's tallies. If they do not all fit, each further part
// works on the result of those before.
static vxs_status drop_in_region(vxs_sweep *s, uint32_t (*ranges)[2], size_t count)
{
    const uint32_t *size = s->region.size;
    const vxs_lines lines = vxs_sweep_lines(s, &(vxs_region){.size = {size[0], size[1], size[2]}});
    const size_t most = s->table->tally_bytes * s->slots / sizeof *ranges;
    VXS_TRY(vxs_block_load(s->op, &s->labels, &s->region));
    for (size_t done = 0; done < vxs_max(count, 1); done += most) {
        const uint32_t part = (uint32_t)vxs_min(most, count - done);
        const vxs_block *from = done ? &s->second : &s->labels;
        if (part)
            VXS_TRY(vxs_buffer_write(s->op, s->list, 0, part * sizeof *ranges, ranges + done));
        VXS_TRY(vxs_op_start(
            s->op, &(vxs_op_launch){
                       vxs_cl_measure, "drop_labels", .items = {lines.items}, .group = lines.group,
                       .arguments = {VXS_BUFFER(from->memory), VXS_FORMAT(from),
                                     VXS_BUFFER(s->second.memory), VXS_FORMAT(&s->second),
                                     VXS_BUFFER(s->list), VXS_UINT(part), VXS_ARG(lines.from),
                                     VXS_ARG(lines.size), VXS_ARG(lines.walk)}}));
    }
    return vxs_block_store(s->op, &s->second, &s->region);
}

static vxs_status select_labels(vxs_sweep *s, void (*choose)(selection *))
{
    VXS_TRY(vxs_sweep_plan(s));
    if (s->op->mode != VXS_OP_RUN)
        return VXS_OK;
    VXS_TRY(vxs_sweep_open(s));
    VXS_TRY(vxs_sweep_gather(s));
    VXS_TRY(vxs_table_sort(s->table));
    selection chosen = {s->op, .table = s->table};
    choose(&chosen);
    uint32_t(*ranges)[2] = vxs_allocate(s->table->length / 2 + 1, sizeof *ranges);
    if (!ranges)
        return vxs_fail_memory();
    const size_t count = list_ranges(&chosen, ranges);
    vxs_status status = VXS_OK;
    while (status == VXS_OK && vxs_sweep_next(s)) {
        status = drop_in_region(s, ranges, count);
        if (status == VXS_OK && !s->op->to.volume) // Cancelling must leave a volume as it was.
            status = vxs_sweep_report(s);
    }
    free(ranges);
    return status;
}

static vxs_status run(vxs_op *op, void (*choose)(selection *))
{
    vxs_sweep sweep = {op, &op->to, .total = 2 * (uint64_t)op->from.size[2]};
    VXS_TRY(vxs_table_create(op->from.size, NULL, VXS_MEASURE_DESC(), &sweep.table));
    const vxs_status status = select_labels(&sweep, choose);
    vxs_table_destroy(sweep.table);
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
    return run(op, choose_largest);
}

VXS_OPERATION(largest, "[:N]", "keep the N labels with the most voxels; default: 1",
              "N is a whole number from 1", VXS_OP_IS_GLOBAL, parse_largest, plan,
              .run = run_largest);

static void parse_min_size(vxs_parser *p, vxs_op_desc *options)
{
    options->count = vxs_parser_volume(p);
}

static vxs_status run_min_size(vxs_op *op)
{
    return run(op, choose_by_size);
}

VXS_NAMED_OPERATION(min_size, "min-size", ":SIZE",
                    "keep the labels of at least SIZE voxels, mm3 or um3",
                    "SIZE is not negative, in voxels or in a unit such as mm3, um3 or ml",
                    VXS_OP_IS_GLOBAL, parse_min_size, plan, .run = run_min_size);

static vxs_status run_clear_border(vxs_op *op)
{
    return run(op, choose_inner);
}

VXS_NAMED_OPERATION(clear_border, "clear-border", "", "keep the labels that touch no face",
                    .traits = VXS_OP_IS_GLOBAL, .plan = plan, .run = run_clear_border);
