// Correlation and convolution.
#include <inttypes.h>

#include "ops/filters/window.h"

static void parse(vxs_parser *p, vxs_op_desc *options)
{
    const char *name = vxs_parser_rest(p);
    if (!options->read_weights)
        vxs_parser_refuse(p, "there is no read_weights callback to read '%s'", name);
    if (!p->at || p->status != VXS_OK)
        return;
    double *weights = vxs_arena_take(&p->op->memory, VXS_MOST_WEIGHTS, sizeof *weights);
    options->weights = weights;
    p->status = weights ? options->read_weights(options->user, name, options->size, weights,
                                                VXS_MOST_WEIGHTS)
                        : vxs_fail_memory();
}

static vxs_status plan(vxs_op *op, bool flips)
{
    vxs_window box, *window = op->state = vxs_arena_take(&op->memory, 1, sizeof *window);
    VXS_NEED(op->options.weights, "weights");
    VXS_TRY(vxs_window_of(op->options.size, &box));
    const uint64_t count = vxs_window_taps(&box);
    if (count > VXS_MOST_WEIGHTS)
        return vxs_fail(VXS_ERR_TOO_LARGE, "there are %" PRIu64 " weights, and the limit is %d",
                        count, VXS_MOST_WEIGHTS);
    double *weights = vxs_arena_take(&op->memory, count, sizeof *weights);
    if (!window || !weights)
        return vxs_fail_memory();
    for (size_t i = 0; i < count; i++)
        weights[i] = op->options.weights[flips ? count - 1 - i : i];
    op->options.weights = weights;
    *window = !flips ? box
                     : (vxs_window){{-box.last[0], -box.last[1], -box.last[2]},
                                    {-box.first[0], -box.first[1], -box.first[2]}};
    vxs_window_plan(op, window);
    return VXS_OK;
}

static vxs_status plan_correlate(vxs_op *op)
{
    return plan(op, false);
}

static vxs_status plan_convolve(vxs_op *op)
{
    return plan(op, true);
}

static vxs_status run(vxs_op *op)
{
    return vxs_window_run(op, op->source, op->result, "weigh", op->state, op->options.weights);
}

VXS_OPERATION(correlate, ":WEIGHTS.npy", "a weighted sum of neighbours", "WEIGHTS.npy is a file",
              .parse = parse, .plan = plan_correlate, .run = run);

VXS_OPERATION(convolve, ":WEIGHTS.npy", "the same, with mirrored weights", "WEIGHTS.npy is a file",
              .parse = parse, .plan = plan_convolve, .run = run);
