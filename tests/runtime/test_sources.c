// Kernel files as people really write and keep them, and their faults.
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../common/device.h"

#define BOM "\xef\xbb\xbf"

// Runs `sequence` once on a 7x5x3 ramp.
static vxs_volume *run_on_ramp(vxs_context *ctx, const char *sequence, uint32_t schedule)
{
    vxs_volume *u = make_buffer(ctx, 7, 5, 3);
    fill_with_ramp(u);
    vxs_kernel *kernel = make_kernel(ctx, sequence, u);
    assert_ok(vxs_kernel_configure(kernel, VXS_KERNEL_DESC(.schedule = schedule)));
    assert_ok(vxs_kernel_run(kernel, 1));
    return u;
}

static void awkward_folders_and_encodings_work(void **state)
{
    (void)state;
    skip_unless_full();
    write_file("my kernels/Jörg/parts/gain.h", BOM "#define GAIN \\\r\n 3.0f // Gr\xf6\xdf"
                                                   "e");
    write_file("my kernels/Jörg/parts/all.h", "#include \"gain.h\"\r\n");
    write_file("my kernels/Jörg/größer.cl", BOM "#include \"parts/all.h\"\r\n"
                                                "stencil grow(inout float u)\r\n{\r\n"
                                                "    u *= GAIN; // dreimal größer\r\n}");
    write_file("my kernels/Jörg/notes.txt", "This is not OpenCL C.");
    const char *second = write_file("other/add.cl", "stencil add(inout float u) { u += 1.0f; }");
    char path[2048];
    snprintf(path, sizeof path, "%s%c%s", temp_path("my kernels/Jörg"), IS_WINDOWS ? ';' : ':',
             second);

    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.kernel_path = path));
    assert_string_equal(vxs_context_function(ctx, 0)->file, "größer");
    assert_string_equal(vxs_context_function(ctx, 1)->name, "add");
    assert_null(vxs_context_function(ctx, 2));
    assert_ramp(run_on_ramp(ctx, "größer:grow,add", 0), 3, 1);
}

static void include_cycle_is_named(void **state)
{
    (void)state;
    write_file("hen.h", "#include \"egg.h\"\n");
    write_file("egg.h", "#include \"hen.h\"\n");
    const char *path = write_file("farm.cl", "#include \"hen.h\"\n");
    assert_refused(vxs_context_load(open_context(NULL), path), VXS_ERR_COMPILE, "hen.h");
    assert_message("egg.h");
}

static void changed_include_takes_effect(void **state)
{
    (void)state;
    skip_unless_full();
    const char *path =
        write_file("grow.cl", "#include \"gain.h\"\nstencil grow(inout float u) { u *= GAIN; }\n");
    write_file("gain.h", "#define GAIN 3.0f\n");
    assert_ramp(run_on_ramp(open_context(VXS_CONTEXT_DESC(.kernel_path = path)), "grow", 0), 3, 0);
    write_file("gain.h", "#define GAIN 5.0f\n");
    assert_ramp(run_on_ramp(open_context(VXS_CONTEXT_DESC(.kernel_path = path)), "grow", 0), 5, 0);
}

static void the_files_that_were_read_are_listed(void **state)
{
    (void)state;
    const char *path = write_file("a.cl", "#define H \"b.h\"\n#include H\n#include H\n"
                                          "#if 0\n#include \"a.cl\"\n#endif\n");
    write_file("b.h", "// Old.");
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.kernel_path = path));
    assert_string_equal(vxs_context_source_file(ctx, "a", 0)->path, path);
    assert_string_equal(vxs_context_source_file(ctx, path, 1)->text, "// Old.");
    assert_null(vxs_context_source_file(ctx, "a.cl", 2));
    assert_null(vxs_context_source_file(ctx, "b", 0));

    write_file("b.h", "// New.");
    assert_ok(vxs_context_reload(ctx, NULL));
    assert_string_equal(vxs_context_source_file(ctx, "a", 1)->text, "// New.");
}

typedef struct tally {
    int warnings, starts, ends;
} tally;

