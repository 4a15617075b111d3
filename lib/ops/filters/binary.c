// Binary morphology. A mask is dilated with a grey maximum filter, and eroded by dilating its
// complement.
#include "ops/core/neighbourhood.h"
#include "ops/filters/cascade.h"
#include "ops/filters/footprint.h"

extern const vxs_operation vxs_dot_operation;

// With more, it pays to test after each whether the mask has changed.
enum { MOST_BLIND_ITERATIONS = 16 };

typedef struct stage {
    bool erodes;
    vxs_term term;
} stage;

typedef struct morphology {
    stage stages[2];
    uint32_t stage_count;
    bool has_centre; // Then the mask can only grow, so iterating must converge.
    uint8_t neighbours[VXS_NEIGHBOURHOOD];
    vxs_volume *now, *spare, *allowed; // In a run.
} morphology;

// Each letter of `steps` is a stage: 'e' erodes, and 'd' dilates.
static vxs_status plan_stages(vxs_op *op, const char *steps)
{
    vxs_op_desc *o = &op->options;
    morphology *m = op->state = vxs_arena_take(&op->memory, 1, sizeof *m);
    if (!m)
        return vxs_fail_memory();
    if (o->input_count > 1)
        return vxs_fail(VXS_ERR_INVALID, "it takes one further input, the mask, and not %u",
                        o->input_count);
    if (o->input_count)
        VXS_TRY(vxs_op_check_pair(op->source, o->inputs ? o->inputs[0] : NULL, 0));
    if (!o->footprint && !o->size[0] && !o->size[1] && !o->size[2]) {
        VXS_TRY(vxs_neighbourhood(o->connectivity, m->neighbours));
        o->size[0] = o->size[1] = o->size[2] = 3;
        o->footprint = m->neighbours;
    }
    for (; *steps; steps++) {
        stage *s = &m->stages[m->stage_count++];
        vxs_filter filter = {.fold = VXS_FOLD_GREATEST};
        s->erodes = *steps == 'e';
        VXS_TRY(vxs_footprint_window(&op->memory, o, !s->erodes, false, &filter.window));
        vxs_term_add_extreme(&s->term, &filter);
        m->has_centre = vxs_window_has(&filter.window, 0, 0, 0);
    }
    op->out.type = op->working_type = VXS_UINT8;
    return VXS_OK;
}

static vxs_status take_mask(vxs_op *op, vxs_volume **out)
{
    return vxs_scratch_take(op->ctx, op->in.size, op->in.channels, VXS_UINT8, out);
}

// Raises the total for progress reports. The real number of passes may depend on the data, so only
// the next few are counted.
static void expect(vxs_op *op, uint64_t passes)
{
    op->passes = (uint32_t)vxs_min(vxs_max(op->passes, op->passes_done + passes), UINT32_MAX);
}

static vxs_status binarise(vxs_op *op, vxs_volume *in, bool inverts, vxs_volume *out)
{
    expect(op, 1);
    op->element = vxs_type_element(in->info.type);
    const vxs_status status =
        vxs_op_run(op, &(vxs_op_pass){.file = vxs_cl_combine,
                                      .stencil = "binarise",
                                      .in = in,
                                      .out = out,
                                      .bindings = {{"inverts", .ints = &(int32_t){inverts}}}});
    op->element = VXS_FLOAT32;
    return status;
}

static void swap(morphology *m)
{
    vxs_volume *spare = m->spare;
    m->spare = m->now;
    m->now = spare;
}

// Leaves the previous mask in `spare`. An empty footprint gives NaN, which is stored as 0.
static vxs_status dilate(vxs_op *op, morphology *m, const vxs_term *term)
{
    expect(op, term->count + (m->allowed ? 2 : 1));
    VXS_TRY(vxs_term_run(op, term, m->now, m->spare));
    swap(m);
    if (!m->allowed)
        return VXS_OK;
    return vxs_op_run(op, &(vxs_op_pass){.file = vxs_cl_combine,
                                         .stencil = "restore",
                                         .out = m->now,
                                         .bindings = {{"before", .volume = m->spare},
                                                      {"allowed", .volume = m->allowed}}});
}

