// Correlation and convolution.
#include <string.h>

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

static bool flips(const vxs_op *op)
{
    return strcmp(op->row->info.name, "convolve") == 0;
}

static vxs_status plan(vxs_op *op)
{
    VXS_NEED(op->options.weights, "weights");
    VXS_TRY(vxs_window_check(op->options.size, VXS_MOST_WEIGHTS, "weights"));
    const size_t count = vxs_product(op->options.size);
    double *weights = op->state = vxs_arena_take(&op->memory, count, sizeof *weights);
    if (!weights)
        return vxs_fail_memory();
    for (size_t i = 0; i < count; i++)
        weights[i] = op->options.weights[flips(op) ? count - 1 - i : i];
    op->reach = op->options.size[2] / 2;
    return VXS_OK;
}

static vxs_status run(vxs_op *op)
{
    const vxs_window box = vxs_window_of(op->options.size);
    const vxs_window flipped = {{-box.last[0], -box.last[1], -box.last[2]},
                                {-box.first[0], -box.first[1], -box.first[2]}};
    return vxs_window_run(op, op->source, op->result, "weigh", flips(op) ? flipped : box,
                          op->state);
}

VXS_OPERATION(correlate, ":WEIGHTS.npy", "a weighted sum of neighbours", "WEIGHTS.npy is a file",
              .traits = VXS_OP_LEAVES_RANGE, .parse = parse, .plan = plan, .run = run);

VXS_OPERATION(convolve, ":WEIGHTS.npy", "the same, with mirrored weights", "WEIGHTS.npy is a file",
              .traits = VXS_OP_LEAVES_RANGE, .parse = parse, .plan = plan, .run = run);
