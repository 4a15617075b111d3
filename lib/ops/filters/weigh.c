// Weighted sums that match scipy.ndimage bit for bit. As in SciPy, every pass sums in double and
// then casts to the result's type.
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "ops/filters/terms.h"
#include "ops/filters/window.h"
#include "support/checked.h"

enum { MOST_PASSES = 64 };
enum { MOST_UNROLLED_PAIRS = 16 };

typedef struct sum {
    vxs_window window;
    double *weights, divisor;
    bool is_line, begin_term;
    int32_t sign; // Of a line: 1 if it is symmetric, -1 if antisymmetric, and else 0.
    vxs_boundary boundary;
} sum;

typedef struct flow {
    vxs_op *op;
    uint32_t real;      // The type of the sums: double, or float on a device without fp64.
    vxs_volume *uncast; // Holds the sums before they are cast, if casts_apart().
    uint32_t firsts[MOST_PASSES + 1]; // The first sum of each term, and then their number.
} flow;

// Planning ----------------------------------------------------------------------------------------

// For weights that are symmetric to within DBL_EPSILON, SciPy uses only the first half.
static bool has_symmetry(const double *weights, size_t count, int32_t sign)
{
    for (size_t i = 0; i < count / 2; i++)
        if (fabs(weights[i] - sign * weights[count - 1 - i]) > DBL_EPSILON)
            return false;
    return count % 2;
}

static vxs_status plan_sum(vxs_op *op, const vxs_sum_pass *given, sum *s)
{
    const uint32_t *size = given->size, rule = given->boundary;
    const bool is_mean = given->kind == VXS_SUM_MEAN;
    if (given->kind > VXS_SUM_MEAN)
        return vxs_fail(VXS_ERR_INVALID, "the kind %u is not a VXS_SUM_*", given->kind);
    VXS_NEED(given->weights || is_mean, "weights");
    VXS_TRY(vxs_window_check(size, VXS_MOST_WEIGHTS, "weights"));
    const size_t count = vxs_product(size);
    *s = (sum){.weights = vxs_arena_take(&op->memory, count, sizeof *s->weights),
               .divisor = is_mean ? (double)count : 1,
               .is_line = given->kind != VXS_SUM_BOX,
               .begin_term = given->begin_term};
    if (!s->weights)
        return vxs_fail_memory();
    if (s->is_line && count != vxs_max(vxs_max(size[0], size[1]), size[2]))
        return vxs_fail(VXS_ERR_INVALID, "a line cannot have the size %s",
                        vxs_size_name(size).text);
    for (size_t i = 0; i < count; i++) {
        const double weight = is_mean ? 1 : given->weights[given->convolve ? count - 1 - i : i];
        s->weights[i] = s->is_line || fabs(weight) > DBL_EPSILON ? weight : 0;
    }
    if (s->is_line)
        s->sign = has_symmetry(s->weights, count, 1) ? 1 : -has_symmetry(s->weights, count, -1);
    VXS_TRY(vxs_window_place(size, given->origin, given->convolve, &s->window));
    return vxs_boundary_of_axes((const uint32_t[]){rule, rule, rule}, op->options.boundary_value,
                                &s->boundary);
}

static vxs_status plan(vxs_op *op)
{
    const vxs_op_desc *o = &op->options;
    VXS_NEED(o->sums, "sums");
    if (o->count < 1 || o->count > MOST_PASSES)
        return vxs_fail(VXS_ERR_INVALID, "count is %" PRIu64 ", and must be 1 to %d", o->count,
                        MOST_PASSES);
    if (o->method > VXS_TERMS_MAGNITUDE)
        return vxs_fail(VXS_ERR_INVALID, "the method %u is not a VXS_TERMS_*", o->method);
    sum *sums = op->state = vxs_arena_take(&op->memory, o->count, sizeof *sums);
    if (!sums)
        return vxs_fail_memory();
    for (size_t i = 0; i < o->count; i++)
        VXS_TRY(plan_sum(op, &o->sums[i], &sums[i]));
    op->out.type = op->result ? op->result->info.type : op->in.type;
    return VXS_OK;
}

// One pass ----------------------------------------------------------------------------------------

// SciPy casts to bool as to a byte, and the next pass reads that byte.
static uint32_t stored_type(const vxs_op *op)
{
    return op->out.type == VXS_BOOL ? VXS_UINT8 : op->out.type;
}

// Whether the cast is a pass of its own, as it must be from double to uint64.
static bool casts_apart(const flow *f)
{
    return f->op->out.type == VXS_UINT64 && f->real == VXS_FLOAT64;
}

