// Slips that get a warning, and correct code that looks like them.
#include <stdio.h>
#include <string.h>

#include "reading.h"
#include "support/file.h"

// One a line, as "LINE: TEXT".
static vxs_text warnings_of(const vxs_lang_environment *reader, const char *path,
                            const char *source)
{
    vxs_unit *unit;
    if (vxs_unit_read(reader, path, source, strlen(source), &unit) != VXS_OK)
        fail_msg("%.200s: %s", source, vxs_last_error());
    vxs_text all = {0};
    for (const vxs_warning *w = vxs_unit_warnings(unit); w; w = w->next)
        vxs_text_format(&all, "%d: %s\n", w->line, w->text);
    vxs_unit_destroy(unit);
    return all;
}

// There is one warning, which holds `part`; or for NULL there is none.
static void assert_warning(const vxs_lang_environment *reader, const char *source, const char *part)
{
    vxs_text all = warnings_of(reader, "dir/t.cl", source);
    if (part ? !all.length || !strstr(all.data, part) || strchr(all.data, '\n')[1] : all.length > 0)
        fail_msg("%.600s\nwanted: %s\ngot: %s", source, part ? part : "none",
                 vxs_text_string(&all));
    vxs_text_free(&all);
}

// Each case is line 3, in a stencil's body.
static void assert_bodies(const text_pair *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char source[1024];
        snprintf(
            source, sizeof source,
            "typedef float real; typedef float3 vec; typedef struct { float a; int n; } pair;"
            "float two(float a, float b) { return a + b; }\n"
            "stencil k(inout float u, inout float3 v, inout uint n, constant float *w, int i) {"
            "\n%s\n}",
            cases[i].given);
        assert_warning(&test_reader, source, cases[i].wanted);
    }
}

static void real_offsets_are_named(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"u = u(0, -w[i], 0);", "3: a neighbour's offsets are integers, and this is a float"},
        {"u = u((int)w[i], u > 0, i) + two(w[0], u);", NULL},
    };
    assert_bodies(cases, VXS_LENGTH(cases));
    assert_warning(&test_reader, "stencil k(inout int f[2], float d) { f[0] = f[1](0, 0, d); }",
                   "offsets are integers");
}

static void a_neighbour_in_square_brackets_is_named(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"u = u[1,0,0];", "3: a neighbour is read with round brackets, as in u(1,0,0)"},
        {"u = u[-1, 0, i];", "as in u(1,0,0)"},
        {"u = u[1][0][0];", "as in u(1,0,0)"},
        {"v = v[0,1,0];", "as in v(1,0,0)"},
        {"u = w[1,0];", "an index is one number"},
        {"u = v[1] + w[1]; { float u[2]; u[1] = 0; }", NULL},
    };
    assert_bodies(cases, VXS_LENGTH(cases));
    assert_warning(&test_reader, "stencil k(inout float f[2]) { f[0] = f[1][1,0,0]; }",
                   "as in f[0](1,0,0)");
}

static void an_assignment_to_an_in_volume_is_named(void **state)
{
    (void)state;
#define START "stencil k(in float c, in float f[2], out float u) {\n"
    assert_warning(&test_reader, START "u = c *= 2; }",
                   "2: 'c' is an in volume and cannot be assigned; make it inout");
    assert_warning(&test_reader, START "f[1] = c; }", "2: 'f' is an in volume");
    assert_warning(&test_reader, START "u = c; { float c; c = f[0]; } }", NULL);
}

static void a_missing_entry_of_a_table_is_named(void **state)
{
    (void)state;
#define LOOP "constant int D[] = {0, 1}; stencil k(inout float u) { for (int i = 0; i < 3; i++)\n"
    assert_warning(&test_reader, LOOP "u += u(D[i], 0, 0); }",
                   "2: this reads outside the table 'D'");
    assert_warning(&test_reader, LOOP "u += u(i < 2 ? D[i] : D[vxs_pos.x], 0, 0); }", NULL);
}

