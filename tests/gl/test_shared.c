// What only the shared route does. test_gl.c has what both routes do.
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <voxslab/external.h>
#include <voxslab/opencl.h>

#include "importer.h"
#include "route.h"

enum { NX = 7, NY = 4, NZ = 5, MOST_PIXELS = NX * NY * 2 * NZ };

static void assert_host_route(const vxs_gl_target *target, const char *reason)
{
    assert_int_equal(vxs_gl_target_describe(target)->route, VXS_GL_ROUTE_HOST);
    assert_contains(vxs_gl_target_describe(target)->host_reason, reason);
}

static void assert_falls_back(vxs_volume *vol, const char *reason)
{
    vxs_gl_target *target;
    const uint64_t bytes = vxs_context_count(vxs_volume_context(vol), VXS_COUNT_DEVICE_BYTES);
    assert_ok(vxs_gl_target_create(vol, &target));
    assert_int_equal(vxs_context_count(vxs_volume_context(vol), VXS_COUNT_DEVICE_BYTES), bytes);
    make_round_trip(vol, target);
    assert_host_route(target, reason);
    vxs_gl_target_destroy(target);
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

// Bits
// ---------------------------------------------------------------------------------------------

static uint32_t next_random(void)
{
    static uint64_t state = 1;
    return (uint32_t)((state = state * 6364136223846793005U + 1442695040888963407U) >> 32);
}

// Mixes random bits with special floats: NaNs, infinities, denormals, ties and the ends of ranges.
// Some words are special too when they are read as two float16, or in pairs as a float64.
static void fill_awkwardly(uint32_t *words, size_t count)
{
    static const uint32_t special[] = {
        0x7fc00000, 0xffc12345, 0x7f800001, 0xffa54321, 0x7f800000, 0xff800000, 0x80000000,
        0x00000001, 0x807fffff, 0x7f7fffff, 0x3f000000, 0x3f000001, 0x477ff000, 0x477fefff,
        0x33000000, 0x33000001, 0x387fc000, 0x7c01fe55, 0x7c00fc00, 0x800103ff, 0x7ff00001,
        0xfffabcde, 0x37f12345, 0x36a00000, 0x47effff0, 0x01000001, 0x4f000000, 0xdf000000,
    };
    for (size_t i = 0; i < count; i++) {
        const float tie = (float)((int32_t)next_random() >> (i % 2 ? 22 : 13)) / 2;
        words[i] = i % 3 ? next_random() : special[next_random() % (sizeof special / 4)];
        if (i % 3 == 1)
            memcpy(&words[i], &tie, sizeof tie);
    }
}

static void assert_same_pixels(vxs_gl_target *const targets[2])
{
    uint32_t pixels[2][MOST_PIXELS][4] = {0};
    for (int i = 0; i < 2; i++) {
        const vxs_gl_target_info *info = vxs_gl_target_describe(targets[i]);
        glBindFramebuffer(GL_FRAMEBUFFER, info->framebuffer);
        glReadPixels(0, 0, (GLsizei)info->width, (GLsizei)info->height, GL_RGBA, GL_FLOAT,
                     pixels[i]);
    }
    assert_memory_equal(pixels[0], pixels[1], sizeof *pixels);
}

// Requires the same bits from `shared` and from a target on the host route. Destroys the arguments.
static void compare_routes(vxs_volume *vol, vxs_gl_target *shared)
{
    uint32_t raw[3][MOST_PIXELS * 4] = {0}, drawn[MOST_PIXELS * 4];
    const vxs_volume_info *v = vxs_volume_describe(vol);
    vxs_gl_target *targets[2] = {shared};
    assert_ok(vxs_gl_target_create_with(vol, VXS_GL_TARGET_DESC(.force_host = 1), &targets[1]));
    assert_host_route(targets[1], "force_host");
    fill_awkwardly(raw[2], sizeof raw[2] / 4);
    fill_awkwardly(drawn, sizeof drawn / 4);
    for (size_t i = 0; v->type == VXS_BOOL && i < sizeof raw[2] / 4; i++)
        raw[2][i] &= 0x01010101;

    for (int i = 0; i < 2; i++) {
        const vxs_gl_target_info *info = vxs_gl_target_describe(targets[i]);
        glBindTexture(GL_TEXTURE_2D, info->texture);
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, (GLsizei)info->width, (GLsizei)info->height,
                        (GLenum[]){GL_RED, GL_RG, GL_RGBA, GL_RGBA}[v->channels - 1], GL_FLOAT,
                        drawn);
        if (vxs_gl_target_to_volume(targets[i]) == VXS_OK)
            assert_ok(vxs_volume_read_array(
                vol, NULL, VXS_ARRAY_DESC(.data = raw[i], .bytes = sizeof *raw, .type = v->type)));
        else
            assert_message("would round every value");
        assert_ok(vxs_volume_write_array(
            vol, NULL, VXS_ARRAY_DESC(.data = raw[2], .bytes = sizeof *raw, .type = v->type)));
        assert_ok(vxs_gl_target_from_volume(targets[i]));
    }
    assert_memory_equal(raw[0], raw[1], sizeof *raw);
    assert_same_pixels(targets); // Including what was drawn into empty tiles.
    assert_int_equal(vxs_gl_target_describe(targets[0])->route, VXS_GL_ROUTE_SHARED);
    assert_int_equal(glGetError(), GL_NO_ERROR);
    vxs_gl_target_destroy(targets[0]);
    vxs_gl_target_destroy(targets[1]);
    vxs_volume_destroy(vol);
}