// For finish() in cl/ops/weigh.cl.
static void describe_cast(const flow *f, double divisor, double cast[4])
{
    const vxs_type_info *type = vxs_type_find(stored_type(f->op));
    const double values = ldexp(1, 8 * (int)type->bytes);
    const bool is_signed = type->kind == 'i';
    cast[0] = divisor;
    cast[1] = type->kind == 'f' || casts_apart(f) ? 0
              : type->bytes < 4                   ? 0x1p31
              : is_signed                         ? values / 2
                                                  : 0x1p63;
    cast[2] = is_signed ? -values / 2 : 0;
    cast[3] = is_signed && type->bytes >= 4 ? 0 : values;
}

// The axis of a symmetric line that is worth an unrolled program, or else -1. Never on a CPU,
// because PoCL is slow to compile one.
static int unrolled_axis(const sum *s, const vxs_volume *in)
{
    if (in->ctx->device.limits.is_cpu)
        return -1;
    for (int axis = 0; axis < 3 && s->sign && vxs_window_repays_program(in); axis++) {
        const int32_t pairs = s->window.last[axis];
        if (pairs > 0 && pairs <= MOST_UNROLLED_PAIRS && s->window.first[axis] == -pairs)
            return axis;
    }
    return -1;
}

// Lines of similar lengths share a program.
static vxs_status run_unrolled(vxs_op *op, const sum *s, int axis, vxs_op_pass pass)
{
    const int32_t pairs = s->window.last[axis];
    const int32_t reach = pairs <= 2 ? pairs : (int32_t)vxs_round_up((uint64_t)pairs, 4);
    double weights[MOST_UNROLLED_PAIRS + 1] = {0};
    for (int32_t i = 0; i <= pairs; i++)
        weights[i] = s->weights[pairs - i];
    vxs_text_format(&op->preamble, "#define AXIS %d\n#define REACH %d\n#define SURE %d\n", axis,
                    reach, reach <= 2 ? reach : reach - 3);
    pass.stencil = "line";
    pass.bindings[0] = (vxs_binding){"pairs", .ints = &pairs};
    pass.bindings[1] = (vxs_binding){"sign", VXS_VALUES(s->sign)};
    pass.bindings[2] = (vxs_binding){"weights", .values = weights, .count = (size_t)reach + 1};
    pass.bindings[3] = pass.bindings[VXS_WINDOW_BINDINGS];
    return vxs_op_run(op, &pass);
}

static vxs_status run_sum(flow *f, const sum *s, vxs_volume *in, vxs_volume *out)
{
    vxs_op *op = f->op;
    if (casts_apart(f) && !f->uncast)
        VXS_TRY(vxs_scratch_take(op->ctx, op->in.size, op->in.channels, VXS_FLOAT64, &f->uncast));
    double cast[4];
    describe_cast(f, s->divisor, cast);
    const vxs_op_pass pass = {.file = vxs_cl_weigh,
                              .stencil = "window",
                              .in = in,
                              .out = f->uncast ? f->uncast : out,
                              .staging.is_line = s->is_line,
                              .bindings[VXS_WINDOW_BINDINGS] = {"cast", .values = cast}};
    op->element = f->real;
    op->boundary = s->boundary;
    const int axis = unrolled_axis(s, in);
    if (axis < 0)
        vxs_text_format(&op->preamble, "#define IS_LINE %d\n", s->is_line);
    VXS_TRY(axis < 0 ? vxs_window_stage(op, pass, &s->window, 1, (const int32_t[]){0, s->sign},
                                        s->weights)
                     : run_unrolled(op, s, axis, pass));
    if (!f->uncast)
        return VXS_OK;
    vxs_text_add(&op->preamble, "#define IS_WRAP\n");
    return vxs_op_run(
        op, &(vxs_op_pass){.file = vxs_cl_weigh,
                           .stencil = "wrap",
                           .in = f->uncast,
                           .out = out,
                           .bindings = {{"least", VXS_VALUES(s->is_line ? -0x1p63 : -0x1p64)}}});
}

// Terms -------------------------------------------------------------------------------------------

static vxs_status run_term(vxs_terms *terms, uint32_t t, vxs_volume *out, vxs_volume **volume)
{
    flow *f = terms->user;
    const sum *sums = f->op->state;
    for (uint32_t i = f->firsts[t], end = f->firsts[t + 1]; i < end; i++) {
        vxs_volume *in = *volume;
        VXS_TRY(vxs_terms_next_volume(terms, in, i + 1 == end ? out : NULL, volume));
        VXS_TRY(run_sum(f, &sums[i], in, *volume));
    }
    return VXS_OK;
}

