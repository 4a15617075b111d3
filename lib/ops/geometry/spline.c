// Plans resampling by splines, with the conventions of scipy.ndimage.
#include "ops/geometry/spline.h"

#include <float.h>
#include <math.h>

// SciPy pads the input by this much under the rules nearest and constant, for which the spline's
// coefficients obey no simple boundary rule.
enum { SCIPY_PADDING = 12 };
enum {
    ALL_SAMPLING = VXS_SAMPLE_BETWEEN_CENTRES | VXS_SAMPLE_NO_PREFILTER | VXS_SAMPLE_ROUND_AWAY |
                   VXS_SAMPLE_IN_DOUBLE
};

void vxs_parse_method(vxs_parser *p, vxs_op_desc *options)
{
    if (vxs_parser_accept(p, ":nearest"))
        options->method = VXS_INTERPOLATE_NEAREST;
    else if (vxs_parser_accept(p, ":linear"))
        options->method = VXS_INTERPOLATE_LINEAR;
    else if (vxs_parser_accept(p, ":cubic"))
        options->method = VXS_INTERPOLATE_CUBIC;
}

vxs_status vxs_check_matrix(const double matrix[12], const uint32_t size[3])
{
    for (size_t row = 0; row < 3; row++) {
        double farthest = fabs(matrix[4 * row + 3]);
        for (size_t axis = 0; axis < 3; axis++)
            farthest += fabs(matrix[4 * row + axis]) * fmax(size[axis] - 1.0, 1);
        if (!(farthest <= 0x1p30))
            return vxs_fail(VXS_ERR_INVALID,
                            "the matrix is not finite, or gives a coordinate beyond 2^30 in %c",
                            "xyz"[row]);
    }
    return VXS_OK;
}

vxs_status vxs_plan_interpolation(vxs_op *op)
{
    const bool is_nearest = op->options.method == VXS_INTERPOLATE_NEAREST;
    if (op->options.method > VXS_INTERPOLATE_QUINTIC)
        return vxs_fail(VXS_ERR_INVALID, "interpolation %u is not a VXS_INTERPOLATE_* value",
                        op->options.method);
    op->changes = VXS_CHANGED_GRID | (is_nearest ? 0 : VXS_CHANGED_LEVELS);
    op->is_unbounded = op->copies_faces = true;
    return is_nearest ? vxs_op_keep_type_at_faces(op) : VXS_OK;
}

// The prefilter is recursive, with one or two poles. This truncates its impulse response where the
// rest is below the precision. The result is a finite filter, which gives the same bits wherever a
// box begins.
static void weigh_prefilter(vxs_spline *spline, uint32_t order)
{
    static const struct {
        double sums[2];    // Of each pole and its reciprocal; 0 for none.
        uint32_t radii[2]; // For float and double.
    } filters[] = {
        {{-6}, {9, 21}},
        {{-4}, {12, 29}},
        {{-3.128808451674608, -72.87119154832538}, {17, 38}}, // -38 +- sqrt(1216)
        {{-2.753049234040402, -23.246950765959596},
         {21, VXS_MOST_PREFILTER_RADIUS}}, // -13 +- sqrt(105)
    };
    const double *sums = filters[order - 2].sums;
    const uint32_t radius = filters[order - 2].radii[spline->real == VXS_FLOAT64];
    spline->taps = 2 * radius + 1;
    double total = 0;
    for (uint32_t k = 0; k < spline->taps; k++) {
        spline->weights[k] = 0;
        for (int i = 0; i < 2 && sums[i] != 0; i++) { // The response's partial fractions.
            const double root = sqrt(sums[i] * sums[i] - 4), pole = 2 / (sums[i] - root);
            spline->weights[k] += (i ? -1 : 1) * pow(pole, fabs((double)k - radius)) / root;
        }
        total += spline->weights[k];
    }
    for (uint32_t k = 0; k < spline->taps; k++)
        spline->weights[k] /= total;
}

