#include "ops/filters/window.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plan/vendors.h"
#include "support/checked.h"

enum { MOST_PLAIN_TAPS = 343 }; // Longer sums use compensated summation.
enum { MOST_UNROLLED_TAPS = 125, MOST_UNROLLED_REACH = 16, GPU_RUN = 4 };
enum { MOST_CPU_SUM_TAPS = 17, MOST_CPU_EXTREME_TAPS = 9 }; // The most that are unrolled on a CPU.
enum { MOST_CPU_FOOTPRINT_TAPS = 27, MOST_FOOTPRINT_PLACES = 343 };
// Upper bounds on the loop iterations of a staged sweep, for drivers that cap them.
enum { TURNS_A_TAP = 3, TURNS_A_RUN = 8, TURNS_A_PLANE = 16, OTHER_TURNS = 64 };
enum { FOLD_KEYED, FOLD_SUM, FOLD_LONG_SUM, FOLD_RAISED = FOLD_SUM }; // As in cl/ops/window.cl.

// The part of a window that an unrolled program has compiled in.
typedef struct shape {
    int32_t reach[3];
    vxs_window sure; // The taps that every window which shares the program has.
    // The window's true ends along this axis are arguments.
    bool is_loose[3];
} shape;

vxs_status vxs_window_place(const uint32_t size[3], const int32_t origin[3], bool mirrors,
                            vxs_window *out)
{
    *out = (vxs_window){0};
    for (int axis = 0; axis < 3; axis++) {
        const int32_t least = -(int32_t)(size[axis] / 2), most = least + (int32_t)size[axis] - 1;
        if (origin[axis] < least || origin[axis] > most)
            return vxs_fail(VXS_ERR_INVALID,
                            "the origin in %c is %d, and must be %d to %d for a size of %u",
                            'x' + axis, origin[axis], least, most, size[axis]);
        out->first[axis] = mirrors ? origin[axis] - most : least - origin[axis];
        out->last[axis] = mirrors ? origin[axis] - least : most - origin[axis];
    }
    return VXS_OK;
}

vxs_window vxs_window_line(const vxs_window *box, int axis)
{
    vxs_window line = {0};
    line.first[axis] = box->first[axis];
    line.last[axis] = box->last[axis];
    return line;
}

vxs_status vxs_window_check(const uint32_t size[3], uint64_t most, const char *noun)
{
    for (int axis = 0; axis < 3; axis++)
        if (size[axis] < 1 || size[axis] > VXS_MOST_WINDOW_SIDE)
            return vxs_fail(size[axis] ? VXS_ERR_TOO_LARGE : VXS_ERR_INVALID,
                            "the size in %c is %u, and must be 1 to %d", 'x' + axis, size[axis],
                            VXS_MOST_WINDOW_SIDE);
    if (vxs_product(size) > most)
        return vxs_fail(VXS_ERR_TOO_LARGE, "the box has %" PRIu64 " %s, and the limit is %" PRIu64,
                        vxs_product(size), noun, most);
    return VXS_OK;
}

// A length in a unit is rounded to voxels, perhaps to a size that the user would not have chosen.
// `with_unit` has a bit for each axis that had one.
static void warn_of_rounding(const vxs_op *op, const uint32_t size[3], unsigned with_unit)
{
    bool is_even = false;
    for (int axis = 0; axis < 3; axis++)
        is_even |= with_unit >> axis & 1 && size[axis] % 2 == 0;
    if (is_even)
        vxs_log(&op->log, VXS_LOG_WARNING,
                "the box is %s voxels, and an even side is off centre, which shifts the result by "
                "half a voxel; "
                "give odd numbers of voxels to avoid that",
                vxs_size_name(size).text);
    else if (with_unit && vxs_product(size) == 1)
        vxs_log(&op->log, VXS_LOG_WARNING, "the box is a single voxel, so it changes nothing");
}

void vxs_window_parse(vxs_parser *p, vxs_op_desc *options)
{
    double sides[3] = {1, 1, 1};
    options->footprint = NULL; // A footprint from the caller would not fit the new size.
    const unsigned with_unit = vxs_parser_lengths(p, sides);
    for (int axis = 0; axis < 3; axis++) {
        const double side = with_unit >> axis & 1 ? fmax(round(sides[axis]), 1) : sides[axis];
        if (side >= 1 && side <= VXS_MOST_WINDOW_SIDE && side == floor(side))
            options->size[axis] = (uint32_t)side;
        else
            vxs_parser_refuse(
                p, "the size in %c is %s voxels, and must be a whole number from 1 to %d",
                'x' + axis, vxs_double_text(side).text, VXS_MOST_WINDOW_SIDE);
    }
    if (p->at && !*p->at && p->status == VXS_OK)
        warn_of_rounding(p->op, options->size, with_unit);
}

