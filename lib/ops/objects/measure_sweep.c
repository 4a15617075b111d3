#include "ops/objects/measure_sweep.h"

#include <inttypes.h>

#include "support/convert.h"
#include "support/number.h"

enum {
    LEAST_SLOTS = 16,
    USUAL_SLOTS = 1 << 12,
    MOST_SLOTS = 1 << 20,
    VOXELS_A_SLOT = 256,
    TABLE_SHARE = 8,             // The table and its list take at most 1/8 of the device's memory.
    PARTS = 4,                   // Into which a box is cut when its labels overflow the table.
    FETCHED_TALLIES = 1 << 13,   // Downloaded at once. So few stay in the host's caches.
    MOST_SPLIT_COUNTS = 1 << 25, // The limit on `counts` if the blocks cannot hold everything.
    MOST_BLOCK_VOXELS = 1 << 30,
    CPU_LINE = 1 << 12,
    CPU_ITEM_VOXELS = 1 << 16,
    GPU_LINES = 1 << 19,
    GPU_SHORTEST_LINE = 16,
    GPU_LONGEST_LINE = 256,
};

// The kernels' `state`.
typedef struct outcome {
    uint32_t is_full, inverted_fault, collected;
} outcome;

// The most that the table or its list may take.
static uint64_t share_of(const vxs_limits *limits)
{
    return vxs_min(limits->max_memory / TABLE_SHARE / 2, limits->max_alloc / 2);
}

// In whole vectors, for clear_words().
static uint64_t table_bytes(const vxs_sweep *s)
{
    return vxs_max(s->table->tally_bytes * s->slots, vxs_div_up(s->counts, 4) * 16);
}

static uint32_t count_slots(const vxs_sweep *s, const vxs_limits *limits)
{
    const uint64_t voxels = vxs_product(s->op->from.size);
    const uint64_t wanted = vxs_max(voxels / VOXELS_A_SLOT, vxs_min(4 * voxels, USUAL_SLOTS));
    uint32_t slots = LEAST_SLOTS;
    while (slots < vxs_min(wanted, MOST_SLOTS) &&
           2 * s->table->tally_bytes * slots <= share_of(limits))
        slots *= 2;
    return slots;
}

vxs_status vxs_sweep_plan(vxs_sweep *s)
{
    const vxs_operand *labels = &s->op->from, *other = s->other;
    const vxs_limits *limits = &s->op->ctx->device.limits;
    if (limits->lacks_int64)
        return vxs_fail(VXS_ERR_UNSUPPORTED, "it needs 64-bit integers, which the device lacks");
    s->slots = count_slots(s, limits);
    s->counts = (uint32_t)vxs_min(s->counts, share_of(limits) / sizeof(uint32_t));
    const uint32_t *size = labels->size;
    const uint64_t own = vxs_block_row_bytes(size[0], 1, labels->type);
    const uint64_t second = !other ? 0
                            : vxs_label_table_has_image(s->table)
                                ? vxs_block_row_bytes(size[0], other->channels, other->type)
                                : own;
    const vxs_op_need need = {
        .count = (uint32_t)vxs_min((uint64_t)size[1] * size[2], UINT32_MAX),
        .least = 1,
        .most = (uint32_t)(MOST_BLOCK_VOXELS / vxs_block_row_bytes(size[0], 1, VXS_UINT8)),
        .each = own + second,
        .anchored = vxs_block_anchored_bytes(labels, labels->type),
        .largest_each = vxs_max(own, second),
        .fixed = table_bytes(s) + s->table->tally_bytes * s->slots + sizeof(outcome)};
    uint32_t rows;
    const vxs_status status = vxs_op_fit(s->op, &need, &rows);
    if (s->counts > MOST_SPLIT_COUNTS && (status != VXS_OK || rows < need.count)) {
        s->counts = MOST_SPLIT_COUNTS;
        return vxs_sweep_plan(s);
    }
    VXS_TRY(status);
    s->most[0] = size[0];
    s->most[1] = (uint32_t)vxs_min(rows, size[1]);
    s->most[2] = rows / s->most[1];
    return VXS_OK;
}