static void every_volume_gets_the_hosts_bits(void **state)
{
    (void)state;
    // Each case compiles a program, so a CPU tries only the first few types, in one storage each.
    static const uint32_t types[] = {VXS_FLOAT16, VXS_FLOAT32, VXS_FLOAT64, VXS_INT64,
                                     VXS_INT16,   VXS_BOOL,    VXS_UINT8,   VXS_INT8,
                                     VXS_UINT16,  VXS_UINT32,  VXS_INT32,   VXS_UINT64};
    take_shared_route();
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_image = 3 * NX, .fast_math = 1));
    const bool takes_all = vxs_context_device(ctx)->type == VXS_DEVICE_GPU;
    for (uint32_t t = 0; t < (takes_all ? sizeof types / sizeof *types : 5); t++)
        for (uint32_t i = 0; i < 8; i++) {
            const bool is_image = i / 4;
            if ((!takes_all && is_image != t % 2) || (is_image && !has_images(ctx)) ||
                (types[t] == VXS_FLOAT64 && !vxs_context_device(ctx)->has_float64))
                continue;
            vxs_volume *vol = make_volume(
                ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ, .channels = 1 + i % 4,
                                     .type = types[t],
                                     .storage = is_image ? VXS_STORAGE_IMAGE : VXS_STORAGE_BUFFER));
            compare_routes(vol, make_target(vol));
        }
}

static bool runs_shader(vxs_gl_target *target)
{
    GLuint query, invocations;
    glGenQueries(1, &query);
    glBeginQuery(GL_COMPUTE_SHADER_INVOCATIONS, query);
    assert_ok(vxs_gl_target_to_volume(target));
    glEndQuery(GL_COMPUTE_SHADER_INVOCATIONS);
    glGetQueryObjectuiv(query, GL_QUERY_RESULT, &invocations);
    return invocations > 0;
}

static void shaders_and_pixel_transfers_give_the_hosts_bits(void **state)
{
    (void)state;
    take_shared_route();
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_image = 3 * NX));
    skip_without_images(ctx);
    for (profile kind = CORE; kind <= ES; kind++) {
        open_gl(kind);
        const bool counts =
            kind != ES && epoxy_has_gl_extension("GL_ARB_pipeline_statistics_query");
        for (uint32_t i = 0; i < 8; i++) {
            vxs_volume *vol = make_volume(ctx, VXS_VOLUME_DESC(.nx = NX, .ny = NY, .nz = NZ,
                                                               .channels = 1 + i % 4,
                                                               .storage = VXS_STORAGE_IMAGE));
            vxs_gl_target *target = make_target(vol);
            const bool allows_shaders = i / 4;
            glBindTexture(GL_TEXTURE_2D, vxs_gl_target_describe(target)->texture);
            if (!allows_shaders)
                glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_NEAREST);
            if (counts)
                assert_int_equal(runs_shader(target), allows_shaders);
            compare_routes(vol, target);
        }
    }
}

// The host's state
// ---------------------------------------------------------------------------------

