// The least and greatest values in a window, and the grey morphology that is made of them.
#include <math.h>
#include <string.h>

#include "ops/filters/cascade.h"
#include "ops/filters/footprint.h"
#include "support/checked.h"

// Each term is a string of steps: 'e' erodes, 'd' dilates, and 'm' is a maximum filter, which
// unlike dilation does not mirror the footprint.
typedef struct recipe {
    const char *terms[2], *combination;
} recipe;

// The weights are the heights of a non-flat structuring element. Erosion subtracts them, and
// dilation adds their mirror image.
static vxs_status take_heights(vxs_op *op, bool dilates, vxs_filter *filter)
{
    const size_t count = vxs_product(op->options.size);
    const uint32_t type = op->in.type;
    const double most = ldexp(1, vxs_type_bytes(type) == 8 ? 63 : 31);
    double *heights = vxs_arena_take(&op->memory, count, sizeof *heights);
    if (!heights)
        return vxs_fail_memory();
    for (size_t i = 0; i < count; i++) {
        if (!filter->window.footprint[i])
            continue;
        heights[i] = dilates ? op->options.weights[count - 1 - i] : -op->options.weights[i];
        if (isnan(heights[i]))
            return vxs_fail(VXS_ERR_INVALID, "a weight is NaN");
        if (vxs_type_find(type)->kind != 'f' &&
            !(heights[i] == floor(heights[i]) && fabs(heights[i]) < most))
            op->out.type = vxs_type_fits_float(type) ? VXS_FLOAT32 : VXS_FLOAT64;
    }
    filter->weights = heights;
    op->changes = VXS_CHANGED_LEVELS;
    return VXS_OK;
}

static vxs_status take_overflow(vxs_op *op)
{
    const uint32_t method = op->options.method;
    const vxs_type_info *type = vxs_type_find(op->in.type);
    if (method > VXS_OVERFLOW_WRAP)
        return vxs_fail(VXS_ERR_INVALID, "the method is %u, which is not a VXS_OVERFLOW_*", method);
    if (method == VXS_OVERFLOW_SATURATE || type->kind == 'f')
        return VXS_OK;
    if (type->kind == 'b' || op->out.type != op->in.type)
        return vxs_fail(VXS_ERR_INVALID, "VXS_OVERFLOW_WRAP needs a volume of integers, whole "
                                         "weights, and a boundary value that the type holds");
    if (type->bytes < 4)
        op->element = type->kind == 'u' ? VXS_UINT32 : VXS_INT32;
    return VXS_OK;
}

static vxs_status add_step(vxs_op *op, char step, vxs_term *term)
{
    const vxs_op_desc *o = &op->options;
    vxs_filter filter = {.fold = step == 'e' ? VXS_FOLD_LEAST : VXS_FOLD_GREATEST};
    if (o->weights)
        VXS_TRY(vxs_window_check(o->size, VXS_MOST_WEIGHTS, "weights"));
    VXS_TRY(vxs_footprint_window(&op->memory, o, step == 'd', o->weights != NULL, &filter.window));
    if (!vxs_window_taps(&filter.window))
        return vxs_fail(VXS_ERR_INVALID, "the footprint is all zeros");
    if (o->weights)
        VXS_TRY(take_heights(op, step == 'd', &filter));
    vxs_term_add_extreme(term, &filter);
    return VXS_OK;
}

static vxs_status plan_recipe(vxs_op *op, recipe r)
{
    // An odd boundary negates values, so in a later pass an earlier pass's minimum would act as a
    // maximum.
    if (vxs_boundary_is_odd(&op->boundary))
        return vxs_fail(
            VXS_ERR_UNSUPPORTED,
            "it works axis by axis, which an odd boundary does not allow; use reflect or mirror");
    VXS_TRY(vxs_op_keep_type_at_faces(op));
    op->changes = VXS_CHANGED_VALUES;
    op->copies_faces = true;
    vxs_cascade *c;
    VXS_TRY(vxs_cascade_begin(op, r.combination, &c));
    for (; c->count < 2 && r.terms[c->count]; c->count++)
        for (const char *step = r.terms[c->count]; *step; step++)
            VXS_TRY(add_step(op, *step, &c->terms[c->count]));
    if (op->options.weights || r.combination)
        VXS_TRY(take_overflow(op));
    op->changes = r.combination ? VXS_CHANGED_QUANTITY : op->changes;
    vxs_cascade_plan(op);
    return VXS_OK;
}