static void count_warning(void *user, uint32_t level, const char *message)
{
    (void)message;
    ((tally *)user)->warnings += level == VXS_LOG_WARNING;
}

static void count_compile(void *user, uint32_t is_compiling)
{
    tally *t = user;
    assert_int_equal(t->starts - t->ends, !is_compiling);
    ++*(is_compiling ? &t->starts : &t->ends);
}

static void a_slip_is_told_once_and_so_is_a_compile(void **state)
{
    (void)state;
    tally *t = test_memory(sizeof *t);
    vxs_context *ctx =
        open_context(VXS_CONTEXT_DESC(.log = count_warning, .log_user = t,
                                      .compiling = count_compile, .cache_dir = "off"));
    assert_int_equal(vxs_context_count(ctx, VXS_COUNT_COMPILE_MICROSECONDS), 0);
    assert_ok(vxs_context_load_source(
        ctx, "slips", "repeat(2) stencil k(inout float u) { u += 0.1 * vxs_step; }"));
    assert_ok(vxs_context_reload(ctx, NULL));
    assert_int_equal(t->warnings, 1);
    assert_int_equal(t->ends, 1);
    assert_true(vxs_context_count(ctx, VXS_COUNT_COMPILE_MICROSECONDS) > 0);

    make_kernel(ctx, "k*1", NULL);
    assert_int_equal(t->warnings, 1);
    make_kernel(ctx, "k", NULL);
    make_kernel(ctx, "k,k", NULL);
    assert_int_equal(t->warnings, 2);
}

static void typo_is_reported_at_start_up(void **state)
{
    (void)state;
    write_file("kernels/two_lines.h", "#define RATE 0.1f\n#define UNUSED 1\n");
    write_file("kernels/typo.cl", "#include \"two_lines.h\"\n"
                                  "/* A comment\n"
                                  "   of two lines. */\n"
                                  "stencil typo(inout float u,\n"
                                  "             float rate = RATE)\n"
                                  "{\n"
                                  "    u += raet * u(1,0,0);\n"
                                  "}\n");
    vxs_context *ctx;
    assert_refused(vxs_context_create(VXS_CONTEXT_DESC(.kernel_path = temp_path("kernels")), &ctx),
                   VXS_ERR_COMPILE, "typo.cl:7");
    assert_message("raet");
    assert_null(ctx);

    assert_int_not_equal(
        vxs_context_create(VXS_CONTEXT_DESC(.kernel_path = temp_path("absent")), &ctx), VXS_OK);
    assert_message("absent");
}

static void fault_in_an_include_names_that_file(void **state)
{
    (void)state;
    write_file("helper.h", "\nfloat helper(float v) { return v * undeclared; }\n");
    const char *path = write_file("user.cl", "\n\n\n#include \"helper.h\"\n");
    assert_refused(vxs_context_load(open_context(NULL), path), VXS_ERR_COMPILE, "helper.h:2");
}

// Compilers stop after about 20 errors, so the names are long instead.
static void long_log_arrives_whole(void **state)
{
    (void)state;
    static char source[32768];
    size_t used = snprintf(source, sizeof source, "stencil noisy(inout float u)\n{\n");
    for (int line = 0; line < 15; line++)
        used += snprintf(source + used, sizeof source - used, "u += a%01500d_end%d;\n", 0, line);
    snprintf(source + used, sizeof source - used, "}\n");
    assert_refused(vxs_context_load_source(open_context(NULL), "noisy.cl", source), VXS_ERR_COMPILE,
                   "noisy.cl:3");
    assert_message("noisy.cl:17");
    assert_message("_end14");
    assert_true(strlen(vxs_last_error()) > 20000);
}

static void failed_load_changes_nothing(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_source("stencil add(inout float u) { u += 1.0f; }");
    write_file("kernels/a_good.cl", "stencil good(inout float u) { u = 1.0f; }");
    write_file("kernels/b_bad.cl", "stencil bad(inout float u) { u = ; }");
    assert_refused(vxs_context_load(ctx, temp_path("kernels")), VXS_ERR_COMPILE, "b_bad.cl:1");
    assert_null(vxs_context_function(ctx, 1));
    assert_ramp(run_on_ramp(ctx, "add", 0), 1, 1);
}