static vxs_spline_axis plan_axis(const vxs_op *op, int index, uint32_t order, uint32_t radius,
                                 bool pads)
{
    vxs_spline_axis axis = {op->in.size[index], .rule = op->boundary.rules[index]};
    if (op->options.sampling & VXS_SAMPLE_BETWEEN_CENTRES &&
        (axis.rule == VXS_BOUNDARY_CONSTANT || axis.rule == VXS_BOUNDARY_WRAP)) {
        axis.ends = axis.rule == VXS_BOUNDARY_WRAP ? VXS_ENDS_JOINED : VXS_ENDS_CLOSED;
        axis.rule = VXS_BOUNDARY_MIRROR;
    }
    if (axis.voxels > 1 || axis.rule == VXS_BOUNDARY_CONSTANT) { // Else all taps read one voxel.
        axis.order = order;
        axis.radius = radius;
    }
    axis.filter_rule = axis.rule == VXS_BOUNDARY_NEAREST    ? VXS_BOUNDARY_REFLECT
                       : axis.rule == VXS_BOUNDARY_CONSTANT ? VXS_BOUNDARY_MIRROR
                                                            : axis.rule;
    axis.pad = pads && axis.radius && axis.filter_rule != axis.rule ? SCIPY_PADDING : 0;
    axis.cells = axis.voxels + 2 * axis.pad;
    return axis;
}

static uint32_t order_of(const vxs_op *op)
{
    const uint32_t method = op->options.method;
    return method > VXS_INTERPOLATE_NEAREST ? method : 1 - method;
}

static void plan_cells(vxs_op *op)
{
    const vxs_op_desc *o = &op->options;
    vxs_spline *spline = op->state;
    const uint32_t order = order_of(op);
    const bool computes = order > 0 || o->sampling & VXS_SAMPLE_ROUND_AWAY;
    bool is_double =
        o->sampling & VXS_SAMPLE_IN_DOUBLE || (computes && op->out.type == VXS_FLOAT64);
    for (size_t i = 0; i < op->input_count; i++)
        is_double |= op->inputs[i].is_used && op->inputs[i].shape.type == VXS_FLOAT64;
    spline->real = is_double ? VXS_FLOAT64 : VXS_FLOAT32;
    spline->cell_type = order > 0                                 ? spline->real
                        : computes && op->out.type == VXS_FLOAT16 ? VXS_FLOAT32
                                                                  : op->out.type;
    spline->copies = order == 0 || spline->only_filters;
    if (order > 1 && !(o->sampling & VXS_SAMPLE_NO_PREFILTER))
        weigh_prefilter(spline, order);
    for (int axis = 0; axis < 3; axis++) {
        const bool is_chosen = !o->axes || o->axes >> axis & 1;
        spline->axes[axis] = plan_axis(op, axis, is_chosen && !spline->copies ? order : 0,
                                       is_chosen ? spline->taps / 2 : 0, !spline->only_filters);
    }
}

static vxs_status plan(vxs_op *op, bool only_filters)
{
    const vxs_op_desc *o = &op->options;
    if (o->sampling & ~(uint32_t)ALL_SAMPLING)
        return vxs_fail(VXS_ERR_INVALID, "sampling %u has bits that are not VXS_SAMPLE_* values",
                        o->sampling);
    if (o->axes > 7)
        return vxs_fail(VXS_ERR_INVALID, "axes is %u, and must be a sum of 1, 2 and 4", o->axes);
    for (int axis = 0; axis < 3; axis++)
        if (!vxs_rule_is_plain(op->boundary.rules[axis]))
            return vxs_fail(VXS_ERR_UNSUPPORTED,
                            "the boundary in %c is odd, or its faces differ; only zoom and affine "
                            "support that, and only with the methods linear and nearest",
                            'x' + axis);
    VXS_TRY(vxs_check_matrix((const double *)op->map, op->out.size));
    VXS_TRY(vxs_plan_interpolation(op));
    vxs_spline *spline = op->state = vxs_arena_take(&op->memory, 1, sizeof *spline);
    if (!spline)
        return vxs_fail_memory();
    op->is_global = true;

    spline->only_filters = only_filters;
    for (int axis = 0; axis < 3; axis++)
        spline->offset[axis] = op->map[axis][3];
    plan_cells(op);
    return VXS_OK;
}

