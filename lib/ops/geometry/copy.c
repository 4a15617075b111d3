// Copying boxes.
#include <string.h>

#include "ops/core/parser.h"
#include "ops/core/pass.h"

static const double origin[3];

static vxs_status check_inside(const char *label, const uint32_t limit[3], const double start[3],
                               const uint32_t size[3])
{
    VXS_TRY(vxs_op_check_places(start, 0, UINT32_MAX));
    for (int axis = 0; axis < 3; axis++)
        if (size[axis] == 0 || start[axis] + size[axis] > limit[axis])
            return vxs_fail(
                VXS_ERR_INVALID, "a box of %s at (%.0f,%.0f,%.0f) is %s volume '%s', which is %s",
                vxs_size_name(size).text, start[0], start[1], start[2],
                size[axis] ? "not inside" : "empty in", label, vxs_size_name(limit).text);
    return VXS_OK;
}

static vxs_status copy(vxs_op *op, vxs_volume *in, vxs_volume *out, const double from[3],
                       const double to[3], const uint32_t size[3])
{
    const bool covers = memcmp(size, vxs_volume_size(out), 3 * sizeof *size) == 0;
    if (covers && memcmp(size, vxs_volume_size(in), 3 * sizeof *size) == 0)
        return vxs_op_assign(op, in, out);
    if (in == out) {
        vxs_volume *scratch;
        op->passes = 2;
        VXS_TRY(vxs_scratch_take(in->ctx, size, op->in.channels, op->in.type, &scratch));
        VXS_TRY(copy(op, in, scratch, from, origin, size));
        return copy(op, scratch, out, origin, to, size);
    }

    op->element = vxs_op_copy_element(in, out);
    double shift[3], last[3];
    for (int axis = 0; axis < 3; axis++) {
        last[axis] = to[axis] + size[axis] - 1;
        shift[axis] = from[axis] - to[axis];
    }
    return vxs_op_run(op, &(vxs_op_pass){.file = vxs_cl_geometry,
                                         .stencil = covers ? "crop" : "paste",
                                         .in = in,
                                         .out = out,
                                         .footprint = {true, 1, shift[2], shift[2]},
                                         .bindings = {{"shift", .values = shift},
                                                      {"first", .values = to},
                                                      {"last", .values = last}}});
}

static vxs_status plan_copy(vxs_op *op)
{
    vxs_op_desc *o = &op->options;
    VXS_NEED(op->result, "the volume to copy into");
    memcpy(op->out.size, vxs_volume_size(op->result), sizeof op->out.size);
    op->out.type = op->in.type;
    op->changes = memcmp(op->in.size, op->out.size, sizeof op->in.size) ? VXS_CHANGED_GRID : 0;
    for (int axis = 0; axis < 3; axis++)
        op->map[axis][3] = o->from[axis];
    vxs_op_move_geometry(op);
    // A partial copy leaves the result's geometry alone.
    if (memcmp(o->size, op->out.size, sizeof o->size) != 0) {
        o->result_geometry = NULL;
        o->changes = NULL;
    }
    VXS_TRY(check_inside(op->source->label, op->in.size, o->from, o->size));
    return check_inside(op->result->label, op->out.size, o->to, o->size);
}

static vxs_status run_copy(vxs_op *op)
{
    return copy(op, op->source, op->result, op->options.from, op->options.to, op->options.size);
}

VXS_OPERATION(copy, NULL, "copy a box into another volume", .traits = VXS_OP_RESIZES,
              .plan = plan_copy, .run = run_copy);

static void parse_crop(vxs_parser *p, vxs_op_desc *options)
{
    double last[3];
    vxs_parser_ranges(p, options->from, last, true);
    for (int axis = 0; axis < 3 && p->status == VXS_OK; axis++)
        options->size[axis] = (uint32_t)(last[axis] - options->from[axis] + 1);
}

static vxs_status plan_crop(vxs_op *op)
{
    vxs_op_take_size(op);
    op->changes = VXS_CHANGED_GRID;
    op->out.type = op->in.type;
    for (int axis = 0; axis < 3; axis++)
        op->map[axis][3] = op->options.from[axis];
    vxs_op_move_geometry(op);
    return check_inside(op->source ? op->source->label : "input", op->in.size, op->options.from,
                        op->out.size);
}

static vxs_status run_crop(vxs_op *op)
{
    const double *start = op->options.from;
    const int32_t shift = vxs_op_chunk(op->result).first - vxs_op_chunk(op->source).first;
    const double from[3] = {start[0], start[1], start[2] + shift};
    const uint32_t *size = vxs_volume_size(op->result);
    VXS_TRY(check_inside(op->source->label, vxs_volume_size(op->source), from, size));
    return copy(op, op->source, op->result, from, origin, size);
}

VXS_OPERATION(crop, ":X0:X1,Y0:Y1,Z0:Z1", "keep a box, without X1, Y1 and Z1", VXS_RANGES_RULE,
              .traits = VXS_OP_RESIZES, .parse = parse_crop, .plan = plan_crop, .run = run_crop);
