// Times filters of several sizes on a cube of random floats, for sweep_filters.py.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ops_runner.h"
#include "support/os.h"

enum { MOST_WEIGHTS = 16384, MOST_CHECKED_TAPS = 1 << 20, MOST_RUNS = 5 };
static const double enough_seconds = 0.04, long_run_seconds = 0.6;

static const struct {
    const char *name;
    ref_op_kind kind;
} filters[] = {{"gaussian", REF_GAUSSIAN}, {"uniform", REF_UNIFORM}, {"minimum", REF_MINIMUM},
               {"maximum", REF_MAXIMUM},   {"median", REF_MEDIAN},   {"correlate", REF_CORRELATE}};

typedef struct bench {
    vxs_context *ctx;
    vxs_volume *in, *out;
    ref_volume model; // Has no values if the filters are only to be compiled.
} bench;

// NAME:X,Y,Z. A Gaussian has the sigma whose weights fill that box.
static bool parse(const char *text, ref_op *op)
{
    static float weights[MOST_WEIGHTS];
    const size_t length = strcspn(text, ":");
    size_t i = 0;
    while (i < REF_COUNT(filters) && strncmp(text, filters[i].name, length) != 0)
        i++;
    if (i == REF_COUNT(filters))
        return false;
    *op = (ref_op){filters[i].kind, .weights = filters[i].kind == REF_CORRELATE ? weights : NULL};
    text += length;
    for (int axis = 0; axis < 3 && *text; axis++) {
        char *end;
        op->size[axis] = (uint32_t)strtoul(text + 1, &end, 10);
        op->sigma[axis] = (op->size[axis] - 1) / 8.0;
        text = end;
    }
    uint64_t seed = 1;
    const float most = 2 / ((float)op->size[0] * (float)op->size[1] * (float)op->size[2]);
    for (i = 0; i < MOST_WEIGHTS; i++)
        weights[i] = ref_uniform(&seed, 0, most);
    return !*text;
}

// Compares a corner and two other voxels with the model, unless the model would take too long.
static bool is_right(const bench *b, const ref_op *op)
{
    const double taps = (double)op->size[0] * op->size[1] * op->size[2];
    const uint32_t side = b->model.size[0];
    if (taps > (op->kind == REF_MEDIAN ? REF_MOST_MEDIAN_TAPS : MOST_CHECKED_TAPS))
        return true;
    for (uint32_t n = 0; n < 3; n++) {
        const uint32_t x = (side - 1) * n / 2, y = side * n / 3, z = side * n / 5;
        const double want = ref_op_value(op, &b->model, b->model.size, (int64_t[]){x, y, z}, 0);
        float got;
        if (vxs_volume_get(b->out, x, y, z, 0, &got) != VXS_OK || !(fabs(got - want) <= 1e-5))
            return false;
    }
    return true;
}

// The least time, which leaves out loading the programs and allocating scratch.
static bool time_filter(const bench *b, const ref_op *op, double *milliseconds)
{
    *milliseconds = INFINITY;
    for (int runs = b->model.values ? MOST_RUNS : 1; runs > 0; runs--) {
        const double start = vxs_seconds();
        if (ref_op_apply(op, b->in, b->out) != VXS_OK || vxs_context_finish(b->ctx) != VXS_OK)
            return false;
        const double seconds = vxs_seconds() - start;
        *milliseconds = fmin(*milliseconds, 1e3 * seconds);
        if (seconds > (runs < MOST_RUNS ? enough_seconds : long_run_seconds))
            break;
    }
    return true;
}

static bool open_bench(const char *device, uint32_t side, bool has_values, bench *b)
{
    const vxs_volume_desc *cube = VXS_VOLUME_DESC(.nx = side, .ny = side, .nz = side);
    if (vxs_context_create(VXS_CONTEXT_DESC(.device = device), &b->ctx) != VXS_OK ||
        vxs_volume_create(b->ctx, cube, &b->in) != VXS_OK ||
        vxs_volume_create(b->ctx, cube, &b->out) != VXS_OK)
        return false;
    if (!has_values)
        return true;
    const size_t count = (size_t)side * side * side;
    b->model = (ref_volume){{side, side, side}, 1, .values = malloc(count * sizeof(float))};
    uint64_t seed = 1;
    for (size_t i = 0; b->model.values && i < count; i++)
        b->model.values[i] = ref_uniform(&seed, 0, 1);
    return vxs_volume_write(b->in, NULL, b->model.values) == VXS_OK;
}

int main(int argc, char **argv)
{
    if (argc < 5) {
        fprintf(stderr, "usage: time-filters DEVICE SIDE time|compile NAME:X,Y,Z...\n");
        return 2;
    }
    bench b = {0};
    const bool times = strcmp(argv[3], "time") == 0;
    const char *fault = NULL;
    if (open_bench(argv[1], (uint32_t)strtoul(argv[2], NULL, 10), times, &b))
        puts(vxs_context_device(b.ctx)->name);
    else
        fault = vxs_last_error();
    for (int i = 4; !fault && i < argc; i++) {
        ref_op op;
        double milliseconds = 0;
        fault = !parse(argv[i], &op)                   ? "a filter is not NAME:X,Y,Z"
                : !time_filter(&b, &op, &milliseconds) ? vxs_last_error()
                : times && !is_right(&b, &op)          ? "wrong result"
                                                       : NULL;
        printf("%s %g\n", argv[i], milliseconds);
    }
    if (fault)
        fprintf(stderr, "time-filters: %s\n", fault);
    vxs_context_destroy(b.ctx);
    free(b.model.values);
    return fault != NULL;
}
