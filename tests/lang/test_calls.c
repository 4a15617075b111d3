#include <stdio.h>

#include "reading.h"

static bool may_not_repeat(const char *source)
{
    vxs_unit *unit = read_unit(source);
    const bool result = vxs_unit_function(unit, 0)->may_not_repeat;
    vxs_unit_destroy(unit);
    return result;
}

static void stencils_cannot_see_the_schedule(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"stencil s(out float u) {\nu = get_global_id(0); }", "t.cl:2: stencil 's' and its"},
        {"stencil s(out float u) { u = (get_local_size)(0); }", "use vxs_pos"},
        {"stencil s(out float u) { u = sub_group_reduce_add(u); }", "sub_group_reduce_add"},
        {"stencil s(out float u) { async_work_group_copy(a, b, 1, 0); }", "async_work_group_copy"},
        {"void g(void);\nvoid f(void) { g(); }\nkernel void k(void) { f(); }\n"
         "stencil s(out float u) { f(); }\nvoid g(void) { barrier(0); }",
         "t.cl:5: stencil 's' and its helpers cannot use barrier"},
        {"__attribute__((overloadable)) void f(int a) { mem_fence(0); }\n"
         "__attribute__((overloadable)) void f(float a) { f(1); }\n"
         "stencil s(out float u) { f(u); }",
         "t.cl:1: stencil 's'"},
    };
    assert_all_refused(cases, VXS_LENGTH(cases));
    vxs_unit_destroy(read_unit("int id(void) { return get_global_id(0); }\n"
                               "float work_group_mean(float a) { return a; }\n"
                               "kernel void k(void) { id(); barrier(0); }\n"
                               "stencil s(inout float id, float barrier)"
                               "{ id = work_group_mean(id(1,0,0)) + barrier; }"));
}

static void recursion_and_missing_helpers_are_refused(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"int f(int n) {\nreturn n * f(n - 1); }", "t.cl:2: OpenCL C has no recursion (f -> f)"},
        {"int g(int), h(int);\nint f(int n) { return g(n); }\nint g(int n) { return h(n); }\n"
         "int h(int n) { return g(n); }",
         "t.cl:4: OpenCL C has no recursion (g -> h -> g)"},
        {"typedef int t; t (f)(t n) { return (f)(n); }", "(f -> f)"},
        {"struct p { int a; } *f(void) __attribute__((pure)) { return f(); }", "(f -> f)"},
        {"__attribute__((overloadable)) int f(int n) { return f(n - 1); }", "(f -> f)"},
        {"float f(float);\nstencil s(out float u) {\nu = f(u); }",
         "t.cl:3: 'f' is declared at dir/t.cl:1 but never defined"},
        {"kernel void k(void) { float f(float);\nf(1); }", "t.cl:2: 'f' is declared"},
    };
    assert_all_refused(cases, VXS_LENGTH(cases));
    vxs_unit_destroy(
        read_unit("float unused(float); float sin(float); float a(float x) { return sin(x); }\n"
                  "float b(float x) { float b(float); return a(x) + a(x); }\n"
                  "float c(float c) { if (c) (c)++; return a(c) + b(c); }\n"
                  "__attribute__((overloadable)) int cos(int x) { return cos(1.0f * x); }\n"
                  "__attribute__((overloadable)) float o(float x) { return x; }\n"
                  "__attribute__((overloadable)) float o(float2 x) { return o(x.x); }"));
}

// Adds `count` functions that each call the next one twice, so there are 2^count call paths.
static void add_chain(vxs_text *source, int count, const char *last_body)
{
    vxs_text_add(source, "stencil s(out float u) { f0(); }\n");
    for (int i = 0; i < count; i++)
        vxs_text_format(source, "void f%d() { f%d(); f%d(); }\n", i, i + 1, i + 1);
    vxs_text_format(source, "void f%d() { %s }", count, last_body);
}