static void misuse_of_the_language_is_refused(void **state)
{
    (void)state;
    static const struct {
        const char *source, *part;
    } faults[] = {
        {"\nstencil s(out float result) { result = result(1,0,0); }", "result"},
        {"\nstencil s(inout float sqrt) { sqrt = 1.0f; }", "sqrt"},
        {"\nstencil s(inout float u, float vxs_rate) { u = 1.0f; }", "vxs_rate"},
        {"\nstencil s(inout short counts) { counts = 1; }", "counts"},
        {"\nfloat helper(void) { return vxs_pos.x; }\nstencil s(out float u) { u = helper(); }",
         "vxs_pos"},
    };
    vxs_context *ctx = open_context(NULL);
    for (size_t i = 0; i < REF_COUNT(faults); i++) {
        assert_refused(vxs_context_load_source(ctx, "misuse.cl", faults[i].source), VXS_ERR_COMPILE,
                       "misuse.cl:2");
        assert_message(faults[i].part);
    }
}

static void generated_code_captures_no_name(void **state)
{
    (void)state;
    skip_unless_full();
    vxs_context *ctx = open_with_source(
        "float load(float value) { return value; }\n"
        "typedef struct { float row; } cell;\n"
        "constant float nx = 2.0f;\n"
        "stencil step(inout float u, float x = 1.0f, int i = 2, uint size = 3)\n"
        "{\n"
        "    cell in = {x + i + size}, out = {nx};\n"
        "    u = load(u(0,0,0)) * out.row + in.row;\n"
        "}\n"
        "#define y 3\n#define z )\n#define ny !\n#define value ;\n#define float4 ?\n"
        "stencil macros(inout float u) { u += y * vxs_size.x; }\n");
    for (unsigned s = 0; s < SCHEDULES; s++)
        assert_ramp(run_on_ramp(ctx, "step,macros", schedules[s]), 2, 6 + 21);
}

static void hidden_reads_are_found(void **state)
{
    (void)state;
    vxs_context *ctx = open_with_source("#define JOIN(a, b) a##b\n"
                                        "#define APPLY(f, ...) f(__VA_ARGS__)\n"
                                        "#define FIELD u\n"
                                        "#define BEHIND (-2, 0, 0)\n"
                                        "stencil hidden(inout float u)\n"
                                        "{\n"
                                        "#if __OPENCL_VERSION__ >= 100 && !defined(ABSENT)\n"
                                        "    u = APPLY(JOIN(FIE, LD), 0, -1, 0) + (FIELD BEHIND);\n"
                                        "#else\n"
                                        "    u = u(9,9,9);\n"
                                        "#endif\n"
                                        "}\n");
    const float *values = read_all(run_on_ramp(ctx, "hidden", 0));
    for (int i = 0; i < 7 * 5 * 3; i++) {
        const int x = i % 7, y = i / 7 % 5;
        assert_same(values[i], (float)((y ? i - 7 : i) + (x >= 2 ? i - 2 : i - x + 1 - x)));
    }
}

static const char probe_source[] =
    "stencil probe(out float u, in float source, float3 start, float3 stride)\n"
    "{ u = vxs_sample(source, start + stride * convert_float3(vxs_pos)); }\n";