// Whether computing in float may round to another integer, or sample another voxel.
static bool floats_differ(const vxs_op *op)
{
    const vxs_spline *spline = op->state;
    bool differs = order_of(op) > 0 && vxs_type_find(op->to.type)->kind != 'f';
    for (uint32_t a = 0; a < spline->coordinate_count; a++)
        differs |=
            op->in.size[a] > 1 << FLT_MANT_DIG && !vxs_type_fits_float(op->inputs[a].shape.type);
    return differs;
}

vxs_status vxs_spline_plan_floats(vxs_op *op)
{
    op->options.sampling &= ~(uint32_t)VXS_SAMPLE_IN_DOUBLE;
    plan_cells(op);
    if (((const vxs_spline *)op->state)->real == VXS_FLOAT64)
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "it computes in double for float64, and the device has no fp64");
    if (floats_differ(op))
        vxs_log(&op->ctx->device.logger, VXS_LOG_WARNING,
                "this device has no fp64, so %s computes in float32, and some values may round "
                "to another integer",
                op->row->info.name);
    return VXS_OK;
}

vxs_status vxs_spline_plan(vxs_op *op)
{
    return plan(op, false);
}

static vxs_status plan_spline_filter(vxs_op *op)
{
    VXS_TRY(vxs_op_take_axes(op));
    VXS_TRY(plan(op, true));
    op->changes = VXS_CHANGED_QUANTITY;
    return VXS_OK;
}

VXS_NAMED_OPERATION(spline_filter, "spline-filter", NULL, "the coefficients of a spline",
                    .plan = plan_spline_filter, .run = vxs_spline_run);

static vxs_status plan_sample(vxs_op *op)
{
    const size_t count = op->input_count;
    if (count < 1 || count > 3 || op->in.size[2] > (count > 2 ? UINT32_MAX : 1) ||
        op->in.size[1] > (count > 1 ? UINT32_MAX : 1))
        return vxs_fail(VXS_ERR_INVALID,
                        "it needs one input of coordinates for each of x, y and z, and only "
                        "trailing axes of size 1 may be left out; there are %u for a volume of %s",
                        op->options.input_count, vxs_size_name(op->in.size).text);
    for (size_t axis = 0; axis < 3; axis++) {
        op->map[axis][axis] = 0;
        op->out.size[axis] = op->inputs->shape.size[axis];
        if (axis >= count) {
            op->boundary.rules[axis] = VXS_BOUNDARY_NEAREST;
            continue;
        }
        vxs_op_input *input = &op->inputs[axis];
        VXS_TRY(vxs_op_check_pair(op->inputs->operand.volume, input->operand.volume,
                                  VXS_OP_CHANGES_CHANNELS));
        if (input->shape.channels > 1)
            return vxs_fail(VXS_ERR_INVALID, "the coordinates in %c have %u channels, and not one",
                            "xyz"[axis], input -> shape.channels);
        input->is_used = true;
    }
    VXS_TRY(plan(op, false));
    // Arbitrary coordinates form no grid, so the result has no geometry.
    op->out.geometry = (vxs_geometry){.struct_size = op->out.geometry.struct_size};
    ((vxs_spline *)op->state)->coordinate_count = (uint32_t)count;
    return VXS_OK;
}

VXS_OPERATION(sample, NULL, "the values at given places", .traits = VXS_OP_RESIZES,
              .plan = plan_sample, .run = vxs_spline_run);
