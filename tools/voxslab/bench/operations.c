// Each operation's call, its reference in double precision, and the runner of them all.
#include "bench/operations.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <voxslab/ops.h>

#include "bench/window.h"

enum { SIGMA = 2, GAUSSIAN_REACH = 4 * SIGMA, WIDE = 5, NARROW = 3 };

static const uint32_t wide_box[3] = {WIDE, WIDE, WIDE}, narrow_box[3] = {NARROW, NARROW, NARROW};

/* Filters ------------------------------------------------------------------------------------- */

static vxs_status apply_gaussian(library_state *s)
{
    return vxs_op_gaussian(s->fields[0], s->fields[1], (const double[]){SIGMA, SIGMA, SIGMA});
}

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

// Voxel `i` of the cube around the centre, x fastest.
static double in_cube(const bench_window *w, int side, int i)
{
    const int reach = side / 2;
    return bench_neighbour(w, 0, i % side - reach, i / side % side - reach,
                           i / side / side - reach);
}

static vxs_status apply_uniform(library_state *s)
{
    return vxs_op_uniform(s->fields[0], s->fields[1], wide_box);
}

static void uniform(const bench_window *w, double *result)
{
    *result = 0;
    for (int i = 0; i < WIDE * WIDE * WIDE; i++)
        *result += in_cube(w, WIDE, i) / (WIDE * WIDE * WIDE);
}

static vxs_status apply_median(library_state *s)
{
    return vxs_op_median(s->fields[0], s->fields[1], narrow_box);
}

static void median(const bench_window *w, double *result)
{
    double values[NARROW * NARROW * NARROW];
    for (int i = 0; i < (int)BENCH_LENGTH(values); i++)
        values[i] = in_cube(w, NARROW, i);
    *result = bench_median(values, BENCH_LENGTH(values));
}

static vxs_status apply_maximum(library_state *s)
{
    return vxs_op_maximum(s->fields[0], s->fields[1], wide_box);
}

static void maximum(const bench_window *w, double *result)
{
    *result = -INFINITY;
    for (int i = 0; i < WIDE * WIDE * WIDE; i++)
        *result = fmax(*result, in_cube(w, WIDE, i));
}

static vxs_status apply_minimum(library_state *s)
{
    return vxs_op_minimum(s->fields[0], s->fields[1], wide_box);
}

static void minimum(const bench_window *w, double *result)
{
    *result = INFINITY;
    for (int i = 0; i < WIDE * WIDE * WIDE; i++)
        *result = fmin(*result, in_cube(w, WIDE, i));
}

static vxs_status apply_laplace(library_state *s)
{
    return vxs_op_laplace(s->fields[0], s->fields[1]);
}

static vxs_status apply_gradient(library_state *s)
{
    return vxs_op_gradient(s->fields[0], s->fields[1]);
}

static void gradient(const bench_window *w, double *result)
{
    const double x = bench_neighbour(w, 0, 1, 0, 0) - bench_neighbour(w, 0, -1, 0, 0);
    const double y = bench_neighbour(w, 0, 0, 1, 0) - bench_neighbour(w, 0, 0, -1, 0);
    const double z = bench_neighbour(w, 0, 0, 0, 1) - bench_neighbour(w, 0, 0, 0, -1);
    *result = sqrt(x * x + y * y + z * z) / 2;
}

// The weights of the stencil dense27.
static vxs_status apply_correlate(library_state *s)
{
    float weights[NARROW * NARROW * NARROW];
    for (size_t i = 0; i < BENCH_LENGTH(weights); i++)
        weights[i] = (float)(i + 1) / 378;
    return vxs_op_correlate(s->fields[0], s->fields[1], weights, narrow_box);
}

static vxs_status check_filter(bench_case *c, uint32_t seed)
{
    return bench_check(c, seed, 1);
}

/* A rotation about the centre, which mixes all three axes -------------------------------------- */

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

static vxs_status apply_affine(library_state *s)
{
    const vxs_volume_info *info = vxs_volume_describe(s->fields[0]);
    double matrix[12];
    make_rotation((const uint32_t[]){info->nx, info->ny, info->nz}, matrix);
    return vxs_op_affine(s->fields[0], s->fields[1], matrix, VXS_INTERPOLATE_LINEAR);
}

// Under the constant boundary rule.
static double rotated(const bench_case *c, uint32_t seed, const uint32_t at[3])
{
    double matrix[12], sum = 0;
    make_rotation(c->size, matrix);
    for (unsigned corner = 0; corner < 8; corner++) {
        uint32_t tap[3];
        double weight = 1;
        bool inside = true;
        for (size_t axis = 0; axis < 3; axis++) {
            const double *row = matrix + 4 * axis;
            const double place = row[0] * at[0] + row[1] * at[1] + row[2] * at[2] + row[3];
            const double whole = floor(place) + (corner >> axis & 1);
            weight *= 1 - fabs(place - whole);
            inside = inside && whole >= 0 && whole < c->size[axis];
            tap[axis] = inside ? (uint32_t)whole : 0;
        }
        sum += weight * (inside ? bench_random(seed, tap, 0) : BENCH_BOUNDARY_VALUE);
    }
    return sum;
}