static void a_lost_value_of_a_scalar_is_named(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"i = u > 0;", "3: 'i' is an input of 'k', so its new value is lost; declare it sum"},
        {"i += 1; u = i;", NULL},
        {"u = w[i++];", NULL},
        {"{ int i; i = 1; }", NULL},
    };
    assert_bodies(cases, VXS_LENGTH(cases));
    assert_warning(&test_reader, "once k(float2 t, out float y) { t.x += 1; y = t.x; }",
                   "'t' is an input of 'k', so its new value is lost; declare it out or inout");
    assert_warning(&test_reader, "once k(inout float t, out float y) { y = t += 1; }", NULL);
}

static void arrays_draws_and_lengths_have_types(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"u = max(vxs_random(0), 0);", "write 0.0f"},
        {"u = abs(vxs_normal(0));", "write fabs()"},
        {"n = min(vxs_run, 1);", "write 1u"},
        {"u = sqrt(vxs_length(w));", "cast it with (float)"},
        {"u = u(1,0,0) ? 1 : 2;", "takes no float before a '?'"},
        {"u = min(vxs_length(w), i) ? max(vxs_random(vxs_run), u) : u > 0 ? 1 : 2;", NULL},
    };
    assert_bodies(cases, VXS_LENGTH(cases));
    assert_warning(&test_reader,
                   "stencil k(inout float f[9]) { for (int i = 0; i < 9; i++)\n"
                   "f[i] = max(f[i](1,0,0), 0); }",
                   "2: max() gets int where it needs float");
}

static void a_decimal_comma_is_named(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"u *= 0,5;", "3: '0,5' is two numbers, and not one; write a decimal point"},
        {"u = 2 * (u - 0,5f);", "'0,5f'"},
        {"u = -1,5e-3f * u;", "'1,5e-3f'"},
        {"u = 0,08;", "'0,08'"},
        {"if (u > 0,5) u = 1;", "'0,5'"},
        {"u = two((0,5), u);", "'0,5'"},
        {"u = (real)(0,5);", "'0,5'"},
        {"float a = 0,5;", "'0,5'"},
        {"for (float x = 0; x < 2; x += 0,5) u++;", "'0,5'"},
        {"#define HALF 0,5\nu *= HALF;", "4: '0,5'"},
        {"v = (1.0f, 2.0f, 3.0f);", "3: of these values between commas only the last counts"},
        {"v = (u, v.x, 0);", "only the last counts"},
        {"u = w[i, n];", "only the last counts"},
    };
    assert_bodies(cases, VXS_LENGTH(cases));
    assert_warning(&test_reader, "float f(void) {\nreturn 0,5; }", "2: '0,5'");
    assert_warning(&test_reader, "kernel void k(global float *u) { u[0] *= 0,5; }", "1: '0,5'");
    assert_refused("stencil k(inout float u, float rate = 0,1) {}", "t.cl:1: '0,1' is two numbers");
}

static void other_commas_pass(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"u = u(0,1,0) + two(0,5) + clamp(i,0,5);", NULL},
        {"v = (float3)(0,5,1) + (vec)(0,5,1) + (const float3)(1,2,3);", NULL},
        {"u = vxs_at(u, (int3)(0,1,0));", NULL},
        {"const int a[2][2] = {{0,5},{1,2}}, b[] = {1,2};", NULL},
        {"pair p = {0,5}; p = (pair){0,5};", NULL},
        {"for (int a = 0,b = 5; a < b; a++,b--) u++;", NULL},
        {"int a, b; for (a=0,b=5; a<b; a+=1,b-=1) u = 0,n = 1;", NULL},
        {"enum { A = 0,B = 5 }; __typeof__(u) a, b;", NULL},
        {"#define EAST 1,0,0\n#define SUM(a,b) a + b\nu = u(EAST) + SUM(0,5);", NULL},
        {"printf(\"0,5 %d %d\", 0,5); // 0,5", NULL},
        {"(void)i, (void)w;", NULL},
    };
    assert_bodies(cases, VXS_LENGTH(cases));
    assert_warning(
        &test_reader,
        "constant int c[] = {0,5}; reach(1,1,0) stencil s(out float u) {}"
        "kernel __attribute__((reqd_work_group_size(8,8,1))) void k(int2 a = (int2)(0,5)) {}",
        NULL);
}

