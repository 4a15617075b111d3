// Separable filters, which take one weighted sum along each axis: smoothing and derivatives.
#include <math.h>

#include "ops/filters/cascade.h"

enum { MOST_SIGMA = 1000, MOST_RADIUS = VXS_MOST_WINDOW_SIDE / 2, MOST_ORDER = 32 };

// Weights that sum to 1: a Gaussian's, or equal ones if `sigma` is 0.
static void weigh_line(double *weights, int32_t count, double sigma)
{
    const double rate = sigma > 0 ? -0.5 / (sigma * sigma) : 0;
    double total = 0;
    for (int32_t n = 0, i = -(count / 2); n < count; n++, i++)
        total += weights[n] = exp(rate * i * i);
    for (int32_t n = 0; n < count; n++)
        weights[n] /= total;
}

// The Hermite polynomial that turns a Gaussian's weight at `offset` into its derivative's.
static double hermite(uint32_t order, double sigma, int32_t offset)
{
    double before = 0, value = 1;
    for (uint32_t n = 0; n < order; n++) {
        const double next = (offset * value - n * before) / (sigma * sigma);
        before = value;
        value = next;
    }
    return value;
}

static vxs_status add_line(vxs_op *op, vxs_term *term, const vxs_window *box, int axis,
                           double sigma, uint32_t order)
{
    const int32_t count = vxs_window_side(box, axis);
    if (count == 1 && order == 0)
        return VXS_OK;
    double *weights = vxs_arena_take(&op->memory, (size_t)count, sizeof *weights);
    if (!weights)
        return vxs_fail_memory();
    weigh_line(weights, count, sigma);
    for (int32_t n = 0; n < count; n++)
        weights[n] *= hermite(order, sigma, n - count / 2);
    term->filters[term->count++] = (vxs_filter){VXS_FOLD_SUM, vxs_window_line(box, axis), weights};
    return VXS_OK;
}

static void plan_smoothing(vxs_op *op)
{
    op->changes = VXS_CHANGED_LEVELS;
    op->copies_faces = true;
}

static vxs_status plan_uniform(vxs_op *op)
{
    const uint32_t *size = op->options.size;
    vxs_window box;
    vxs_cascade *c;
    VXS_TRY(vxs_window_check(size, UINT64_MAX, ""));
    VXS_TRY(vxs_window_place(size, op->options.origin, false, &box));
    VXS_TRY(vxs_cascade_begin(op, NULL, &c));
    c->count = 1;
    for (int axis = 0; axis < 3; axis++)
        VXS_TRY(add_line(op, c->terms, &box, axis, 0, 0));
    vxs_op_note(op, "box", (const double[]){size[0], size[1], size[2]}, 3);
    plan_smoothing(op);
    vxs_cascade_plan(op);
    return VXS_OK;
}

// Gaussians ---------------------------------------------------------------------------------------

static void parse_sigma(vxs_parser *p, vxs_op_desc *options)
{
    vxs_parser_lengths(p, options->sigma);
}

// SciPy skips an axis with a smaller sigma, whose square might underflow.
static bool is_filtered(double sigma)
{
    return sigma > 1e-15;
}

static vxs_status place_gaussian(vxs_op *op, vxs_window *box)
{
    const vxs_op_desc *o = &op->options;
    if (!(o->truncate >= 0 && isfinite(o->truncate)))
        return vxs_fail(VXS_ERR_INVALID, "truncate is %s, and must be a positive number of sigmas",
                        vxs_double_text(o->truncate).text);
    *box = (vxs_window){0};
    for (int axis = 0; axis < 3; axis++) {
        const double sigma = o->sigma[axis];
        if (!(sigma >= 0 && sigma <= MOST_SIGMA))
            return vxs_fail(sigma > 0 ? VXS_ERR_TOO_LARGE : VXS_ERR_INVALID,
                            "sigma in %c is %s voxels, and the limit is %d", 'x' + axis,
                            vxs_double_text(sigma).text, sigma < 0 ? 0 : MOST_SIGMA);
        const double usual = (o->truncate > 0 ? o->truncate : 4) * sigma + 0.5;
        const double radius = floor(o->radii[axis] != 0 ? o->radii[axis] : usual);
        if (!(radius >= 0 && radius <= MOST_RADIUS))
            return vxs_fail(radius > 0 ? VXS_ERR_TOO_LARGE : VXS_ERR_INVALID,
                            "the radius in %c is %s voxels, and must be 0 to %d", 'x' + axis,
                            vxs_double_text(radius).text, MOST_RADIUS);
        box->last[axis] = is_filtered(sigma) ? (int32_t)radius : 0;
        box->first[axis] = -box->last[axis];
    }
    vxs_op_note(op, "sigma", o->sigma, 3);
    return VXS_OK;
}

// With a constant boundary, every pass sees that constant outside the volume, even after a
// derivative. So derivatives match SciPy's only if the axes are taken in SciPy's order. For
// smoothing the order does not matter.
static vxs_status add_gaussian(vxs_op *op, const vxs_window *box, const uint32_t orders[3])
{
    vxs_cascade *c = op->state;
    vxs_term *term = &c->terms[c->count++];
    for (int i = 0; i < 3; i++) {
        const int axis = orders[0] || orders[1] || orders[2] ? 2 - i : i;
        if (is_filtered(op->options.sigma[axis]))
            VXS_TRY(add_line(op, term, box, axis, op->options.sigma[axis], orders[axis]));
    }
    return VXS_OK;
}

