// Plans an operation.
#include "ops/core/operation.h"

#include <math.h>
#include <string.h>

#include "ops/core/parser.h"
#include "support/convert.h"

vxs_status vxs_op_plan(vxs_op *op)
{
    // vxs_op_zoom() keeps the volume's own rule for each face by passing a pointer to those rules.
    const uint32_t *rules = op->options.boundary;
    if (rules && !(op->source && rules == op->source->boundary.rules))
        VXS_TRY(vxs_boundary_of_axes(rules, op->options.boundary_value, &op->boundary));
    // Under this rule an absent axis adds nothing to a difference or an interpolation.
    for (uint32_t axis = op->in.dimensions; axis < 3; axis++)
        op->boundary.rules[axis] = VXS_BOUNDARY_NEAREST;
    if (op->options.text)
        VXS_TRY(vxs_parser_run(op, false));

    op->out = op->in;
    if (op->in.type != VXS_FLOAT64)
        op->out.type =
            op->result && op->result->info.type == VXS_FLOAT64 ? VXS_FLOAT64 : VXS_FLOAT32;
    op->changes = VXS_CHANGED_QUANTITY;
    op->passes = 1;
    op->is_global = op->row->traits & VXS_OP_IS_GLOBAL;
    op->map[0][0] = op->map[1][1] = op->map[2][2] = 1;
    if (op->row->plan)
        VXS_TRY(op->row->plan(op));
    op->needs_whole |= op->is_global;
    op->is_unbounded |= op->is_global;
    if (!(op->row->traits & VXS_OP_MAKES_MASK))
        op->working_type = op->out.type;
    if (op->element == VXS_FLOAT32)
        op->element = vxs_type_element(op->out.type);
    for (uint32_t axis = op->out.dimensions; axis < 3; axis++)
        if (op->out.size[axis] > 1)
            op->out.dimensions = axis + 1;
    return VXS_OK;
}

void vxs_op_keep_type(vxs_op *op, const double *values, size_t count)
{
    const uint32_t type = op->out.type = op->in.type;
    if (op->result && op->result->info.type == type && !vxs_type_fits_float(type))
        return; // The values are rounded to it anyway.
    for (size_t i = 0; i < count; i++) {
        double stored, back;
        vxs_convert_values(&stored, type, &values[i], VXS_FLOAT64, 1);
        vxs_convert_values(&back, VXS_FLOAT64, &stored, type, 1);
        if (back != values[i] || !signbit(back) != !signbit(values[i]))
            op->out.type = vxs_type_fits_float(type) ? VXS_FLOAT32 : VXS_FLOAT64;
    }
}

vxs_status vxs_op_keep_type_at_faces(vxs_op *op)
{
    double constants[6];
    vxs_op_keep_type(op, constants, vxs_boundary_constants(&op->boundary, constants));
    if (vxs_boundary_is_odd(&op->boundary) && vxs_type_find(op->in.type)->kind != 'f')
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "its result keeps the type %s, which cannot hold every value that an odd "
                        "boundary negates; convert to a real type first, or use reflect or mirror",
                        vxs_type_name(op->in.type));
    return VXS_OK;
}

void vxs_op_take_size(vxs_op *op)
{
    const uint32_t *usual = op->result ? vxs_volume_size(op->result) : op->in.size;
    for (int axis = 0; axis < 3; axis++)
        op->out.size[axis] = op->options.size[axis] ? op->options.size[axis] : usual[axis];
}

static void compose(double transform[3][4], double map[3][4])
{
    for (int row = 0; row < 3; row++) {
        double product[4] = {0, 0, 0, transform[row][3]};
        for (int column = 0; column < 4; column++)
            for (int k = 0; k < 3; k++)
                product[column] += transform[row][k] * map[k][column];
        memcpy(transform[row], product, sizeof product);
    }
}