bool vxs_window_repays_program(const vxs_volume *vol)
{
    // llvmpipe takes minutes to compile a long line.
    return vxs_product(vxs_volume_size(vol)) >= VXS_LARGE_VOXELS &&
           !vol->ctx->device.limits.loop_limit;
}

vxs_status vxs_window_stage(vxs_op *op, vxs_op_pass pass, const vxs_window *window, uint32_t sweeps,
                            const int32_t how[2], const double *weights)
{
    const uint64_t taps = vxs_window_taps(window), limit = pass.in->ctx->device.limits.loop_limit;
    const uint64_t planes = vxs_window_side(window, 1) > 1 ? vxs_window_side(window, 2) : 1;
    const uint64_t turns = sweeps * (TURNS_A_TAP * taps + TURNS_A_RUN * window->run_words +
                                     TURNS_A_PLANE * planes + OTHER_TURNS);
    if (limit && turns > limit)
        return vxs_fail(VXS_ERR_TOO_LARGE,
                        "the box needs loops of %" PRIu64
                        " iterations, and this driver allows %" PRIu64
                        "; use a smaller box or another device",
                        turns, limit);
    for (int axis = 0; axis < 3; axis++)
        pass.staging.size[axis] = (uint32_t)vxs_window_side(window, axis);
    pass.staging.taps = (uint32_t)vxs_min(sweeps * taps, UINT32_MAX);
    pass.staging.reach = (uint32_t)vxs_window_reach(window, 2);
    if (window->runs)
        vxs_text_add(&op->preamble, "#define HAS_RUNS 1\n");
    const vxs_binding bindings[VXS_WINDOW_BINDINGS] = {
        {"first", .ints = window->first},
        {"last", .ints = window->last},
        {"how", .ints = how},
        {"weights", .values = weights, .count = vxs_window_places(window)},
        {"runs", .ints = window->runs, .count = window->run_words}};
    memcpy(pass.bindings, bindings, sizeof bindings);
    return vxs_op_run(op, &pass);
}

// Lines of similar lengths share a program, so that a new sigma seldom compiles one.
static void loosen_line(int axis, shape *s)
{
    static const int32_t reaches[] = {0, 1, 2, 4, 8, 12, MOST_UNROLLED_REACH};
    size_t i = 1;
    while (reaches[i] < s->reach[axis])
        i++;
    s->reach[axis] = reaches[i];
    s->sure.first[axis] = -reaches[i - 1];
    s->sure.last[axis] = reaches[i - 1];
    s->is_loose[axis] = true;
}

static uint64_t places_in_reach(const vxs_window *window)
{
    uint64_t taps = 1;
    for (int axis = 0; axis < 3; axis++)
        taps *= 2 * (uint64_t)vxs_window_reach(window, axis) + 1;
    return taps;
}

// A work-item computes several voxels along x. If the window is one voxel wide they share no taps,
// and each needs registers of its own.
static bool exceeds_registers(const vxs_op *op, const vxs_volume *in, const vxs_window *window)
{
    const uint64_t words = (uint64_t)in->info.channels * vxs_type_bytes(op->element) / 4;
    return vxs_window_side(window, 0) == 1 && GPU_RUN * words * vxs_window_taps(window) >
                                                  vxs_register_budget(&in->ctx->device.limits, 1);
}

// Beyond these limits the staged program is about as fast.
static bool is_unrolled(const vxs_volume *in, const vxs_filter *filter)
{
    const vxs_window *window = &filter->window;
    const bool is_sum = filter->fold == VXS_FOLD_SUM;
    for (int axis = 0; axis < 3; axis++)
        if (vxs_window_reach(window, axis) > MOST_UNROLLED_REACH)
            return false;
    const bool is_cpu = in->ctx->device.limits.is_cpu;
    const uint64_t taps = vxs_window_taps(window);
    if (window->runs)
        return !filter->weights && taps > 0 &&
               taps <= (is_cpu ? MOST_CPU_FOOTPRINT_TAPS : MOST_UNROLLED_TAPS) &&
               places_in_reach(window) <= MOST_FOOTPRINT_PLACES && vxs_window_repays_program(in);
    const uint64_t most = !is_cpu  ? MOST_UNROLLED_TAPS
                          : is_sum ? MOST_CPU_SUM_TAPS
                                   : MOST_CPU_EXTREME_TAPS;
    return places_in_reach(window) <= most && vxs_window_repays_program(in);
}

