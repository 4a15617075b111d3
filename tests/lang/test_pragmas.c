// #pragma voxslab.
#include <stdio.h>
#include <string.h>

#include "reading.h"

static void texts_keep_their_spelling(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"#pragma voxslab boundary x=constant:1/constant:0,reflect,reflect",
         "x=constant:1/constant:0,reflect,reflect"},
        {"#pragma  voxslab  boundary constant:-1e-3  // cold", "constant:-1e-3"},
        {"#pragma voxslab size u=64x64x32", "u=64x64x32"},
        {"#define N 10\n#pragma voxslab kernel (a, b)*N, \\\n   my-file:c(u=v)",
         "(a, b)*10, my-file:c(u=v)"},
        {"#define until 1\n#define E -2\n#pragma voxslab until a<b-E", "a<b- -2"},
        {"#define P(x) _Pragma(#x)\n#define T float16\nP(voxslab store u=T)", "u=float16"},
        {"#if 0\n#pragma voxslab nonsense\n#else\n#pragma voxslab until a\n#endif", "a"},
    };
    for (size_t i = 0; i < VXS_LENGTH(cases); i++) {
        vxs_unit *unit = read_unit(cases[i].given);
        assert_string_equal(vxs_unit_pragma(unit, 0)->text, cases[i].wanted);
        assert_null(vxs_unit_pragma(unit, 1));
        vxs_unit_destroy(unit);
    }
}

static void they_stand_anywhere_and_reach_no_vendor(void **state)
{
    (void)state;
    vxs_unit *unit = read_unit("stencil contract(\n#pragma voxslab kernel contract\ninout float u)"
                               "{ u = u(1\n#include \"pragma.h\"\n,0,0); }");
    const vxs_pragma_info *first = vxs_unit_pragma(unit, 0), *second = vxs_unit_pragma(unit, 1);
    assert_string_equal(first->key, "kernel");
    assert_string_equal(second->key, "size");
    assert_string_equal(second->path, "dir/pragma.h");
    assert_true(first->line == 2 && second->line == 2 && vxs_unit_function(unit, 0)->reach_known);
    vxs_text text = {0};
    vxs_emit_unit(unit, &text);
    vxs_emit_stencil(unit, vxs_unit_function(unit, 0), false, &text);
    assert_null(strstr(text.data, "#pragma"));
    vxs_text_free(&text);
    vxs_unit_destroy(unit);
}

static void faults_are_named(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"\n#pragma voxslab", "t.cl:2: #pragma voxslab needs a key: boundary, kernel, until, "},
        {"#pragma voxslab steps 4", "store or size, and not 'steps'"},
        {"#pragma voxslab kern a", "not 'kern'"},
        {"#define E\n#pragma voxslab size E // none", "t.cl:2: #pragma voxslab size needs a value"},
        {"#pragma voxslab kernel a\n#pragma voxslab kernel b", "already given at dir/t.cl:1"},
        {"#pragma voxslab until a\n#pragma voxslab until a", "t.cl:2: #pragma voxslab until is"},
        {"\n#pragma voxslab kernel (a, b*2", "t.cl:2: #pragma voxslab kernel: a '(' is never"},
    };
    assert_all_refused(cases, VXS_LENGTH(cases));
    vxs_text many = {0};
    add_repeated(&many, "#pragma voxslab boundary wrap\n", 1025);
    assert_refused(many.data, "t.cl:1025: a file may have at most 1024");
    vxs_text_free(&many);
}

static void a_misspelt_name_gets_a_warning(void **state)
{
    (void)state;
    static const struct {
        const char *word;
        bool is_near;
    } cases[] = {{"voxlab", true},  {"voxsla", true},  {"voxslabs", true}, {"voxslub", true},
                 {"vosxlab", true}, {"VoxSlab", true}, {"oxslab", true},   {"voxslba", true},
                 {"unroll", false}, {"v", false},      {"vector", false},  {"voxslabbed", false}};
    for (size_t i = 0; i < VXS_LENGTH(cases); i++) {
        char source[64], wanted[128] = "";
        snprintf(source, sizeof source, "\n#pragma %s boundary wrap", cases[i].word);
        if (cases[i].is_near)
            snprintf(wanted, sizeof wanted,
                     "dir/t.cl:2: #pragma %s is ignored; did you mean #pragma voxslab?",
                     cases[i].word);
        last_warning[0] = 0;
        vxs_unit_destroy(read_unit(source));
        assert_string_equal(last_warning, wanted);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(texts_keep_their_spelling),
        cmocka_unit_test(they_stand_anywhere_and_reach_no_vendor),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(a_misspelt_name_gets_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
