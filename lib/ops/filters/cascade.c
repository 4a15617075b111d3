#include "ops/filters/cascade.h"

#include "support/checked.h"

enum { MOST_SHARED_TAPS = 49, MOST_SCRATCH = 3 };

typedef struct flow {
    vxs_op *op;
    vxs_volume *scratch[MOST_SCRATCH];
    vxs_volume *total; // Of the terms so far.
    vxs_text probe;    // The chain's preamble for PROBE(), kept for the last pass.
} flow;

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
    op->scratch = c->count > 2 ? MOST_SCRATCH : op->scratch;
    // A chain runs an operation that leaves the range twice, the first time to count the values
    // that the result's type loses. So its input must survive.
    op->keeps_input = c->combination || op->row->traits & VXS_OP_LEAVES_RANGE;
}

// The volume for a pass that reads `in`. Only the last pass gets the result, `out`, so a failure
// before it changes nothing.
static vxs_status next_volume(flow *f, const vxs_volume *in, vxs_volume *out, vxs_volume **next)
{
    vxs_op *op = f->op;
    if (out) {
        op->preamble = f->probe;
        f->probe = (vxs_text){0};
    }
    if (op->next_volume)
        return op->next_volume(op, out != NULL, next);
    vxs_volume **spare = f->scratch;
    while (!out && *spare && (*spare == in || *spare == f->total))
        spare++;
    if (!out && !*spare)
        VXS_TRY(vxs_scratch_take(in->ctx, vxs_volume_size(in), op->in.channels, op->working_type,
                                 spare));
    *next = out ? out : *spare;
    return VXS_OK;
}

// Whether to merge filters i and i + 1, along x and y, into one pass. On a GPU neighbouring
// work-items share the rows that they load, so a small 2D box costs less than a second pass.
static bool joins(const vxs_limits *limits, const vxs_term *term, uint32_t i)
{
    if (limits->is_cpu || i + 1 >= term->count)
        return false;
    const vxs_filter *x = &term->filters[i], *y = x + 1;
    const int32_t width = vxs_window_side(&x->window, 0), height = vxs_window_side(&y->window, 1);
    return x->fold != VXS_FOLD_SUM && x->fold == y->fold && !x->window.runs && width > 1 &&
           height > 1 && width * height <= MOST_SHARED_TAPS;
}

// Runs the term's filters on `*volume`, and points that at the result. The result is `out`, or a
// scratch volume if `out` is NULL.
static vxs_status run_filters(flow *f, const vxs_term *term, vxs_volume *out, vxs_volume **volume)
{
    for (uint32_t i = 0; i < term->count; i++) {
        vxs_volume *in = *volume;
        vxs_filter filter = term->filters[i];
        if (joins(&in->ctx->device.limits, term, i)) {
            filter.window.first[1] = term->filters[++i].window.first[1];
            filter.window.last[1] = term->filters[i].window.last[1];
        }
        VXS_TRY(next_volume(f, in, i + 1 == term->count ? out : NULL, volume));
        VXS_TRY(vxs_filter_run(f->op, &filter, in, *volume));
    }
    return VXS_OK;
}

// Joins `term` to the total. For the only term, the stencil gets it as both arguments.
static vxs_status combine(flow *f, const char *stencil, vxs_volume *term, vxs_volume *out)
{
    vxs_volume *next;
    VXS_TRY(next_volume(f, term, out, &next));
    const vxs_op_pass pass = {.file = vxs_cl_combine,
                              .stencil = stencil,
                              .in = f->total ? f->total : term,
                              .out = next,
                              .bindings = {{"other", .volume = term}}};
    f->total = next;
    vxs_window_define_overflow(f->op);
    return vxs_op_run(f->op, &pass);
}

static vxs_status run_terms(flow *f, const vxs_cascade *c, vxs_volume *in, vxs_volume *out)
{
    if (!c->combination)
        return c->terms->count ? run_filters(f, c->terms, out, &in) : vxs_op_assign(f->op, in, out);
    for (uint32_t t = 0; t < c->count; t++) {
        vxs_volume *term = in;
        VXS_TRY(run_filters(f, &c->terms[t], NULL, &term));
        if (t == 0 && c->count > 1)
            f->total = term;
        else
            VXS_TRY(combine(f, c->combination, term, t + 1 == c->count ? out : NULL));
    }
    return VXS_OK;
}

vxs_status vxs_cascade_run(vxs_op *op)
{
    const vxs_cascade *c = op->state;
    op->passes = count_passes(c);
    for (uint32_t t = 0; t < c->count; t++)
        for (uint32_t i = 0; i < c->terms[t].count; i++)
            op->passes -= joins(&op->ctx->device.limits, &c->terms[t], i);
    flow f = {op, .probe = op->preamble};
    op->preamble = (vxs_text){0};
    const vxs_status status = run_terms(&f, c, op->source, op->result);
    vxs_text_free(&f.probe);
    return status;
}

vxs_status vxs_term_run(vxs_op *op, const vxs_term *term, vxs_volume *in, vxs_volume *out)
{
    vxs_scratch_begin(op->ctx);
    const vxs_status status =
        term->count ? run_filters(&(flow){.op = op}, term, out, &in) : vxs_op_assign(op, in, out);
    vxs_scratch_end(op->ctx);
    return status;
}