static shape define_shape(const vxs_window *window, vxs_text *preamble)
{
    shape s = {.sure = *window};
    for (int axis = 0; axis < 3; axis++) {
        const char name = (char)('X' + axis);
        s.reach[axis] = vxs_window_reach(window, axis);
        const bool is_centred = abs(window->first[axis] + window->last[axis]) <= 1;
        if (s.reach[axis] && is_centred &&
            vxs_window_taps(window) == (uint64_t)vxs_window_side(window, axis))
            loosen_line(axis, &s);
        vxs_text_format(preamble,
                        "#define REACH_%c %d\n#define FIRST_%c %d\n#define LAST_%c %d\n"
                        "#define IS_LOOSE_%c %d\n",
                        name, s.reach[axis], name, s.sure.first[axis], name, s.sure.last[axis],
                        name, s.is_loose[axis]);
    }
    return s;
}

// Centres the weights in a box of the shape's reach, and returns that box's number of taps.
static size_t pad_weights(const shape *s, const vxs_window *window, const double *weights,
                          double padded[MOST_UNROLLED_TAPS])
{
    const int32_t *reach = s->reach;
    const size_t width = 2 * (size_t)reach[0] + 1, height = 2 * (size_t)reach[1] + 1;
    const size_t row = (size_t)vxs_window_side(window, 0);
    for (int32_t k = window->first[2]; k <= window->last[2]; k++)
        for (int32_t j = window->first[1]; j <= window->last[1]; j++, weights += row)
            memcpy(padded + ((size_t)(k + reach[2]) * height + (size_t)(j + reach[1])) * width +
                       window->first[0] + reach[0],
                   weights, row * sizeof *weights);
    return width * height * (2 * (size_t)reach[2] + 1);
}

static void define_rows(const vxs_window *window, vxs_text *preamble)
{
    vxs_text_add(preamble, "#define ROWS");
    for (int32_t k = window->first[2]; k <= window->last[2]; k++)
        for (int32_t j = window->first[1]; j <= window->last[1]; j++) {
            for (int32_t i = window->first[0]; i <= window->last[0]; i++)
                if (vxs_window_has(window, i, j, k))
                    vxs_text_format(preamble, " TAP(%d,%d,%d)", i, j, k);
            vxs_text_add(preamble, " END_ROW");
        }
    vxs_text_add(preamble, "\n");
}

void vxs_window_define_overflow(vxs_op *op)
{
    if (op->options.method == VXS_OVERFLOW_WRAP && vxs_type_find(op->element)->kind != 'f')
        vxs_text_format(&op->preamble, "#define SPARE_BITS %d\n",
                        8 * (int)(vxs_type_bytes(op->element) - vxs_type_bytes(op->working_type)));
}

vxs_status vxs_filter_run(vxs_op *op, const vxs_filter *filter, vxs_volume *in, vxs_volume *out)
{
    static const char *const stencils[] = {"weigh", "minimum", "maximum"};
    const vxs_window *window = &filter->window;
    vxs_op_pass pass = {.file = vxs_cl_window, .stencil = "window", .in = in, .out = out};
    if (!is_unrolled(in, filter) || exceeds_registers(op, in, window)) {
        const int32_t how[2] = {!filter->weights                            ? FOLD_KEYED
                                : filter->fold != VXS_FOLD_SUM              ? FOLD_RAISED
                                : places_in_reach(window) > MOST_PLAIN_TAPS ? FOLD_LONG_SUM
                                                                            : FOLD_SUM,
                                filter->fold == VXS_FOLD_GREATEST ? -1 : 0};
        if (window->runs && filter->weights)
            vxs_window_define_overflow(op);
        pass.staging.is_run_extreme = window->runs != NULL;
        return vxs_window_stage(op, pass, window, 1, how, filter->weights);
    }
    pass.stencil = stencils[filter->fold];
    if (window->runs) {
        define_rows(window, &op->preamble);
        return vxs_op_run(op, &pass);
    }
    const shape s = define_shape(window, &op->preamble);
    double padded[MOST_UNROLLED_TAPS] = {0};
    const size_t taps = filter->weights ? pad_weights(&s, window, filter->weights, padded) : 0;
    const vxs_binding bindings[] = {{"first", .ints = window->first},
                                    {"last", .ints = window->last},
                                    {"weights", .values = padded, .count = taps}};
    memcpy(pass.bindings, bindings, sizeof bindings);
    return vxs_op_run(op, &pass);
}
