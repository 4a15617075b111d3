// Projections against plain C.
#include <math.h>

#include "compare.h"

static double project_line(const ref_volume *vol, const size_t start[3], uint32_t axis,
                           uint32_t channel, uint32_t kind)
{
    double sum = 0, count = 0, maximum = NAN;
    for (size_t p[3] = {start[0], start[1], start[2]}; p[axis] < vol->size[axis]; p[axis]++) {
        const double value = vol->values[ref_index(vol, p[0], p[1], p[2]) + channel];
        if (!isnan(value)) {
            maximum = fmax(maximum, value);
            sum += value;
            count++;
        }
    }
    return kind == VXS_PROJECT_MAXIMUM ? maximum : count > 0 ? sum / count : NAN;
}

static vxs_volume *make_plane(vxs_volume *in, uint32_t axis)
{
    const vxs_volume_info *info = vxs_volume_describe(in);
    return make_volume(vxs_volume_context(in),
                       VXS_VOLUME_DESC(.nx = axis == 0 ? 1 : info->nx,
                                       .ny = axis == 1 ? 1 : info->ny,
                                       .nz = axis == 2 ? 1 : info->nz, .channels = info->channels));
}

// The values of `in` are at most 1000 from zero.
static void assert_projections_match(vxs_volume *in)
{
    const ref_volume given = model_of(in);
    for (uint32_t n = 0; n < 6; n++) {
        const uint32_t axis = n / 2, kind = n % 2 ? VXS_PROJECT_MEAN : VXS_PROJECT_MAXIMUM;
        vxs_volume *out = make_plane(in, axis);
        assert_ok(vxs_op_project(in, out, axis, kind));
        const ref_volume got = model_of(out);
        for (size_t i = 0; i < ref_length(&got); i++) {
            const size_t place = i / got.channels, row = place / got.size[0];
            const size_t start[3] = {place % got.size[0], row % got.size[1], row / got.size[1]};
            assert_near(got.values[i], project_line(&given, start, axis, i % got.channels, kind),
                        kind == VXS_PROJECT_MEAN ? 2e-4 : 0);
        }
    }
}

static void projections_match_on_each_axis(void **state)
{
    (void)state;
    static const uint32_t sizes[][3] = {{1, 1, 1}, {7, 5, 3}, {17, 13, 5}, {1, 23, 2}};
    vxs_context *ctx = open_narrow();
    for (size_t i = 0; i < 2 * REF_COUNT(sizes); i++) {
        const uint32_t *size = sizes[i / 2];
        vxs_volume *in = make_volume(
            ctx, VXS_VOLUME_DESC(.nx = size[0], .ny = size[1], .nz = size[2],
                                 .channels = i % 2 ? 3 : 1, .type = i % 2 ? VXS_INT16 : VXS_FLOAT32,
                                 .storage = i % 2 ? image_if_any(ctx) : BUFFER));
        fill_at_random(in, -1000, i < 4 ? -1 : 1000);
        assert_projections_match(in);
    }
}

static void projections_leave_out_nans(void **state)
{
    (void)state;
    vxs_volume *in = make_buffer(open_context(NULL), 3, 4, 1);
    assert_ok(vxs_volume_write(
        in, NULL, (float[]){NAN, NAN, NAN, NAN, 2, -4, INFINITY, 1, NAN, -INFINITY, 6, 1}));
    assert_projections_match(in);
}

// Such lines take several launches, and a plain float sum would miss the tolerance by far.
static void long_lines_keep_their_precision(void **state)
{
    (void)state;
    vxs_volume *in = make_buffer(open_context(NULL), 20001, 1, 1);
    fill_at_random(in, 999, 1000);
    assert_projections_match(in);
}

static void slabs_change_no_bit(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_volume *in = make_buffer(open_context(NULL), 7, 5, 11);
    vxs_volume *split =
        make_buffer(open_context(VXS_CONTEXT_DESC(.max_alloc = sizeof(float[4][5][8]))), 7, 5, 11);
    assert_int_equal(vxs_volume_describe(split)->placement, VXS_PLACEMENT_SPLIT);
    fill_at_random(in, -1, 1);
    assert_ok(vxs_volume_write(split, NULL, read_all(in)));
    for (uint32_t n = 0; n < 6; n++) {
        vxs_volume *want = make_plane(in, n / 2), *got = make_plane(split, n / 2);
        assert_ok(vxs_op_project(in, want, n / 2, n % 2));
        assert_ok(vxs_op_project(split, got, n / 2, n % 2));
        assert_memory_equal(read_all(got), read_all(want), value_count(want) * sizeof(float));
    }
}

static void wrong_arguments_are_refused(void **state)
{
    (void)state;
    vxs_volume *in = make_buffer(open_context(NULL), 7, 5, 3), *plane = make_plane(in, 2);
    assert_refused(vxs_op_project(in, plane, 3, 0), VXS_ERR_INVALID, "no axis 3");
    assert_refused(vxs_op_project(in, plane, 2, 2), VXS_ERR_INVALID, "kind 2");
    assert_refused(vxs_op_project(in, plane, 1, 0), VXS_ERR_INVALID, "the projection is 7x1x3");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(projections_match_on_each_axis),  TEST(projections_leave_out_nans),
        TEST(long_lines_keep_their_precision), TEST(slabs_change_no_bit),
        TEST(wrong_arguments_are_refused),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