vxs_status vxs_sweep_open(vxs_sweep *s)
{
    vxs_op *op = s->op;
    VXS_TRY(vxs_block_open(op, &op->from, s->most, op->from.type, &s->labels));
    s->second = s->labels;
    if (s->other)
        VXS_TRY(vxs_block_open(op, s->other, s->most,
                               vxs_label_table_has_image(s->table) ? s->other->type : op->from.type,
                               &s->second));
    VXS_TRY(vxs_op_buffer(op, table_bytes(s), &s->tallies));
    VXS_TRY(vxs_op_buffer(op, s->table->tally_bytes * s->slots, &s->list));
    return vxs_op_buffer(op, sizeof(outcome), &s->state);
}

bool vxs_sweep_next(vxs_sweep *s)
{
    const uint32_t *whole = s->op->from.size;
    uint32_t *origin = s->region.origin, *size = s->region.size;
    if ((origin[1] += size[1]) == whole[1]) {
        origin[1] = 0;
        origin[2] += size[2];
    }
    for (int axis = 0; axis < 3; axis++)
        size[axis] = (uint32_t)vxs_min(s->most[axis], whole[axis] - origin[axis]);
    if (!size[2])
        s->region = (vxs_region){0};
    return size[2];
}

vxs_status vxs_sweep_report(vxs_sweep *s)
{
    const vxs_region *region = &s->region;
    s->done += region->origin[1] + region->size[1] == s->op->from.size[1] ? region->size[2] : 0;
    return vxs_op_report(s->op, s->done, s->total);
}

// On a CPU, a work-item takes many rows. On a GPU it takes part of a column, next to those of the
// rest of its group.
vxs_lines vxs_sweep_lines(const vxs_sweep *s, const vxs_region *box)
{
    const uint32_t *from = box->origin, *size = box->size;
    vxs_lines lines = {{from[0], from[1], from[2], s->region.size[1]},
                       {size[0], size[1], size[2]},
                       .walk = {1, 1, 1}};
    uint32_t *walk = lines.walk;
    if (vxs_sweep_is_alone(s)) {
        walk[0] = (uint32_t)vxs_min(size[0], CPU_LINE);
        walk[2] = CPU_ITEM_VOXELS / walk[0];
        lines.group = 1;
    } else {
        walk[1] = (uint32_t)vxs_min(vxs_max(vxs_product(size) / GPU_LINES, GPU_SHORTEST_LINE),
                                    GPU_LONGEST_LINE);
    }
    walk[3] = (uint32_t)(vxs_div_up(size[0], walk[0]) * vxs_div_up(size[1], walk[1]) * size[2]);
    lines.items = (uint32_t)vxs_div_up(walk[3], walk[2]);
    return lines;
}

static vxs_status refuse_label(const vxs_sweep *s, uint32_t index)
{
    const uint32_t type = s->labels.type, bytes = vxs_type_bytes(type);
    const uint32_t row = index / s->labels.pitch, *origin = s->region.origin;
    uint64_t bits = 0;
    double value;
    VXS_TRY(vxs_buffer_read(s->op, s->labels.memory, (uint64_t)index * bytes, bytes, &bits));
    vxs_convert_values(&value, VXS_FLOAT64, &bits, type, 1);
    vxs_text text = {0};
    if (type == VXS_INT64)
        vxs_text_format(&text, "%" PRId64, (int64_t)bits);
    else if (type == VXS_UINT64)
        vxs_text_format(&text, "%" PRIu64, bits);
    else
        vxs_text_add(&text, vxs_type_fits_float(type) ? vxs_float_text((float)value).text
                                                      : vxs_double_text(value).text);
    vxs_error_format("the value %s at x=%u, y=%u, z=%u is not a label; labels are whole numbers "
                     "from 0 to 4294967295",
                     vxs_text_string(&text), index % s->labels.pitch,
                     origin[1] + row % s->region.size[1],
                     s->first_slice + origin[2] + row / s->region.size[1]);
    vxs_text_free(&text);
    return VXS_ERR_INVALID;
}

vxs_status vxs_sweep_clear(const vxs_sweep *s, const char *file, uint32_t words)
{
    const uint32_t vectors = (uint32_t)vxs_div_up(words, 4);
    return vxs_op_start(
        s->op, &(vxs_op_launch){
                   file, "clear_words", .common = vxs_cl_labels, .items = {vectors + 3},
                   .arguments = {VXS_BUFFER(s->tallies), VXS_BUFFER(s->state), VXS_ARG(vectors)}});
}