void vxs_op_move_geometry(vxs_op *op)
{
    const double *spacing = op->in.geometry.spacing;
    compose(op->out.geometry.affine, op->map);
    compose(op->out.geometry.rigid, op->map);
    for (int column = 0; column < 3; column++) {
        double length = 0;
        bool is_known = true;
        for (int row = 0; row < 3; row++) {
            length = hypot(length, spacing[row] * op->map[row][column]);
            is_known &= spacing[row] > 0 || op->map[row][column] == 0;
        }
        op->out.geometry.spacing[column] = is_known ? length : 0;
    }
}

void vxs_op_note(vxs_op *op, const char *name, const double *numbers, uint32_t count)
{
    op->info.used_name = name;
    op->info.used_count = count;
    memcpy(op->info.used, numbers, count * sizeof *numbers);
}

vxs_status vxs_op_check_places(const double places[3], double least, double most)
{
    for (int axis = 0; axis < 3; axis++)
        if (!(places[axis] >= least && places[axis] <= most) || places[axis] != floor(places[axis]))
            return vxs_fail(VXS_ERR_INVALID, "%c must be a whole number from %.0f to %.0f",
                            'x' + axis, least, most);
    return VXS_OK;
}

vxs_status vxs_op_check_channel(const vxs_op *op)
{
    const uint32_t channels = op->in.channels;
    if (op->options.channel < channels)
        return VXS_OK;
    return vxs_fail(VXS_ERR_INVALID,
                    "the volume has %u channel%s, counted from 0, and no channel %u", channels,
                    channels == 1 ? "" : "s", op->options.channel);
}

vxs_status vxs_op_check_one_channel(const vxs_op *op)
{
    if (op->in.channels == 1)
        return VXS_OK;
    return vxs_fail(VXS_ERR_INVALID,
                    "it takes one channel, and the volume has %u; pick one first, "
                    "as with channel:0",
                    op->in.channels);
}

vxs_status vxs_op_take_axes(vxs_op *op)
{
    const uint32_t axes = op->options.axes;
    if (axes > 7)
        return vxs_fail(VXS_ERR_INVALID, "axes is %u, and must be a sum of 1, 2 and 4", axes);
    op->options.axes = (axes ? axes : 7) & ((1U << op->in.dimensions) - 1);
    return VXS_OK;
}

void vxs_op_warn_of_one_slice(const vxs_op *op)
{
    if (op->options.axes & 4 && op->in.size[2] == 1)
        vxs_log(&op->log, VXS_LOG_WARNING,
                "the volume is 3D with one slice, so every voxel lies on a face; for a 2D image "
                "write %s:xy",
                op->row->info.name);
}

vxs_status vxs_op_use_input(vxs_op *op, const char *name, size_t index, const vxs_op_input **out)
{
    for (index = name ? 0 : index; name && index < op->input_count; index++)
        if (op->inputs[index].name && strcmp(op->inputs[index].name, name) == 0)
            break;
    if (index >= op->input_count)
        return name ? vxs_fail(VXS_ERR_INVALID, "no volume is called '%s'", name)
                    : vxs_fail(VXS_ERR_INVALID, "it needs %zu further input%s", index + 1,
                               index ? "s" : "");
    vxs_op_input *input = &op->inputs[index];
    if (input->label && vxs_geometry_check_same(op->in.size, &op->in.geometry, input->shape.size,
                                                &input->shape.geometry) != VXS_OK)
        return vxs_fail(
            VXS_ERR_INVALID,
            "the volume and '%s' lie on different grids: %s; like:%s puts the volume on "
            "the grid of '%s'",
            input->name, vxs_last_error(), input->label, input->name);
    if (memcmp(input->shape.size, op->in.size, sizeof op->in.size) != 0)
        return vxs_fail(
            VXS_ERR_INVALID, "the volume is %s but '%s' is %s", vxs_size_name(op->in.size).text,
            input->name ? input->name : "a further input", vxs_size_name(input->shape.size).text);
    input->is_used = true;
    *out = input;
    return VXS_OK;
}
