// `voxslab view`, and the picture options of `run`.
#include <math.h>
#include <png.h>
#include <string.h>

#include <voxslab/io.h>

#include "../common/command.h"
#include "../common/json_query.h"
#include "npy.h"

enum { GAP = 8, BACKGROUND = 48 };

static png_image image;
static uint8_t pixels[1 << 21][3];

static void read_picture(const char *path)
{
    image = (png_image){.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_file(&image, path));
    image.format = PNG_FORMAT_RGB;
    assert_true(PNG_IMAGE_SIZE(image) <= sizeof pixels);
    assert_true(png_image_finish_read(&image, NULL, pixels, 0, NULL));
}

static const uint8_t *pixel(size_t x, size_t y)
{
    return pixels[x + image.width * y];
}

// The greys of a picture with one panel of 2x2 voxels, row by row.
static void assert_greys(const char *arguments, const uint8_t greys[4])
{
    succeeds(arguments);
    read_picture("a.png");
    assert_int_equal(image.width, 512 + 2 * GAP);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(*pixel(GAP + 128 + i % 2 * 256, GAP + 128 + i / 2 * 256), greys[i]);
}

static void write_cube(void)
{
    write_npy("a.npy", "(2, 2, 2)", FLOATS(10, 200, 30, 40, 50, 60, 70, 0));
}

// A ball of radius 9 mm in a box of 24x32x40 mm, whose slices are 2 mm apart.
static void write_ball(void)
{
    enum { NX = 24, NY = 32, NZ = 20 };
    static float values[NZ][NY][NX];
    for (int z = 0; z < NZ; z++)
        for (int y = 0; y < NY; y++)
            for (int x = 0; x < NX; x++)
                values[z][y][x] = (float)(9 - hypot(hypot(x - 11.5, y - 15.5), 2 * z - 19));
    const vxs_writer_desc *desc =
        VXS_WRITER_DESC(.nx = NX, .ny = NY, .nz = NZ,
                        .geometry = VXS_GEOMETRY(.spacing = {1, 1, 2}, .unit = "mm"));
    vxs_writer *writer;
    assert_int_equal(vxs_writer_open("ball.nii", desc, &writer), VXS_OK);
    assert_int_equal(vxs_writer_write(writer, NZ, (const float *)values), VXS_OK);
    assert_int_equal(vxs_writer_finish(writer), VXS_OK);
    vxs_writer_destroy(writer);
}

static void slices_and_projections_show_the_right_voxels(void **state)
{
    (void)state;
    write_cube();
#define VIEW "view a.npy a.png --window 0,255 "
    assert_greys(VIEW "--axis z", (uint8_t[]){50, 60, 70, 0});
    assert_greys(VIEW "--axis y --position 0", (uint8_t[]){10, 200, 50, 60});
    assert_greys(VIEW "--axis z --picture maximum", (uint8_t[]){50, 200, 70, 40});
    assert_greys(VIEW "--axis x --picture mean", (uint8_t[]){105, 35, 55, 35});
#undef VIEW
    assert_greys("filter a.npy a.png expr:v+1 --window 0,255 --axis z --picture maximum",
                 (uint8_t[]){51, 201, 71, 41});
}

static void the_report_gives_the_chosen_window_and_size(void **state)
{
    (void)state;
    write_cube();
    const char *json = succeeds("view a.npy a.png --picture maximum --pixels 300x100 --json").out;
    assert_json(json, "picture", "\"maximum\"");
    assert_json(json, "window.0", "30");
    assert_json(json, "window.1", "200");
    assert_json(json, "opacity", "null");
    assert_json(json, "width", "300");
    read_picture("a.png");
    assert_int_equal(image.width, 300);
    assert_int_equal(image.height, 100);
}

static double lightness(const uint8_t *rgb)
{
    return 0.2126 * pow(rgb[0], 2.2) + 0.7152 * pow(rgb[1], 2.2) + 0.0722 * pow(rgb[2], 2.2);
}

static void colour_maps_get_steadily_lighter(void **state)
{
    (void)state;
    static const char *const commands[] = {"view a.npy a.png --colours ember",
                                           "view a.npy a.png --colours ocean",
                                           "view a.npy a.png --colours clay"};
    float ramp[2][32];
    for (int x = 0; x < 32; x++)
        ramp[0][x] = ramp[1][x] = (float)x;
    write_npy("a.npy", "(2, 32)", (const float *)ramp, 64);
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        succeeds(commands[i]);
        read_picture("a.png");
        for (size_t x = GAP; x < GAP + 31 * 16; x += 16)
            assert_true(lightness(pixel(x + 16, GAP)) > lightness(pixel(x, GAP)));
        assert_int_not_equal(pixel(256, GAP)[0], pixel(256, GAP)[2]);
    }
}

static void the_signed_map_is_white_at_zero(void **state)
{
    (void)state;
    write_npy("a.npy", "(2, 2)", FLOATS(-2, 0, 2, 8));
    const char *json = succeeds("view a.npy a.png --colours signed --json").out;
    assert_json(json, "window.0", "-8");
    assert_json(json, "window.1", "8");
    read_picture("a.png");
    const uint8_t *below = pixel(128, 128), *zero = pixel(384, 128), *above = pixel(128, 384);
    assert_true(below[2] > below[0] + 30 && above[0] > above[2] + 30);
    assert_true(zero[0] > 240 && zero[1] > 240 && zero[2] > 240);
    assert_json(succeeds("view a.npy a.png --colours signed --window 1,3 --json").out, "window.0",
                "1");
}

