// Ray-casts of shapes whose outlines are known.
#include <math.h>

#include "compare.h"

// The volume is 40 voxels high and 40 across its floor's diagonal, so a pixel is a voxel wide.
enum { NX = 24, NY = 32, NZ = 40, SIDE = 40 };

typedef struct ball {
    double x, y, z, radius; // From the volume's centre.
    uint32_t channel;
} ball;

// A value is 128 on a surface, and rises by 16 a unit of length inwards.
#define SURFACE .opacity = {127.5f, 128.5f}

// Fills in the size of `desc`, and creates a volume of balls whose slices lie `gap` apart.
static vxs_volume *make_balls(vxs_context *ctx, vxs_volume_desc *desc, uint32_t gap,
                              const ball *balls, size_t count)
{
    desc->nx = NX, desc->ny = NY, desc->nz = NZ / gap;
    vxs_volume *vol = make_volume(ctx, desc);
    const ref_volume model = model_of(vol);
    for (size_t i = 0; i < (size_t)NX * NY * desc->nz; i++) {
        const size_t x = i % NX, y = i / NX % NY, z = i / NX / NY;
        for (const ball *b = balls; b < balls + count; b++) {
            const double distance =
                hypot(hypot((double)x + 0.5 - NX / 2.0 - b->x, (double)y + 0.5 - NY / 2.0 - b->y),
                      ((double)z + 0.5) * gap - NZ / 2.0 - b->z);
            float *value = &model.values[ref_index(&model, x, y, z) + b->channel];
            *value = fmaxf(*value, (float)(128 + 16 * (b->radius - distance)));
        }
    }
    assert_ok(vxs_volume_write(vol, NULL, model.values));
    return vol;
}

static vxs_volume *make_ball(vxs_context *ctx, uint32_t gap, ball b)
{
    return make_balls(ctx, VXS_VOLUME_DESC(.channels = 1), gap, &b, 1);
}

static vxs_volume *make_picture(vxs_volume *in)
{
    return make_volume(vxs_volume_context(in),
                       VXS_VOLUME_DESC(.nx = SIDE, .ny = SIDE, .channels = 4));
}

static const float *cast(vxs_volume *in, const vxs_raycast_desc *desc)
{
    vxs_volume *out = make_picture(in);
    assert_ok(vxs_op_raycast(in, out, desc));
    return read_all(out);
}

// The offsets count from the picture's centre.
static const float *pixel_at(const float *rgba, int right, int up)
{
    return rgba + 4 * (SIDE / 2 + right + SIDE * (SIDE / 2 - up));
}

typedef struct outline {
    double area, right, up, width, height; // The last two are those of an upright ellipse.
} outline;

static outline outline_of(const float *rgba)
{
    outline sums = {0};
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++, rgba += 4) {
            const double right = x + 0.5 - SIDE / 2.0, up = SIDE / 2.0 - y - 0.5, cover = rgba[3];
            for (int colour = 0; colour < 3; colour++)
                assert_true(0 <= rgba[colour] && rgba[colour] <= cover && cover <= 1);
            sums.area += cover;
            sums.right += cover * right, sums.width += cover * right * right;
            sums.up += cover * up, sums.height += cover * up * up;
        }
    }
    const double right = sums.right / sums.area, up = sums.up / sums.area;
    return (outline){sums.area, right, up, 4 * sqrt(sums.width / sums.area - right * right),
                     4 * sqrt(sums.height / sums.area - up * up)};
}

static void assert_ellipse(const float *rgba, double right, double up, double width, double height)
{
    const outline got = outline_of(rgba);
    assert_near(got.right, right, 0.1);
    assert_near(got.up, up, 0.1);
    assert_near(got.width, width, 0.02 * width);
    assert_near(got.height, height, 0.02 * height);
    assert_near(got.area / (acos(-1) / 4 * width * height), 1, 0.04);
}

static void a_ball_is_a_disc_where_the_camera_sees_it(void **state)
{
    (void)state;
    vxs_volume *in = make_ball(open_context(NULL), 1, (ball){3, -5, 7, 7, 0});
    assert_ellipse(cast(in, VXS_RAYCAST_DESC(SURFACE)), -3, 7, 14, 14);
    assert_ellipse(cast(in, VXS_RAYCAST_DESC(SURFACE, .azimuth = 90)), -5, 7, 14, 14);
    assert_ellipse(cast(in, VXS_RAYCAST_DESC(SURFACE, .azimuth = 180)), 3, 7, 14, 14);
    assert_ellipse(cast(in, VXS_RAYCAST_DESC(SURFACE, .elevation = 90)), -3, 5, 14, 14);
    assert_ellipse(cast(in, VXS_RAYCAST_DESC(SURFACE, .zoom = 1.25)), -3.75, 8.75, 17.5, 17.5);
    assert_ellipse(cast(in, VXS_RAYCAST_DESC(.opacity = {95.5f, 96.5f})), -3, 7, 18, 18);
}

