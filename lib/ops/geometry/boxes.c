// Resamples the result box by box. A box needs only the cells around the positions that it samples,
// and those cells need only the voxels within the prefilter's radius. So any map runs in bounded
// memory.
#include <math.h>
#include <string.h>

#include "ops/core/pass.h"
#include "ops/geometry/spline.h"
#include "support/checked.h"

enum {
    MOST_VALUES = 1 << 30, // In a buffer, for 32-bit offsets and work-items.
    AMPLE_BYTES = 1 << 28, // Once there are several boxes, larger ones gain little.
    ROW_COST = 256,        // The fixed cost of moving a row, in voxels.
    LEAST_SIDE = 8,
    SLACK = 2, // The cells that rounding and even orders may add at either end.
};

// A way to cut the work: the largest box, window of cells and source that are held at once.
typedef struct cut {
    uint32_t box[3], cells[3], voxels[3];
    uint64_t work_bytes, offset_bytes;
    uint64_t bytes, largest, values;
    double cost; // The cost of moving a box and its source, ignoring the input's edges.
} cut;

// Spans -------------------------------------------------------------------------------------------

// The span of the indices to which the boundary rule maps those from `low` to `high`. It is never
// longer than that range.
static vxs_arc cover(uint32_t rule, int64_t low, int64_t high, uint32_t n)
{
    const uint32_t a = vxs_fold_index(rule, low, n), b = vxs_fold_index(rule, high, n);
    if (rule == VXS_BOUNDARY_WRAP)
        return high - low + 1 < n ? (vxs_arc){a, (uint32_t)(high - low + 1)} : (vxs_arc){0, n};
    uint32_t first = a < b ? a : b, last = a < b ? b : a;
    if (n > 1 && (rule == VXS_BOUNDARY_REFLECT || rule == VXS_BOUNDARY_MIRROR)) {
        const int64_t period = 2 * (int64_t)n - (rule == VXS_BOUNDARY_MIRROR ? 2 : 0);
        first = (-low % period + period) % period <= high - low ? 0 : first;
        last = ((n - 1 - low) % period + period) % period <= high - low ? n - 1 : last;
    }
    return (vxs_arc){first, last - first + 1};
}

static vxs_arc cells_of_box(const vxs_op *op, int a, const vxs_region *box)
{
    const vxs_spline *spline = op->state;
    const vxs_spline_axis *axis = &spline->axes[a];
    const double *row = op->map[a];
    double low = row[3], high = row[3];
    for (int i = 0; i < 3; i++) {
        low += row[i] * (box->origin[i] + (row[i] < 0 ? box->size[i] - 1 : 0));
        high += row[i] * (box->origin[i] + (row[i] < 0 ? 0 : box->size[i] - 1));
    }
    if (spline->coordinate_count ||
        (axis->ends == VXS_ENDS_JOINED && (low < 1 || high > axis->cells - 2.0)))
        return (vxs_arc){0, axis->cells};
    const int64_t reach = axis->order / 2 + SLACK;
    return cover(axis->ends == VXS_ENDS_CLOSED ? VXS_BOUNDARY_NEAREST : axis->rule,
                 (int64_t)floor(low) + axis->pad - reach + 1,
                 (int64_t)floor(high) + axis->pad + reach, axis->cells);
}

static vxs_arc voxels_of_cells(const vxs_spline_axis *axis, vxs_arc cells)
{
    const int64_t first = (int64_t)cells.first - axis->pad;
    return cover(axis->rule == VXS_BOUNDARY_WRAP ? axis->rule : VXS_BOUNDARY_NEAREST,
                 first - axis->radius, first + cells.count - 1 + axis->radius, axis->voxels);
}

// Cuts --------------------------------------------------------------------------------------------

static uint64_t add_buffers(cut *c, const uint32_t size[3], uint32_t channels, uint32_t type,
                            uint32_t count)
{
    const uint64_t bytes =
        vxs_mul(vxs_block_row_bytes(size[0], channels, type), (uint64_t)size[1] * size[2]);
    if (count) {
        c->bytes = vxs_add(c->bytes, vxs_mul(bytes, count));
        c->largest = vxs_max(c->largest, bytes);
        c->values = vxs_max(c->values, bytes / vxs_type_bytes(type));
    }
    return bytes;
}

