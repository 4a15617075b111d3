#include "ops/filters/cascade.h"

#include "ops/filters/terms.h"
#include "support/checked.h"

enum { MOST_SHARED_TAPS = 49 };

vxs_status vxs_cascade_begin(vxs_op *op, const char *combination, vxs_cascade **out)
{
    if (!(*out = op->state = vxs_arena_take(&op->memory, 1, sizeof **out)))
        return vxs_fail_memory();
    (*out)->combination = combination;
    return VXS_OK;
}

void vxs_term_add_extreme(vxs_term *term, const vxs_filter *filter)
{
    if (filter->window.runs)
        term->filters[term->count++] = *filter;
    for (int axis = 0; axis < 3 && !filter->window.runs; axis++)
        if (vxs_window_side(&filter->window, axis) > 1)
            term->filters[term->count++] =
                (vxs_filter){filter->fold, .window = vxs_window_line(&filter->window, axis)};
}

static uint32_t count_passes(const vxs_cascade *c)
{
    uint32_t passes = c->combination ? (uint32_t)vxs_max(c->count - 1, 1) : 0;
    for (uint32_t t = 0; t < c->count; t++)
        passes += c->terms[t].count;
    return passes;
}

void vxs_cascade_plan(vxs_op *op)
{
    const vxs_cascade *c = op->state;
    op->passes = count_passes(c);
    for (uint32_t t = 0, holds_total = 0; t < c->count; t++) {
        const vxs_term *term = &c->terms[t];
        uint32_t reach = 0;
        for (uint32_t i = 0; i < term->count; i++)
            reach += (uint32_t)vxs_window_reach(&term->filters[i].window, 2);
        const uint32_t between = c->combination || !term->count ? term->count : term->count - 1;
        op->reach = (uint32_t)vxs_max(op->reach, reach);
        op->scratch = (uint32_t)vxs_max(op->scratch, holds_total + vxs_min(between, 2));
        holds_total |= term->count > 0;
    }
    op->scratch = c->count > 2 ? VXS_TERM_SCRATCH : op->scratch;
    // A chain runs an operation that leaves the range twice, the first time to count the values
    // that the result's type loses. So its input must survive.
    op->keeps_input = c->combination || op->row->traits & VXS_OP_LEAVES_RANGE;
}

// Whether to merge filters i and i + 1, along x and y, into one pass. On a GPU neighbouring
// work-items share the rows that they load, so a small 2D box costs less than a second pass.
static bool merges_with_next(const vxs_limits *limits, const vxs_term *term, uint32_t i)
{
    if (limits->is_cpu || i + 1 >= term->count)
        return false;
    const vxs_filter *x = &term->filters[i], *y = x + 1;
    const int32_t width = vxs_window_side(&x->window, 0), height = vxs_window_side(&y->window, 1);
    return x->fold != VXS_FOLD_SUM && x->fold == y->fold && !x->window.runs && width > 1 &&
           height > 1 && width * height <= MOST_SHARED_TAPS;
}

// `terms->user` is the array of terms. One without filters is the input itself.
static vxs_status run_term(vxs_terms *terms, uint32_t t, vxs_volume *out, vxs_volume **volume)
{
    const vxs_term *term = (const vxs_term *)terms->user + t;
    if (!term->count && out)
        return vxs_op_assign(terms->op, *volume, out);
    for (uint32_t i = 0; i < term->count; i++) {
        vxs_volume *in = *volume;
        vxs_filter filter = term->filters[i];
        if (merges_with_next(&in->ctx->device.limits, term, i)) {
            filter.window.first[1] = term->filters[++i].window.first[1];
            filter.window.last[1] = term->filters[i].window.last[1];
        }
        VXS_TRY(vxs_terms_next_volume(terms, in, i + 1 == term->count ? out : NULL, volume));
        VXS_TRY(vxs_filter_run(terms->op, &filter, in, *volume));
    }
    return VXS_OK;
}

// The only term is passed to the stencil as both of its arguments.
static vxs_status combine(vxs_terms *terms, uint32_t t, vxs_volume *values, vxs_volume *out)
{
    (void)t;
    const vxs_cascade *c = terms->op->state;
    vxs_window_define_overflow(terms->op);
    return vxs_op_run(terms->op, &(vxs_op_pass){.file = vxs_cl_combine,
                                                .stencil = c->combination,
                                                .in = terms->total ? terms->total : values,
                                                .out = out,
                                                .bindings = {{"other", .volume = values}}});
}

vxs_status vxs_cascade_run(vxs_op *op)
{
    vxs_cascade *c = op->state;
    op->passes = count_passes(c);
    for (uint32_t t = 0; t < c->count; t++)
        for (uint32_t i = 0; i < c->terms[t].count; i++)
            op->passes -= merges_with_next(&op->ctx->device.limits, &c->terms[t], i);
    return vxs_terms_run(&(vxs_terms){op, c->terms, c->count, op->working_type, run_term,
                                      .join = c->combination ? combine : NULL});
}

vxs_status vxs_term_run(vxs_op *op, const vxs_term *term, vxs_volume *in, vxs_volume *out)
{
    vxs_scratch_begin(op->ctx);
    vxs_terms one = {op, (vxs_term *)term, .scratch_type = op->working_type};
    const vxs_status status = run_term(&one, 0, out, &in);
    vxs_scratch_end(op->ctx);
    return status;
}
