// Launches the kernels of cl/ops/spline.cl.
#include <math.h>
#include <string.h>

#include "ops/geometry/spline.h"
#include "support/checked.h"
#include "support/convert.h"

// These two structs must match those of cl/ops/spline.cl.
typedef struct sampled_axis {
    uint32_t map[4][3];
    uint32_t rule, ends, order, cells, pad;
    uint32_t first, count, stride;
    uint32_t extent, tiles, shift;
    uint32_t pitch, is_steady;
} sampled_axis;

typedef struct sampling {
    sampled_axis axes[3];
    uint32_t channels, pitch, run, copied_bytes, rounds_away, in_double, outside[2];
} sampling;

enum { RESULTS_AN_ITEM = 8, TILE_SHIFT = 8 };
enum { CPU_RUN = 32, GPU_RUN = 4 };

static const char *macros_of(const vxs_spline *spline)
{
    return spline->real == VXS_FLOAT64 ? "#define IS_DOUBLE\n" : "";
}

uint32_t vxs_fold_index(uint32_t rule, int64_t i, uint32_t n)
{
    if (i >= 0 && i < n)
        return (uint32_t)i;
    if (rule == VXS_BOUNDARY_NEAREST || rule == VXS_BOUNDARY_CONSTANT || n == 1)
        return i < 0 ? 0 : n - 1;
    const int64_t period = rule == VXS_BOUNDARY_WRAP      ? n
                           : rule == VXS_BOUNDARY_REFLECT ? 2 * (int64_t)n
                                                          : 2 * (int64_t)n - 2;
    i = (i % period + period) % period;
    return (uint32_t)(i < n ? i : period - (rule == VXS_BOUNDARY_REFLECT) - i);
}

// The prefilter -----------------------------------------------------------------------------------

// The offset at which the prefilter finds the voxel for `cell` among those held, or -1 for the
// boundary's constant.
static int32_t tap_offset(const vxs_spline_axis *axis, int64_t cell, vxs_arc held, uint32_t stride)
{
    const int64_t padded =
        (int64_t)vxs_fold_index(axis->filter_rule, cell, axis->cells) - axis->pad;
    const uint32_t voxel = vxs_fold_index(axis->rule, padded, axis->voxels);
    const uint32_t index = voxel - held.first + (voxel < held.first ? axis->voxels : 0);
    // Only results past the end of the line, which are dropped, ask for a voxel that is not held.
    const bool is_outside = axis->rule == VXS_BOUNDARY_CONSTANT && voxel != padded;
    return is_outside || index >= held.count ? -1 : (int32_t)(index * stride);
}

typedef struct filter_pass {
    uint32_t size[4], strides[4], pitch, first_offset;
} filter_pass;

// Plans all passes and uploads their tables before the first one starts, because an upload waits
// for the queue.
static vxs_status prepare_passes(vxs_op *op, vxs_sampler *s, const vxs_arc voxels[3],
                                 const vxs_arc cells[3], filter_pass passes[3])
{
    const vxs_spline *spline = op->state;
    const uint32_t channels = op->in.channels;
    uint64_t count = 0;
    for (int a = 0; a < 3; a++)
        count += vxs_sampler_offsets(&spline->axes[a], cells[a].count);
    int32_t *offsets = vxs_allocate(count, sizeof *offsets);
    if (!offsets)
        return vxs_fail_memory();
    for (uint32_t a = 0, next = 0; a < 3; a++) {
        const vxs_spline_axis *axis = &spline->axes[a];
        if (!axis->radius)
            continue;
        const uint32_t row = channels * s->pitch, slice = row * s->held[1].count;
        s->held[a] = cells[a];
        s->pitch = vxs_sampler_pitch(s->held[0].count);
        passes[a] = (filter_pass){{s->held[0].count, s->held[1].count, s->held[2].count, channels},
                                  {channels, row, slice},
                                  s->pitch,
                                  next};
        const int64_t first = (int64_t)cells[a].first - axis->radius;
        for (int64_t i = 0; i < (int64_t)vxs_sampler_offsets(axis, cells[a].count); i++)
            offsets[next++] = tap_offset(axis, first + i, voxels[a], passes[a].strides[a]);
    }
    const vxs_status status = vxs_buffer_write(op, s->offsets, 0, count * sizeof *offsets, offsets);
    free(offsets);
    VXS_TRY(status);
    double weights[VXS_LENGTH(spline->weights)];
    vxs_convert_values(weights, spline->real, spline->weights, VXS_FLOAT64, spline->taps);
    return vxs_buffer_write(op, s->weights, 0,
                            (uint64_t)spline->taps * vxs_type_bytes(spline->real), weights);
}

