// What a target does on either route.
#include <string.h>

#include "route.h"

static const char twice[] = "stencil twice(inout float4 u) { u = 2.0f * u; }";

static void assert_layout(const vxs_gl_target *target, uint32_t columns, uint32_t width,
                          uint32_t height)
{
    const vxs_gl_target_info *info = vxs_gl_target_describe(target);
    assert_int_equal(info->tile_columns, columns);
    assert_int_equal(info->width, width);
    assert_int_equal(info->height, height);
}

static void draw_every_slice(vxs_gl_target *target, uint32_t nz)
{
    glBindFramebuffer(GL_FRAMEBUFFER, vxs_gl_target_describe(target)->framebuffer);
    glReadBuffer(GL_NONE); // The framebuffer is the host's to change.
    for (uint32_t z = 0; z < nz; z++) {
        int32_t viewport[4];
        assert_ok(vxs_gl_target_viewport(target, z, viewport));
        draw_coordinates(viewport, z);
    }
}

static void assert_coordinates(vxs_volume *vol, float scale)
{
    const vxs_volume_info *v = vxs_volume_describe(vol);
    const float *value = read_all(vol);
    for (uint32_t i = 0; i < v->nx * v->ny * v->nz; i++) {
        const uint32_t x = i % v->nx, y = i / v->nx % v->ny, z = i / v->nx / v->ny;
        const float want[] = {(float)x, (float)y, (float)z, -0.5f};
        for (uint32_t channel = 0; channel < v->channels; channel++)
            assert_same(*value++, scale * want[channel]);
    }
}

// 7x5x5 in images of at most 21 texels: three columns, and an empty tile.
static vxs_volume *make_tiled_texture(vxs_kernel **doubling)
{
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_image = 21));
    skip_without_images(ctx);
    assert_ok(vxs_context_load_source(ctx, "test", twice));
    vxs_volume *vol;
    assert_ok(vxs_texture_create(ctx, 7, 5, 5, &vol));
    *doubling = make_kernel(ctx, "twice", vol);
    return vol;
}

static void kernels_see_what_was_drawn(void)
{
    vxs_kernel *doubling;
    vxs_volume *vol = make_tiled_texture(&doubling);
    for (profile kind = CORE; kind <= ES; kind++) {
        open_gl(kind);
        fill_with_ramp(vol);
        vxs_gl_target *target = make_target(vol);
        const vxs_volume_info *atlas = vxs_volume_describe(vol);
        assert_layout(target, atlas->tile_columns, atlas->image_width, atlas->image_height);
        draw_every_slice(target, 5);
        assert_ok(vxs_gl_target_to_volume(target));
        assert_ok(vxs_kernel_run(doubling, 1));
        assert_coordinates(vol, 2);
        vxs_gl_target_destroy(target);
    }
}

static void shaders_see_what_kernels_wrote(void)
{
    vxs_kernel *doubling;
    vxs_volume *vol = make_tiled_texture(&doubling);
    open_gl(CORE);
    vxs_gl_target *target = make_target(vol);
    vxs_gl_target *screen = make_target(
        make_volume(open_context(NULL), VXS_VOLUME_DESC(.nx = 21, .ny = 10, .channels = 4)));
    fill_with_ramp(vol);
    assert_ok(vxs_kernel_run(doubling, 3));
    assert_ok(vxs_gl_target_from_volume(target));

    float pixels[10][21][4];
    glBindFramebuffer(GL_FRAMEBUFFER, vxs_gl_target_describe(screen)->framebuffer);
    glViewport(0, 0, 21, 10);
    draw_texture(vxs_gl_target_describe(target)->texture);
    glReadPixels(0, 0, 21, 10, GL_RGBA, GL_FLOAT, pixels);
    for (int y = 0; y < 10; y++) {
        for (int x = 0; x < 21; x++) {
            const int z = y / 5 * 3 + x / 7, first = 4 * (x % 7 + 7 * (y % 5 + 5 * z));
            for (int channel = 0; channel < 4; channel++)
                assert_same(pixels[y][x][channel], z < 5 ? (float)(8 * (first + channel)) : 0);
        }
    }
    vxs_gl_target_destroy(screen);
    vxs_gl_target_destroy(target);
}