static vxs_status count_shared(vxs_volume *a, vxs_volume *b, double *count)
{
    *count = 0;
    for (uint32_t c = 0; c < a->info.channels; c++) {
        double dot;
        VXS_TRY(
            vxs_op_call(&vxs_dot_operation, a, NULL,
                        VXS_OP_DESC(.channel = c, .inputs = &b, .input_count = 1, .result = &dot)));
        *count += dot;
    }
    return VXS_OK;
}

// A mask, and how many of its voxels are set.
typedef struct counted {
    vxs_volume *volume;
    double count;
} counted;

static vxs_status compare(counted a, counted b, bool *is_same)
{
    double shared = -1;
    if (a.count == b.count)
        VXS_TRY(count_shared(a.volume, b.volume, &shared));
    *is_same = shared == a.count;
    return VXS_OK;
}

// If the footprint lacks its centre, the masks may cycle for ever. Brent's method detects that:
// each mask is compared with the one from the latest iteration whose number was a power of two.
static vxs_status iterate(vxs_op *op, morphology *m, const vxs_term *term)
{
    const int64_t wanted = op->options.iterations ? op->options.iterations : 1;
    counted now = {.count = -1}, kept = now;
    for (int64_t done = 1; wanted < 0 || done <= wanted; done++) {
        VXS_TRY(dilate(op, m, term));
        if (wanted > 0 && wanted <= MOST_BLIND_ITERATIONS)
            continue;
        const counted before = {m->spare, now.count};
        bool has_settled, has_returned;
        now.volume = m->now;
        VXS_TRY(count_shared(m->now, m->now, &now.count));
        VXS_TRY(compare(now, before, &has_settled));
        if (has_settled)
            break;
        VXS_TRY(compare(now, kept, &has_returned));
        if (has_returned)
            return vxs_fail(VXS_ERR_INVALID,
                            "the result repeats and never settles, as the footprint lacks its "
                            "centre; give a number of iterations");
        if (m->has_centre || wanted > 0 || done & (done - 1))
            continue;
        if (!kept.volume)
            VXS_TRY(take_mask(op, &kept.volume));
        kept.count = now.count;
        VXS_TRY(vxs_op_assign(op, m->now, kept.volume));
    }
    return VXS_OK;
}

static vxs_status run(vxs_op *op)
{
    static const uint32_t rules[] = {VXS_BOUNDARY_CONSTANT, VXS_BOUNDARY_CONSTANT,
                                     VXS_BOUNDARY_CONSTANT};
    morphology *m = op->state;
    VXS_TRY(take_mask(op, &m->now));
    VXS_TRY(take_mask(op, &m->spare));
    if (op->options.input_count) {
        VXS_TRY(take_mask(op, &m->allowed));
        VXS_TRY(binarise(op, op->options.inputs[0], false, m->allowed));
    }
    bool is_inverted = false;
    for (const stage *s = m->stages; s < m->stages + m->stage_count; s++) {
        expect(op, 2);
        VXS_TRY(
            binarise(op, s == m->stages ? op->source : m->now, s->erodes != is_inverted, m->spare));
        swap(m);
        is_inverted = s->erodes;
        const bool border = (op->options.boundary_value != 0) != is_inverted;
        VXS_TRY(vxs_boundary_of_axes(rules, border, &op->boundary));
        VXS_TRY(iterate(op, m, &s->term));
    }
    return binarise(op, m->now, is_inverted, op->result);
}

#define BINARY(identifier, summary, steps)                                                         \
    static vxs_status plan_##identifier(vxs_op *op)                                                \
    {                                                                                              \
        return plan_stages(op, steps);                                                             \
    }                                                                                              \
    VXS_NAMED_OPERATION(binary_##identifier, "binary-" #identifier, NULL, summary,                 \
                        .traits = VXS_OP_MAKES_MASK, .plan = plan_##identifier, .run = run)

BINARY(erode, "1 where a footprint covers no 0", "e");
BINARY(dilate, "1 under the footprint of each voxel that is not 0", "d");
BINARY(open, "erode a mask, then dilate it", "ed");
BINARY(close, "dilate a mask, then erode it", "de");