static void run_gives_only_advice_that_a_user_can_follow(void **state)
{
    (void)state;
    skip_unless_full();
    write_file("far.cl", "stencil far(inout float2 u) { u = vxs_at(u, vxs_pos.zyx); }\n"
                         "output stencil copy(in float2 u, out float2 v) { v = u; }");
    const char *notes =
        succeeds("run far.cl --size 4 --out u=a.png --picture maximum --colours ember --verbose")
            .err;
    assert_contains(notes, "--colours has no effect on a.png");
    assert_contains(notes, "far: runs the direct schedule");
    assert_null(strstr(strstr(notes, "far: runs the direct") + 1, "far: runs the direct"));
    assert_null(strstr(notes, "project_maximum"));
}

static void a_colour_map_for_several_channels_is_a_warning(void **state)
{
    (void)state;
    skip_unless_full();
    write_npy("a.npy", "(1, 1, 2, 2)", FLOATS(1, 2, 3, 4));
    assert_contains(succeeds("view a.npy a.png --colours ember").err, "no effect on a.png");
    assert_contains(succeeds("filter a.npy b.png crop:0:1 --colours ember").err,
                    "no effect on b.png");
    assert_null(strstr(succeeds("filter a.npy c.png channel:1 --colours ember").err, "no effect"));
}

// A millimetre is two pixels.
static void assert_ball(const char *path, int millimetres_high)
{
    read_picture(path);
    int width = 0, height = 0;
    for (size_t i = 0; i < 80; i++) {
        width += *pixel(i, 40) != BACKGROUND;
        height += *pixel(40, i) != BACKGROUND;
    }
    assert_in_range(width, 35, 38);
    assert_in_range(height, 2 * millimetres_high - 1, 2 * millimetres_high + 2);
}

static void a_ray_cast_honours_the_spacing(void **state)
{
    (void)state;
    skip_unless_full();
    write_ball();
#define CAST " --picture raycast --opacity -0.01,0.01 --camera 20,0 --pixels 80"
    succeeds("view ball.nii a.png" CAST);
    assert_ball("a.png", 18);
    write_file("keep.cl", "stencil keep(inout float u) {}");
    succeeds("run keep.cl --steps 0 --in u=ball.nii --out u=b.png" CAST);
    assert_ball("b.png", 18);
#undef CAST
}

static void a_ray_cast_finds_the_surface_of_a_mask(void **state)
{
    (void)state;
    write_ball();
    succeeds("filter ball.nii mask.nii threshold:0");
    const char *json =
        succeeds("view mask.nii a.png --picture raycast --camera 0,0 --pixels 80 --json").out;
    assert_true(json_number_at(json, "opacity.0") < 0.5 && json_number_at(json, "opacity.1") > 0.5);
    assert_ball("a.png", 16); // The mask has eight slices.
}

// The ball's values rise to 7.78, but only to 3.95 in slice 12. Slice 19 misses it.
static void a_cut_gets_the_window_of_its_face(void **state)
{
    (void)state;
    write_ball();
#define CUT "view ball.nii a.png --picture raycast --opacity 0,1 --pixels 64 --json --axis z "
    assert_float_equal(json_number_at(succeeds(CUT "--position 12").out, "window.1"), 3.95, 0.01);
    assert_float_equal(json_number_at(succeeds(CUT "--position 19").out, "window.1"), 7.78, 0.01);
#undef CUT
}

static void wrong_views_are_refused_and_write_nothing(void **state)
{
    (void)state;
    write_cube();
    is_refused("view a.npy", 2, "needs a volume file and a .png");
    is_refused("view a.npy a.jpg", 1, "must end in .png");
    is_refused("view a.npy no/a.png", 1, "folder");
    is_refused("view b.npy a.png", 1, "b.npy");
    is_refused("view a.npy a.png --frame 1", 1, "has frames 0 to 0");
    is_refused("view a.npy a.png --picture mip", 2, "slices, maximum, mean");
    is_refused("view a.npy a.png --colours jet", 2, "ember");
    is_refused("view a.npy a.png --camera 0,0", 2, "--camera needs --picture raycast");
    is_refused("view a.npy a.png --picture raycast --camera 30", 2, "two angles");
    is_refused("view a.npy a.png --picture raycast --zoom 0", 2, "from 0.01 to 100");
    is_refused("view a.npy a.png --picture raycast --opacity 2,1", 2, "--opacity");
    is_refused("view a.npy a.png --pixels 5000x100", 2, "from 64 to 4096");
    is_refused("view a.npy a.png --position 1", 2, "needs an --axis");
    is_refused("view a.npy a.png --position 0,2,0", 2, "y runs from 0 to 1");
    is_refused("view a.npy a.png --picture mean --position 0,0,0", 2, "has no --position");
    is_refused("filter a.npy a.png crop:0:1 --axis x --position 1", 2, "x runs from 0 to 0");
    is_refused("filter a.npy a.png laplace --zoom 2", 2, "--zoom needs --picture raycast");
    is_refused("filter a.npy b.npy laplace --window 0,1", 2, "--window needs an output that ends");
    is_refused("run a.cl --out u=b.npy --picture mean", 2, "--picture needs an output that ends");
    is_refused("run a.cl --colours ember", 2, "--colours needs an output that ends in .png");
    assert_int_equal(count_files(), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(slices_and_projections_show_the_right_voxels),
        TEST(the_report_gives_the_chosen_window_and_size),
        TEST(colour_maps_get_steadily_lighter),
        TEST(the_signed_map_is_white_at_zero),
        TEST(run_gives_only_advice_that_a_user_can_follow),
        TEST(a_colour_map_for_several_channels_is_a_warning),
        TEST(a_ray_cast_honours_the_spacing),
        TEST(a_ray_cast_finds_the_surface_of_a_mask),
        TEST(a_cut_gets_the_window_of_its_face),
        TEST(wrong_views_are_refused_and_write_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