static void any_volume_can_be_drawn_into(void)
{
    skip_unless_full();
    vxs_context *ctx = open_context(NULL);
    open_gl(CORE);
    for (uint32_t i = 0; i < (has_images(ctx) ? 8 : 4); i++) {
        vxs_volume *vol = make_volume(
            ctx, VXS_VOLUME_DESC(.nx = 5, .ny = 3, .nz = 2, .channels = 1 + i % 4,
                                 .type = i % 3 ? VXS_FLOAT32 : VXS_FLOAT16,
                                 .storage = i < 4 ? VXS_STORAGE_BUFFER : VXS_STORAGE_IMAGE));
        vxs_gl_target *target = make_target(vol);
        assert_layout(target, 2, 10, 3);
        draw_every_slice(target, 2);
        assert_ok(vxs_gl_target_to_volume(target));
        assert_coordinates(vol, 1);
        vxs_gl_target_destroy(target);
    }
}

static void the_hosts_state_neither_matters_nor_changes(void)
{
    vxs_context *ctx = open_context(NULL);
    for (profile kind = CORE; kind <= ES; kind++) {
        open_gl(kind);
        set_awkward_state(kind);
        const snapshot before = take_snapshot(kind);
        for (uint32_t channels = 1; channels <= 4; channels++) {
            vxs_volume *vol =
                make_volume(ctx, VXS_VOLUME_DESC(.nx = 3, .ny = 4, .nz = 5, .channels = channels));
            if (channels == 4)
                glEnable(GL_RED); // An error that the host has yet to collect.
            vxs_gl_target *target = make_target(vol);
            make_round_trip(vol, target);
            vxs_gl_target_destroy(target);
            assert_int_equal(glGetError(), channels == 4 ? GL_INVALID_ENUM : GL_NO_ERROR);
            const snapshot after = take_snapshot(kind);
            assert_memory_equal(&after, &before, sizeof before);
        }
    }
}

static void special_values_keep_their_bits(void)
{
    static const uint32_t bits[] = {0x7fc00000, 0xff800000, 0x80000000, 0x00000001, 0x7f7fffff};
    float values[5];
    memcpy(values, bits, sizeof bits);
    open_gl(CORE);
    vxs_volume *vol = make_buffer(open_context(NULL), 5, 1, 1);
    assert_ok(vxs_volume_write(vol, NULL, values));
    vxs_gl_target *target = make_target(vol);
    fill_with_ramp(vol);
    assert_ok(vxs_gl_target_to_volume(target));
    assert_memory_equal(read_all(vol), bits, sizeof bits);
    vxs_gl_target_destroy(target);
}

static void tiles_stay_within_gls_limit(void)
{
    vxs_context *ctx = open_context(NULL);
    open_gl(CORE);
    GLint limit;
    glGetIntegerv(GL_MAX_TEXTURE_SIZE, &limit);
    const uint32_t side = (uint32_t)limit;

    // In the first case, a row of tiles is too large to copy at once.
    const uint32_t fitting[][5] = {{side / 4, 130, 4, 4, 1}, {side / 4, 2, 5, 3, 2}};
    for (size_t i = 0; i < 2; i++) {
        const uint32_t *row = fitting[i];
        vxs_volume *vol = make_buffer(ctx, row[0], row[1], row[2]);
        vxs_gl_target *target = make_target(vol);
        assert_layout(target, row[3], row[3] * row[0], row[4] * row[1]);
        make_round_trip(vol, target);
        vxs_gl_target_destroy(target);
    }
    const uint32_t too_large[][3] = {{side + 1, 1, 1}, {1, side + 1, 1}};
    for (size_t i = 0; i < 2; i++) {
        vxs_gl_target *target;
        vxs_volume *vol = make_buffer(ctx, too_large[i][0], too_large[i][1], too_large[i][2]);
        assert_refused(vxs_gl_target_create(vol, &target), VXS_ERR_TOO_LARGE, "largest target");
        assert_null(target);
    }
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

static void misuse_is_refused_and_leaves_the_volume(void)
{
    open_gl(CORE);
    vxs_volume *vol = make_buffer(open_context(NULL), 4, 3, 2);
    vxs_gl_target *target = make_target(vol), *other;
    const GLuint texture = vxs_gl_target_describe(target)->texture;
    fill_with_ramp(vol);
    int32_t viewport[4];
    assert_refused(vxs_gl_target_viewport(target, 2, viewport), VXS_ERR_INVALID, "no slice 2");
    assert_refused(vxs_gl_target_create(NULL, &other), VXS_ERR_INVALID, "needs vol");
    assert_refused(vxs_gl_target_to_volume(NULL), VXS_ERR_INVALID, "needs a target");
    vxs_volume *array = make_volume(vxs_volume_context(vol),
                                    VXS_VOLUME_DESC(.nx = 4, .channels = 19, .is_array = 1));
    assert_refused(vxs_gl_target_create(array, &other), VXS_ERR_UNSUPPORTED, "an array volume");
    vxs_volume *labels =
        make_volume(vxs_volume_context(vol), VXS_VOLUME_DESC(.nx = 4, .type = VXS_INT32));
    other = make_target(labels);
    assert_refused(vxs_gl_target_to_volume(other), VXS_ERR_UNSUPPORTED, "every value of int32");
    vxs_gl_target_destroy(other);

    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_R32F, 2, 2, 0, GL_RED, GL_FLOAT, NULL);
    assert_refused(vxs_gl_target_to_volume(target), VXS_ERR_INVALID, "another size");
    glDeleteTextures(1, &texture);
    assert_refused(vxs_gl_target_to_volume(target), VXS_ERR_INVALID, "was deleted");
    assert_int_equal(glGetError(), GL_NO_ERROR);

    close_gl();
    assert_refused(vxs_gl_target_to_volume(target), VXS_ERR_INVALID, "no OpenGL context");
    assert_refused(vxs_gl_target_create(vol, &other), VXS_ERR_INVALID, "no OpenGL context");

    open_gl(CORE);
    set_awkward_state(CORE); // Its objects reuse the OpenGL names of the target's objects.
    assert_refused(vxs_gl_target_to_volume(target), VXS_ERR_INVALID, "made in another");
    vxs_gl_target_destroy(target);
    assert_true(glIsTexture(texture));
    assert_int_equal(glGetError(), GL_NO_ERROR);
    assert_ramp(vol, 1, 0);
}

