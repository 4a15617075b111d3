// The filters that are one pass along each axis.
#include <math.h>

#include "ops/filters/window.h"

enum { MOST_SIGMA = 1000, MOST_SHARED_TAPS = 49 };

// Weights that sum to 1: a Gaussian's, or equal ones if `sigma` is 0.
static void weigh_line(double *weights, uint32_t count, double sigma)
{
    const double rate = sigma > 0 ? -0.5 / (sigma * sigma) : 0;
    double total = 0;
    for (int32_t n = 0, i = -(int32_t)(count / 2); n < (int32_t)count; n++, i++)
        total += weights[n] = exp(rate * i * i);
    for (uint32_t n = 0; n < count; n++)
        weights[n] /= total;
}

// `sigma` is NULL if there are no weights. Else the state has those of x, y and z in turn.
static vxs_status plan_lines(vxs_op *op, const double *sigma)
{
    const uint32_t *size = op->options.size;
    VXS_TRY(vxs_window_check(size, UINT64_MAX, ""));
    vxs_op_note(op, "box", (const double[]){size[0], size[1], size[2]}, 3);
    op->reach = size[2] / 2;
    op->changes = sigma ? VXS_CHANGED_LEVELS : VXS_CHANGED_VALUES;
    op->copies_faces = true;
    op->passes = (size[0] > 1) + (size[1] > 1) + (size[2] > 1);
    op->scratch = op->passes > 1 ? op->passes - 1 : 0;
    if (!sigma)
        return VXS_OK;
    double *weights = op->state =
        vxs_arena_take(&op->memory, size[0] + size[1] + size[2], sizeof *weights);
    for (int axis = 0; axis < 3 && weights; weights += size[axis++])
        weigh_line(weights, size[axis], sigma[axis]);
    return weights ? VXS_OK : vxs_fail_memory();
}

// Only the last pass writes the result, so a failure before it changes nothing.
static vxs_status run(vxs_op *op)
{
    const uint32_t *size = op->options.size;
    const double *weights = op->state;
    const char *stencil = weights ? "weigh" : op->row->info.name;
    vxs_volume *in = op->source;
    // A GPU's work-items share rows, so a small box in x and y costs less than a pass over memory.
    const bool joins = !weights && !in->ctx->device.limits.is_cpu && size[0] > 1 && size[1] > 1 &&
                       size[0] * size[1] <= MOST_SHARED_TAPS;
    op->passes = joins ? op->scratch : op->passes;
    for (uint32_t axis = joins, done = 0; axis < 3; axis++) {
        if (size[axis] == 1)
            continue;
        uint32_t line[3] = {joins && axis == 1 ? size[0] : 1, 1, 1};
        line[axis] = size[axis];
        const bool is_last = ++done == op->passes;
        vxs_volume *next = op->result;
        if (op->next_volume)
            VXS_TRY(op->next_volume(op, is_last, &next));
        else if (!is_last)
            VXS_TRY(vxs_scratch_take(in->ctx, vxs_volume_size(in), op->in.channels,
                                     op->working_type, &next));
        const uint32_t skipped = (axis > 0 ? size[0] : 0) + (axis > 1 ? size[1] : 0);
        VXS_TRY(vxs_window_run(op, in, next, stencil, vxs_window_of(line),
                               weights ? weights + skipped : NULL));
        in = next;
    }
    return op->passes ? VXS_OK : vxs_op_assign(op, in, op->result);
}

static void parse_sigma(vxs_parser *p, vxs_op_desc *options)
{
    vxs_parser_lengths(p, options->sigma);
}

static vxs_status plan_gaussian(vxs_op *op)
{
    const double *sigma = op->options.sigma;
    for (int axis = 0; axis < 3; axis++) {
        if (!(sigma[axis] >= 0 && sigma[axis] <= MOST_SIGMA))
            return vxs_fail(sigma[axis] > 0 ? VXS_ERR_TOO_LARGE : VXS_ERR_INVALID,
                            "sigma in %c is %s voxels, and the limit is %d", 'x' + axis,
                            vxs_double_text(sigma[axis]).text, sigma[axis] < 0 ? 0 : MOST_SIGMA);
        op->options.size[axis] = 2 * (uint32_t)(4 * sigma[axis] + 0.5) + 1;
    }
    VXS_TRY(plan_lines(op, sigma));
    vxs_op_note(op, "sigma", sigma, 3);
    const double largest = fmax(fmax(sigma[0], sigma[1]), sigma[2]);
    if (largest > 0 && !op->passes)
        vxs_log(&op->log, VXS_LOG_WARNING,
                "sigma is at most %s voxels, and below 0.125 it changes nothing",
                vxs_float_text((float)largest).text);
    return VXS_OK;
}

static vxs_status plan_uniform(vxs_op *op)
{
    return plan_lines(op, (const double[3]){0});
}

static vxs_status plan_extreme(vxs_op *op)
{
    // A later pass would negate an earlier one's extreme, and so get the opposite one.
    if (vxs_boundary_is_odd(&op->boundary))
        return vxs_fail(
            VXS_ERR_UNSUPPORTED,
            "it works axis by axis, which an odd boundary does not allow; use reflect or mirror");
    VXS_TRY(vxs_op_keep_type_at_faces(op));
    return plan_lines(op, NULL);
}

VXS_OPERATION(gaussian, ":SIGMA", "smooth", "SIGMA" VXS_LENGTHS_RULE, .parse = parse_sigma,
              .plan = plan_gaussian, .run = run);

VXS_OPERATION(uniform, ":N", "the mean in a box", "N" VXS_LENGTHS_RULE, .parse = vxs_window_parse,
              .plan = plan_uniform, .run = run);

VXS_OPERATION(minimum, ":N", "the least value in a box", "N" VXS_LENGTHS_RULE,
              .parse = vxs_window_parse, .plan = plan_extreme, .run = run);

VXS_OPERATION(maximum, ":N", "the greatest value in a box", "N" VXS_LENGTHS_RULE,
              .parse = vxs_window_parse, .plan = plan_extreme, .run = run);
