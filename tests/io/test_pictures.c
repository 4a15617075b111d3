// Pictures of volumes on a device.
#include <math.h>
#include <png.h>

#include "volume_fixture.h"

enum { GAP = 8, BACKGROUND = 48 };

static png_image image;
static uint8_t pixels[1 << 22];

static void take_picture(vxs_volume *vol, const vxs_picture_desc *desc, uint32_t format)
{
    assert_ok(vxs_picture_save(vol, "a.PNG", desc));
    image = (png_image){.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_file(&image, "a.PNG"));
    assert_int_equal(image.format, format);
    assert_true(PNG_IMAGE_SIZE(image) <= sizeof pixels);
    assert_true(png_image_finish_read(&image, NULL, pixels, 0, NULL));
}

static const uint8_t *pixel(size_t x, size_t y)
{
    return pixels + ((y + GAP) * image.width + x + GAP) * PNG_IMAGE_PIXEL_CHANNELS(image.format);
}

// Checks the picture of a 4x4x4 cube whose voxels hold right + 4 * anterior + 16 * superior.
static void expect_upright_cube(void)
{
    for (size_t down = 0; down < 4; down++) {
        for (size_t along = 0; along < 4; along++) {
            const size_t x = 128 * along + 64, y = 128 * down + 64, up = 3 - down;
            assert_int_equal(*pixel(x, y) / 4, along + 4 * up);
            assert_int_equal(*pixel(x + 512 + GAP, y) & 0x33, along + 16 * up);
            assert_int_equal(*pixel(x + 2 * (512 + GAP), y) % 16, along + 4 * up);
        }
    }
}

static void pictures_are_upright_however_the_voxels_lie(void **state)
{
    (void)state;
    static const int orders[][3] = {{0, 1, 2}, {0, 2, 1}, {2, 0, 1}};
    for (size_t i = 0; i < 8 * COUNT(orders); i++) {
        const int *world_of = orders[i / 8];
        vxs_geometry *g = VXS_GEOMETRY(.affine_space = VXS_SPACE_SCANNER);
        float values[64] = {0};
        for (int axis = 0; axis < 3; axis++) {
            const bool is_reversed = i >> axis & 1;
            g->affine[world_of[axis]][axis] = is_reversed ? -2 : 2;
            for (int voxel = 0; voxel < 64; voxel++) {
                const int step = voxel >> 2 * axis & 3;
                values[voxel] += (float)((is_reversed ? 3 - step : step) << 2 * world_of[axis]);
            }
        }
        vxs_volume *vol = volume_of(VXS_VOLUME_DESC(.nx = 4, .ny = 4, .nz = 4), values);
        take_picture(vol, VXS_PICTURE_DESC(.window = {0, 255}, .geometry = g), PNG_FORMAT_GRAY);
        expect_upright_cube();
        vxs_volume_destroy(vol);
    }
}

static void pictures_keep_proportions_and_fetch_three_planes(void **state)
{
    (void)state;
    static float values[64 * 32 * 48];
    values[32 + 64 * (16 + 32 * 24)] = 1;
    vxs_volume *vol = volume_of(VXS_VOLUME_DESC(.nx = 64, .ny = 32, .nz = 48), values);
    const uint64_t before = vxs_context_count(ctx, VXS_COUNT_DOWNLOADED_BYTES);
    take_picture(vol, VXS_PICTURE_DESC(.geometry = VXS_GEOMETRY(.spacing = {1, 4, 1})),
                 PNG_FORMAT_GRAY);
    assert_true(vxs_context_count(ctx, VXS_COUNT_DOWNLOADED_BYTES) - before < sizeof values / 4);
    assert_int_equal(image.width, 256 + 256 + 512 + 4 * GAP);
    assert_int_equal(image.height, 512 + 2 * GAP);
    assert_int_equal(*pixel(128, 256), 255);
    assert_int_equal(*pixel(127, 256), 0);
    assert_int_equal(*pixel(256, 256), BACKGROUND);
    assert_int_equal(*pixel(256 + GAP + 128, 256), 255);
    assert_int_equal(*pixel(512 + 2 * GAP + 256, 256), 255);
}

