// Drawing into a volume.
#include <math.h>
#include <string.h>

#include "ops/core/parser.h"
#include "ops/core/pass.h"

static const float farthest = 0x1p40F; // Its square is well within float's range.

static vxs_status plan_fill(vxs_op *op)
{
    vxs_op_keep_type(op, op->options.values, op->in.channels);
    op->is_in_place = true;
    return VXS_OK;
}

static vxs_status plan_shape(vxs_op *op)
{
    op->changes = VXS_CHANGED_VALUES;
    op->reads_result = true;
    return plan_fill(op);
}

static vxs_status draw(vxs_op *op, vxs_op_pass *pass)
{
    if (op->reads_result)
        VXS_TRY(vxs_op_assign(op, op->source, op->result));
    op->element = vxs_type_element(op->result->info.type);
    pass->file = vxs_cl_draw;
    pass->out = op->result;
    pass->bindings[0] =
        (vxs_binding){"value", .values = op->options.values, .count = op->in.channels};
    return vxs_op_run(op, pass);
}

static vxs_status run_fill(vxs_op *op)
{
    return draw(op, &(vxs_op_pass){.stencil = "fill"});
}

VXS_OPERATION(fill, ":V", "set every voxel", "V is " VXS_VALUES_RULE, .parse = vxs_parser_values,
              .plan = plan_fill, .run = run_fill);

static void parse_paint(vxs_parser *p, vxs_op_desc *options)
{
    memcpy(options->values, (const double[]){1, 1, 1, 1}, sizeof options->values);
    if (vxs_parser_accept(p, "="))
        vxs_parser_values(p, options);
}

static void parse_box(vxs_parser *p, vxs_op_desc *options)
{
    vxs_parser_ranges(p, options->from, options->to, false);
    parse_paint(p, options);
}

static vxs_status plan_box(vxs_op *op)
{
    VXS_TRY(vxs_op_check_places(op->options.from, INT32_MIN, INT32_MAX));
    VXS_TRY(vxs_op_check_places(op->options.to, INT32_MIN, INT32_MAX));
    return plan_shape(op);
}

static vxs_status run_box(vxs_op *op)
{
    return draw(op, &(vxs_op_pass){.stencil = "draw_box",
                                   .bindings = {[1] = {"first", .values = op->options.from},
                                                {"last", .values = op->options.to}}});
}

VXS_OPERATION(box, ":X0:X1,Y0:Y1,Z0:Z1[=V]", "draw a box, by default of ones", VXS_RANGES_RULE,
              .parse = parse_box, .plan = plan_box, .run = run_box);

// Clips a very long line to the part that can be nearest to any voxel. Floats would be too
// imprecise for positions that are measured from a distant end.
static void shorten(const uint32_t size[3], double start[3], double line[3])
{
    const double length = hypot(hypot(line[0], line[1]), line[2]);
    const double diagonal = hypot(hypot(size[0], size[1]), size[2]);
    if (length <= 4 * diagonal)
        return;
    const double to_origin =
        -(start[0] * line[0] + start[1] * line[1] + start[2] * line[2]) / length;
    const double first = fmin(fmax(to_origin - diagonal, 0), length);
    const double last = fmin(fmax(to_origin + diagonal, 0), length);
    for (int axis = 0; axis < 3; axis++) {
        start[axis] += first * (line[axis] / length);
        line[axis] *= (last - first) / length;
    }
}

static void parse_radius(vxs_parser *p, vxs_op_desc *options)
{
    vxs_parser_require(p, vxs_parser_accept(p, ":"));
    vxs_parser_numbers(p, &options->radius, 1);
    vxs_parser_require(p, options->radius >= 0);
    parse_paint(p, options);
}

static void parse_sphere(vxs_parser *p, vxs_op_desc *options)
{
    vxs_parser_axes(p, options->from, false);
    parse_radius(p, options);
}

static void parse_line(vxs_parser *p, vxs_op_desc *options)
{
    vxs_parser_axes(p, options->from, false);
    vxs_parser_require(p, vxs_parser_accept(p, ":"));
    vxs_parser_axes(p, options->to, false);
    parse_radius(p, options);
}

static vxs_status plan_line(vxs_op *op)
{
    const vxs_op_desc *o = &op->options;
    if (!(o->radius >= 0 && o->radius <= farthest))
        return vxs_fail(VXS_ERR_INVALID, "the radius must be 0 to 2^40");
    for (int axis = 0; axis < 3; axis++)
        if (!(fabs(o->from[axis]) <= farthest && fabs(o->to[axis]) <= farthest))
            return vxs_fail(VXS_ERR_INVALID, "%c must be a number within 2^40", 'x' + axis);
    return plan_shape(op);
}

static vxs_status plan_sphere(vxs_op *op)
{
    memcpy(op->options.to, op->options.from, sizeof op->options.to);
    return plan_line(op);
}

static vxs_status run_line(vxs_op *op)
{
    double start[3], line[3], along[3], squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        start[axis] = (float)op->options.from[axis];
        line[axis] = (float)op->options.to[axis] - start[axis];
    }
    shorten(vxs_op_chunk(op->result).whole_size, start, line);
    for (int axis = 0; axis < 3; axis++) {
        line[axis] = (float)line[axis]; // As the stencil gets it.
        squared += line[axis] * line[axis];
    }
    for (int axis = 0; axis < 3; axis++)
        along[axis] = squared > 0x1p-80 ? line[axis] / squared : 0;
    // Rounding along the line must not leave gaps in a thin one.
    const double radius = hypot((float)op->options.radius, 0x1p-22 * sqrt(squared));
    return draw(op, &(vxs_op_pass){.stencil = "draw_line",
                                   .bindings = {[1] = {"from", .values = start},
                                                {"line", .values = line},
                                                {"along", .values = along},
                                                {"radius", .values = &radius}}});
}

#define RULE "lengths are in voxels, and V is " VXS_VALUES_RULE

VXS_OPERATION(sphere, ":X,Y,Z:RADIUS[=V]", "draw a ball", RULE, .parse = parse_sphere,
              .plan = plan_sphere, .run = run_line);

VXS_OPERATION(line, ":X,Y,Z:X,Y,Z:RADIUS[=V]", "draw a thick line", RULE, .parse = parse_line,
              .plan = plan_line, .run = run_line);
