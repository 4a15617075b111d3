// The built-in operations as rows. A step is one call, always on the same input.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/library.h"
#include "bench/window.h"
#include "ops_runner.h"

enum { SIGMA = 2, GAUSSIAN_REACH = 4 * SIGMA };

// A reference of its own, because ops_model.h would take seconds over this many taps.
static void gaussian(const bench_window *w, double *result)
{
    double weights[GAUSSIAN_REACH + 1], total = 0, sum = 0;
    for (int d = 0; d <= GAUSSIAN_REACH; d++) {
        weights[d] = exp(-0.5 * d * d / (SIGMA * SIGMA));
        total += d == 0 ? weights[d] : 2 * weights[d];
    }
    for (int z = -GAUSSIAN_REACH; z <= GAUSSIAN_REACH; z++) {
        for (int y = -GAUSSIAN_REACH; y <= GAUSSIAN_REACH; y++) {
            const double of_row = weights[abs(y)] * weights[abs(z)];
            for (int x = -GAUSSIAN_REACH; x <= GAUSSIAN_REACH; x++)
                sum += of_row * weights[abs(x)] * bench_neighbour(w, 0, x, y, z);
        }
    }
    *result = sum / (total * total * total);
}

const bench_stencil bench_op_gaussian = {"sigma 2",
                                         1,
                                         1,
                                         GAUSSIAN_REACH,
                                         1e-5,
                                         gaussian,
                                         {REF_GAUSSIAN, .sigma = {SIGMA, SIGMA, SIGMA}}};

// The model checks the others. The sum's tolerance is relative.
#define MODELLED(name, text, tolerance, ...)                                                       \
    const bench_stencil bench_op_##name = {text, 1, 1, 0, tolerance, .op = {.kind = __VA_ARGS__}}
MODELLED(uniform, "size 5", 1e-5, REF_UNIFORM, .size = {5, 5, 5});
MODELLED(median, "size 3", 0, REF_MEDIAN, .size = {3, 3, 3});
MODELLED(maximum, "size 5", 0, REF_MAXIMUM, .size = {5, 5, 5});
MODELLED(minimum, "size 5", 0, REF_MINIMUM, .size = {5, 5, 5});
MODELLED(laplace, "7 points", 1e-5, REF_LAPLACE);
MODELLED(gradient, "magnitude", 1e-5, REF_GRADIENT);
MODELLED(correlate, "dense 3x3x3", 1e-5, REF_CORRELATE, .size = {3, 3, 3});
MODELLED(affine, "linear rotation", 1e-5, REF_AFFINE, .interpolation = VXS_INTERPOLATE_LINEAR);
MODELLED(histogram, "256 bins", 0, REF_HISTOGRAM);
MODELLED(sum, "with minimum and maximum", 1e-6, REF_SUMMARY);

// A rotation about the volume's centre that mixes all three axes.
static void make_rotation(const uint32_t size[3], double matrix[12])
{
    static const double turn[3][3] = {{0.8, -0.48, 0.36}, {0.6, 0.64, -0.48}, {0, 0.6, 0.8}};
    for (size_t row = 0; row < 3; row++) {
        matrix[4 * row + 3] = (size[row] - 1) / 2.0;
        for (size_t column = 0; column < 3; column++) {
            matrix[4 * row + column] = turn[row][column];
            matrix[4 * row + 3] -= turn[row][column] * (size[column] - 1) / 2;
        }
    }
}

static vxs_status open_operation(bench_case *c)
{
    VXS_TRY(library_create_fields(c));
    library_state *s = c->state;
    s->op = c->row->stencil->op;
    make_rotation(c->size, s->op.matrix);
    for (size_t i = 0; i < VXS_LENGTH(s->weights); i++) // The weights of the stencil dense27.
        s->weights[i] = (float)(i + 1) / 378;
    s->op.weights = s->op.kind == REF_CORRELATE ? s->weights : NULL;
    snprintf(c->method, sizeof c->method, "%s, %s", library_layout(s), c->row->stencil->name);
    if (c->row->kind == BENCH_OPERATION)
        VXS_TRY(library_create_volume(c, &s->fields[1]));
    return library_fill(c, BENCH_TRIAL_SEED);
}

static vxs_status read_result(bench_case *c, uint32_t field, const bench_box *box, float *values)
{
    return library_read(c, field + 1, box, values);
}

static vxs_status repeat(bench_case *c, uint32_t times)
{
    library_state *s = c->state;
    for (uint32_t i = 0; i < times; i++) {
        if (s->op.kind == REF_HISTOGRAM)
            VXS_TRY(vxs_op_histogram(s->fields[0], 0, 0, 1, BENCH_BINS, s->counts));
        else if (s->op.kind == REF_SUMMARY)
            VXS_TRY(vxs_op_summarise(s->fields[0], 0, &s->summary));
        else
            VXS_TRY(ref_op_apply(&s->op, s->fields[0], s->fields[1]));
        VXS_TRY(vxs_context_finish(c->ctx)); // The other tools are timed with this wait too.
    }
    return VXS_OK;
}

static vxs_status check(bench_case *c, uint32_t seed)
{
    const library_state *s = c->state;
    if (c->row->kind == BENCH_OPERATION)
        return bench_check(c, seed, 1, &s->op);

    // A reduction depends on every voxel, so the host generates all values again.
    uint64_t counts[BENCH_BINS] = {0};
    const double sum = bench_total(c, seed, counts);
    for (int bin = 0; s->op.kind == REF_HISTOGRAM && bin < BENCH_BINS; bin++)
        if (s->counts[bin] != counts[bin])
            return vxs_fail(VXS_ERR_DEVICE, "wrong result: bin %d holds %" PRIu64 ", not %" PRIu64,
                            bin, s->counts[bin], counts[bin]);
    if (s->op.kind == REF_HISTOGRAM ||
        fabs(s->summary.sum - sum) <= c->row->stencil->tolerance * sum)
        return VXS_OK;
    return vxs_fail(VXS_ERR_DEVICE, "wrong result: the sum is %.10g, not %.10g", s->summary.sum,
                    sum);
}

static void close_operation(bench_case *c)
{
    library_close(c);
    vxs_op_free_scratch(c->ctx);
}

const bench_runner bench_voxslab_operation = {open_operation, library_fill,    read_result,
                                              repeat,         close_operation, .check = check};
