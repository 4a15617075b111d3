// Changing the code of a running context.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../common/device.h"

#define ADDS(amount) "stencil f(inout float u) { u += " #amount "; }"

static size_t reload(vxs_context *ctx)
{
    size_t changed = 99;
    assert_ok(vxs_context_reload(ctx, &changed));
    return changed;
}

static float after_a_step(vxs_kernel *kernel, vxs_volume *u)
{
    assert_ok(vxs_kernel_run(kernel, 1));
    return voxel(u, 0, 0, 0);
}

static void keep_warning(void *text, uint32_t level, const char *message)
{
    if (level == VXS_LOG_WARNING)
        snprintf(text, 256, "%s", message);
}

static void volumes_step_options_and_arguments_survive(void **state)
{
    (void)state;
    const char *path = write_file("a.cl", "stencil f(inout float u, constant float *t, "
                                          "float set = 1, float left = 2) { u += t[1]; }");
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.kernel_path = path));
    vxs_volume *u = make_buffer(ctx, 8, 4, 2);
    vxs_kernel *kernel = make_kernel(ctx, "f", u);
    fill_with_ramp(u);
    assert_ok(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.schedule = VXS_SCHEDULE_DIRECT)));
    assert_ok(vxs_kernel_set_floats(kernel, "t", (float[]){0, 1}, 2));
    assert_ok(vxs_kernel_set_float(kernel, "set", 10));
    assert_ok(vxs_kernel_run(kernel, 3));

    write_file("a.cl", "stencil f(float left = 200, float set = 5, float added = 4000, "
                       "constant float *t, inout float u)\n"
                       "{ u += t[1] + set + left + added + 10000 * vxs_step; }");
    assert_int_equal(reload(ctx), 1);
    assert_string_equal(vxs_kernel_param(kernel, 0)->name, "left");
    assert_ok(vxs_kernel_run(kernel, 1));
    assert_ramp(u, 1, 3 + 34211);
    assert_int_equal(vxs_kernel_stage(kernel, 0)->schedule, VXS_SCHEDULE_DIRECT);
}

static void arguments_that_no_longer_fit_are_unset(void **state)
{
    (void)state;
    skip_unless_full();
    static char warning[256];
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.log = keep_warning, .log_user = warning));
    assert_ok(vxs_context_load_source(ctx, "a", "stencil f(out float u, float n) { u = n; }"));
    vxs_volume *u = make_buffer(ctx, 8, 1, 1);
    vxs_kernel *kernel = make_kernel(ctx, "f", u);
    assert_ok(vxs_kernel_set_float(kernel, "n", 2));

    assert_ok(vxs_context_load_source(ctx, "a", "stencil f(out float u, int n = 6) { u = n; }"));
    assert_string_equal(warning,
                        "'n' of 'f' was a float and is now an int, so it is no longer set");
    assert_same(after_a_step(kernel, u), 6);
    assert_ok(vxs_context_load_source(ctx, "a", "stencil f(out float2 u) { u = 1; }"));
    assert_refused(vxs_kernel_run(kernel, 1), VXS_ERR_INVALID, "'u' of 'f' is not set");
}

static void a_default_or_a_repeat_alone_is_a_change(void **state)
{
    (void)state;
    vxs_context *ctx =
        open_with_source("repeat(1) stencil f(inout float u, int n = 1) { u += n; }");
    vxs_volume *u = make_buffer(ctx, 8, 1, 1);
    vxs_kernel *kernel = make_kernel(ctx, "f", u);
    assert_ok(vxs_context_load_source(ctx, "test",
                                      "repeat(1) stencil f(inout float u, int n = 2) { u += n; }"));
    assert_same(after_a_step(kernel, u), 2);
    assert_ok(vxs_context_load_source(ctx, "test",
                                      "repeat(3) stencil f(inout float u, int n = 2) { u += n; }"));
    assert_same(after_a_step(kernel, u), 8);
}

