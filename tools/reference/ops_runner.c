#include "ops_runner.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// The stride is a prime, so that the samples do not line up with rows or blocks.
enum { MOST_COMPARED = 1 << 17, SAMPLE_STRIDE = 61 };

typedef struct trial {
    const ref_op_case *test;
    ref_outcome *outcome;
    ref_volume given, got;
    vxs_volume *in, *out;
} trial;

static bool report(const trial *t, const char *what)
{
    snprintf(t->outcome->message, sizeof t->outcome->message, "%s %ux%ux%u: %s", t->test->name,
             t->given.size[0], t->given.size[1], t->given.size[2], what);
    return false;
}

static bool succeeds(const trial *t, vxs_status status)
{
    t->outcome->status = status;
    return status == VXS_OK || report(t, vxs_last_error());
}

static bool lacks_memory(const trial *t)
{
    t->outcome->status = VXS_ERR_NO_MEMORY;
    return report(t, "out of host memory");
}

static bool differs(const trial *t, const char *what, size_t index, double got, double want)
{
    char text[128];
    snprintf(text, sizeof text, "%s %zu is %.12g, not %.12g", what, index, got, want);
    return report(t, text);
}

// Makes a volume of the model's size and channels, and gives both the same random values.
static bool create(trial *t, vxs_context *ctx, const ref_volume_config *config, ref_volume *model,
                   vxs_volume **vol)
{
    static const float extremes[] = {NAN, -NAN, INFINITY, -INFINITY, 1e38f, -1e38f, 0, 100, 100};
    vxs_volume_desc desc =
        *VXS_VOLUME_DESC(.nx = model->size[0], .ny = model->size[1], .nz = model->size[2],
                         .channels = model->channels, .type = config->type,
                         .storage = vxs_context_device(ctx)->max_image_width ? config->storage
                                                                             : VXS_STORAGE_BUFFER);
    model->type = config->type;
    desc.boundary_value = model->boundary_value = config->boundary_value;
    for (int axis = 0; axis < 3; axis++)
        desc.boundary[axis] = model->boundary[axis] = config->boundary[axis];
    const size_t length = ref_length(model);
    if (!(model->values = malloc(length * sizeof *model->values)))
        return lacks_memory(t);
    uint64_t seed = length + (model == &t->got);
    for (size_t i = 0; i < length; i++) {
        const size_t pick = ref_random(&seed) % (3 * REF_COUNT(extremes));
        const bool is_extreme = t->test->has_extremes && pick < REF_COUNT(extremes);
        model->values[i] = ref_round(
            model->type, is_extreme ? extremes[pick] : ref_uniform(&seed, REF_LOW, REF_HIGH));
    }
    return succeeds(t, vxs_volume_create(ctx, &desc, vol)) &&
           succeeds(t, vxs_volume_write(*vol, NULL, model->values));
}

vxs_status ref_op_apply(const ref_op *op, vxs_volume *in, vxs_volume *out)
{
    switch (op->kind) {
    case REF_GAUSSIAN:
        return vxs_op_gaussian(in, out, op->sigma);
    case REF_UNIFORM:
        return vxs_op_uniform(in, out, op->size);
    case REF_MINIMUM:
        return vxs_op_minimum(in, out, op->size);
    case REF_MAXIMUM:
        return vxs_op_maximum(in, out, op->size);
    case REF_MEDIAN:
        return vxs_op_median(in, out, op->size);
    case REF_LAPLACE:
        return vxs_op_laplace(in, out);
    case REF_GRADIENT:
        return vxs_op_gradient(in, out);
    case REF_CORRELATE:
        return vxs_op_correlate(in, out, op->weights, op->size);
    case REF_CONVOLVE:
        return vxs_op_convolve(in, out, op->weights, op->size);
    case REF_THRESHOLD:
        return vxs_op_threshold(in, out, op->levels);
    case REF_CHANNEL:
        return vxs_op_channel(in, out, op->channel);
    case REF_ZOOM:
        return vxs_op_zoom(in, out, op->interpolation);
    case REF_AFFINE:
        return vxs_op_affine(in, out, op->matrix, op->interpolation);
    default:
        return vxs_op_convert(in, out);
    }
}

static double tolerance_of(const ref_op *op)
{
    const unsigned exact = 1U << REF_MINIMUM | 1U << REF_MAXIMUM | 1U << REF_MEDIAN |
                           1U << REF_CONVERT | 1U << REF_THRESHOLD | 1U << REF_CHANNEL;
    const bool is_exact = exact >> op->kind & 1 || op->interpolation == VXS_INTERPOLATE_NEAREST;
    return is_exact ? 0 : 1e-5 * (REF_HIGH - REF_LOW);
}

static bool compare_values(const trial *t)
{
    const ref_volume *got = &t->got;
    const double tolerance = tolerance_of(&t->test->op);
    const size_t length = ref_length(got), stride = length > MOST_COMPARED ? SAMPLE_STRIDE : 1;
    for (size_t i = 0; i < length; i += stride) {
        const int64_t n = (int64_t)(i / got->channels), nx = got->size[0], ny = got->size[1];
        const int64_t at[3] = {n % nx, n / nx % ny, n / nx / ny};
        const double want =
            ref_op_value(&t->test->op, &t->given, got->size, at, (int)(i % got->channels));
        const float value = got->values[i], least = ref_round(got->type, (float)(want - tolerance)),
                    most = ref_round(got->type, (float)(want + tolerance));
        if (isnan(least) ? !isnan(value) : !(value >= least && value <= most))
            return differs(t, "value", i, value, want);
    }
    return true;
}

