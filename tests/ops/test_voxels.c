// The operations that compute, move or draw single voxels.
#include <math.h>
#include <string.h>

#include "compare.h"

static void conversions_and_resampling_match(void **state)
{
    (void)state;
    const ref_op_case cases[] = {
        {"convert",
         {.kind = REF_CONVERT},
         3,
         .out = {.storage = IMAGE, .type = VXS_UINT8},
         .has_extremes = true},
        {"channel", {REF_CHANNEL, .channel = 2}, 4, .in = {.storage = IMAGE, .type = VXS_UINT16}},
        {"threshold",
         {REF_THRESHOLD, .levels = {100, 0}},
         2,
         .out = {.type = VXS_UINT8},
         .has_extremes = true},
        {"threshold in place",
         {REF_THRESHOLD, .levels = {100}},
         1,
         .in = {.storage = IMAGE},
         .is_in_place = true,
         .has_extremes = true},
        {"nearest zoom",
         {REF_ZOOM, .interpolation = VXS_INTERPOLATE_NEAREST},
         3,
         .in = {BUFFER, VXS_FLOAT16, {CONSTANT, WRAP, MIRROR}, 2.3f},
         .has_extremes = true},
        {"linear zoom",
         {.kind = REF_ZOOM},
         1,
         .in = {BUFFER, VXS_FLOAT32, {CONSTANT, CONSTANT, CONSTANT}, NAN}},
        *ref_op_case_get(2),
        {"affine in place",
         {REF_AFFINE, .matrix = {0, -1, 0, 3.25, 1, 0, 0, 0, 0, 0, -1, 1}},
         1,
         .in = {BUFFER, VXS_FLOAT32, {CONSTANT, CONSTANT, CONSTANT}, 7},
         .is_in_place = true},
    };
    assert_cases(open_narrow(), cases, REF_COUNT(cases));
}

static void long_axes_are_resampled_precisely(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    vxs_volume *in = make_buffer(ctx, 4000, 1, 1), *out = make_buffer(ctx, 4000, 1, 1);
    assert_ok(vxs_volume_set_boundary(in, CONSTANT, CONSTANT, CONSTANT, 0));
    fill_at_random(in, 0, 1);
    const ref_op op = {REF_AFFINE, .matrix = {0.9993, 0, 0, 0.37}};
    assert_ok(vxs_op_affine(in, out, op.matrix, VXS_INTERPOLATE_LINEAR));
    const ref_volume given = model_of(in), got = model_of(out);
    for (int64_t x = 0; x < 4000; x++)
        assert_near(got.values[x], ref_op_value(&op, &given, got.size, (int64_t[3]){x}, 0), 2e-6);

    // With NaN outside, even the smallest weight on a sample beyond a face shows. SciPy loses the
    // last sample when it resizes 8 to 26.
    vxs_volume *ramp = make_buffer(ctx, 8, 1, 1);
    assert_ok(vxs_volume_set_boundary(ramp, CONSTANT, CONSTANT, CONSTANT, NAN));
    fill_with_ramp(ramp);
    static const uint32_t lengths[] = {2, 26, 59, 4000, 20001, 20002, 20003, 20004};
    for (size_t i = 0; i < REF_COUNT(lengths); i++) {
        vxs_volume *zoomed = make_buffer(ctx, lengths[i], 1, 1);
        assert_ok(vxs_op_zoom(ramp, zoomed, VXS_INTERPOLATE_LINEAR));
        assert_near(voxel(zoomed, lengths[i] - 1, 0, 0), 7, lengths[i] <= 4096 ? 0 : 1e-5);
    }
}

static void a_sample_from_a_voxel_is_precise_far_out(void **state)
{
    (void)state;
    vxs_context *ctx =
        open_with_source("stencil shift(in float u, out float v, int3 by, float3 part)\n"
                         "{ v = vxs_sample(u, vxs_pos + by, part); }");
    vxs_volume *u = make_buffer(ctx, 7, 5, 3), *v = make_buffer(ctx, 7, 5, 3);
    assert_ok(vxs_volume_set_boundary(u, WRAP, REFLECT, MIRROR, 0));
    fill_at_random(u, 0, 1);
    const int32_t by[] = {100000003, -70000001, 2};
    const float part[] = {0.3f, -1.6f, 2.25f};
    vxs_kernel *kernel = make_kernel(ctx, "shift", u);
    assert_ok(vxs_kernel_set_volume(kernel, "v", v));
    assert_ok(vxs_kernel_set_ints(kernel, "by", by, 3));
    assert_ok(vxs_kernel_set_floats(kernel, "part", part, 3));
    assert_ok(vxs_kernel_run(kernel, 1));
    ref_op op = {.kind = REF_AFFINE};
    for (size_t axis = 0; axis < 3; axis++) {
        op.matrix[5 * axis] = 1;
        op.matrix[4 * axis + 3] = (double)by[axis] + part[axis];
    }
    const ref_volume given = model_of(u), got = model_of(v);
    for (int64_t i = 0; i < 7 * 5 * 3; i++)
        assert_near(got.values[i],
                    ref_op_value(&op, &given, got.size, (int64_t[]){i % 7, i / 7 % 5, i / 35}, 0),
                    1e-6);
}