static void long_chains_are_followed(void **state)
{
    (void)state;
    vxs_text open = {0}, closed = {0};
    add_chain(&open, 20000, "printf(\"x\");");
    assert_true(may_not_repeat(open.data));
    add_chain(&closed, 20000, "f0();");
    assert_refused(closed.data, "f6 -> f7 -> ... -> f0)");
    vxs_text_free(&open);
    vxs_text_free(&closed);
}

static void output_and_open_loops_may_not_repeat(void **state)
{
    (void)state;
    assert_true(may_not_repeat("stencil s(out float u) { printf(\"x\"); }"));
    assert_true(may_not_repeat("stencil s(out float u) { while (u) u--; }"));
    assert_true(may_not_repeat("stencil s(out float u) { a: goto a; }"));
    assert_true(may_not_repeat("void f() { do ; while (0); } stencil s(out float u) { f(); }"));
    assert_false(may_not_repeat("void f() { while (1); }\n"
                                "stencil s(out float u) { for (int f = 0; f < 2; f++) return; }\n"
                                "stencil t(out float u) { f(); }"));
}

static void assert_loop_is_open(const char *body, bool is_open)
{
    vxs_text source = {0};
    vxs_text_format(&source,
                    "float power(float x, int n) { for (int i = 0; i < n; i++) x *= x; return x; }"
                    "float cube(float x) { for (int i = 0; i < 3; i++) x *= x; return x; }"
                    "stencil s(inout float u, int r, constant float *w) { %s }",
                    body);
    if (may_not_repeat(source.data) != is_open)
        fail_msg("%s", body);
    vxs_text_free(&source);
}

static void a_for_is_open_unless_it_only_counts(void **state)
{
    (void)state;
    static const char *const open[] = {
        "for (;;) if (u++ > 1) break;",
        "for (int i = 0; true; i++) if (u++ > 1) break;",
        "for (; u < 1; u *= 2) {}",
        "for (int i = 0; i < u(1,0,0); i++) u++;",
        "for (int i = 0; i != vxs_pos.x; i++) u++;",
        "float a = u; int n = 2 * a; for (int i = 0; i < n; i++) u++;",
        "int2 n = 0; n.x = u; for (int i = 0; i < n.x; i++) u++;",
        "float n = 0; fract(u, &n); for (int i = 0; i < n; i++) u++;",
        "int n[1] = {u}; for (int i = 0; i < *n; i++) u++;",
        "for (int i = 0; i < 3; i++) if (u++ < 0) --i;",
        "u = power(2, u);",
    };
    static const char *const counting[] = {
        "for (int i = -r; i <= r; i++) for (int j = 0; j < i; ++j) u += w[i + r];",
        "const int n = 2 * r + 1; for (int i = 0; i < min(n, vxs_size.x); i += 2) u++;",
        "int i; for (i = 9; i > 0; i--) { if (u > 1) break; u += i; }",
        "u = cube(u);",
    };
    for (size_t i = 0; i < VXS_LENGTH(open); i++)
        assert_loop_is_open(open[i], true);
    for (size_t i = 0; i < VXS_LENGTH(counting); i++)
        assert_loop_is_open(counting[i], false);
}

static void only_kernels_declare_constant_and_local_variables(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"stencil s(out float u) {\nconstant float w[3] = {1, 2, 1}; }",
         "t.cl:2: a stencil or helper cannot declare a 'constant' variable; write 'const'"},
        {"void f() { if (1) {} float __constant a = 1; }", "'__constant' variable"},
        {"stencil s(out float u) { { local float t[4]; } }", "write a plain kernel"},
    };
    assert_all_refused(cases, VXS_LENGTH(cases));
    vxs_unit_destroy(read_unit("constant float w[1] = {1};\n"
                               "kernel void k(void) { constant int a = 1; local float t[4]; }\n"
                               "stencil s(out float u) { constant float *p = w, (*q)[1] = &w;\n"
                               "typedef constant float c; const float v[1] = {1}; }"));
}