static GLuint link_vertex_shader(const char *text, bool is_captured)
{
    const GLuint program = glCreateProgram(), shader = glCreateShader(GL_VERTEX_SHADER);
    glShaderSource(shader, 1, &text, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);
    if (is_captured)
        glTransformFeedbackVaryings(program, 1, (const char *[]){"gl_Position"},
                                    GL_INTERLEAVED_ATTRIBS);
    glLinkProgram(program);
    glUseProgram(program);
    assert_int_equal(glGetError(), GL_NO_ERROR);
    return program;
}

// A new target each time, so that a copy that is left out finds no values from the last.
static void copy_undisturbed(vxs_context *ctx)
{
    const snapshot before = take_snapshot(CORE);
    vxs_volume *vol = make_buffer(ctx, NX, NY, NZ);
    vxs_gl_target *target = make_target(vol);
    glBindTexture(GL_TEXTURE_2D, vxs_gl_target_describe(target)->texture);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RED, GL_FLOAT, &(float){7});
    glBindTexture(GL_TEXTURE_2D, 0);
    assert_ok(vxs_gl_target_to_volume(target));
    assert_same(voxel(vol, 0, 0, 0), 7);
    make_round_trip(vol, target);
    vxs_gl_target_destroy(target);
    const snapshot after = take_snapshot(CORE);
    assert_memory_equal(&after, &before, sizeof before);
}

static void copies_work_where_no_shader_can_run(void **state)
{
    (void)state;
    take_shared_route();
    vxs_context *ctx = open_context(NULL);
    GLuint query, buffer;
    glGenQueries(1, &query);
    glBeginQuery(GL_SAMPLES_PASSED, query);
    glEndQuery(GL_SAMPLES_PASSED);
    glBeginConditionalRender(query, GL_QUERY_WAIT);
    copy_undisturbed(ctx);
    glEndConditionalRender();

    const GLuint program =
        link_vertex_shader("#version 330\nvoid main() { gl_Position = vec4(1); }", true);
    glGenBuffers(1, &buffer);
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffer);
    glBufferData(GL_TRANSFORM_FEEDBACK_BUFFER, 16, NULL, GL_STATIC_DRAW);
    glBeginTransformFeedback(GL_POINTS);
    copy_undisturbed(ctx);
    glEndTransformFeedback();

    glDeleteProgram(program);
    copy_undisturbed(ctx);
    assert_true(glIsProgram(program));

    link_vertex_shader("#version 400\nsubroutine float kind(); subroutine uniform kind chosen;"
                       "subroutine(kind) float a() { return 1.; }"
                       "subroutine(kind) float b() { return 2.; }"
                       "void main() { gl_Position = vec4(chosen()); }",
                       false);
    for (GLuint index = 0, found; index < 2; index++) {
        glUniformSubroutinesuiv(GL_VERTEX_SHADER, 1, &index);
        copy_undisturbed(ctx);
        glGetUniformSubroutineuiv(GL_VERTEX_SHADER, 0, &found);
        assert_int_equal(found, index);
    }
}

// Memory
// -------------------------------------------------------------------------------------------

static int count_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    assert_non_null(folder);
    int count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void the_buffer_is_counted_and_given_back(void **state)
{
    (void)state;
    take_shared_route();
    vxs_context *ctx;
    assert_ok(vxs_context_create(NULL, &ctx));
    vxs_volume *vol = make_buffer(ctx, 64, 32, 4);
    vxs_gl_target_destroy(make_target(vol)); // Drivers keep open what the first target needs.
    glFinish();
    const uint64_t bytes = vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES);
    const int descriptors = count_descriptors();

    vxs_gl_target *target = make_target(vol);
    assert_in_range(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), 2 * bytes, 4 * bytes);
    assert_ok(vxs_gl_target_to_volume(target));
    assert_int_equal(bytes_on_the_bus(ctx), 0);
    vxs_gl_target_destroy(target);
    glFinish();
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_DEVICE_BYTES), bytes);
    assert_int_equal(count_descriptors(), descriptors);

    target = make_target(vol);
    vxs_context_destroy(ctx);
    vxs_gl_target_destroy(target);
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