static bool check_volume(trial *t, vxs_context *ctx)
{
    const ref_op_case *test = t->test;
    const ref_op_kind kind = test->op.kind;
    const uint32_t *size = t->given.size;
    t->got = (ref_volume){.size = {size[0], size[1], size[2]},
                          .channels = kind == REF_CHANNEL ? 1 : test->channels};
    if ((kind == REF_ZOOM || kind == REF_AFFINE) && !test->is_in_place) {
        t->got.size[0] = size[0] * 2 / 3 + 1;
        t->got.size[1] = 2 * size[1] - 1;
        t->got.size[2] = size[2] + 2;
    }
    if (!create(t, ctx, test->is_in_place ? &test->in : &test->out, &t->got, &t->out))
        return false;
    vxs_volume *out = test->is_in_place ? t->in : t->out;
    return succeeds(t, ref_op_apply(&test->op, t->in, out)) &&
           succeeds(t, vxs_volume_read(out, NULL, t->got.values)) && compare_values(t);
}

static bool check_summary(const trial *t)
{
    const uint32_t channel = t->test->op.channel;
    const vxs_summary want = ref_summarise(&t->given, channel);
    vxs_summary got;
    if (!succeeds(t, vxs_op_summarise(t->in, channel, &got)))
        return false;
    const double fields[][3] = {
        {got.sum, want.sum, 1e-9 * fabs(want.sum)},
        {got.minimum, want.minimum, 0},
        {got.maximum, want.maximum, 0},
        {got.mean, want.mean, 1e-9 * fabs(want.mean)},
        {(double)got.number_count, (double)want.number_count, 0},
        {(double)got.nan_count, (double)want.nan_count, 0},
    };
    for (size_t i = 0; i < REF_COUNT(fields); i++) {
        const double a = fields[i][0], b = fields[i][1];
        if (isfinite(b) ? !(fabs(a - b) <= fields[i][2]) : !ref_same((float)a, (float)b))
            return differs(t, "field", i, a, b);
    }
    return true;
}

static bool check_histogram(const trial *t)
{
    const ref_op *op = &t->test->op;
    uint64_t *got = calloc(op->bins, 2 * sizeof *got);
    if (!got)
        return lacks_memory(t);
    uint64_t *want = got + op->bins;
    ref_histogram(&t->given, op->channel, op->low, op->high, op->bins, want);
    bool passed =
        succeeds(t, vxs_op_histogram(t->in, op->channel, op->low, op->high, op->bins, got));
    for (size_t bin = 0; bin < op->bins && passed; bin++)
        passed =
            got[bin] == want[bin] || differs(t, "bin", bin, (double)got[bin], (double)want[bin]);
    free(got);
    return passed;
}

bool ref_op_sweep(vxs_context *ctx, const ref_op_case *test, const ref_shapes *shapes,
                  ref_outcome *outcome)
{
    *outcome = (ref_outcome){0};
    bool passed = true;
    for (size_t i = 0; i < shapes->count && passed; i++) {
        const uint32_t *size = shapes->sizes[i];
        trial t = {.test = test,
                   .outcome = outcome,
                   .given = {.size = {size[0], size[1], size[2]}, .channels = test->channels}};
        passed = create(&t, ctx, &test->in, &t.given, &t.in) &&
                 (test->op.kind == REF_SUMMARY     ? check_summary(&t)
                  : test->op.kind == REF_HISTOGRAM ? check_histogram(&t)
                                                   : check_volume(&t, ctx));
        vxs_volume_destroy(t.in);
        vxs_volume_destroy(t.out);
        free(t.given.values);
        free(t.got.values);
    }
    return passed;
}

const ref_op_case *ref_op_case_get(size_t index)
{
    static const ref_op_case cases[] = {
        {"gaussian",
         {REF_GAUSSIAN, .sigma = {1.2, 0.6, 0.4}},
         .channels = 1,
         .in = {.boundary = {VXS_BOUNDARY_REFLECT, VXS_BOUNDARY_CONSTANT, VXS_BOUNDARY_WRAP},
                .boundary_value = 2.3f}},
        {"median", {REF_MEDIAN, .size = {3, 3, 3}}, .channels = 1, .has_extremes = true},
        {"affine",
         {REF_AFFINE, .matrix = {1.3, 0.2, -0.1, -2.7, -0.2, 0.6, 0.3, 0.4, 0.05, -0.1, 0.9, -1.2}},
         .channels = 2,
         .in = {VXS_STORAGE_IMAGE,
                VXS_INT16,
                {VXS_BOUNDARY_CONSTANT, VXS_BOUNDARY_MIRROR, VXS_BOUNDARY_NEAREST},
                2.3f}},
        {"sum", {.kind = REF_SUMMARY}, .channels = 1},
        {"histogram",
         {REF_HISTOGRAM, .channel = 2, .low = -10, .high = 246, .bins = 256},
         .channels = 3,
         .in = {.storage = VXS_STORAGE_IMAGE, .type = VXS_FLOAT16},
         .has_extremes = true},
    };
    return index < REF_COUNT(cases) ? &cases[index] : NULL;
}
