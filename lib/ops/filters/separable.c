// The filters that are one pass along each axis.
#include <math.h>

#include "ops/filters/window.h"

enum { MOST_SIGMA = 1000, MOST_SHARED_TAPS = 49 };

typedef struct line {
    vxs_window window;
    const double *weights;
} line;

// Weights that sum to 1: a Gaussian's, or equal ones if `sigma` is 0.
static vxs_status weigh_line(vxs_op *op, line *l, int axis, double sigma)
{
    const int32_t first = l->window.first[axis], last = l->window.last[axis];
    double *weight = vxs_arena_take(&op->memory, vxs_window_taps(&l->window), sizeof *weight);
    if (!(l->weights = weight))
        return vxs_fail_memory();
    const double rate = sigma > 0 ? -0.5 / (sigma * sigma) : 0;
    double total = 0;
    for (int32_t i = first; i <= last; i++)
        total += exp(rate * i * i);
    for (int32_t i = first; i <= last; i++)
        *weight++ = exp(rate * i * i) / total;
    return VXS_OK;
}

// An axis without neighbours needs no pass. `sigma` is NULL if there are no weights.
static vxs_status plan_lines(vxs_op *op, const double *sigma)
{
    vxs_window box;
    VXS_TRY(vxs_window_plan_box(op, &box));
    line *lines = op->state = vxs_arena_take(&op->memory, 3, sizeof *lines);
    if (!lines)
        return vxs_fail_memory();
    op->passes = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (vxs_window_side(&box, axis) == 1)
            continue;
        line *l = &lines[op->passes++];
        l->window.first[axis] = box.first[axis];
        l->window.last[axis] = box.last[axis];
        vxs_window_plan(op, &l->window);
        if (sigma)
            VXS_TRY(weigh_line(op, l, axis, sigma[axis]));
    }
    op->scratch = op->passes > 1 ? op->passes - 1 : 0;
    return VXS_OK;
}

// Only the last pass writes the result, so a failure before it changes nothing.
static vxs_status run_lines(vxs_op *op, const char *stencil)
{
    const line *lines = op->state;
    vxs_volume *in = op->source;
    for (size_t i = 0; i < op->passes; i++) {
        vxs_volume *next = op->result;
        if (op->next_volume)
            VXS_TRY(op->next_volume(op, i + 1 == op->passes, &next));
        else if (i + 1 < op->passes)
            VXS_TRY(vxs_scratch_take(in->ctx, vxs_volume_size(in), op->in.channels,
                                     op->working_type, &next));
        VXS_TRY(vxs_window_run(op, in, next, stencil, &lines[i].window, lines[i].weights));
        in = next;
    }
    return op->passes ? VXS_OK : vxs_op_assign(in, op->result);
}

static void parse_sigma(vxs_parser *p, vxs_op_desc *options)
{
    vxs_parser_lengths(p, options->sigma, false);
    for (int axis = 0; axis < 3; axis++)
        if (options->sigma[axis] > MOST_SIGMA)
            vxs_parser_refuse(p, "sigma in %c is %s voxels, and the limit is %d", 'x' + axis,
                              vxs_double_text(options->sigma[axis]).text, MOST_SIGMA);
}

static vxs_status plan_gaussian(vxs_op *op)
{
    const double *sigma = op->options.sigma;
    for (int axis = 0; axis < 3; axis++) {
        if (!(sigma[axis] >= 0 && sigma[axis] <= MOST_SIGMA))
            return vxs_fail(sigma[axis] > 0 ? VXS_ERR_TOO_LARGE : VXS_ERR_INVALID,
                            "sigma in %c must be 0 to %d voxels", 'x' + axis, MOST_SIGMA);
        op->options.size[axis] = 2 * (uint32_t)(4 * sigma[axis] + 0.5) + 1;
    }
    VXS_TRY(plan_lines(op, sigma));
    vxs_op_note(op, "sigma", sigma, 3);
    return VXS_OK;
}

static vxs_status plan_uniform(vxs_op *op)
{
    return plan_lines(op, (const double[3]){0});
}

static vxs_status plan_extreme(vxs_op *op)
{
    vxs_op_keep_type_at_faces(op);
    return plan_lines(op, NULL);
}

static vxs_status run_weighted(vxs_op *op)
{
    return run_lines(op, "weigh");
}

// A GPU's work-items share rows, so a small box in x and y costs less than a pass over memory.
static vxs_status run_extreme(vxs_op *op)
{
    line *lines = op->state;
    const uint32_t *size = op->options.size;
    if (!op->source->ctx->device.limits.is_cpu && size[0] > 1 && size[1] > 1 &&
        size[0] * size[1] <= MOST_SHARED_TAPS && vxs_window_side(&lines[0].window, 1) == 1) {
        lines[0].window.first[1] = lines[1].window.first[1];
        lines[0].window.last[1] = lines[1].window.last[1];
        lines[1] = lines[2];
        op->passes--;
    }
    return run_lines(op, op->row->info.name);
}

VXS_OPERATION(gaussian, ":SIGMA", "smooth", "SIGMA" VXS_LENGTHS_RULE, .parse = parse_sigma,
              .plan = plan_gaussian, .run = run_weighted);

VXS_OPERATION(uniform, ":N", "the mean in a box", "N" VXS_LENGTHS_RULE, .parse = vxs_window_parse,
              .plan = plan_uniform, .run = run_weighted);

VXS_OPERATION(minimum, ":N", "the least value in a box", "N" VXS_LENGTHS_RULE,
              .parse = vxs_window_parse, .plan = plan_extreme, .run = run_extreme);

VXS_OPERATION(maximum, ":N", "the greatest value in a box", "N" VXS_LENGTHS_RULE,
              .parse = vxs_window_parse, .plan = plan_extreme, .run = run_extreme);