// Before the first join, the total is the first term itself, which has not been squared yet.
static vxs_status join(vxs_terms *terms, uint32_t t, vxs_volume *values, vxs_volume *out)
{
    const flow *f = terms->user;
    vxs_op *op = f->op;
    const vxs_type_info *type = vxs_type_find(op->out.type);
    const int32_t power = op->options.method == VXS_TERMS_MAGNITUDE ? 2 : 1;
    const int32_t powers[2] = {t <= 1 ? power : 1, terms->total ? power : 0};
    const int32_t takes_root = t + 1 == terms->count && power == 2;
    // The high bits to drop so that narrow integers wrap. bool saturates, as its sum is a logical
    // or.
    const int32_t spare = type->kind == 'b' || type->bytes >= 4 ? 0 : 32 - 8 * (int32_t)type->bytes;
    const vxs_op_pass pass = {.file = vxs_cl_weigh,
                              .stencil = "join",
                              .in = terms->total ? terms->total : values,
                              .out = out,
                              .bindings = {{"other", .volume = values},
                                           {"powers", .ints = powers},
                                           {"takes_root", .ints = &takes_root},
                                           {"spare", .ints = &spare}}};
    op->element = type->kind == 'f' || type->bytes >= 4 ? vxs_type_element(type->number)
                  : type->kind == 'i'                   ? VXS_INT32
                                                        : VXS_UINT32;
    op->boundary = (vxs_boundary){0};
    vxs_text_format(&op->preamble, "#define HAS_FP64 %d\n", f->real == VXS_FLOAT64);
    return vxs_op_run(op, &pass);
}

// Whether float holds every partial sum of 16-bit values.
static bool is_exact_in_float(const sum *s)
{
    double constants[6], gain = 0;
    if (vxs_boundary_constants(&s->boundary, constants) &&
        (constants[0] != floor(constants[0]) || fabs(constants[0]) > 0x1p16))
        return false;
    for (uint64_t i = 0; i < vxs_window_places(&s->window); i++)
        gain += s->weights[i] == floor(s->weights[i]) ? fabs(s->weights[i]) : INFINITY;
    return s->divisor == 1 && gain <= 0x1p8;
}

static void warn_of_float(const vxs_op *op)
{
    const uint32_t in = op->in.type, out = op->out.type;
    bool is_exact = vxs_type_find(in)->kind != 'f';
    for (size_t i = 0; i < op->options.count; i++)
        is_exact &= is_exact_in_float((const sum *)op->state + i);
    if (!vxs_type_fits_float(in) || !vxs_type_fits_float(out))
        vxs_log(&op->ctx->device.logger, VXS_LOG_WARNING,
                "this device has no fp64, so weighted sums round %s values to float32, and "
                "integers may differ from SciPy's by that and by a unit in each pass",
                vxs_type_name(vxs_type_fits_float(in) ? out : in));
    else if (!is_exact && vxs_type_find(out)->kind != 'f')
        vxs_log(&op->ctx->device.logger, VXS_LOG_WARNING,
                "this device has no fp64, so weighted sums are taken in float32, and integers may "
                "differ from SciPy's by a unit in each pass");
}

static vxs_status run(vxs_op *op)
{
    const sum *sums = op->state;
    const uint32_t count = (uint32_t)op->options.count;
    flow f = {op, .real = op->ctx->device.limits.lacks_fp64 ? VXS_FLOAT32 : VXS_FLOAT64};
    if (f.real == VXS_FLOAT32)
        warn_of_float(op);
    vxs_terms terms = {op, &f, .count = 1, .scratch_type = stored_type(op), .run = run_term};
    for (uint32_t i = 1; i < count; i++)
        if (sums[i].begin_term)
            f.firsts[terms.count++] = i;
    f.firsts[terms.count] = count;

    const uint32_t joins =
        (uint32_t)vxs_max(terms.count - 1, op->options.method == VXS_TERMS_MAGNITUDE);
    terms.join = joins ? join : NULL;
    op->passes = count * (1 + casts_apart(&f)) + joins;
    return vxs_terms_run(&terms);
}

VXS_NAMED_OPERATION(weighted_sum, "weighted-sum", NULL,
                    "weighted sums that are cast as SciPy's are", .plan = plan, .run = run);
