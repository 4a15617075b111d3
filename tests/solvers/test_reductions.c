// Reductions have the bits of a pairwise tree, however they run.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../slabs/rungs.h"

static const char source[] =
    "stencil measure(inout float u, sum float total, min float2 ends, sum uint count, max int "
    "top)\n"
    "{\n"
    "    u = 0.5f * u + 0.25f * (u(0,0,1) - u(-1,0,0));\n"
    "    total = u;\n"
    "    if (vxs_pos.x % 3 == 1)\n"
    "        return;\n"
    "    ends = (float2)(u, -u);\n"
    "    count = 1;\n"
    "    top = -vxs_pos.x - vxs_pos.y - 7;\n"
    "}\n"
    "once halve(float total, out float share) { share = 0x1p-12f * total; }\n"
    "stencil centre(inout float u, float share) { u -= share; }\n"
    "stencil look(in float u, sum float total, max float most) { total = u; most = u; }\n";

enum { STEPS = 3 };

typedef struct trial {
    uint32_t size[3], storage, schedule;
    uint32_t placement; // That it must have had.
} trial;

typedef struct results {
    float total, ends[2];
    uint32_t count;
    int32_t top;
} results;

// The pairwise sum of `span` terms from `first`. `span` is a power of two; terms past `count` are
// 0.
static float tree(const float *terms, size_t count, size_t first, size_t span)
{
    if (first >= count)
        return 0;
    if (span == 1)
        return terms[first];
    return tree(terms, count, first, span / 2) + tree(terms, count, first + span / 2, span / 2);
}

// Sums along x, then y, then z. Overwrites `values`.
static float pairwise_sum(float *values, const uint32_t size[3])
{
    size_t lines = (size_t)size[0] * size[1] * size[2];
    for (int axis = 0; axis < 3; axis++) {
        lines /= size[axis];
        for (size_t i = 0; i < lines; i++)
            values[i] = tree(values + i * size[axis], size[axis], 0, (size_t)1 << 30);
    }
    return values[0] + 0.0f;
}

static results model_step(float *u, float *next, const uint32_t size[3])
{
    const size_t slice = (size_t)size[0] * size[1], count = slice * size[2];
    results r = {.ends = {INFINITY, INFINITY}, .top = -7};
    for (size_t i = 0; i < count; i++) {
        const size_t x = i % size[0];
        next[i] = 0.5f * u[i] + 0.25f * (u[(i + slice) % count] - u[x ? i - 1 : i]);
        if (x % 3 == 1)
            continue;
        r.ends[0] = fminf(r.ends[0], next[i]);
        r.ends[1] = fminf(r.ends[1], -next[i]);
        r.count++;
    }
    memcpy(u, next, count * sizeof *u);
    r.total = pairwise_sum(next, size);
    for (size_t i = 0; i < count; i++)
        u[i] -= 0x1p-12f * r.total;
    return r;
}

// The values have many magnitudes, so that any other order of adding changes the sum.
static void fill(float *values, size_t count)
{
    uint32_t state = 1;
    for (size_t i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        values[i] = ldexpf((float)(state >> 8) - 0x1p23f, (int)(state % 13) - 30);
    }
}

static bool run_and_compare(vxs_context *ctx, const trial *t, float *u, float *other)
{
    const size_t count = (size_t)t->size[0] * t->size[1] * t->size[2];
    vxs_volume *vol;
    vxs_kernel *kernel;
    results got, want = {0};
    fill(u, count);
    const bool has_run =
        passes(vxs_context_load_source(ctx, "test", source)) &&
        passes(vxs_volume_create(ctx,
                                 VXS_VOLUME_DESC(.nx = t->size[0], .ny = t->size[1],
                                                 .nz = t->size[2], .storage = t->storage,
                                                 .boundary = {0, 0, VXS_BOUNDARY_WRAP}),
                                 &vol)) &&
        passes(vxs_volume_write(vol, NULL, u)) &&
        passes(vxs_kernel_create(ctx, "measure, halve, centre", &kernel)) &&
        passes(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.schedule = t->schedule))) &&
        passes(vxs_kernel_set_volume(kernel, "u", vol)) && passes(vxs_kernel_run(kernel, STEPS)) &&
        passes(vxs_kernel_get_values(kernel, "total", VXS_FLOAT32, &got.total, 1)) &&
        passes(vxs_kernel_get_values(kernel, "ends", VXS_FLOAT32, got.ends, 2)) &&
        passes(vxs_kernel_get_values(kernel, "count", VXS_UINT32, &got.count, 1)) &&
        passes(vxs_kernel_get_values(kernel, "top", VXS_INT32, &got.top, 1));
    if (!has_run)
        return false;
    for (int step = 0; step < STEPS; step++)
        want = model_step(u, other, t->size);
    bool is_same = got.total == want.total && got.ends[0] == want.ends[0] &&
                   got.ends[1] == want.ends[1] && got.count == want.count && got.top == want.top &&
                   vxs_volume_describe(vol)->placement == t->placement;
    if (!is_same)
        fprintf(stderr, "schedule %u, placement %u: the sum is %a of %u, and should be %a of %u\n",
                t->schedule, vxs_volume_describe(vol)->placement, got.total, got.count, want.total,
                want.count);
    is_same &= passes(vxs_volume_read(vol, NULL, other));
    for (size_t i = 0; i < count; i++)
        is_same &= u[i] == other[i];
    return is_same;
}