static uint32_t work_buffers(const vxs_spline *spline)
{
    const vxs_spline_axis *axes = spline->axes;
    return (uint32_t)vxs_min(!!axes[0].radius + !!axes[1].radius + !!axes[2].radius, 2);
}

// halvings[0..2] say how often the box is halved along each axis. Explicit coordinates may point
// anywhere, so each box must then visit all cells, one window at a time. halvings[3..5] halve that
// window.
static cut cut_of(const vxs_op *op, const uint32_t halvings[6])
{
    const vxs_spline *spline = op->state;
    cut c = {0};
    uint32_t work[3];
    for (int a = 0; a < 3; a++)
        c.box[a] = (uint32_t)vxs_div_up(op->out.size[a], 1ULL << halvings[a]);
    c.cost = 1;
    for (int a = 0; a < 3; a++) {
        const vxs_spline_axis *axis = &spline->axes[a];
        double extent = spline->coordinate_count ? ldexp(axis->cells, -(int)halvings[3 + a]) : 0;
        for (int i = 0; i < 3; i++)
            extent += fabs(op->map[a][i]) * (c.box[i] - 1);
        extent = ceil(extent) + axis->order + 2 * SLACK;
        c.cost *= extent + 2 * axis->radius + (a == 0 ? ROW_COST : 0);
        c.cells[a] = (uint32_t)fmin(extent, axis->cells);
        c.voxels[a] = (uint32_t)vxs_min(c.cells[a] + 2 * axis->radius, axis->voxels);
        // If nothing is cut, use the whole input volume in place. A part of it would go through the
        // host.
        if (op->from.volume && memcmp(halvings, (uint32_t[6]){0}, 6 * sizeof *halvings) == 0)
            c.voxels[a] = axis->voxels;
        work[a] = (uint32_t)vxs_max(c.cells[a], c.voxels[a]);
        c.offset_bytes += sizeof(int32_t) * vxs_sampler_offsets(axis, c.cells[a]);
    }
    c.cost += (double)(c.box[0] + ROW_COST) * c.box[1] * c.box[2];
    work[0] = vxs_sampler_pitch(work[0]);
    const uint32_t channels = op->in.channels;
    add_buffers(&c, c.voxels, channels, spline->cell_type, 1);
    add_buffers(&c, c.box, channels, spline->cell_type, 1);
    add_buffers(&c, c.box, 1, spline->real, spline->coordinate_count);
    c.work_bytes = add_buffers(&c, work, channels, spline->real, work_buffers(spline));
    c.bytes = vxs_add(c.bytes, c.offset_bytes + (spline->taps ? sizeof spline->weights : 0));
    c.largest = vxs_max(c.largest, c.offset_bytes);
    return c;
}

// Halves the box repeatedly, along the axis that saves most, until it fits.
static vxs_status choose_cut(vxs_op *op, const vxs_operand *to, cut *c)
{
    const uint32_t type = ((const vxs_spline *)op->state)->cell_type;
    const uint64_t anchored =
        vxs_block_anchored_bytes(&op->from, type) + vxs_block_anchored_bytes(to, type);
    uint32_t halvings[6] = {0}, at_once;
    *c = cut_of(op, halvings);
    for (bool is_whole = true;; is_whole = false) {
        const vxs_op_need need = {.count = is_whole ? 1 : UINT32_MAX,
                                  .least = 1,
                                  .each = c->bytes,
                                  .largest_each = c->largest,
                                  .anchored = anchored};
        const vxs_status status = vxs_op_fit(op, &need, &at_once);
        const bool may_be_large = is_whole && op->from.volume;
        if (status == VXS_OK && c->values <= MOST_VALUES &&
            (may_be_large || c->bytes <= AMPLE_BYTES))
            return VXS_OK;
        cut best = *c;
        int best_axis = -1;
        for (int a = 5; a >= 0; a--) {
            halvings[a]++;
            const cut half = cut_of(op, halvings);
            halvings[a]--;
            // Boxes that are nearly all halo would be very slow, and save almost no memory.
            const bool is_long =
                a < 3 ? c->box[a] > LEAST_SIDE
                      : half.cells[a - 3] < c->cells[a - 3] && half.cells[a - 3] > LEAST_SIDE;
            const bool saves = is_long || half.bytes <= c->bytes - c->bytes / 8;
            if (saves && (best_axis < 0 || half.cost < best.cost)) {
                best = half;
                best_axis = a;
            }
        }
        if (best_axis < 0)
            return status;
        halvings[best_axis]++;
        *c = best;
    }
}