static vxs_status check_affine(bench_case *c, uint32_t seed)
{
    return bench_check_formula(c, seed, rotated);
}

/* Reductions, which no sample can check: the host makes every value again --------------------- */

static vxs_status apply_histogram(library_state *s)
{
    return vxs_op_histogram(s->fields[0], 0, 0, 1, BENCH_BINS, s->counts);
}

static vxs_status check_histogram(bench_case *c, uint32_t seed)
{
    const library_state *s = c->state;
    const bench_totals want = bench_total(c, seed);
    for (int bin = 0; bin < BENCH_BINS; bin++) {
        if (s->counts[bin] != want.counts[bin])
            return bench_fail(VXS_ERR_DEVICE,
                              "wrong result: bin %d holds %" PRIu64 ", not %" PRIu64, bin,
                              s->counts[bin], want.counts[bin]);
    }
    return VXS_OK;
}

static vxs_status apply_sum(library_state *s)
{
    vxs_summary summary = {0};
    const vxs_status status = vxs_op_summarise(s->fields[0], 0, &summary);
    s->sum = summary.sum;
    return status;
}

static vxs_status check_sum(bench_case *c, uint32_t seed)
{
    const library_state *s = c->state;
    const double want = bench_total(c, seed).sum;
    if (fabs(s->sum - want) <= c->row->stencil->tolerance * want)
        return VXS_OK;
    return bench_fail(VXS_ERR_DEVICE, "wrong result: the sum is %.10g, not %.10g", s->sum, want);
}

// {Name, fields, channels, reach, tolerance, reference}. The sum's tolerance is relative.
const bench_operation bench_op_gaussian = {
    {"sigma 2", 1, 1, GAUSSIAN_REACH, 1e-5, gaussian}, apply_gaussian, check_filter};
const bench_operation bench_op_uniform = {
    {"size 5", 1, 1, WIDE / 2, 1e-5, uniform}, apply_uniform, check_filter};
const bench_operation bench_op_median = {
    {"size 3", 1, 1, NARROW / 2, 0, median}, apply_median, check_filter};
const bench_operation bench_op_maximum = {
    {"size 5", 1, 1, WIDE / 2, 0, maximum}, apply_maximum, check_filter};
const bench_operation bench_op_minimum = {
    {"size 5", 1, 1, WIDE / 2, 0, minimum}, apply_minimum, check_filter};
const bench_operation bench_op_laplace = {
    {"7 points", 1, 1, 1, 1e-5, bench_reference_laplace}, apply_laplace, check_filter};
const bench_operation bench_op_gradient = {
    {"magnitude", 1, 1, 1, 1e-5, gradient}, apply_gradient, check_filter};
const bench_operation bench_op_correlate = {
    {"dense 3x3x3", 1, 1, 1, 1e-5, bench_reference_dense27}, apply_correlate, check_filter};
const bench_operation bench_op_affine = {
    {"linear rotation", 1, 1, 0, 1e-5, NULL}, apply_affine, check_affine};
const bench_operation bench_op_histogram = {
    {"256 bins", 1, 1, 0, 0, NULL}, apply_histogram, check_histogram};
const bench_operation bench_op_sum = {
    {"with minimum and maximum", 1, 1, 0, 1e-6, NULL}, apply_sum, check_sum};

/* The runner: a step is one call, always on the same input ------------------------------------ */

static vxs_status open_operation(bench_case *c)
{
    vxs_status status = library_create_fields(c);
    if (status != VXS_OK)
        return status;
    library_state *s = c->state;
    snprintf(c->method, sizeof c->method, "%s, %s", library_layout(s), c->row->stencil->name);
    if (c->row->kind == BENCH_OPERATION)
        status = library_create_volume(c, &s->fields[1]);
    return status == VXS_OK ? library_fill(c, BENCH_TRIAL_SEED) : status;
}

static vxs_status read_result(bench_case *c, uint32_t field, const bench_box *box, float *values)
{
    return library_read(c, field + 1, box, values);
}

static vxs_status repeat(bench_case *c, uint32_t times)
{
    vxs_status status = VXS_OK;
    for (uint32_t i = 0; i < times && status == VXS_OK; i++) {
        status = bench_operation_of(c->row)->apply(c->state);
        if (status == VXS_OK) // After every call, as the peers are timed.
            status = vxs_context_finish(c->ctx);
    }
    return status;
}

static void close_operation(bench_case *c)
{
    library_close(c);
    vxs_op_free_scratch(c->ctx);
}

const bench_runner bench_voxslab_operation = {NULL,        open_operation, library_fill,
                                              read_result, repeat,         close_operation};