static void assert_copies(vxs_volume *in, vxs_volume *out, const uint32_t from[3],
                          const uint32_t to[3], const uint32_t size[3])
{
    const ref_volume source = model_of(in), want = model_of(out);
    assert_ok(vxs_op_copy(in, out, from, to, size));
    to = to ? to : XYZ(0);
    size = size ? size : want.size;
    for (size_t z = 0; z < size[2]; z++)
        for (size_t y = 0; y < size[1]; y++)
            for (size_t i = 0; i < (size_t)size[0] * want.channels; i++)
                want.values[ref_index(&want, to[0], to[1] + y, to[2] + z) + i] =
                    source.values[ref_index(&source, from[0], from[1] + y, from[2] + z) + i];
    assert_memory_equal(read_all(out), want.values, ref_length(&want) * sizeof(float));
}

static void copies_crop_and_may_overlap(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_narrow();
    vxs_volume *vol =
        make_volume(ctx, VXS_VOLUME_DESC(.nx = 37, .ny = 5, .nz = 7, .channels = 2,
                                         .type = VXS_UINT16, .storage = image_if_any(ctx)));
    vxs_volume *part = make_volume(ctx, VXS_VOLUME_DESC(.nx = 9, .ny = 2, .nz = 3, .channels = 2));
    fill_with_ramp(vol);
    assert_copies(vol, part, XYZ(28, 3, 4), NULL, NULL);
    assert_copies(vol, vol, XYZ(0, 0, 0), XYZ(1, 1, 1), XYZ(36, 4, 6));
    assert_copies(vol, vol, XYZ(3, 1, 2), XYZ(2, 1, 0), XYZ(30, 3, 5));
    assert_copies(part, vol, XYZ(1, 0, 1), XYZ(30, 4, 5), XYZ(7, 1, 2));
}

// The distance to the nearer end, unless the nearest point of the whole line lies between the ends.
static double distance_to_segment(const double p[3], const float a[3], const float b[3])
{
    double to_a = 0, to_b = 0, length = 0, along = 0, area = 0, u[3], v[3];
    for (int axis = 0; axis < 3; axis++) {
        u[axis] = p[axis] - a[axis];
        v[axis] = (double)b[axis] - a[axis];
        to_a = hypot(to_a, u[axis]);
        to_b = hypot(to_b, p[axis] - b[axis]);
        length += v[axis] * v[axis];
        along += u[axis] * v[axis];
    }
    for (int i = 0; i < 3; i++)
        area = hypot(area, u[i] * v[(i + 1) % 3] - u[(i + 1) % 3] * v[i]);
    return along <= 0 ? to_a : along >= length ? to_b : area / sqrt(length);
}