// Running -----------------------------------------------------------------------------------------

typedef struct resampling {
    vxs_op *op;
    cut cut;
    vxs_sampler sampler;
    vxs_arc cells[3]; // The window of cells that the sampler now holds.
} resampling;

static vxs_status take_memory(resampling *r, const vxs_operand *to)
{
    vxs_op *op = r->op;
    const vxs_spline *spline = op->state;
    vxs_sampler *s = &r->sampler;
    VXS_TRY(vxs_block_open(op, &op->from, r->cut.voxels, spline->cell_type, &s->source));
    VXS_TRY(vxs_block_open(op, to, r->cut.box, spline->cell_type, &s->result));
    for (uint32_t a = 0; a < spline->coordinate_count; a++)
        VXS_TRY(vxs_block_open(op, &op->inputs[a].operand, r->cut.box, spline->real,
                               &s->coordinates[a]));
    if (!work_buffers(spline))
        return VXS_OK;
    for (uint32_t i = 0; i < work_buffers(spline); i++)
        VXS_TRY(vxs_op_buffer(op, r->cut.work_bytes, &s->work[i]));
    VXS_TRY(vxs_op_buffer(op, sizeof spline->weights, &s->weights));
    return vxs_op_buffer(op, r->cut.offset_bytes, &s->offsets);
}

// Spans that wrap round the ends of the volume give up to eight pieces, which are joined on the
// host.
static vxs_status load_pieces(vxs_op *op, const vxs_block *block, const vxs_arc voxels[3])
{
    vxs_operand joined = {
        {voxels[0].count, voxels[1].count, voxels[2].count}, op->in.channels, .type = block->type};
    const uint64_t bytes = vxs_product(joined.size) * joined.channels * vxs_type_bytes(joined.type);
    if (!(joined.memory = vxs_allocate(bytes, 2)))
        return vxs_fail_memory();
    vxs_status status = VXS_OK;
    for (int piece = 0; piece < 8 && status == VXS_OK; piece++) {
        vxs_region from, to;
        for (int a = 0; a < 3; a++) {
            const vxs_arc span = voxels[a];
            const uint32_t front = (uint32_t)vxs_min(span.count, op->in.size[a] - span.first);
            const bool is_back = piece >> a & 1;
            from.origin[a] = is_back ? 0 : span.first;
            to.origin[a] = is_back ? front : 0;
            from.size[a] = to.size[a] = is_back ? span.count - front : front;
        }
        if (vxs_product(from.size) == 0)
            continue;
        status = vxs_operand_read(&op->from, &from, joined.type, joined.memory + bytes);
        if (status == VXS_OK)
            status = vxs_operand_write(&joined, &to, joined.type, joined.memory + bytes);
    }
    vxs_block copy = *block;
    copy.operand = &joined;
    const vxs_region all = vxs_operand_slices(&joined, 0, joined.size[2]);
    if (status == VXS_OK)
        status = vxs_block_load(op, &copy, &all);
    free(joined.memory);
    return status;
}

static vxs_status make_cells(resampling *r, const vxs_arc cells[3])
{
    vxs_op *op = r->op;
    const vxs_spline *spline = op->state;
    if (memcmp(cells, r->cells, sizeof r->cells) == 0)
        return VXS_OK;
    memcpy(r->cells, cells, sizeof r->cells);
    vxs_arc voxels[3];
    vxs_region region;
    bool wraps = false;
    for (int a = 0; a < 3; a++) {
        const vxs_spline_axis *axis = &spline->axes[a];
        // A block of the volume's full size may be the volume itself, and so cannot hold just a
        // part.
        voxels[a] = r->cut.voxels[a] == axis->voxels ? (vxs_arc){0, axis->voxels}
                                                     : voxels_of_cells(axis, cells[a]);
        region.origin[a] = voxels[a].first;
        region.size[a] = voxels[a].count;
        wraps |= voxels[a].first + voxels[a].count > axis->voxels;
    }
    VXS_TRY(wraps ? load_pieces(op, &r->sampler.source, voxels)
                  : vxs_block_load(op, &r->sampler.source, &region));
    return vxs_sampler_prefilter(op, &r->sampler, voxels, cells);
}