static void the_same_file_again_compiles_nothing(void **state)
{
    (void)state;
    char paths[2048];
    snprintf(paths, sizeof paths, IS_WINDOWS ? "%s;%s;%s" : "%s:%s:%s",
             write_file("k/a.cl", ADDS(1)), temp_path("k"), temp_path("k/../k/a.cl"));
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.kernel_path = paths, .cache_dir = "off"));
    assert_null(vxs_context_function(ctx, 1));
    vxs_volume *u = make_buffer(ctx, 8, 1, 1);
    vxs_kernel *kernel = make_kernel(ctx, "f", u);
    assert_same(after_a_step(kernel, u), 1);
    write_file("k/a.cl", ADDS(1) " // A comment.");
    assert_int_equal(reload(ctx), 0);
    assert_ok(vxs_context_reload(ctx, NULL));
    assert_same(after_a_step(kernel, u), 2);
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_COMPILATIONS), 2);

    assert_ok(vxs_context_load(ctx, write_file("k/a.cl", ADDS(10))));
    assert_same(after_a_step(kernel, u), 12);
    assert_refused(vxs_context_load(ctx, write_file("other/a.cl", ADDS(1))), VXS_ERR_INVALID,
                   "rename one");
    assert_refused(vxs_context_reload(NULL, NULL), VXS_ERR_INVALID, "needs a context");
}

// If the files were reloaded one at a time, they would disagree about the default of `n`.
static void a_shared_include_changes_its_files_together(void **state)
{
    (void)state;
    skip_unless_full();
    write_file("n.h", "#define N 1");
    const char *path =
        write_file("a.cl", "#include \"n.h\"\nstencil f(inout float u, int n = N) { u += n; }");
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.kernel_path = path));
    assert_ok(vxs_context_load_source(
        ctx, temp_path("string"),
        "#include \"n.h\"\nstencil g(inout float u, int n = N) { u *= n; }"));
    vxs_volume *u = make_buffer(ctx, 8, 1, 1);
    vxs_kernel *kernel = make_kernel(ctx, "f,g", u);
    write_file("n.h", "#define N 3");
    assert_int_equal(reload(ctx), 2);
    assert_same(after_a_step(kernel, u), 9);
}

static void a_faulty_or_missing_file_keeps_its_old_code(void **state)
{
    (void)state;
    const char *path = write_file("k/a.cl", ADDS(1));
    write_file("k/b.cl", ADDS(10));
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.kernel_path = temp_path("k")));
    vxs_volume *u = make_buffer(ctx, 8, 1, 1);
    vxs_kernel *kernel = make_kernel(ctx, "a:f,b:f", u);

    write_file("k/a.cl", "\n" ADDS(typo));
    write_file("k/b.cl", ADDS(100));
    assert_refused(vxs_context_load(ctx, temp_path("k")), VXS_ERR_COMPILE, "a.cl:2");
    assert_same(after_a_step(kernel, u), 11);
    size_t changed;
    assert_refused(vxs_context_reload(ctx, &changed), VXS_ERR_COMPILE, "a.cl:2");
    assert_message("'a' keeps its old code");
    assert_int_equal(changed, 1);
    assert_same(after_a_step(kernel, u), 112);

    const uint64_t compiled = vxs_context_count(ctx, VXS_COUNT_COMPILATIONS);
    assert_refused(vxs_context_reload(ctx, NULL), VXS_ERR_COMPILE, "a.cl:2");
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_COMPILATIONS), compiled);
    write_file("k/a.cl", "\n\n" ADDS(typo));
    assert_refused(vxs_context_reload(ctx, NULL), VXS_ERR_COMPILE, "a.cl:3");

    assert_int_equal(remove(path), 0);
    assert_refused(vxs_context_reload(ctx, &changed), VXS_ERR_NOT_FOUND, path);
    assert_int_equal(changed, 0);
    assert_same(after_a_step(kernel, u), 213);
    write_file("k/a.cl", ADDS(10));
    assert_int_equal(reload(ctx), 1);
    assert_same(after_a_step(kernel, u), 323);
}

