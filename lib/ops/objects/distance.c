// The distance to the nearest zero, and that zero's place.
#include "ops/objects/distance.h"

#include <math.h>

#include "ops/core/parser.h"

enum { MOST_EXPONENT = 40 }; // Spacings may differ by 2^40, so that their squares fit floats.

static void parse(vxs_parser *p, vxs_op_desc *options)
{
    if (vxs_parser_accept(p, "taxicab"))
        options->method = VXS_METRIC_TAXICAB;
    else if (vxs_parser_accept(p, "chessboard"))
        options->method = VXS_METRIC_CHESSBOARD;
    else {
        vxs_parser_require(p, vxs_parser_accept(p, "euclidean"));
        options->method = VXS_METRIC_EUCLIDEAN;
    }
}

static vxs_status find_spacing(const vxs_op *op, double spacing[3])
{
    const bool counts_steps = op->options.method != VXS_METRIC_EUCLIDEAN;
    for (int axis = 0; axis < 3; axis++) {
        const double given = op->options.spacing[axis], known = op->in.geometry.spacing[axis];
        if (counts_steps && given != 0 && given != 1)
            return vxs_fail(VXS_ERR_INVALID,
                            "the taxicab and chessboard metrics count steps, and take no spacing");
        spacing[axis] = given != 0 ? given : known > 0 && !counts_steps ? known : 1;
        if (!(spacing[axis] >= 1e-25 && spacing[axis] <= 1e25))
            return vxs_fail(VXS_ERR_INVALID,
                            "the spacing along %c is %g, and must be from 1e-25 to 1e25",
                            'x' + axis, spacing[axis]);
    }
    return VXS_OK;
}

static vxs_status plan_weights(const vxs_op *op, vxs_distance_plan *e)
{
    double spacing[3], least = INFINITY, most = 0;
    VXS_TRY(find_spacing(op, spacing));
    for (int axis = 0; axis < 3; axis++)
        if (op->in.size[axis] > 1) {
            least = fmin(least, spacing[axis]);
            most = fmax(most, spacing[axis]);
        }
    if (most > ldexp(least, MOST_EXPONENT))
        return vxs_fail(VXS_ERR_INVALID, "the spacings %g and %g differ by more than 2^%d times",
                        least, most, MOST_EXPONENT);
    e->has_weights = least < most;
    // Dividing by a power of two is exact, so equal distances stay equal with a spacing such as 1,
    // 1, 3.
    const double unit = e->weights[3] = e->has_weights ? ldexp(1, ilogb(most)) : most;
    for (int axis = 0; axis < 3; axis++)
        if (op->in.size[axis] > 1)
            e->weights[axis] = (spacing[axis] / unit) * (spacing[axis] / unit);
    return VXS_OK;
}

static uint32_t index_bits(uint32_t count)
{
    uint32_t bits = 0;
    while ((count - 1) >> bits)
        bits++;
    return bits;
}

static vxs_status plan_sites(vxs_op *op)
{
    VXS_TRY(vxs_op_check_one_channel(op));
    if (op->options.method > VXS_METRIC_CHESSBOARD)
        return vxs_fail(VXS_ERR_INVALID, "method %u is not a VXS_METRIC_* value",
                        op->options.method);
    vxs_distance_plan *e = op->state = vxs_arena_take(&op->memory, 1, sizeof *e);
    if (!e)
        return vxs_fail_memory();
    const uint32_t *size = op->in.size;
    *e = (vxs_distance_plan){index_bits(size[1]) + index_bits(size[2]),
                             .y_shift = index_bits(size[2])};
    const uint32_t bits = e->x_shift + index_bits(size[0]);
    if (bits > 63)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "the coordinates of a voxel in %s take %u bits, and the limit is 63",
                        vxs_size_name(size).text, bits);
    uint64_t diagonal = 0;
    for (int axis = 0; axis < 3; axis++)
        diagonal += (uint64_t)size[axis] * size[axis];
    e->is_wide = bits > 31 || diagonal > 1 << 30;
    op->element = vxs_type_element(op->in.type); // No value is rounded.
    op->passes = 2;
    return plan_weights(op, e);
}

static vxs_status plan_distance(vxs_op *op)
{
    const bool is_double = op->result ? op->result->info.type == VXS_FLOAT64
                                      : op->in.is_type_fixed && op->in.type == VXS_FLOAT64;
    const bool is_count = op->options.method != VXS_METRIC_EUCLIDEAN && op->result &&
                          op->result->info.type == VXS_INT32;
    op->out.type = is_count ? VXS_INT32 : is_double ? VXS_FLOAT64 : VXS_FLOAT32;
    return plan_sites(op);
}

static vxs_status plan_nearest(vxs_op *op)
{
    op->out.type = VXS_INT32;
    op->out.channels = 3;
    if (op->result && op->result->info.channels != 3)
        return vxs_fail(VXS_ERR_INVALID, "the result has 3 channels, but volume '%s' has %u",
                        op->result->label, op->result->info.channels);
    return plan_sites(op);
}

VXS_OPERATION(distance, "[:METRIC]", "the distance to the nearest zero",
              .rule = "METRIC is euclidean, taxicab or chessboard", .traits = VXS_OP_IS_GLOBAL,
              .parse = parse, .plan = plan_distance, .run = vxs_distance_run);

VXS_NAMED_OPERATION(nearest_zero, "nearest-zero", NULL, "the x, y and z of the nearest zero",
                    .traits = VXS_OP_IS_GLOBAL | VXS_OP_CHANGES_CHANNELS, .plan = plan_nearest,
                    .run = vxs_distance_run);