vxs_status vxs_sampler_prefilter(vxs_op *op, vxs_sampler *s, const vxs_arc voxels[3],
                                 const vxs_arc cells[3])
{
    const vxs_spline *spline = op->state;
    s->cells = s->source.memory;
    s->pitch = s->source.pitch;
    memcpy(s->held, voxels, sizeof s->held);
    if (!s->offsets)
        return VXS_OK;
    filter_pass passes[3] = {0};
    VXS_TRY(prepare_passes(op, s, voxels, cells, passes));
    double outside;
    vxs_convert_values(&outside, spline->real, &op->boundary.value, VXS_FLOAT64, 1);
    for (uint32_t a = 0; a < 3; a++) {
        const filter_pass *pass = &passes[a];
        if (!pass->size[0])
            continue;
        cl_mem from = s->cells;
        s->cells = s->work[from == s->work[0]];
        const uint64_t lines = vxs_product(pass->size) / pass->size[a] * op->in.channels;
        VXS_TRY(vxs_op_start(
            op, &(vxs_op_launch){
                    vxs_cl_spline, "spline_filter", macros_of(spline),
                    .items = {(uint32_t)(lines * vxs_div_up(pass->size[a], RESULTS_AN_ITEM))},
                    .arguments = {
                        VXS_BUFFER(from),
                        VXS_BUFFER(s->cells),
                        VXS_BUFFER(s->offsets),
                        VXS_BUFFER(s->weights),
                        VXS_ARG(pass->size),
                        VXS_ARG(pass->strides),
                        VXS_ARG(pass->pitch),
                        VXS_ARG(a),
                        VXS_ARG(spline->taps),
                        VXS_ARG(pass->first_offset),
                        {&outside, vxs_type_bytes(spline->real)},
                    }}));
    }
    return VXS_OK;
}

// Sampling ----------------------------------------------------------------------------------------

// Adds `factor` times a 96-bit number to `sum`, as the kernel does.
static void add_product(uint32_t sum[3], const uint32_t number[3], uint32_t factor)
{
    uint64_t carry = 0;
    for (int i = 0; i < 3; i++, carry >>= 32) {
        carry += sum[i] + (uint64_t)number[i] * factor;
        sum[i] = (uint32_t)carry;
    }
}

// Encodes a row of the map in 32.64 fixed point, for indices that count from the box's first voxel.
static void encode_row(const double row[4], const uint32_t origin[3], uint32_t words[4][3])
{
    for (int i = 0; i < 4; i++) {
        const double whole = floor(fabs(row[i]));
        const uint64_t part = (uint64_t)((fabs(row[i]) - whole) * 0x1p64);
        const uint32_t sign = row[i] < 0 ? UINT32_MAX : 0;
        const uint32_t bits[3] = {(uint32_t)part ^ sign, (uint32_t)(part >> 32) ^ sign,
                                  (uint32_t)whole ^ sign};
        words[i][0] = sign & 1;
        add_product(words[i], bits, 1);
    }
    // So that the kernel's truncation rounds.
    add_product(words[3], (const uint32_t[3]){1U << 23}, 1);
    for (int i = 0; i < 3; i++)
        add_product(words[3], words[i], origin[i]);
}

// Stores the row as doubles instead, with the axis's own offset and origin.
static void copy_row(const vxs_op *op, int a, uint32_t origin, uint32_t words[4][3])
{
    const vxs_spline *spline = op->state;
    const double *row = op->map[a];
    const double terms[6] = {row[0], row[1], row[2], spline->offset[a], spline->from[a], origin};
    memcpy(words, terms, sizeof terms);
}

