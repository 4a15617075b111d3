// Zoom and affine maps. Linear and nearest ones are stencils, which run on chunks and under every
// boundary rule. The others go through spline.h.
#include <math.h>
#include <string.h>

#include "ops/core/pass.h"
#include "ops/geometry/spline.h"

// Encodes a row of the matrix as four 32.32 fixed-point numbers, low word first. The offset gains
// half of the last bit that the stencil keeps, so that truncating there rounds. A chunk's shift is
// applied after encoding, so that each voxel is sampled at exactly the same position as in the
// whole volume.
static void encode_row(const double row[4], const vxs_chunk *out, int32_t in_first, bool is_nearest,
                       int32_t words[8])
{
    for (size_t i = 0; i < 4; i++) {
        uint64_t number = (uint64_t)llround(row[i] * 0x1p32);
        if (i == 3)
            number += (1U << 11) + (is_nearest ? 1U << 31 : 0) +
                      (uint64_t)llround(row[2] * 0x1p32) * (uint64_t)out->first -
                      ((uint64_t)in_first << 32);
        const uint32_t halves[2] = {(uint32_t)number, (uint32_t)(number >> 32)};
        memcpy(words + 2 * i, halves, sizeof halves);
    }
}

static vxs_footprint footprint_of(const double row_z[4], const vxs_chunk *out, int32_t in_first,
                                  bool is_nearest)
{
    const uint32_t *size = out->whole_size;
    const double shift = row_z[3] + row_z[2] * out->first - in_first;
    // For the rounding of encode_row().
    const double slack = 0x1p-19 + 0x1p-32 * ((double)size[0] + size[1] + size[2]);
    vxs_footprint footprint = {true, row_z[2], shift - slack + (is_nearest ? 0.5 : 0),
                               shift + slack + (is_nearest ? 0.5 : 1)};
    for (int axis = 0; axis < 2; axis++)
        *(row_z[axis] < 0 ? &footprint.low : &footprint.high) += row_z[axis] * (size[axis] - 1);
    return footprint;
}

static vxs_status resample(vxs_op *op)
{
    const double *matrix = op->options.matrix;
    const bool is_nearest = op->options.method == VXS_INTERPOLATE_NEAREST;
    const vxs_chunk chunk = vxs_op_chunk(op->result);
    const int32_t in_first = vxs_op_chunk(op->source).first;
    VXS_TRY(vxs_check_matrix(matrix, chunk.whole_size));
    const bool is_double = op->element == VXS_FLOAT64 && !is_nearest;
    vxs_op_pass pass = {.file = vxs_cl_geometry,
                        .stencil = is_nearest ? "resample_nearest" : "resample_linear",
                        .in = op->source,
                        .out = op->result,
                        .footprint = footprint_of(matrix + 8, &chunk, in_first, is_nearest),
                        .bindings = {[3] = {"firsts", VXS_VALUES(chunk.first, in_first)}}};
    static const char *const names[] = {"row_x", "row_y", "row_z"};
    int32_t rows[3][8];
    for (size_t axis = 0; axis < 3; axis++) {
        encode_row(matrix + 4 * axis, &chunk, axis == 2 ? in_first : 0, is_nearest, rows[axis]);
        pass.bindings[axis] = is_double ? (vxs_binding){names[axis], .values = matrix + 4 * axis}
                                        : (vxs_binding){names[axis], .ints = rows[axis]};
    }
    return vxs_op_run(op, &pass);
}

static bool takes_spline(const vxs_op *op)
{
    const vxs_op_desc *o = &op->options;
    return o->method > VXS_INTERPOLATE_NEAREST || o->sampling || o->axes;
}

// The size and the map have been set.
static vxs_status plan_resampling(vxs_op *op)
{
    vxs_op_move_geometry(op);
    return takes_spline(op) ? vxs_spline_plan(op) : vxs_plan_interpolation(op);
}

static void parse_zoom(vxs_parser *p, vxs_op_desc *options)
{
    const vxs_op_shape *in = &p->op->in;
    double factors[3] = {1, 1, 1};
    vxs_parser_axes(p, factors, true);
    vxs_parse_method(p, options);
    for (uint32_t axis = 0; axis < in->dimensions; axis++) {
        const double to = rint(in->size[axis] * factors[axis]); // Halves go to even.
        if (to >= 1 && to <= VXS_MAX_AXIS)
            options->size[axis] = (uint32_t)to;
        else
            vxs_parser_refuse(p, "%c would go from %u to %.0f voxels, and must have 1 to %d",
                              'x' + axis, in->size[axis], to, VXS_MAX_AXIS);
    }
}

static vxs_status plan_zoom(vxs_op *op)
{
    vxs_op_take_size(op);
    for (int axis = 0; axis < 3; axis++) {
        // Zoom maps the first and last voxels onto each other. With a single voxel that is
        // undefined, so the extent is kept instead.
        const double from = op->in.size[axis], to = op->out.size[axis];
        op->map[axis][axis] = from > 1 && to > 1 ? (from - 1) / (to - 1) : from / to;
        const uint32_t rule = op->boundary.rules[axis];
        if (!op->options.boundary) // Only rounding can put a position outside.
            op->boundary.rules[axis] = op->options.method > VXS_INTERPOLATE_NEAREST
                                           ? VXS_BOUNDARY_MIRROR
                                           : VXS_BOUNDARY_NEAREST;
        else if (op->options.sampling & VXS_SAMPLE_BETWEEN_CENTRES &&
                 (rule == VXS_BOUNDARY_CONSTANT || rule == VXS_BOUNDARY_WRAP))
            // Between the centres, both act as mirror.
            op->boundary.rules[axis] = VXS_BOUNDARY_MIRROR;
    }
    VXS_TRY(plan_resampling(op));
    for (int axis = 0; axis < 3 && op->is_global; axis++)
        if (op->in.size[axis] == 1) // That step was only for the geometry.
            op->map[axis][axis] = 0;
    return VXS_OK;
}