static void shapes_are_drawn_over_what_is_there(void **state)
{
    (void)state;
    skip_unless_full();
    enum { NX = 43, NY = 9, NZ = 7, COUNT = NX * NY * NZ };
    static const float paper[] = {1, 2.5f, -3}, ink[] = {300, 7, 8.6f};
    static const float stored[2][3] = {{1, 2, 0}, {255, 7, 9}};
    static const struct {
        float from[3], to[3], radius;
    } lines[] = {
        {{20, 4, 3}, {20, 4, 3}, 3},          {{-1.5f, 8.2f, 0}, {-1.5f, 8.2f, 0}, 4.3f},
        {{3.3f, -2, 1}, {38, 7.5f, 9}, 1.7f}, {{0, 4, 3}, {41, 4, 3}, 0},
        {{-1e9f, 4, 3}, {1e9f, 4, 3}, 1.5f},  {{1e9f, 4, 3}, {10, 4, 3}, 2.5f},
    };
    vxs_context *ctx = open_narrow();
    vxs_volume *vol =
        make_volume(ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .channels = 3,
                                         .type = VXS_UINT8, .storage = image_if_any(ctx)));
    for (size_t n = 0; n < REF_COUNT(lines); n++) {
        const float *from = lines[n].from, *to = lines[n].to, radius = lines[n].radius;
        assert_ok(vxs_op_fill(vol, paper));
        assert_ok(vxs_op_draw_box(vol, (int32_t[]){INT32_MIN, 7, 2}, (int32_t[]){5, 99, 2}, ink));
        assert_ok(vxs_op_draw_box(vol, (int32_t[]){9, 0, 0}, (int32_t[]){8, 9, 9}, ink));
        assert_ok(n < 2 ? vxs_op_draw_sphere(vol, from, radius, ink)
                        : vxs_op_draw_line(vol, from, to, radius, ink));
        const float *got = read_all(vol);
        for (size_t i = 0; i < COUNT; i++) {
            const size_t x = i % NX, y = i / NX % NY, z = i / NX / NY;
            const double at[3] = {(double)x, (double)y, (double)z};
            const bool is_drawn =
                (x <= 5 && y >= 7 && z == 2) || distance_to_segment(at, from, to) <= radius + 1e-9;
            if (got[3 * i] != stored[is_drawn][0])
                fail_msg("shape %zu is wrong at (%zu,%zu,%zu)", n, x, y, z);
            assert_memory_equal(got + 3 * i, stored[is_drawn], sizeof *stored);
        }
    }
}

static void expressions_take_several_volumes_and_only_floats(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_narrow();
    vxs_volume *a = make_volume(ctx, VXS_VOLUME_DESC(.nx = 7, .ny = 5, .nz = 3, .channels = 3));
    vxs_volume *mask =
        make_volume(ctx, VXS_VOLUME_DESC(.nx = 7, .ny = 5, .nz = 3, .type = VXS_UINT8,
                                         .storage = image_if_any(ctx)));
    assert_ok(vxs_op_expr(NULL, NULL, 0, mask, "x + 10*y + 1e2*z"));
    fill_at_random(a, -9, 9);
    const float *before = read_all(a);
    assert_ok(vxs_op_expr((vxs_volume *[]){a, mask, mask}, (const char *[]){"a", "max", "y"}, 3, a,
                          "(a >= 0 ? sqrt(a) : abs(a)) * 1/2 + max(max, 3)/y--c*pi\n"
                          "+ (z > 0)/((z >= 0) + (x != 9)) - .5f"));
    const float *got = read_all(a);
    for (int i = 0; i < 7 * 5 * 3 * 3; i++) {
        const int n = i / 3, z = n / 35, label = n % 7 + 10 * (n / 7 % 5) + 100 * z;
        const double value = before[i];
        assert_near(got[i],
                    (value >= 0 ? sqrt(value) : -value) / 2 + fmax(label, 3) / label +
                        i % 3 * acos(-1) + (z > 0) / 2.0 - 0.5,
                    1e-5);
    }
}

static void thousands_of_open_conditions_are_refused(void **state)
{
    (void)state;
    skip_on_windows("PoCL's compiler crashes on them under Wine");
    vxs_volume *v = make_buffer(open_context(NULL), 5, 3, 2);
    char all_open[4096 + 1] = "";
    memset(all_open, '?', 4096);
    fill_with_ramp(v);
    assert_refused(vxs_op_expr(&v, (const char *[]){"v"}, 1, v, all_open), VXS_ERR_COMPILE, "???");
    assert_ramp(v, 1, 0);
}

static void faulty_expressions_are_refused(void **state)
{
    (void)state;
    static const char *const faults[][2] = {
        {"w + 1", "'w' is unknown; there are v, x"},
        {"v ^ 2", "pow(a, b)"},
        {"v ** 2", "pow(a, b)"},
        {"v % 2", "fmod"},
        {"v * 0,5", "decimals take a point"},
        {"v = 1", "a == b"},
        {"v // 2", "not an operator"},
        {"v; v", "cannot hold"},
        {"(v", "brackets"},
        {"v) + (v", "brackets"},
        {"", "expression"},
        {"sqr(v)", "sqr"},
        {"evaluate(v, 0, 0, 0, 0)", "'evaluate' is not a function"},
    };
    vxs_context *ctx = open_context(NULL);
    vxs_volume *v = make_buffer(ctx, 5, 3, 2), *twice[] = {v, v},
               *other = make_buffer(ctx, 5, 3, 1);
    const char *names[] = {"v", "v"};
    fill_with_ramp(v);
    for (size_t i = 0; i < REF_COUNT(faults); i++)
        assert_refused(vxs_op_expr(&v, names, 1, v, faults[i][0]), VXS_ERR_COMPILE, faults[i][1]);
    assert_refused(vxs_op_expr(twice, names, 2, v, "v"), VXS_ERR_INVALID, "two inputs");
    assert_refused(vxs_op_expr(&v, (const char *[]){"2v"}, 1, v, "1"), VXS_ERR_INVALID, "name");
    assert_refused(vxs_op_expr(&other, names, 1, v, "v"), VXS_ERR_INVALID, "5x3");
    assert_refused(vxs_op_expr(NULL, names, 1, v, "v"), VXS_ERR_INVALID, "NULL");
    assert_refused(vxs_op_expr(&v, names, 1, v, NULL), VXS_ERR_INVALID, "NULL");
    assert_refused(vxs_op_expr(twice, names, 17, v, "v"), VXS_ERR_TOO_LARGE, "16 inputs");
    assert_ramp(v, 1, 0);
}