// Each context numbers its objects alike, as in a program with two windows.
static void a_target_is_not_taken_for_another_contexts(void)
{
    vxs_context *ctx = open_context(NULL);
    vxs_volume *vol = make_buffer(ctx, 4, 3, 2);
    open_gl(CORE);
    vxs_gl_target *old = make_target(vol);
    open_gl(CORE);
    vxs_gl_target *target = make_target(vol);
    fill_with_ramp(vol);
    assert_refused(vxs_gl_target_to_volume(old), VXS_ERR_INVALID, "made in another");
    assert_ramp(vol, 1, 0);
    vxs_gl_target_destroy(old);
    make_round_trip(vol, target);
    vxs_gl_target_destroy(target);
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

static void destroying_deletes_the_objects_even_while_bound(void)
{
    open_gl(CORE);
    vxs_gl_target *target = make_target(make_buffer(open_context(NULL), 4, 3, 2));
    const vxs_gl_target_info info = *vxs_gl_target_describe(target);
    glBindTexture(GL_TEXTURE_2D, info.texture);
    glBindFramebuffer(GL_FRAMEBUFFER, info.framebuffer);
    vxs_gl_target_destroy(target);
    vxs_gl_target_destroy(NULL);
    assert_false(glIsTexture(info.texture));
    assert_false(glIsFramebuffer(info.framebuffer));
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

typedef struct routed_test {
    void (*take_route)(void), (*run)(void);
} routed_test;

static void run_on_route(void **state)
{
    const routed_test *test = *state;
    test->take_route();
    test->run();
}

#define ON_ROUTE(route, test)                                                                      \
    {                                                                                              \
#test "_by_" #route, run_on_route, enter_folder, clean_up, &(routed_test)                  \
        {                                                                                          \
            take_##route, test                                                                     \
        }                                                                                          \
    }
#define ON_BOTH_ROUTES(test) ON_ROUTE(host_route, test), ON_ROUTE(shared_route, test)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_ROUTES(kernels_see_what_was_drawn),
        ON_BOTH_ROUTES(shaders_see_what_kernels_wrote),
        ON_BOTH_ROUTES(any_volume_can_be_drawn_into),
        ON_BOTH_ROUTES(the_hosts_state_neither_matters_nor_changes),
        ON_BOTH_ROUTES(special_values_keep_their_bits),
        ON_BOTH_ROUTES(tiles_stay_within_gls_limit),
        ON_BOTH_ROUTES(misuse_is_refused_and_leaves_the_volume),
        ON_BOTH_ROUTES(a_target_is_not_taken_for_another_contexts),
        ON_BOTH_ROUTES(destroying_deletes_the_objects_even_while_bound),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    close_gl();
    return failures;
}