static void code_that_does_not_serve_a_kernel_is_refused(void **state)
{
    (void)state;
    skip_unless_full();
    const char *path = write_file("k/a.cl", ADDS(1) "stencil g(inout float u) { u *= 2; }");
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.kernel_path = path));
    vxs_volume *u = make_buffer(ctx, 8, 1, 1);
    vxs_kernel *both = make_kernel(ctx, "f,g", u), *one = make_kernel(ctx, "f", u);

    write_file("k/a.cl", ADDS(1) "stencil g(inout float2 u) { u *= 2; }");
    assert_refused(vxs_context_reload(ctx, NULL), VXS_ERR_INVALID, "shared names must agree");
    write_file("k/a.cl", ADDS(10));
    write_file("k/new.cl", "");
    assert_refused(vxs_context_load(ctx, temp_path("k")), VXS_ERR_NOT_FOUND,
                   "does not serve kernel 'f,g'");
    assert_string_equal(vxs_context_function(ctx, 1)->name, "g");
    assert_same(after_a_step(one, u), 1);
    assert_same(after_a_step(both, u), 4);

    vxs_kernel_destroy(both);
    assert_int_equal(reload(ctx), 1);
    assert_same(after_a_step(one, u), 14);
}

static void a_name_stays_with_its_file_while_it_can(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_source(ADDS(1));
    vxs_volume *u = make_buffer(ctx, 8, 1, 1);
    vxs_kernel *kernel = make_kernel(ctx, "f", u);
    assert_ok(vxs_context_load_source(ctx, "later", ADDS(100)));
    assert_ok(vxs_context_load_source(ctx, "test", ADDS(10)));
    assert_same(after_a_step(kernel, u), 10);
    assert_ok(vxs_context_load_source(ctx, "test", ""));
    assert_same(after_a_step(kernel, u), 110);
}

static void work_in_flight_finishes_with_the_old_code(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.cache_dir = temp_path("cache")));
    static const char plain[] =
        "kernel void f(global float *u) { if (all(vxs_pos == 0)) u[0] *= 2; }";
    assert_ok(vxs_context_load_source(ctx, "a", plain)); // So that loading it again is instant.
    assert_ok(vxs_context_load_source(ctx, "a", ADDS(1)));
    vxs_volume *u = make_buffer(ctx, 64, 64, 16);
    vxs_kernel *kernel = make_kernel(ctx, "f", u);
    assert_ok(vxs_kernel_run(kernel, 25));
    assert_ok(vxs_context_load_source(ctx, "a", plain));
    assert_same(after_a_step(kernel, u), 50);
    assert_same(voxel(u, 63, 63, 15), 25);
}

static void a_relative_path_outlives_a_change_of_folder(void **state)
{
    (void)state;
    char before[4096];
    assert_non_null(getcwd(before, sizeof before));
    write_file("k/a.cl", ADDS(1));
    vxs_context *ctx = open_context(NULL);
    assert_int_equal(chdir(temp_path("k")), 0);
    const vxs_status status = vxs_context_load(ctx, "a.cl");
    assert_int_equal(chdir(before), 0);
    assert_ok(status);
    assert_int_equal(reload(ctx), 0);
    write_file("k/a.cl", ADDS(10));
    assert_int_equal(reload(ctx), 1);
}

static void a_pipe_is_read_only_once(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.kernel_path = pipe_with(ADDS(1))));
    assert_int_equal(reload(ctx), 0);
    assert_string_equal(vxs_context_function(ctx, 0)->name, "f");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(volumes_step_options_and_arguments_survive),
        TEST(arguments_that_no_longer_fit_are_unset),
        TEST(a_default_or_a_repeat_alone_is_a_change),
        TEST(the_same_file_again_compiles_nothing),
        TEST(a_shared_include_changes_its_files_together),
        TEST(a_faulty_or_missing_file_keeps_its_old_code),
        TEST(code_that_does_not_serve_a_kernel_is_refused),
        TEST(a_name_stays_with_its_file_while_it_can),
        TEST(work_in_flight_finishes_with_the_old_code),
        TEST(a_relative_path_outlives_a_change_of_folder),
        TEST(a_pipe_is_read_only_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
