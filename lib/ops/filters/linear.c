// Correlation and convolution.
#include "ops/filters/window.h"
#include "support/checked.h"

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

static vxs_status plan_weights(vxs_op *op, bool mirrors)
{
    const vxs_op_desc *o = &op->options;
    VXS_NEED(o->weights, "weights");
    VXS_TRY(vxs_window_check(o->size, VXS_MOST_WEIGHTS, "weights"));
    const size_t count = vxs_product(o->size);
    vxs_filter *filter = op->state = vxs_arena_take(&op->memory, 1, sizeof *filter);
    double *weights = vxs_arena_take(&op->memory, count, sizeof *weights);
    if (!filter || !weights)
        return vxs_fail_memory();
    for (size_t i = 0; i < count; i++)
        weights[i] = o->weights[mirrors ? count - 1 - i : i];
    *filter = (vxs_filter){VXS_FOLD_SUM, .weights = weights};
    VXS_TRY(vxs_window_place(o->size, o->origin, mirrors, &filter->window));
    op->reach = (uint32_t)vxs_window_reach(&filter->window, 2);
    return VXS_OK;
}

static vxs_status plan_correlate(vxs_op *op)
{
    return plan_weights(op, false);
}

static vxs_status plan_convolve(vxs_op *op)
{
    return plan_weights(op, true);
}

static vxs_status run(vxs_op *op)
{
    return vxs_filter_run(op, op->state, op->source, op->result);
}

VXS_OPERATION(correlate, ":WEIGHTS.npy", "a weighted sum of neighbours", "WEIGHTS.npy is a file",
              .traits = VXS_OP_LEAVES_RANGE, .parse = parse, .plan = plan_correlate, .run = run);

VXS_OPERATION(convolve, ":WEIGHTS.npy", "the same, with mirrored weights", "WEIGHTS.npy is a file",
              .traits = VXS_OP_LEAVES_RANGE, .parse = parse, .plan = plan_convolve, .run = run);