static void the_host_copy_keeps_in_step(void **state)
{
    (void)state;
    take_shared_route();
    vxs_volume *vol = make_buffer(open_context(NULL), NX, NY, NZ);
    vxs_gl_target *target = make_target(vol);
    float *data;
    assert_ok(vxs_volume_data(vol, &data));
    assert_ok(vxs_volume_set(vol, 1, 0, 0, 0, 5));
    assert_ok(vxs_gl_target_from_volume(target));
    assert_ok(vxs_volume_set(vol, 1, 0, 0, 0, 6));
    assert_ok(vxs_gl_target_to_volume(target));
    assert_same(voxel(vol, 1, 0, 0), 5);
    assert_ok(vxs_volume_data(vol, &data));
    assert_same(data[1], 5);
    vxs_gl_target_destroy(target);
}

// Falling back
// -------------------------------------------------------------------------------------

static void volumes_without_room_go_through_the_host(void **state)
{
    (void)state;
    enum { BYTES = 64 * 64 * 32 * 4 };
    take_shared_route();
    assert_falls_back(
        make_buffer(open_context(VXS_CONTEXT_DESC(.max_alloc = BYTES / 2)), 64, 64, 32), "split");
    assert_falls_back(
        make_buffer(open_context(VXS_CONTEXT_DESC(.max_memory = BYTES / 2)), 64, 64, 32),
        "streamed");
    // The volume, its second copy and the texture fit, but no buffer beside them.
    assert_falls_back(
        make_buffer(open_context(VXS_CONTEXT_DESC(.max_memory = 7 * BYTES / 2)), 64, 64, 32),
        "no room");
    // Another volume needs its second copy too.
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_memory = 7 * BYTES));
    make_buffer(ctx, 64, 64, 64);
    assert_falls_back(make_buffer(ctx, 64, 64, 32), "no room");

    // A volume that must stay whole evicts the target's volume, until that is needed whole again.
    ctx = open_context(VXS_CONTEXT_DESC(.max_memory = 9 * BYTES / 2));
    skip_without_images(ctx);
    vxs_volume *vol = make_buffer(ctx, 64, 64, 32);
    vxs_gl_target *target = make_target(vol);
    vxs_volume *strip = make_volume(
        ctx, VXS_VOLUME_DESC(.nx = 64, .ny = 64, .nz = 96, .storage = VXS_STORAGE_STRIP));
    make_round_trip(vol, target);
    assert_host_route(target, "streamed");
    vxs_volume_destroy(strip);
    assert_ok(vxs_opencl_begin_access(vol, NULL, NULL));
    assert_ok(vxs_opencl_end_access(vol, VXS_ACCESS_READ, NULL));
    make_round_trip(vol, target);
    assert_int_equal(vxs_gl_target_describe(target)->route, VXS_GL_ROUTE_SHARED);
    assert_string_equal(vxs_gl_target_describe(target)->host_reason, "");
    vxs_gl_target_destroy(target);
}

static void take_imitated_route(void)
{
    take_shared_route();
    if (!importer.is_on)
        skip_because("it needs the imitation of an importing driver");
}

static void the_target_says_what_is_in_the_way(void **state)
{
    (void)state;
    take_imitated_route();
    vxs_volume *vol = make_buffer(open_context(NULL), NX, NY, NZ);
    vxs_gl_target_destroy(make_target(vol));
    const int descriptors = count_descriptors();
    importer.refuses = true;
    assert_falls_back(vol, "importing memory: CL_OUT_OF_RESOURCES");
    assert_int_equal(count_descriptors(), descriptors);
    set_variable("VOXSLAB_GL_FORCE_HOST", "1");
    assert_falls_back(vol, "VOXSLAB_GL_FORCE_HOST");
    set_variable("VOXSLAB_GL_FORCE_HOST", "0");
    importer.uuid[0] ^= 1;
    assert_falls_back(make_buffer(open_context(NULL), NX, NY, NZ), "another device");
    importer.is_on = false;
    assert_falls_back(make_buffer(open_context(NULL), NX, NY, NZ), "lacks cl_khr_external_memory");
}

// The second half of the next test, in a process that has not started Vulkan yet.
static void vulkan_is_missed(void **state)
{
    (void)state;
    take_shared_route();
    set_variable("VK_DRIVER_FILES", "/none.json");
    set_variable("VK_ICD_FILENAMES", "/none.json");
    assert_falls_back(make_buffer(open_context(NULL), NX, NY, NZ), getenv("MISSED"));
}

