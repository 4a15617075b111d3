// The built-in operations on each rung, bit for bit against whole volumes.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <voxslab/ops.h>

#include "rungs.h"

enum { NX = 11, NY = 6, NZ = 47, VOXELS = NX * NY * NZ, SLICE_BYTES = 12 * NY * 4, BINS = 7 };
enum { GAUSSIAN, IN_PLACE, CROP, PASTE, ZOOM, AFFINE, PROJECT_Y, PROJECT_Z, SPHERE, RESULTS };

typedef struct results {
    float values[RESULTS][VOXELS];
    vxs_summary summary;
    double dot, deviation;
    uint64_t counts[BINS];
} results;

static vxs_status apply(int operation, vxs_volume *in, vxs_volume *out)
{
    static const double turn[12] = {1, 0, 0, 0, 0, 1, 0, 0, 0.1, -0.2, -1.1, 49.5};
    switch (operation) {
    case GAUSSIAN:
        return vxs_op_gaussian(in, out, (double[]){0, 0.5, 0.5});
    case IN_PLACE:
        return vxs_op_convert(in, out) || vxs_op_laplace(out, out);
    case CROP:
        return vxs_op_copy(in, out, (uint32_t[]){1, 2, 17}, NULL, NULL);
    case PASTE:
        return vxs_op_copy(in, out, NULL, (uint32_t[]){2, 1, 19}, (uint32_t[]){4, 3, 25});
    case ZOOM:
        return vxs_op_zoom(in, out, VXS_INTERPOLATE_LINEAR);
    case AFFINE:
        return vxs_op_affine(in, out, turn, VXS_INTERPOLATE_LINEAR);
    case SPHERE:
        return vxs_op_draw_sphere(out, (float[]){5, 3, 20}, 15, (float[]){2});
    default:
        return vxs_op_project(in, out, operation == PROJECT_Y ? 1 : 2, VXS_PROJECT_MEAN);
    }
}

static bool compute(vxs_context *ctx, uint32_t rule, results *r)
{
    static const uint32_t sizes[RESULTS][3] = {[CROP] = {9, 3, 28},
                                               [ZOOM] = {7, 5, 19},
                                               [PROJECT_Y] = {NX, 1, NZ},
                                               [PROJECT_Z] = {NX, NY, 1}};
    float *noise = r->values[0];
    for (size_t i = 0; i < VOXELS; i++)
        noise[i] = (float)(i * 2654435761U % 1009) / 7 - 50;
    vxs_volume *in, *out;
    bool ok =
        passes(vxs_volume_create(
            ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .boundary = {rule, rule, rule}),
            &in)) &&
        passes(vxs_volume_write(in, NULL, noise));
    for (int i = 0; ok && i < RESULTS; i++) {
        const uint32_t *size = sizes[i][0] ? sizes[i] : (uint32_t[]){NX, NY, NZ};
        ok = passes(vxs_volume_create(
                 ctx, VXS_VOLUME_DESC(.nx = size[0], .ny = size[1], .nz = size[2]), &out)) &&
             passes(apply(i, in, out)) && passes(vxs_volume_read(out, NULL, r->values[i])) &&
             (i != GAUSSIAN || passes(vxs_op_dot(in, out, 0, &r->dot)));
        if (!ok)
            fprintf(stderr, "in operation %d\n", i);
        if (vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES) > vxs_context_device(ctx)->max_memory)
            return false;
        vxs_volume_destroy(out);
    }
    return ok && passes(vxs_op_summarise(in, 0, &r->summary)) &&
           passes(vxs_op_deviation(in, 0, &r->deviation)) &&
           passes(vxs_op_histogram(in, 0, -40, 90, BINS, r->counts));
}

typedef struct expectation {
    uint32_t rule;
    results want;
} expectation;

static bool equals_whole(vxs_context *ctx, const void *user)
{
    const expectation *e = user;
    results *got = calloc(1, sizeof *got);
    bool ok = got && compute(ctx, e->rule, got);
    const unsigned char *a = (const unsigned char *)got, *b = (const unsigned char *)&e->want;
    for (size_t i = 0; ok && i < sizeof *got; i++)
        if (!(ok = a[i] == b[i]))
            fprintf(stderr, "value %zu of result %zu differs\n", i / 4 % VOXELS, i / 4 / VOXELS);
    free(got);
    return ok;
}

static void assert_equal_on(rung where, uint32_t rule)
{
    static expectation e;
    memset(&e, 0, sizeof e);
    e.rule = rule;
    assert_true(compute(open_context(NULL), rule, &e.want));
    assert_true(holds_on(&where, equals_whole, &e));
}

static void on_slabs(void **state)
{
    (void)state;
    skip_unless_full();
    assert_equal_on((rung){.limits.max_alloc = 7 * SLICE_BYTES}, VXS_BOUNDARY_REFLECT);
    assert_equal_on((rung){.limits.max_alloc = 9 * SLICE_BYTES}, VXS_BOUNDARY_WRAP);
}

// The budgets hold half a volume, one and a half, and all but the scratch volume.
static void within_any_budget(void **state)
{
    (void)state;
    skip_unless_full();
    for (uint64_t slices = NZ / 2; slices < 3 * NZ; slices += NZ)
        assert_equal_on((rung){.limits.max_memory = slices * SLICE_BYTES}, VXS_BOUNDARY_REFLECT);
}

static void on_two_devices(void **state)
{
    (void)state;
    assert_equal_on((rung){.weights = "13"}, VXS_BOUNDARY_WRAP);
}

static void on_three_ranks(void **state)
{
    (void)state;
    assert_equal_on((rung){.ranks = 3, .limits.max_alloc = 11 * SLICE_BYTES}, VXS_BOUNDARY_REFLECT);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(on_slabs),
        TEST(within_any_budget),
        TEST(on_two_devices),
        TEST(on_three_ranks),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