static vxs_status plan_gaussian(vxs_op *op)
{
    const double *sigma = op->options.sigma;
    const uint32_t *orders = op->options.orders;
    for (int axis = 0; axis < 3; axis++)
        if (orders[axis] > MOST_ORDER)
            return vxs_fail(VXS_ERR_TOO_LARGE, "the order in %c is %u, and the limit is %d",
                            'x' + axis, orders[axis], MOST_ORDER);
    vxs_window box;
    vxs_cascade *c;
    VXS_TRY(place_gaussian(op, &box));
    VXS_TRY(vxs_cascade_begin(op, NULL, &c));
    VXS_TRY(add_gaussian(op, &box, orders));
    if (!orders[0] && !orders[1] && !orders[2])
        plan_smoothing(op);
    vxs_cascade_plan(op);
    const double largest = fmax(fmax(sigma[0], sigma[1]), sigma[2]);
    if (largest > 0 && largest < 0.125 && !op->passes)
        vxs_log(&op->log, VXS_LOG_WARNING,
                "sigma is at most %s voxels, and below 0.125 it changes nothing",
                vxs_float_text((float)largest).text);
    return VXS_OK;
}

// Makes a term for each axis that has a sigma: the derivative of that order along it. The terms are
// joined by the stencil `of_several`, or `of_one` if there is only one.
static vxs_status plan_derivatives(vxs_op *op, uint32_t order, const char *of_several,
                                   const char *of_one)
{
    vxs_window box;
    vxs_cascade *c;
    VXS_TRY(place_gaussian(op, &box));
    VXS_TRY(vxs_cascade_begin(op, of_several, &c));
    for (int axis = 2; axis >= 0; axis--) {
        uint32_t orders[3] = {0};
        orders[axis] = order;
        if (is_filtered(op->options.sigma[axis]))
            VXS_TRY(add_gaussian(op, &box, orders));
    }
    if (!c->count)
        return vxs_fail(VXS_ERR_INVALID, "sigma must be above 0 along some axis");
    c->combination = c->count == 1 ? of_one : of_several;
    vxs_cascade_plan(op);
    return VXS_OK;
}

static vxs_status plan_log(vxs_op *op)
{
    return plan_derivatives(op, 2, "total", NULL);
}

static vxs_status plan_gaussian_gradient(vxs_op *op)
{
    return plan_derivatives(op, 1, "hypotenuse", "magnitude");
}

// Differences across an edge ----------------------------------------------------------------------

static void parse_axis(vxs_parser *p, vxs_op_desc *options)
{
    static const char *const names[] = {"x", "y", "z"};
    for (options->axis = 0; options->axis < 3 && !vxs_parser_accept(p, names[options->axis]);)
        options->axis++;
    vxs_parser_require(p, options->axis < 3);
}

// The difference comes first, and then the other axes in SciPy's order.
static vxs_status plan_edge(vxs_op *op, const double smoothing[3])
{
    static const double difference[] = {-1, 0, 1};
    static const vxs_window box = {{-1, -1, -1}, .last = {1, 1, 1}};
    const uint32_t across = op->options.axis;
    if (across > 2)
        return vxs_fail(VXS_ERR_INVALID, "the axis is %u, and must be 0, 1 or 2", across);
    if (across >= op->in.dimensions)
        return vxs_fail(VXS_ERR_INVALID, "the volume has no axis %c", 'x' + across);
    vxs_cascade *c;
    VXS_TRY(vxs_cascade_begin(op, NULL, &c));
    vxs_term *term = &c->terms[c->count++];
    term->filters[term->count++] =
        (vxs_filter){VXS_FOLD_SUM, vxs_window_line(&box, (int)across), difference};
    for (int axis = (int)op->in.dimensions - 1; axis >= 0; axis--)
        if (axis != (int)across && op->options.size[axis] != 1)
            term->filters[term->count++] =
                (vxs_filter){VXS_FOLD_SUM, vxs_window_line(&box, axis), smoothing};
    vxs_cascade_plan(op);
    return VXS_OK;
}

static vxs_status plan_sobel(vxs_op *op)
{
    static const double smoothing[] = {1, 2, 1};
    return plan_edge(op, smoothing);
}

static vxs_status plan_prewitt(vxs_op *op)
{
    static const double smoothing[] = {1, 1, 1};
    return plan_edge(op, smoothing);
}

VXS_OPERATION(gaussian, ":SIGMA", "smooth", "SIGMA" VXS_LENGTHS_RULE, .parse = parse_sigma,
              .plan = plan_gaussian, .run = vxs_cascade_run);

VXS_OPERATION(uniform, ":N", "the mean in a box", "N" VXS_LENGTHS_RULE, .parse = vxs_window_parse,
              .plan = plan_uniform, .run = vxs_cascade_run);

VXS_OPERATION(sobel, ":AXIS", "the difference along an axis, smoothed across it",
              "AXIS is x, y or z", .traits = VXS_OP_LEAVES_RANGE, .parse = parse_axis,
              .plan = plan_sobel, .run = vxs_cascade_run);

VXS_OPERATION(prewitt, ":AXIS", "the same, with equal weights", "AXIS is x, y or z",
              .traits = VXS_OP_LEAVES_RANGE, .parse = parse_axis, .plan = plan_prewitt,
              .run = vxs_cascade_run);

VXS_OPERATION(log, ":SIGMA", "the Laplacian of a Gaussian", "SIGMA" VXS_LENGTHS_RULE,
              .traits = VXS_OP_LEAVES_RANGE, .parse = parse_sigma, .plan = plan_log,
              .run = vxs_cascade_run);

VXS_NAMED_OPERATION(gaussian_gradient, "gaussian-gradient", ":SIGMA",
                    "the length of a Gaussian's gradient", "SIGMA" VXS_LENGTHS_RULE,
                    .traits = VXS_OP_LEAVES_RANGE, .parse = parse_sigma,
                    .plan = plan_gaussian_gradient, .run = vxs_cascade_run);