static bool matches_the_model(vxs_context *ctx, const void *user)
{
    const trial *t = user;
    const size_t count = (size_t)t->size[0] * t->size[1] * t->size[2];
    float *values = calloc(2 * count, sizeof *values);
    const bool matches = values && run_and_compare(ctx, t, values, values + count);
    free(values);
    return matches;
}

static void every_schedule_and_storage_gives_the_tree(void **state)
{
    (void)state;
    skip_unless_full();
    static const uint32_t sizes[][3] = {{1, 1, 1}, {7, 5, 3}, {333, 3, 9}};
    vxs_context *ctx = open_context(NULL);
    for (int s = 0; s < SCHEDULES * (has_images(ctx) ? STORAGES : 1); s++)
        for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
            const trial t = {.size = {sizes[i][0], sizes[i][1], sizes[i][2]},
                             .storage = s < SCHEDULES ? VXS_STORAGE_BUFFER : VXS_STORAGE_IMAGE,
                             .schedule = schedules[s % SCHEDULES]};
            assert_true(matches_the_model(ctx, &t));
        }
}

static void long_lines_are_folded_in_several_passes(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    skip_on_an_interpreter(ctx);
    assert_true(matches_the_model(ctx, &(trial){.size = {3, 40001, 2}}));
    assert_true(matches_the_model(ctx, &(trial){.size = {3, 2, 40001}}));
}

static void every_split_gives_the_tree(void **state)
{
    (void)state;
    enum { SLICE = 72 * 6 * 4 };
    const trial split = {.size = {70, 6, 23}, .placement = VXS_PLACEMENT_SPLIT};
    const trial streamed = {.size = {70, 6, 23}, .placement = VXS_PLACEMENT_STREAMED};
    assert_true(holds_on(&(rung){.limits.max_alloc = 9 * SLICE}, matches_the_model, &split));
    assert_true(holds_on(&(rung){.limits.max_memory = 20 * SLICE}, matches_the_model, &streamed));
    assert_true(
        holds_on(&(rung){.weights = "312", .has_own_memory = true}, matches_the_model, &split));
    assert_true(holds_on(&(rung){.ranks = 3}, matches_the_model, &split));
    assert_true(holds_on(&(rung){.ranks = 2, .limits.max_memory = 16 * SLICE}, matches_the_model,
                         &streamed));
    // One rank has no slice.
    assert_true(holds_on(&(rung){.ranks = 3}, matches_the_model,
                         &(trial){.size = {70, 6, 2}, .placement = VXS_PLACEMENT_SPLIT}));
}

static void a_nan_stays_and_zero_has_no_sign(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_with_source(source);
    vxs_volume *u = make_buffer(ctx, 2, 1, 1);
    vxs_kernel *kernel = make_kernel(ctx, "look", u);
    double value;
    assert_refused(vxs_kernel_get_values(kernel, "total", VXS_FLOAT64, &value, 1), VXS_ERR_INVALID,
                   "has no value yet");
    assert_ok(vxs_volume_write(u, NULL, (float[]){-0.0f, -0.0f}));
    assert_ok(vxs_kernel_run(kernel, 1));
    assert_ok(vxs_kernel_get_values(kernel, "total", VXS_FLOAT64, &value, 1));
    assert_true(value == 0 && !signbit(value));
    for (int place = 0; place < 2; place++) {
        assert_ok(vxs_volume_write(u, NULL, (float[]){place ? 1 : NAN, place ? NAN : 1}));
        assert_ok(vxs_kernel_run(kernel, 1));
        assert_ok(vxs_kernel_get_values(kernel, "most", VXS_FLOAT64, &value, 1));
        assert_true(isnan(value));
    }
    assert_refused(vxs_kernel_get_values(kernel, "u", VXS_FLOAT64, &value, 1), VXS_ERR_INVALID,
                   "is a volume");
}

// As arguments, these totals would exceed the 1024 bytes that many devices allow.
static void totals_take_no_room_among_the_arguments(void **state)
{
    (void)state;
    char text[2048] = "stencil many(in float u";
    for (int i = 0; i < 63; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), ", sum float4 t%d%s", i,
                 i == 62 ? ") { t0 = u; }" : "");
    vxs_context *ctx = open_with_source(text);
    vxs_kernel *kernel = make_kernel(ctx, "many", make_buffer(ctx, 3, 2, 2));
    assert_ok(vxs_kernel_set_until(kernel, "t0.x < 1"));
    assert_ok(vxs_kernel_plan(kernel, 1, NULL));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(every_schedule_and_storage_gives_the_tree),
        TEST(long_lines_are_folded_in_several_passes),
        TEST(every_split_gives_the_tree),
        TEST(a_nan_stays_and_zero_has_no_sign),
        TEST(totals_take_no_room_among_the_arguments),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