static vxs_status run_zoom(vxs_op *op)
{
    if (op->is_global)
        return vxs_spline_run(op);
    const vxs_chunk source = vxs_op_chunk(op->source), result = vxs_op_chunk(op->result);
    const uint32_t *from = source.whole_size, *to = result.whole_size;
    double *matrix = memset(op->options.matrix, 0, sizeof op->options.matrix);
    for (size_t axis = 0; axis < 3; axis++) {
        const double step = to[axis] > 1 ? (double)(from[axis] - 1) / (to[axis] - 1) : 0;
        // On a long axis, a step that was rounded up would take the last sample past the face.
        const bool rounds_down = to[axis] > 4096 && op->options.method == VXS_INTERPOLATE_LINEAR &&
                                 op->element == VXS_FLOAT32;
        matrix[5 * axis] = rounds_down ? floor(step * 0x1p32) * 0x1p-32 : step;
    }
    return resample(op);
}

VXS_OPERATION(zoom, ":FACTOR[:METHOD]", "resample, by default linearly",
              "FACTOR is one number or x,y,z" VXS_METHOD_RULE, .traits = VXS_OP_RESIZES,
              .parse = parse_zoom, .plan = plan_zoom, .run = run_zoom);

// NXxNYxNZ, NXxNY or N.
static void parse_size(vxs_parser *p, uint32_t size[3])
{
    int count = 0;
    do {
        size[count] = vxs_parser_index(p, 0);
        vxs_parser_require(p, size[count] > 0);
        if (size[count] > VXS_MAX_AXIS)
            vxs_parser_refuse(p, "in %c the limit is 2^29 voxels", 'x' + count);
    } while (++count < 3 && vxs_parser_accept(p, "x"));
    for (int axis = count; axis < 3; axis++)
        size[axis] = count == 1 ? size[0] : 1;
}

static void parse_affine(vxs_parser *p, vxs_op_desc *options)
{
    double *m = options->matrix;
    const size_t count = vxs_parser_numbers(p, m, 12);
    vxs_parser_require(p, count == 12 || count == 6);
    vxs_parse_method(p, options);
    memcpy(options->size, p->op->in.size, sizeof options->size);
    if (vxs_parser_accept(p, ":")) {
        parse_size(p, options->size);
        vxs_parse_method(p, options);
    }
    if (count == 6) {
        const double in_each_slice[12] = {m[0], m[1], 0, m[2], m[3], m[4], 0, m[5], 0, 0, 1, 0};
        memcpy(m, in_each_slice, sizeof in_each_slice);
        options->size[2] = p->op->in.size[2];
    }
}

// The sampler also gets `from` and the offset separately, because adding them first would round
// differently in double.
static vxs_status plan_affine_spline(vxs_op *op)
{
    const vxs_op_desc *o = &op->options;
    for (int row = 0; row < 3; row++)
        for (int axis = 0; axis < 3; axis++)
            op->map[row][3] += op->map[row][axis] * o->from[axis];
    vxs_op_move_geometry(op);
    VXS_TRY(vxs_spline_plan(op));
    vxs_spline *spline = op->state;
    for (size_t axis = 0; axis < 3; axis++) {
        spline->from[axis] = o->from[axis];
        spline->offset[axis] = o->matrix[4 * axis + 3];
    }
    return VXS_OK;
}

static vxs_status plan_affine(vxs_op *op)
{
    vxs_op_take_size(op);
    const uint32_t *size = op->out.size;
    const double *from = op->options.from;
    memcpy(op->map, op->options.matrix, sizeof op->map);
    if (takes_spline(op) || from[0] != 0 || from[1] != 0 || from[2] != 0)
        return plan_affine_spline(op);
    VXS_TRY(vxs_check_matrix(op->options.matrix, size));

    const double *row = op->map[2];
    double low = row[3], high = row[3]; // How far along z the map moves any voxel.
    for (int axis = 0; axis < 3; axis++) {
        const double move = (row[axis] - (axis == 2)) * (size[axis] - 1);
        *(move < 0 ? &low : &high) += move;
    }
    op->reach = low < 0 || high > 0 ? (uint32_t)ceil(fmax(-low, high)) + 1 : 0;
    const bool follows_z = op->map[0][2] == 0 && op->map[1][2] == 0 && row[2] == 1;
    op->needs_whole =
        size[2] != op->in.size[2] || (op->boundary.rules[2] == VXS_BOUNDARY_WRAP && !follows_z);
    return plan_resampling(op);
}

static vxs_status run_affine(vxs_op *op)
{
    return op->is_global ? vxs_spline_run(op) : resample(op);
}

VXS_OPERATION(affine, ":MATRIX[:METHOD][:SIZE]", "take each voxel from MATRIX * (x,y,z,1)",
              "MATRIX is three rows of four numbers, or two of three, all separated by "
              "commas" VXS_METHOD_RULE,
              .traits = VXS_OP_RESIZES, .parse = parse_affine, .plan = plan_affine,
              .run = run_affine);
