// Counts the values that a chain's types cannot hold, and warns of them. Nothing is counted where a
// type holds every value that can reach it, or if there is no log callback.
#include "ops/reductions/losses.h"
#include "ops/chain/chain.h"
#include "support/number.h"

static bool fits(uint32_t type, double value)
{
    vxs_losses lost = {0};
    vxs_count_losses(type, &value, VXS_FLOAT64, 1, &lost);
    return !lost.out_of_range;
}

void vxs_chain_check_given(const vxs_op *op)
{
    const char *type = vxs_type_name(op->out.type);
    for (uint32_t c = 0; op->is_in_place && c < op->in.channels; c++)
        if (!fits(op->out.type, op->options.values[c])) {
            vxs_log(&op->log, VXS_LOG_WARNING, "%s does not fit %s, and %s",
                    vxs_double_text(op->options.values[c]).text, type,
                    vxs_type_find(op->out.type)->kind == 'f' ? "becomes infinite"
                                                             : "is clipped (NaN to 0)");
            return;
        }
    double constants[6]; // In a chain, all faces have the same constant.
    if (op->copies_faces && vxs_boundary_constants(&op->boundary, constants) &&
        !fits(op->out.type, constants[0]))
        vxs_log(&op->log, VXS_LOG_WARNING,
                "the boundary value %s does not fit %s, so results at the faces may not either",
                vxs_double_text(constants[0]).text, type);
}

// The valid slices of a chunk that no earlier chunk has counted, as indices into `vol`.
static vxs_range take_slices(vxs_tally *tally, const vxs_volume *vol, vxs_held valid)
{
    const vxs_chunk chunk = vxs_op_chunk(vol);
    const int64_t begin = valid.first > tally->next_slice ? valid.first : tally->next_slice;
    const int64_t end =
        (int64_t)vxs_min((uint64_t)((int64_t)valid.first + valid.count), chunk.whole_size[2]);
    if (begin >= end)
        return (vxs_range){0};
    tally->next_slice = end;
    return (vxs_range){(uint32_t)(begin - chunk.first), (uint32_t)(end - chunk.first)};
}

static bool follows_mask(const vxs_chain *chain, const vxs_step *step)
{
    return step > chain->steps && step[-1].op.row->traits & VXS_OP_MAKES_MASK;
}

// The type that the input's own values must fit: the one of its arithmetic, or of its result.
static uint32_t loaded_type(const vxs_op *op)
{
    if (op->row->traits & VXS_OP_MAKES_MASK)
        return op->element;
    const bool is_loaded = vxs_type_holds(op->element, op->in.type);
    return is_loaded || op->row->traits & VXS_OP_SETS_TYPE ? op->out.type : op->element;
}

static vxs_held valid_before(const vxs_chain *chain, const vxs_step *step)
{
    return step > chain->pass->steps ? step[-1].valid : chain->pass->held;
}

vxs_status vxs_chain_count_step(vxs_chain *chain, vxs_step *step)
{
    vxs_op *op = &step->op;
    if (!chain->options.log || op->is_global)
        return VXS_OK;
    const vxs_held input = valid_before(chain, step);
    const vxs_range named = take_slices(&step->named, op->source, input);
    for (size_t i = 0; i < op->input_count; i++)
        if (op->inputs[i].is_used)
            VXS_TRY(vxs_scan_losses(op->inputs[i].operand.volume, named, op->element, false,
                                    &step->named.lost));
    if (!follows_mask(chain, step))
        VXS_TRY(vxs_scan_losses(op->source, take_slices(&step->loaded, op->source, input),
                                loaded_type(op), false, &step->loaded.lost));
    if (!(op->row->traits & VXS_OP_LEAVES_RANGE) || vxs_type_holds(op->out.type, op->element))
        return VXS_OK;
    return vxs_probe_losses(op, take_slices(&step->stored, op->result, step->valid),
                            &step->stored.lost);
}

vxs_status vxs_chain_count_output(vxs_chain *chain)
{
    vxs_volume *result = chain->volumes->volume;
    const vxs_step *end = chain->steps + chain->count;
    if (!chain->options.log || follows_mask(chain, end))
        return VXS_OK;
    return vxs_scan_losses(result, take_slices(&chain->written, result, valid_before(chain, end)),
                           chain->stream.type, chain->stream.name != NULL, &chain->written.lost);
}

static void restart(vxs_tally *tally, bool keeps_counts)
{
    *tally = (vxs_tally){keeps_counts ? tally->lost : (vxs_losses){0}, 0};
}

void vxs_chain_begin_counts(vxs_chain *chain, bool keeps_counts)
{
    restart(&chain->read, keeps_counts);
    restart(&chain->written, keeps_counts);
    for (size_t i = 0; i < chain->count; i++) {
        restart(&chain->steps[i].loaded, keeps_counts);
        restart(&chain->steps[i].named, keeps_counts);
        restart(&chain->steps[i].stored, keeps_counts);
    }
}

void vxs_chain_warn_of_losses(const vxs_chain *chain)
{
    const vxs_chain_desc *d = &chain->options;
    const vxs_logger input = {d->log, d->log_user, "the input"};
    const vxs_logger output = {d->log, d->log_user,
                               chain->stream.name ? chain->stream.name : "the result"};
    vxs_losses_warn(&input, chain->read.lost, chain->in.type);
    for (const vxs_step *step = chain->steps; step < chain->steps + chain->count; step++) {
        vxs_losses_warn(&step->op.log, step->loaded.lost, loaded_type(&step->op));
        vxs_losses_warn(&step->op.log, step->named.lost, step->op.element);
        vxs_losses_warn(&step->op.log, step->stored.lost, step->op.out.type);
    }
    vxs_losses_warn(&output, chain->written.lost, chain->stream.type);
}