// Samples a box from each window of cells along the axes 0 to `a`. If the box's cells do not fit in
// one window, the windows overlap, so that every sample finds all its taps in one of them.
static vxs_status sample_windows(resampling *r, const vxs_region *box, int a, vxs_arc cells[3])
{
    if (a < 0) {
        VXS_TRY(make_cells(r, cells));
        return vxs_sampler_sample(r->op, &r->sampler, box);
    }
    const vxs_spline_axis *axis = &((const vxs_spline *)r->op->state)->axes[a];
    const vxs_arc all = cells_of_box(r->op, a, box);
    const uint32_t most = r->cut.cells[a];
    const bool goes_round = all.count > most && axis->rule == VXS_BOUNDARY_WRAP;
    const uint32_t count = all.count + (goes_round ? axis->order : 0);
    for (uint32_t done = 0;; done += most - axis->order) {
        cells[a] =
            (vxs_arc){(all.first + done) % axis->cells, (uint32_t)vxs_min(most, count - done)};
        VXS_TRY(sample_windows(r, box, a - 1, cells));
        if (done + most >= count)
            return VXS_OK;
    }
}

static vxs_status sample_boxes(resampling *r)
{
    vxs_op *op = r->op;
    const vxs_spline *spline = op->state;
    const uint32_t *most = r->cut.box;
    uint32_t counts[3];
    for (int a = 0; a < 3; a++)
        counts[a] = (uint32_t)vxs_div_up(op->out.size[a], most[a]);
    for (uint64_t i = 0; i < vxs_product(counts); i++) {
        vxs_region box;
        uint64_t rest = i;
        for (int a = 0; a < 3; rest /= counts[a++]) {
            box.origin[a] = (uint32_t)(rest % counts[a]) * most[a];
            box.size[a] = (uint32_t)vxs_min(most[a], op->out.size[a] - box.origin[a]);
        }
        VXS_TRY(vxs_op_report(op, i, vxs_product(counts)));
        for (uint32_t a = 0; a < spline->coordinate_count; a++)
            VXS_TRY(vxs_block_load(op, &r->sampler.coordinates[a], &box));
        VXS_TRY(sample_windows(r, &box, 2, (vxs_arc[3]){{0}}));
        VXS_TRY(vxs_block_store(op, &r->sampler.result, &box));
    }
    return VXS_OK;
}

static bool overwrites_input(const vxs_op *op)
{
    bool is_input = op->to.volume == op->from.volume;
    for (size_t i = 0; i < op->input_count; i++)
        is_input |= op->inputs[i].is_used && op->to.volume == op->inputs[i].operand.volume;
    return op->to.volume && is_input;
}

static bool is_chunk(const vxs_volume *vol)
{
    return vol && vxs_op_chunk(vol).whole_size[2] != vol->info.nz;
}

vxs_status vxs_spline_run(vxs_op *op)
{
    const vxs_spline *spline = op->state;
    if (spline->real == VXS_FLOAT64 && op->ctx->device.limits.lacks_fp64)
        VXS_TRY(vxs_spline_plan_floats(op));
    if (is_chunk(op->from.volume) || is_chunk(op->to.volume))
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "it takes whole volumes, and no chunks; a chain cuts the work itself");
    resampling r = {.op = op};
    vxs_operand to = op->to;
    if (overwrites_input(op))
        VXS_TRY(vxs_scratch_take(op->ctx, to.size, to.channels, to.type, &to.volume));
    VXS_TRY(choose_cut(op, &to, &r.cut));
    if (op->mode != VXS_OP_RUN)
        return VXS_OK;
    VXS_TRY(take_memory(&r, &to));
    VXS_TRY(sample_boxes(&r));
    vxs_op_close_workspace(op, VXS_OK); // The copy may need its room.
    return to.volume ? vxs_op_assign(op, to.volume, op->to.volume) : VXS_OK;
}