static vxs_status plan_in_box(vxs_op *op, recipe r)
{
    const uint32_t *size = op->options.size;
    vxs_op_note(op, "box", (const double[]){size[0], size[1], size[2]}, 3);
    return plan_recipe(op, r);
}

static void parse_radius(vxs_parser *p, vxs_op_desc *options)
{
    vxs_parser_lengths(p, options->radii);
}

// The window is a ball, unless the options have a size.
static vxs_status plan_morphology(vxs_op *op, recipe r)
{
    vxs_op_desc *o = &op->options;
    if (!o->text && (o->size[0] || o->size[1] || o->size[2] || o->footprint || o->weights))
        return plan_in_box(op, r);
    const bool has_radii = o->text || o->radii[0] != 0 || o->radii[1] != 0 || o->radii[2] != 0;
    if (!has_radii && o->radius == 0)
        return vxs_fail(VXS_ERR_INVALID, "it needs a size, a radius or radii");
    double radii[3] = {0};
    for (uint32_t axis = 0; axis < op->in.dimensions; axis++)
        radii[axis] = has_radii ? o->radii[axis] : o->radius;
    o->weights = NULL;
    VXS_TRY(vxs_footprint_of_ball(&op->memory, radii, o));
    if (vxs_product(o->size) == 1)
        vxs_log(&op->log, VXS_LOG_WARNING, "the radius is below 1 voxel, so the ball is one voxel");
    vxs_op_note(op, "radius", radii, 3);
    return plan_recipe(op, r);
}

static vxs_status plan_minimum(vxs_op *op)
{
    op->options.weights = NULL;
    return plan_in_box(op, (recipe){.terms = {"e"}});
}

static vxs_status plan_maximum(vxs_op *op)
{
    op->options.weights = NULL;
    return plan_in_box(op, (recipe){.terms = {"m"}});
}

static vxs_status plan_maxima(vxs_op *op)
{
    op->options.weights = NULL;
    op->options.method = VXS_OVERFLOW_SATURATE;
    VXS_TRY(plan_morphology(op, (recipe){{"", "m"}, "peak"}));
    op->working_type = op->out.type;
    op->element = vxs_type_element(op->out.type);
    op->out.type = VXS_UINT8;
    op->copies_faces = false;
    return VXS_OK;
}

VXS_OPERATION(minimum, ":N", "the least value in a box", "N" VXS_LENGTHS_RULE,
              .parse = vxs_window_parse, .plan = plan_minimum, .run = vxs_cascade_run);

VXS_OPERATION(maximum, ":N", "the greatest value in a box", "N" VXS_LENGTHS_RULE,
              .parse = vxs_window_parse, .plan = plan_maximum, .run = vxs_cascade_run);

VXS_OPERATION(maxima, ":R", "1 at the peaks of balls, unless they are 0", "R" VXS_LENGTHS_RULE,
              .traits = VXS_OP_MAKES_MASK, .parse = parse_radius, .plan = plan_maxima,
              .run = vxs_cascade_run);

#define MORPHOLOGY(identifier, name, summary, ...)                                                 \
    static vxs_status plan_##identifier(vxs_op *op)                                                \
    {                                                                                              \
        return plan_morphology(op, (recipe){__VA_ARGS__});                                         \
    }                                                                                              \
    VXS_NAMED_OPERATION(identifier, name, ":R", summary, "R" VXS_LENGTHS_RULE,                     \
                        .parse = parse_radius, .plan = plan_##identifier, .run = vxs_cascade_run)

MORPHOLOGY(erode, "erode", "the least value in a ball of radius R", .terms = {"e"});
MORPHOLOGY(dilate, "dilate", "the greatest value in a ball", .terms = {"d"});
MORPHOLOGY(open, "open", "erode, then dilate", .terms = {"ed"});
MORPHOLOGY(close, "close", "dilate, then erode", .terms = {"de"});
MORPHOLOGY(tophat, "tophat", "the volume minus its opening", {"", "ed"}, "excess");
MORPHOLOGY(bottomhat, "bottomhat", "the closing minus the volume", {"", "de"}, "shortfall");
MORPHOLOGY(range, "range", "the dilation minus the erosion", {"d", "e"}, "excess");