static void faulty_places_are_refused(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    vxs_volume *v = make_buffer(ctx, 5, 3, 2);
    vxs_volume *pairs = make_volume(ctx, VXS_VOLUME_DESC(.nx = 5, .channels = 2));
    fill_with_ramp(v);
    const vxs_status invalid = VXS_ERR_INVALID;
    const float point[3] = {1, 1, 1};
    assert_refused(vxs_op_copy(v, v, XYZ(1), NULL, NULL), invalid, "not inside");
    assert_refused(vxs_op_copy(v, v, NULL, XYZ(UINT32_MAX), XYZ(2, 1, 1)), invalid, "not inside");
    assert_refused(vxs_op_copy(v, v, NULL, NULL, XYZ(2, 0, 1)), invalid, "empty");
    assert_refused(vxs_op_copy(pairs, v, NULL, NULL, XYZ(1, 1, 1)), invalid, "channels");
    assert_refused(vxs_op_zoom(v, NULL, 0), invalid, "NULL");
    assert_refused(vxs_op_zoom(v, v, 6), invalid, "interpolation 6");
    assert_refused(vxs_op_affine(v, v, NULL, 0), invalid, "matrix is NULL");
    assert_refused(vxs_op_affine(v, v, (double[12]){[11] = NAN}, 0), invalid, "not finite");
    assert_refused(vxs_op_affine(v, v, (double[12]){3e8}, 0), invalid, "2^30");
    assert_refused(vxs_op_fill(v, NULL), invalid, "values is NULL");
    assert_refused(vxs_op_fill(NULL, point), invalid, "volume is NULL");
    assert_refused(vxs_op_draw_box(v, NULL, (int32_t[3]){0}, point), invalid, "first is NULL");
    assert_refused(vxs_op_draw_sphere(v, point, -1, point), invalid, "radius");
    assert_refused(vxs_op_draw_sphere(v, NULL, 1, point), invalid, "NULL");
    assert_refused(vxs_op_draw_line(v, point, (float[]){0, NAN, 0}, 1, point), invalid, "y must");
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_LAUNCHES), 0);
    assert_ramp(v, 1, 0);
}

static void a_chunk_has_the_positions_of_the_whole(void **state)
{
    (void)state;
    vxs_volume *v = make_buffer(open_context(NULL), 1, 1, 3);
    assert_ok(vxs_op_set_chunk(v, -1, 10));
    assert_refused(vxs_op_set_chunk(v, -3, 10), VXS_ERR_INVALID, "not a chunk of 10 slices");
    assert_refused(vxs_op_set_chunk(v, 10, 10), VXS_ERR_INVALID, "not a chunk of 10 slices");
    assert_refused(vxs_op_set_chunk(v, 0, 2), VXS_ERR_INVALID, "not a chunk of 2 slices");
    assert_ok(vxs_op_expr(NULL, NULL, 0, v, "z"));
    assert_memory_equal(read_all(v), ((float[]){9, 0, 1}), 3 * sizeof(float));
    assert_ok(vxs_op_set_chunk(v, 5, 0));
    assert_ok(vxs_op_expr(NULL, NULL, 0, v, "z"));
    assert_ramp(v, 1, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(conversions_and_resampling_match),
        TEST(long_axes_are_resampled_precisely),
        TEST(a_sample_from_a_voxel_is_precise_far_out),
        TEST(copies_crop_and_may_overlap),
        TEST(shapes_are_drawn_over_what_is_there),
        TEST(expressions_take_several_volumes_and_only_floats),
        TEST(faulty_expressions_are_refused),
        TEST(thousands_of_open_conditions_are_refused),
        TEST(faulty_places_are_refused),
        TEST(a_chunk_has_the_positions_of_the_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