static void arithmetic_in_helpers_counts_for_each_call(void **state)
{
    (void)state;
    vxs_unit *unit = read_unit("float f(float a) { return a * a + 1.0f; }\n"
                               "float g(float a) { return f(a) - f(a); }\n"
                               "stencil plain(inout float u) { u = u(1,0,0) * (1.0f / 3) + u; }\n"
                               "stencil costly(inout float u) { u = g(u) + g(exp(u)) / u; }");
    assert_int_equal(vxs_unit_function(unit, 0)->extra_operations, 0);
    assert_int_equal(vxs_unit_function(unit, 1)->extra_operations, 2 * (3 + 2 * 2) + 16 + 8);
    vxs_unit_destroy(unit);
}

static void vectors_are_split_only_where_all_of_them_can_be(void **state)
{
    (void)state;
    static const struct {
        const char *source;
        bool splits;
    } cases[] = {
        {"stencil s(inout float3 u) { u.xy -= 2 * -u(1,0,0).zx; u *= sqrt(u.x); }", true},
        {"constant float2 k = 2 * (float2)(1, 2);\nfloat2 f(float2 a) { return a.yx / k; }\n"
         "stencil s(inout float2 u) { u = f(u); }",
         true},
        {"stencil s(inout float u) { u += u(1,0,0); }", false},
        {"stencil s(inout float3 u) { u *= dot(u, u); }", false},
        {"stencil s(inout float3 u) { if (u.x > 0) u += 1; }", false},
        {"stencil s(inout float3 u) { u = u.x > 0 ? u : -u; }", false},
        {"stencil s(inout int3 u) { u += 1; }", false},
        {"stencil s(in float3 u, sum float3 t) { t = u + u; }", false},
        {"float3 f(float3 a) { return fabs(a); }\nstencil s(inout float3 u) { u -= f(u); }", false},
        {"stencil s(inout float2 u) { u = u((int)(u + u).x, 0, 0); }", false},
        {"#pragma OPENCL FP_CONTRACT ON\nstencil s(inout float3 u) { u += u * u; }", false},
    };
    for (size_t i = 0; i < VXS_LENGTH(cases); i++) {
        vxs_unit *unit = read_unit(cases[i].source);
        if (vxs_unit_function(unit, 0)->splits_channels != cases[i].splits)
            fail_msg("%s", cases[i].source);
        vxs_unit_destroy(unit);
    }
}

static void an_index_is_open_if_a_voxel_may_choose_it(void **state)
{
    (void)state;
    static const struct {
        const char *body;
        bool indexes;
    } cases[] = {
        {"u = w[0] * w[n + 1] * (u) * 2 * *&u;", true},
        {"u = w[0] * w[n + 1] * (u) * 2 * u;", false},
        {"for (int i = 0; i < n; i++) u += w[2 * i];", false},
        {"u = w[k];", true},
        {"u = w[k(1,0,0) - k];", true},
        {"const int j = k + 1; u = w[j];", true},
        {"u = (float)*(w + k);", true},
        {"u = vload2(k, w).x;", true},
        {"u = pick(w, k);", true},
    };
    for (size_t i = 0; i < VXS_LENGTH(cases); i++) {
        char source[256];
        snprintf(source, sizeof source,
                 "float pick(constant float *t, int i) { return t[i]; }\n"
                 "stencil s(inout float u, in int k, constant float *w, int n) { %s }",
                 cases[i].body);
        vxs_unit *unit = read_unit(source);
        assert_int_equal(vxs_unit_function(unit, 0)->indexes, cases[i].indexes);
        vxs_unit_destroy(unit);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stencils_cannot_see_the_schedule),
        cmocka_unit_test(vectors_are_split_only_where_all_of_them_can_be),
        cmocka_unit_test(recursion_and_missing_helpers_are_refused),
        cmocka_unit_test(arithmetic_in_helpers_counts_for_each_call),
        cmocka_unit_test(long_chains_are_followed),
        cmocka_unit_test(output_and_open_loops_may_not_repeat),
        cmocka_unit_test(a_for_is_open_unless_it_only_counts),
        cmocka_unit_test(an_index_is_open_if_a_voxel_may_choose_it),
        cmocka_unit_test(only_kernels_declare_constant_and_local_variables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
