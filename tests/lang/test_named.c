#include "reading.h"

enum { COMPUTED = 9999 };

typedef struct offset_case {
    const char *file, *body;
    int offset; // Along x, of the body's only read.
} offset_case;

static int find_offset(const char *source)
{
    vxs_unit *unit = read_unit(source);
    const vxs_function *stencil = vxs_unit_function(unit, 0);
    for (size_t i = 1; vxs_unit_function(unit, i); i++)
        stencil = vxs_unit_function(unit, i);
    assert_int_equal(stencil->params[0].tap_count, stencil->reach_known);
    const int offset = stencil->reach_known ? stencil->params[0].taps[0].offset[0] : COMPUTED;
    vxs_unit_destroy(unit);
    return offset;
}

static void assert_offsets(const offset_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        vxs_text source = {0};
        vxs_text_format(&source, "%s\nstencil s(inout float u, int P) { %s }", cases[i].file,
                        cases[i].body);
        const int offset = find_offset(source.data);
        if (offset != cases[i].offset)
            fail_msg("%d, not %d: %s", offset, cases[i].offset, source.data);
        vxs_text_free(&source);
    }
}

static void named_constants_become_taps(void **state)
{
    (void)state;
    static const offset_case cases[] = {
        {"enum { A, B, C };", "u = u(C,0,0);", 2},
        {"typedef enum side { A = -3, B, C = B * 2, } side;", "u = u(C,0,0);", -4},
        {"constant int R = 1;", "u += u(-R,0,0) * R;", -1},
        {"static __constant unsigned char R = 258;", "u = u(-R,0,0);", -2},
        {"constant uint R = 1;", "u = u(R - 2 > 0,0,0);", 1},
        {"", "const int A = 1, B = A + 2; u = u(B,0,0);", 3},
        {"", "if (P) {} int const R = 2; if (R) { u = fmax(u, u(R,0,0)); }", 2},
        {"", "enum { R = 2 }; float w[R] = {R, R}; for (int i = 0; i < R; i++) u = u(R,0,0);", 2},
        {"enum { R = 1 }; int f(int R) { { int R; } return R; }", "u = u(R,0,0);", 1},
        {"enum { R = 1 }; stencil t(out float u, int R) {}", "u = u(R,0,0);", 1},
        {"stencil t(out float u) { const int R = 1; }", "const int R = 2; u = u(R,0,0);", 2},
    };
    assert_offsets(cases, VXS_LENGTH(cases));
}

static void doubtful_names_stay_computed(void **state)
{
    (void)state;
    static const char *const hiding[] = {
        "int R = P;",
        "int a = 1, R = P;",
        "int (R) = P;",
        "const int R = P;",
        "const int R = 2;",
        "t R = P;",
        "int a[2] = {1, 2}, R = P;",
        "int __attribute__((unused)) R = P;",
        "for (int R = 0; R < 2; R++)",
        "for (int a = 0, R = 2;;)",
        "enum { Q, R };",
        "enum { Q __attribute__((unused)), R };",
        "u = sizeof(enum { Q, R = 5 });",
        "enum { Q } R = P;",
        "if (P > 1) { u = 1; } int R = P;",
        "switch (P) case -1: for (int R;;)",
        "int a = ({ 1; }), R = P;",
    };
    for (size_t i = 0; i < VXS_LENGTH(hiding); i++) {
        vxs_text body = {0};
        vxs_text_format(&body, "%s u = u(R,0,0);", hiding[i]);
        assert_offsets(&(offset_case){"typedef int t; enum { R = 1 };", body.data, COMPUTED}, 1);
        vxs_text_free(&body);
    }
    static const offset_case cases[] = {
        {"constant int P = 1;", "u = u(P,0,0);", COMPUTED},
        {"", "int R = 1; R++; u = u(R,0,0);", COMPUTED},
        {"", "const volatile int R = 1; u = u(R,0,0);", COMPUTED},
        {"", "const float R = 1; u = u(R,0,0);", COMPUTED},
        {"", "const int R = R + 1; u = u(R,0,0);", COMPUTED},
        {"", "{ const int R = 1; } u = u(R,0,0);", COMPUTED},
        {"", "const int R = 1; { int R = P; u = u(R,0,0); }", COMPUTED},
        {"", "u = u(R,0,0); const int R = 1;", COMPUTED},
        {"enum { A = sizeof(int), R };", "u = u(R,0,0);", COMPUTED},
        {"enum { A = 0x7fffffff, R };", "u = u(R,0,0);", COMPUTED},
        {"void f() { const int R = 1; }", "u = u(R,0,0);", COMPUTED},
        {"stencil t(out float u) { const int R = 1; }", "u = u(R,0,0);", COMPUTED},
    };
    assert_offsets(cases, VXS_LENGTH(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(named_constants_become_taps),
        cmocka_unit_test(doubtful_names_stay_computed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