static void arithmetic_in_double_is_named(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"u += 0.1 * u + 0.2 * u;", "3: 0.1 is a double, so this is computed in double on some "
                                    "devices and in float on others; write 0.1f"},
        {"u *= 1e-3;", "write 1e-3f"},
        {"u = u(1,0,0) / (2 * -3.);", "write 3.f"},
        {"u = sin(M_PI * vxs_pos.x);", "M_PI is a double"},
        {"u = u * sqrt(2.0);", "write 2.0f"},
        {"u = pow(2.0, i);", "write 2.0f"},
        {"u *= i ? 0.1 : 1;", "write 0.1f"},
        {"if (u > 0.1) u = 1;", "write 0.1f"},
        {"v *= 0.5;", "write 0.5f"},
        {"pair p; u = p.a * 0.1;", "write 0.1f"},
        {"#define RATE 0.1\nu *= RATE;", "4: 0.1 is a double"},
        // These become floats before any arithmetic with a variable, or compare the same.
        {"const float a = 0.1, b[] = {0.25, 1.0 / 6}; u = 0.0; v = (float3)(0.1, 0.2, 0.3);", NULL},
        {"u *= (float)(2 * M_PI) + (real)0.1 + two(0.1, u) + M_PI_F + 0x1p-3f + 1e3F;", NULL},
        {"if (u > 0.5 || u == -1.0) u = i ? u : 0.0;", NULL},
        {"v = max(v, 0.0); printf(\"%f\", 0.1);", NULL},
    };
    assert_bodies(cases, VXS_LENGTH(cases));
    assert_warning(&test_reader, "float f(float x) {\nreturn 0.1 * x; }", "2: 0.1 is a double");
    assert_warning(&test_reader, "stencil k(inout float u, float r = 0.1 / 3) { u *= r; }", NULL);
}

static void programs_that_mean_double_are_left_alone(void **state)
{
    (void)state;
    static const char fallback[] = "#ifdef cl_khr_fp64\ntypedef double real;\n#else\n"
                                   "typedef float real;\n#endif\n"
                                   "stencil k(inout real u) { u += 0.1 * u; }";
    static const char *const sources[] = {
        "stencil k(inout double u) { u = max(0.1 * u, 0.0) + pow(u, 2) + sqrt(2.0); }",
        "stencil k(inout float u) { double sum = 0.1 * u; u = sum; }",
        "stencil k(inout float2 u) { u.x = 0.1 * convert_double2(u).x; }",
        "#pragma OPENCL EXTENSION cl_khr_fp64: enable\nstencil k(inout float u) { u *= 0.1; }",
        "stencil k(inout float u) { u = u * 1e300 * 1e-299; }",
        fallback,
    };
    for (size_t i = 0; i < VXS_LENGTH(sources); i++)
        assert_warning(&test_reader, sources[i], NULL);

    const vxs_lang_environment without_fp64 = {0};
    assert_warning(&without_fp64, fallback, NULL);
    assert_warning(&without_fp64, "stencil k(inout float u) { u += 0.1 * u; }", "write 0.1f");
    assert_warning(&test_reader, "stencil k(inout double u) { u = max(u, 0); }", "write 0.0\n");
}