// Chooses the tile of voxels that neighbouring work-items take. With 4x4x16, a warp covers nearly a
// cube, whose cells lie in few cache lines however the map rotates it. A thin box gets wider tiles.
// Returns the number of work-items.
static uint32_t cut_tiles(sampling *given, bool is_cpu)
{
    sampled_axis *axes = given->axes;
    given->run = is_cpu ? CPU_RUN : GPU_RUN;
    // The string is the order in which the tile's sides are doubled, where the box is long enough.
    // On a CPU, x is covered by the run instead.
    uint32_t bits = 0;
    for (const char *turn = "xyzxyzzzxyxyxyxyxyxy"; *turn && bits < TILE_SHIFT; turn++) {
        sampled_axis *axis = &axes[*turn - 'x'];
        if (axis->extent >= 4U << axis->shift && !(is_cpu && *turn == 'x')) {
            axis->shift++;
            bits++;
        }
    }
    uint32_t items = 1;
    for (int a = 0; a < 3; a++) {
        axes[a].tiles = (uint32_t)vxs_div_up(axes[a].extent, (a ? 1 : given->run) << axes[a].shift);
        items *= axes[a].tiles << axes[a].shift;
    }
    return items;
}

static const char *kernel_of(const vxs_spline *spline)
{
    const vxs_spline_axis *axes = spline->axes;
    const bool are_alike = axes[0].order == axes[1].order && axes[1].order == axes[2].order;
    return spline->copies                  ? "spline_nearest"
           : are_alike && axes->order == 1 ? "spline_linear"
           : are_alike && axes->order == 3 ? "spline_cubic"
                                           : "spline_any";
}

vxs_status vxs_sampler_sample(vxs_op *op, const vxs_sampler *s, const vxs_region *box)
{
    const vxs_spline *spline = op->state;
    const bool rounds_away =
        op->options.sampling & VXS_SAMPLE_ROUND_AWAY && vxs_type_find(op->to.type)->kind != 'f';
    const bool has_real_cells = vxs_type_find(spline->cell_type)->kind == 'f';
    sampling given = {.channels = op->in.channels,
                      .pitch = s->result.pitch,
                      .copied_bytes = vxs_type_bytes(spline->cell_type),
                      .rounds_away = rounds_away && has_real_cells,
                      .in_double = op->options.sampling & VXS_SAMPLE_IN_DOUBLE};
    const double value =
        rounds_away && !has_real_cells ? round(op->boundary.value) : op->boundary.value;
    double outside = 0;
    vxs_convert_values(&outside, spline->cell_type, &value, VXS_FLOAT64, 1);
    memcpy(given.outside, &outside, sizeof outside);

    const uint32_t row = given.channels * s->pitch;
    const uint32_t strides[3] = {given.channels, row, row * s->held[1].count};
    cl_mem coordinates[3];
    for (int a = 0; a < 3; a++) {
        const vxs_spline_axis *axis = &spline->axes[a];
        given.axes[a] =
            (sampled_axis){.rule = axis->rule,
                           .ends = axis->ends,
                           .order = axis->order,
                           .cells = axis->cells,
                           .pad = axis->pad,
                           .first = s->held[a].first,
                           .count = s->held[a].count,
                           .stride = strides[a],
                           .extent = box->size[a],
                           .pitch = s->coordinates[a].pitch,
                           .is_steady = !s->coordinates[a].memory && op->map[a][0] == 0};
        if (given.in_double)
            copy_row(op, a, box->origin[a], given.axes[a].map);
        else
            encode_row(op->map[a], box->origin, given.axes[a].map);
        coordinates[a] = s->coordinates[a].memory ? s->coordinates[a].memory : s->cells;
    }
    uint32_t taps = given.channels;
    for (int a = 0; a < 3; a++)
        taps *= spline->axes[a].order + 1;
    const uint32_t items = cut_tiles(&given, op->ctx->device.limits.is_cpu);
    return vxs_op_start(
        op, &(vxs_op_launch){vxs_cl_spline, kernel_of(spline), macros_of(spline),
                             .items = {items, given.channels}, .taps = taps,
                             .arguments = {VXS_BUFFER(s->cells), VXS_BUFFER(s->result.memory),
                                           VXS_BUFFER(coordinates[0]), VXS_BUFFER(coordinates[1]),
                                           VXS_BUFFER(coordinates[2]), VXS_ARG(given)}});
}