// Samples a tiled 9x4x7 volume, which holds its coordinate along `axis`.
static const float *probe(int axis, vxs_volume_desc grid, const float start[3], float stride)
{
    vxs_context *ctx = open_context(VXS_CONTEXT_DESC(.max_image = 12));
    skip_without_images(ctx);
    assert_ok(vxs_context_load_source(ctx, "probe", probe_source));
    const uint32_t rule = VXS_BOUNDARY_NEAREST;
    vxs_volume *source =
        make_volume(ctx, VXS_VOLUME_DESC(.nx = 9, .ny = 4, .nz = 7, .storage = VXS_STORAGE_IMAGE,
                                         .boundary = {rule, rule, rule}));
    assert_int_equal(vxs_volume_describe(source)->layout, VXS_LAYOUT_TILED);
    float values[9 * 4 * 7];
    for (int i = 0; i < 9 * 4 * 7; i++) {
        const int position[3] = {i % 9, i / 9 % 4, i / 36};
        values[i] = (float)position[axis];
    }
    assert_ok(vxs_volume_write(source, NULL, values));

    grid.storage = VXS_STORAGE_BUFFER;
    vxs_volume *u = make_volume(ctx, &grid);
    vxs_kernel *kernel = make_kernel(ctx, "probe", u);
    assert_ok(vxs_kernel_set_volume(kernel, "source", source));
    assert_ok(vxs_kernel_set_floats(kernel, "start", start, 3));
    assert_ok(vxs_kernel_set_floats(kernel, "stride", (float[]){stride, stride, stride}, 3));
    assert_ok(vxs_kernel_run(kernel, 1));
    return read_all(u);
}

static void tiles_do_not_bleed(void **state)
{
    (void)state;
    // Half a voxel beyond each face in x and y, and on each slice.
    const float *values =
        probe(2, *VXS_VOLUME_DESC(.nx = 10, .ny = 5, .nz = 7), (float[]){-0.5f, -0.5f, 0}, 1);
    for (int z = 0; z < 7; z++)
        for (int i = 0; i < 50; i++)
            assert_same(values[50 * z + i], (float)z);
}

static void samples_have_float_precision(void **state)
{
    (void)state;
    const float *values = probe(0, *VXS_VOLUME_DESC(.nx = 80), (float[]){0, 1, 5}, 0.1f);
    for (int i = 0; i < 80; i++)
        assert_true(fabsf(values[i] - 0.1f * (float)i) < 2e-6f);
}

static bool use_german_numbers(void)
{
    if (setlocale(LC_ALL, IS_WINDOWS ? "German" : "de_DE.UTF-8"))
        return true;
    // Another name, since the C library remembers that the first was missing.
    const char *const localedef[] = {"localedef",        "-i", "de_DE", "-f", "ISO-8859-1",
                                     temp_path("de_AT"), NULL};
    set_variable("LOCPATH", temp_path(""));
    return run_program(localedef) && setlocale(LC_ALL, "de_AT");
}

static int restore_locale(void **state)
{
    setlocale(LC_ALL, "C");
    return clean_up(state);
}

static void decimal_comma_changes_no_number(void **state)
{
    (void)state;
    skip_unless_full();
    if (!use_german_numbers())
        skip_because("no locale with a decimal comma can be made");
    vxs_context *ctx = open_with_source(
        "stencil half_it(inout float u, float a = 0.5f, float b = 2.5e-1f, float c)"
        "{ u = a * u + b + c + 0.125f + u(9,0,0); }");
    vxs_volume *u = make_volume(
        ctx, VXS_VOLUME_DESC(.nx = 5, .boundary = {VXS_BOUNDARY_CONSTANT}, .boundary_value = 1.5f));
    fill_with_ramp(u);
    vxs_kernel *kernel = make_kernel(ctx, "half_it", u);
    assert_ok(vxs_kernel_set_float(kernel, "c", 0.0625f));
    assert_ok(vxs_kernel_run(kernel, 1));
    assert_ramp(u, 0.5f, 1.9375f);
    assert_string_equal(localeconv()->decimal_point, ",");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(awkward_folders_and_encodings_work),
        TEST(include_cycle_is_named),
        TEST(changed_include_takes_effect),
        TEST(the_files_that_were_read_are_listed),
        TEST(a_slip_is_told_once_and_so_is_a_compile),
        TEST(typo_is_reported_at_start_up),
        TEST(fault_in_an_include_names_that_file),
        TEST(long_log_arrives_whole),
        TEST(failed_load_changes_nothing),
        TEST(misuse_of_the_language_is_refused),
        TEST(generated_code_captures_no_name),
        TEST(hidden_reads_are_found),
        TEST(tiles_do_not_bleed),
        TEST(samples_have_float_precision),
        cmocka_unit_test_teardown(decimal_comma_changes_no_number, restore_locale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