static void calls_that_fit_no_overload_are_named(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"u = max(u, 0.0);", "3: max() gets double where it needs float, which most devices "
                             "refuse; write 0.0f"},
        {"u = max(u, 0);", "max() gets int where it needs float, which most devices refuse; "
                           "write 0.0f"},
        {"u = clamp(u(1,0,0) - w[i], -1, 1);", "write 1.0f"},
        {"u = min(i, v.x);", "cast it with (float)"},
        {"n = max(n, 1);", "write 1u"},
        {"u = pow(u, 2.0);", "write 2.0f"},
        {"u = mix(u, length(v), 0.5);", "write 0.5f"},
        {"u = fmod(two(u, u), M_PI);", "write M_PI_F"},
        {"u *= sqrt(2);", "sqrt() gets int where it needs float"},
        {"u = exp(vxs_pos.x);", "cast it with (float)"},
        {"u = abs(u);", "3: abs() is for integers"},
        {"v = abs(v - vxs_at(v, vxs_pos));", "write fabs()"},
        {"for (real i = 0; i < 2; i++) u += abs(i);", "write fabs()"},
        {"u = max(u, 0.0f) + fmax(u, 0) + pow(u, 2) + pown(u, i) + ldexp(u, 2) + fabs(u);", NULL},
        {"n = abs(i) + max(i, 0) + min(n, 3u) + abs((int)u) + max(u > 0, 0) + abs(vxs_pos).x;",
         NULL},
        {"v = clamp(v, 0, 1) + step(0.5f, v); pair p; n = max(p.n, 0) + abs(p.n);", NULL},
        {"uchar a = 1; n = max(min(a, a), a) + max(a + a, 0);", NULL},
        {"{ float i = 1; u = max(i, u); } n = abs(i);", NULL},
        {"for (float i = 0; i < 2; i++) if (n) u++; else u = max(i, u); n = max(i, 0);", NULL},
        {"typedef int real; real a = 1, *b = &a; n = abs(a) + abs(*b);", NULL},
        {"u = max(i ? u : n ? 0 : 1, u);", NULL},
    };
    assert_bodies(cases, VXS_LENGTH(cases));
    assert_warning(&test_reader,
                   "__attribute__((overloadable)) float abs(float x) { return fabs(x); }\n"
                   "stencil k(inout float u) { u = abs(u); }",
                   NULL);
}

static void long_and_deep_code_is_no_trouble(void **state)
{
    (void)state;
    static const char *const parts[] = {"u = ", "- ", "u ? u : ", "for (;;) ", "(float)", "a "};
    for (size_t i = 0; i < VXS_LENGTH(parts); i++) {
        vxs_text source = {0};
        vxs_text_add(&source, "stencil k(inout float u) {");
        add_repeated(&source, parts[i], 100000);
        vxs_text_add(&source, "u; }");
        assert_warning(&test_reader, source.data, NULL);
        vxs_text_free(&source);
    }
}

// Each subscript inserts a bounds check in front of the same first token.
static void a_long_chain_of_subscripts_is_no_trouble(void **state)
{
    (void)state;
    vxs_text source = {0};
    vxs_text_add(&source, "int follow(constant int *next) { return 0");
    add_repeated(&source, "[next]", 50000);
    vxs_text_add(&source, "; }");
    assert_warning(&test_reader, source.data, NULL);
    vxs_text_free(&source);
}

static vxs_status check_example(void *count, const char *path)
{
    if (!vxs_path_has_extension(path, ".cl"))
        return VXS_OK;
    vxs_text source = {0};
    assert_int_equal(vxs_file_read(path, VXS_MAX_SOURCE_BYTES, &source), VXS_OK);
    vxs_lang_environment reader = test_reader;
    reader.read_file = vxs_file_read;
    vxs_text all = warnings_of(&reader, path, source.data);
    assert_string_equal(vxs_text_string(&all), "");
    vxs_text_free(&source);
    ++*(int *)count;
    return VXS_OK;
}

static void the_examples_get_no_warning(void **state)
{
    (void)state;
    int count = 0;
    assert_int_equal(vxs_folder_visit(EXAMPLES_FOLDER, check_example, &count), VXS_OK);
    assert_true(count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_offsets_are_named),
        cmocka_unit_test(a_neighbour_in_square_brackets_is_named),
        cmocka_unit_test(an_assignment_to_an_in_volume_is_named),
        cmocka_unit_test(a_missing_entry_of_a_table_is_named),
        cmocka_unit_test(a_lost_value_of_a_scalar_is_named),
        cmocka_unit_test(arrays_draws_and_lengths_have_types),
        cmocka_unit_test(a_decimal_comma_is_named),
        cmocka_unit_test(other_commas_pass),
        cmocka_unit_test(arithmetic_in_double_is_named),
        cmocka_unit_test(programs_that_mean_double_are_left_alone),
        cmocka_unit_test(calls_that_fit_no_overload_are_named),
        cmocka_unit_test(long_and_deep_code_is_no_trouble),
        cmocka_unit_test(a_long_chain_of_subscripts_is_no_trouble),
        cmocka_unit_test(the_examples_get_no_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