static void vulkan_may_be_missing(void **state)
{
    (void)state;
    take_shared_route();
    const char *const self[] = {"/proc/self/exe", "missed", NULL};
    set_variable("MISSED", "it has no driver");
    assert_int_equal(wait_for(start_program(self, "out", "out")), 0);

    char path[4096];
    const char *others = getenv("LD_LIBRARY_PATH");
    write_file("libvulkan.so.1", "");
    (void)snprintf(path, sizeof path, "%s:%s", temp_path("."), others ? others : "");
    set_variable("LD_LIBRARY_PATH", path);
    set_variable("MISSED", "Vulkan's loader cannot be opened");
    assert_int_equal(wait_for(start_program(self, "out", "out")), 0);
}

// External memory without OpenGL
// ---------------------------------------------------------------------

static void external_memory_holds_dense_floats(void **state)
{
    (void)state;
    static const float values[] = {-0.5f, 1.5f, 2.5f, 1e30f, -1e30f, 3};
    static const float rounded[] = {0, 2, 2, 0x1p63f, -0x1p63f, 3};
    take_imitated_route();
    vxs_context *ctx = open_context(NULL);
    skip_without_images(ctx);
    vxs_volume *vol =
        make_volume(ctx, VXS_VOLUME_DESC(.nx = 1, .nz = 3, .channels = 2, .type = VXS_INT64,
                                         .storage = VXS_STORAGE_IMAGE));
    void *data;
    vxs_external *memory, *other;
    assert_ok(vxs_external_import_fd(ctx, make_importable(48, &data), 48, &memory));
    memcpy(data, values, sizeof values);
    assert_ok(vxs_volume_write_external(vol, NULL, memory));
    assert_memory_equal(read_all(vol), rounded, sizeof rounded);
    assert_ok(vxs_volume_read_external(vol, VXS_PIXELS_DESC(.components = 4), memory));
    assert_memory_equal(data, ((float[]){0, 2, 0, 1, 2, 0x1p63f, 0, 1, -0x1p63f, 3, 0, 1}), 48);

    assert_refused(
        vxs_volume_read_external(vol, VXS_PIXELS_DESC(.tile_columns = 2, .components = 4), memory),
        VXS_ERR_INVALID, "take 64 bytes, and the external memory has 48");
    assert_refused(vxs_volume_read_external(vol, VXS_PIXELS_DESC(.components = 1), memory),
                   VXS_ERR_INVALID, "must be 2 to 4");
    assert_refused(vxs_volume_write_external(vol, NULL, NULL), VXS_ERR_INVALID, "needs vol");
    assert_refused(vxs_volume_read_external(make_buffer(open_context(NULL), 1, 1, 1), NULL, memory),
                   VXS_ERR_INVALID, "another context");
    vol = make_volume(ctx, VXS_VOLUME_DESC(.nx = 1, .channels = 2, .is_array = 1));
    assert_refused(vxs_volume_read_external(vol, NULL, memory), VXS_ERR_UNSUPPORTED, "array");
    vxs_external_destroy(memory);
    vxs_external_destroy(NULL);

    const int fd = make_importable(48, &data);
    assert_refused(vxs_external_import_fd(ctx, -1, 48, &other), VXS_ERR_INVALID, "needs ctx, fd");
    assert_refused(vxs_external_import_fd(ctx, fd, UINT64_MAX, &other), VXS_ERR_TOO_LARGE,
                   "one allocation");
    importer.is_on = false;
    assert_refused(vxs_external_import_fd(open_context(NULL), fd, 48, &other), VXS_ERR_UNSUPPORTED,
                   "lacks cl_khr_external_memory_opaque_fd");
    assert_null(other);
    assert_int_equal(close(fd), 0);
}

int main(int argc, char **argv)
{
    (void)argv;
    const struct CMUnitTest second_half[] = {TEST(vulkan_is_missed)};
    const struct CMUnitTest tests[] = {
        TEST(every_volume_gets_the_hosts_bits),
        TEST(shaders_and_pixel_transfers_give_the_hosts_bits),
        TEST(copies_work_where_no_shader_can_run),
        TEST(the_buffer_is_counted_and_given_back),
        TEST(the_host_copy_keeps_in_step),
        TEST(volumes_without_room_go_through_the_host),
        TEST(the_target_says_what_is_in_the_way),
        TEST(vulkan_may_be_missing),
        TEST(external_memory_holds_dense_floats),
    };
    const int failures = argc > 1 ? cmocka_run_group_tests(second_half, NULL, NULL)
                                  : cmocka_run_group_tests(tests, NULL, NULL);
    close_gl();
    return failures;
}