static vxs_status launch(const vxs_sweep *s, const vxs_region *box, outcome *result)
{
    const uint32_t words = (uint32_t)(s->table->tally_bytes / sizeof(uint32_t));
    const uint32_t flags = s->table->include_zero | (uint32_t)s->table->wants_last_maxima << 1;
    const uint32_t layout[4] = {s->slots, words, s->channel, flags};
    const uint32_t origin[4] = {0, s->region.origin[1], s->first_slice + s->region.origin[2]};
    const uint32_t *whole = s->table->size;
    const vxs_lines lines = vxs_sweep_lines(s, box);
    const vxs_op_launch launches[] = {
        {vxs_cl_measure, "gather_tallies", .common = vxs_cl_labels, .items = {lines.items},
         .group = lines.group,
         .arguments = {VXS_BUFFER(s->tallies), VXS_BUFFER(s->state), VXS_ARG(layout),
                       VXS_BUFFER(s->labels.memory), VXS_FORMAT(&s->labels),
                       VXS_BUFFER(s->second.memory), VXS_FORMAT(&s->second), VXS_ARG(origin),
                       VXS_ARG(lines.from), VXS_ARG(lines.size), VXS_ARG(lines.walk)}},
        {vxs_cl_measure, "collect_tallies", .common = vxs_cl_labels, .items = {s->slots},
         .arguments = {VXS_BUFFER(s->tallies), VXS_BUFFER(s->state), VXS_ARG(layout),
                       VXS_BUFFER(s->second.memory), VXS_FORMAT(&s->second), VXS_ARG(origin),
                       VXS_UINT4(whole[0], whole[1], whole[2], s->region.size[1]),
                       VXS_BUFFER(s->list)}},
    };
    VXS_TRY(vxs_sweep_clear(s, vxs_cl_measure, s->slots * words));
    for (size_t i = 0; i < VXS_LENGTH(launches); i++)
        VXS_TRY(vxs_op_start(s->op, &launches[i]));
    return vxs_buffer_read(s->op, s->state, 0, sizeof *result, result);
}

static vxs_status fetch_tallies(vxs_sweep *s, uint32_t count)
{
    const size_t each = s->table->tally_bytes;
    for (uint32_t done = 0, part; done < count; done += part) {
        part = (uint32_t)vxs_min(count - done, FETCHED_TALLIES);
        VXS_TRY(vxs_buffer_read(s->op, s->list, done * each, part * each, s->listed));
        VXS_TRY(vxs_label_table_add(s->table, s->listed, part));
    }
    return VXS_OK;
}

// A box whose labels overflow the table is cut into parts, in the order of its voxels.
static vxs_status gather_box(vxs_sweep *s, const vxs_region *box)
{
    const uint64_t voxels = vxs_product(box->size);
    if (!s->too_many || voxels < s->too_many) {
        outcome result;
        VXS_TRY(launch(s, box, &result));
        if (result.is_full)
            s->too_many = voxels;
        else if (s->too_many && result.collected < s->slots / (2 * PARTS))
            s->too_many = vxs_max(s->too_many, voxels * PARTS + 1);
        if (!result.is_full)
            return result.inverted_fault ? refuse_label(s, ~result.inverted_fault)
                                         : fetch_tallies(s, result.collected);
    }
    const int axis = box->size[2] > 1 ? 2 : box->size[1] > 1 ? 1 : 0;
    const uint32_t length = box->size[axis], step = (uint32_t)vxs_div_up(length, PARTS);
    for (uint32_t at = 0; at < length; at += step) {
        vxs_region part = *box;
        part.origin[axis] += at;
        part.size[axis] = (uint32_t)vxs_min(step, length - at);
        VXS_TRY(gather_box(s, &part));
        VXS_TRY(vxs_op_report(s->op, s->done, s->total));
    }
    return VXS_OK;
}

static vxs_status gather_region(vxs_sweep *s)
{
    const uint32_t *size = s->region.size;
    VXS_TRY(vxs_block_load(s->op, &s->labels, &s->region));
    if (vxs_label_table_has_image(s->table))
        VXS_TRY(vxs_block_load(s->op, &s->second, &s->region));
    VXS_TRY(gather_box(s, &(vxs_region){.size = {size[0], size[1], size[2]}}));
    return vxs_sweep_report(s);
}

vxs_status vxs_sweep_gather(vxs_sweep *s)
{
    s->listed = malloc(s->table->tally_bytes * vxs_min(s->slots, FETCHED_TALLIES));
    vxs_status status = s->listed ? VXS_OK : vxs_fail_memory();
    while (status == VXS_OK && vxs_sweep_next(s))
        status = gather_region(s);
    free(s->listed);
    s->listed = NULL;
    return status;
}