static void flat_volumes_get_one_panel_in_their_colours(void **state)
{
    (void)state;
    static const float values[16] = {10, 20, 30, 40};
    static const uint8_t colours[][3] = {{20, 10, 20}, {10, 20, 30}, {10, 20, 30}};
    for (uint32_t channels = 2; channels <= 4; channels++) {
        take_picture(volume_of(VXS_VOLUME_DESC(.nx = 2, .nz = 2, .channels = channels), values),
                     VXS_PICTURE_DESC(.window = {0, 255}), PNG_FORMAT_RGB);
        assert_int_equal(image.width, 512 + 2 * GAP);
        assert_memory_equal(pixel(0, 0), colours[channels - 2], 3);
    }
}

static void a_line_gets_a_graph(void **state)
{
    (void)state;
    take_picture(volume_of(VXS_VOLUME_DESC(.nx = 3), (float[]){0, 1, NAN}), NULL, PNG_FORMAT_GRAY);
    assert_int_equal(*pixel(100, 255), 255);
    assert_int_equal(*pixel(256, 128), 255);
    assert_int_equal(*pixel(400, 0), 255);
    for (size_t y = 0; y < 256; y++)
        assert_int_equal(*pixel(700, y), BACKGROUND);
}

static void expect_window(const float values[2500], float low, float high)
{
    vxs_picture *picture;
    assert_ok(
        vxs_picture_create(volume_of(VXS_VOLUME_DESC(.nx = 50, .ny = 50), values), NULL, &picture));
    const vxs_picture_info info = *vxs_picture_describe(picture);
    vxs_picture_destroy(picture);
    expect_near(info.window[0], low, 0);
    expect_near(info.window[1], high, 0);
}

static void the_window_ignores_outliers(void **state)
{
    (void)state;
    float values[2500] = {NAN, INFINITY};
    expect_window(values, 0, 1);
    values[2] = 1e9f;
    expect_window(values, 0, 1e9f);
    for (size_t i = 3; i < COUNT(values); i++)
        values[i] = (float)(5 + i % 10);
    expect_window(values, 5, 14);
}

static void checks_a_pictures_path(void **state)
{
    (void)state;
    assert_ok(vxs_picture_check("a.png"));
    const uint32_t size[3] = {4, 5, 6};
    assert_ok(vxs_picture_check_desc(NULL, size));
    assert_int_equal(vxs_picture_check_desc(VXS_PICTURE_DESC(.position = size), size),
                     VXS_ERR_INVALID);
    assert_int_equal(
        vxs_picture_check_desc(VXS_PICTURE_DESC(.kind = VXS_PICTURE_RAYCAST, .zoom = 101), size),
        VXS_ERR_INVALID);
    expect_failure(vxs_picture_check("a.jpg"), VXS_ERR_UNSUPPORTED, "a.jpg", ".png");
    expect_failure(vxs_picture_check("no/a.png"), VXS_ERR_IO, "no/a.png", "folder");
    assert_int_equal(count_files(), 0);
}

static void checks_labels_and_annotations(void **state)
{
    (void)state;
    vxs_volume *vol = volume_of(VXS_VOLUME_DESC(.nx = 4, .ny = 5), NULL);
    vxs_volume *wider = volume_of(VXS_VOLUME_DESC(.nx = 5, .ny = 5), NULL);
    vxs_volume *pairs = volume_of(VXS_VOLUME_DESC(.nx = 4, .ny = 5, .channels = 2), NULL);
    const struct {
        const vxs_picture_desc *desc;
        const char *reason;
    } cases[] = {
        {VXS_PICTURE_DESC(.labels = wider), "like:"},
        {VXS_PICTURE_DESC(.labels = pairs), "one channel"},
        {VXS_PICTURE_DESC(.labels = vol, .label_fill = 2), "from 0 to 1"},
        {VXS_PICTURE_DESC(.window_preset = VXS_WINDOW_STROKE + 1), "window_preset"},
        {VXS_PICTURE_DESC(.annotations = 4), "annotations"},
        {VXS_PICTURE_DESC(.annotations = VXS_ANNOTATE_SCALE_BAR,
                          .geometry = VXS_GEOMETRY(.spacing = {1, 1})),
         "unit of length"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        expect_failure(vxs_picture_save(vol, "a.png", cases[i].desc), VXS_ERR_INVALID, "a.png",
                       cases[i].reason);
    assert_int_equal(count_files(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(pictures_are_upright_however_the_voxels_lie),
        TEST(pictures_keep_proportions_and_fetch_three_planes),
        TEST(flat_volumes_get_one_panel_in_their_colours),
        TEST(a_line_gets_a_graph),
        TEST(the_window_ignores_outliers),
        TEST(checks_a_pictures_path),
        TEST(checks_labels_and_annotations),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