static void the_axes_give_proportions_and_handedness(void **state)
{
    (void)state;
    vxs_volume *in = make_ball(open_context(NULL), 2, (ball){2, 0, 4, 9, 0});
    assert_ellipse(cast(in, VXS_RAYCAST_DESC(SURFACE)), -2, 2, 18, 9);
    assert_ellipse(cast(in, VXS_RAYCAST_DESC(SURFACE, .axes = {{1}, {0, 1}, {0, 0, 2}})), -2, 4, 18,
                   18);
    assert_ellipse(cast(in, VXS_RAYCAST_DESC(SURFACE, .axes = {{-5}, {0, 5}, {0, 0, 10}})), 2, 4,
                   18, 18);
}

static void light_comes_from_the_upper_left_and_a_cut_is_flat(void **state)
{
    (void)state;
    vxs_volume *in = make_ball(open_context(NULL), 1, (ball){.radius = 10});
    const float *whole = cast(in, VXS_RAYCAST_DESC(SURFACE));
    assert_true(*pixel_at(whole, -5, 5) > 2 * *pixel_at(whole, 5, -5));

    // The face lies 6 behind the centre.
    const float *cut = cast(in, VXS_RAYCAST_DESC(SURFACE, .size = {0, NY / 2 - 6}));
    assert_ellipse(cut, 0, 0, 16, 16);
    assert_true(*pixel_at(cut, 0, 0) > 0.1f);
    assert_near(*pixel_at(cut, -4, 4), *pixel_at(cut, 4, -4), 1e-6);
}

static void the_nearer_ball_hides_the_other(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_context(NULL);
    const ball balls[] = {{0, 8, 0, 5, 0}, {0, -8, 0, 5, 2}};
    vxs_volume_desc *desc =
        VXS_VOLUME_DESC(.channels = 3, .type = VXS_UINT8, .storage = image_if_any(ctx));
    vxs_volume *in = make_balls(ctx, desc, 1, balls, 2);
    const float *front = pixel_at(cast(in, VXS_RAYCAST_DESC(SURFACE)), 0, 0);
    const float *back = pixel_at(cast(in, VXS_RAYCAST_DESC(SURFACE, .azimuth = 180)), 0, 0);
    assert_true(front[0] > 4 * front[2] && front[3] == 1);
    assert_true(back[2] > 4 * back[0] && back[3] == 1);
}

static void nans_are_clear(void **state)
{
    (void)state;
    vxs_volume *in = make_ball(open_context(NULL), 1, (ball){.radius = 8});
    float *values = read_all(in);
    for (size_t i = 0; i < value_count(in); i++)
        values[i] = values[i] > 0 ? values[i] : NAN;
    assert_ok(vxs_volume_write(in, NULL, values));
    assert_ellipse(cast(in, VXS_RAYCAST_DESC(SURFACE)), 0, 0, 16, 16);
    assert_near(outline_of(cast(in, VXS_RAYCAST_DESC(.opacity = {300, 301}))).area, 0, 0);
}

static void a_reduced_copy_keeps_place_and_size(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_alloc = sizeof(float[NZ][NY][NX]) / 2));
    vxs_volume *in = make_ball(ctx, 1, (ball){2, 0, -6, 9, 0});
    assert_int_equal(vxs_volume_describe(in)->placement, VXS_PLACEMENT_SPLIT);
    assert_ellipse(cast(in, VXS_RAYCAST_DESC(SURFACE)), -2, -6, 18, 18);
}

static void wrong_arguments_are_refused(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    vxs_volume *in = make_buffer(ctx, 7, 5, 3), *plane = make_buffer(ctx, 7, 5, 1);
    vxs_volume *out = make_picture(in);
    assert_refused(vxs_op_raycast(in, plane, VXS_RAYCAST_DESC(SURFACE)), VXS_ERR_INVALID,
                   "four channels");
    const struct {
        const vxs_raycast_desc *desc;
        const char *cause;
    } refusals[] = {
        {NULL, "desc"},
        {VXS_RAYCAST_DESC(.opacity = {2, 1}), "rising"},
        {VXS_RAYCAST_DESC(SURFACE, .window = {0, INFINITY}), "window"},
        {VXS_RAYCAST_DESC(SURFACE, .azimuth = NAN), "angles"},
        {VXS_RAYCAST_DESC(SURFACE, .zoom = 101), "zoom"},
        {VXS_RAYCAST_DESC(SURFACE, .colour_count = 2), "colours"},
        {VXS_RAYCAST_DESC(SURFACE, .from = {4}, .size = {4}), "not inside"},
        {VXS_RAYCAST_DESC(SURFACE, .axes = {{1, 1}, {0, 0, 1}}), "one plane"},
    };
    for (size_t i = 0; i < REF_COUNT(refusals); i++)
        assert_refused(vxs_op_raycast(in, out, refusals[i].desc), VXS_ERR_INVALID,
                       refusals[i].cause);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_ball_is_a_disc_where_the_camera_sees_it),
        TEST(the_axes_give_proportions_and_handedness),
        TEST(light_comes_from_the_upper_left_and_a_cut_is_flat),
        TEST(the_nearer_ball_hides_the_other),
        TEST(nans_are_clear),
        TEST(a_reduced_copy_keeps_place_and_size),
        TEST(wrong_arguments_are_refused),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
