#include "../common/system.h"
#include "lang/preprocess/preprocess.h"
#include "reading.h"

// `wanted` has one space between tokens.
static void assert_expands(const char *source, const char *wanted)
{
    vxs_symbols symbols = {0};
    vxs_tokens tokens = {0};
    vxs_text got = {0};
    if (vxs_preprocess(&test_reader, &symbols, "dir/t.cl", source, strlen(source), &tokens))
        fail_msg("%s: %s", source, vxs_last_error());
    for (size_t i = 0; i + 1 < tokens.count; i++)
        vxs_text_format(&got, "%s%s", i ? " " : "", vxs_spelling(&tokens.items[i]));
    assert_string_equal(vxs_text_string(&got), wanted);
    vxs_text_free(&got);
    vxs_tokens_free(&tokens);
    vxs_symbols_free(&symbols);
}

static void assert_all_expand(const text_pair *cases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_expands(cases[i].given, cases[i].wanted);
}

static void macros_expand_as_in_c(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"#define A B\n#define B A\nA B", "A B"},
        {"#define F(x) x F(x)\nF(F(1))", "1 F ( 1 ) F ( 1 F ( 1 ) )"},
        {"#define F(x) [x]\nF + F\n(2)", "F + [ 2 ]"},
        {"#define F (x)\nF(1)", "( x ) ( 1 )"},
        {"#define F(a) a*G\n#define G(a) F(a)\nF(2)(9)", "2 * 9 * G"},
        {"#define I(x) x\n#define S I(S)\nI(S) I(I)(1)", "S I ( 1 )"},
        {"#define C(a,b,c) a##b##c\nC(x,,1) C(,,) C(,+,=) C(1 2,3 4,5)", "x1 += 1 23 45"},
        {"#define N 4\n#define C(a) a##N N##a a\nC(N)", "NN NN 4"},
        {"#define S(x) #x\nS( a  +\n\"\\n\" ) S()", "\"a + \\\"\\\\n\\\"\" \"\""},
        {"#define S(x) #x\n#define X(x) S(x)\n#define N 4\nS(N) X(N)", "\"N\" \"4\""},
        {"#define V(a,...) a:__VA_ARGS__\nV(1,2,(3,4)) V(1)", "1 : 2 , ( 3 , 4 ) 1 :"},
        {"#define P(f,...) p(f,##__VA_ARGS__)\nP(a) P(a,b)", "p ( a ) p ( a , b )"},
        {"#define R(rest...) rest\n#define Z() z\nR(1,2) R() Z()", "1 , 2 z"},
        {"#define F(x) x\nF(\n#if 0\na\n#else\nb\n#endif\n)", "b"},
        {"#define A 1\n#undef A\nA", "A"},
        {"#define L __LINE__\n\nL\n#line 40 \"x.cl\"\nL __FILE__", "3 40 \"x.cl\""},
        {"#define M_PI 3\nM_PI CLK_FILTER_NEAREST", "3 CLK_FILTER_NEAREST"},
        {"#define N 4\n#pragma unroll N\n_Pragma(\"unroll N\")",
         "#pragma unroll 4 #pragma unroll 4"},
        {"#pragma OPENCL EXTENSION cl_khr_fp64:enable",
         "#pragma OPENCL EXTENSION cl_khr_fp64 : enable"},
    };
    assert_all_expand(cases, VXS_LENGTH(cases));
}

static void conditions_follow_c(void **state)
{
    (void)state;
    static const char *const truths[] = {
        "-1 > 0u",
        "1 << 40 > 0",
        "(1 < 2) << 40",
        "-7 / 2 == -3 && -7 % 2 == -1",
        "-8 >> 1 == -4",
        "1 || 1 / 0",
        "!(0 && 1 / 0)",
        "(1 ? -1 : 0u) > 0",
        "010 + 0x10 == 24",
        "'\\n' == 10",
        "UNKNOWN == 0",
        "~0 == -1",
        "2 + 3 * 4 == 14 && 8 - 2 - 1 == 5 && (6 & 3 | 8 ^ 1) == 11",
        "defined M_PI_F && defined(CLK_ADDRESS_NONE) && !defined __NV_CL_C_VERSION",
        "INT_MAX == 2147483647 && LONG_MIN < 0",
        "__OPENCL_C_VERSION__ == CL_VERSION_1_2",
        "cl_khr_fp64 && cl_khr_icd && __IMAGE_SUPPORT__ && __OPENCL_VERSION__ == 300",
    };
    for (size_t i = 0; i < VXS_LENGTH(truths); i++) {
        vxs_text source = {0};
        vxs_text_format(&source, "#if %s\nyes\n#endif\n#if !(%s)\nno\n#endif", truths[i],
                        truths[i]);
        assert_expands(source.data, "yes");
        vxs_text_free(&source);
    }
    assert_expands("#if 0\ndon't @\n#if 1/0\n#bad\n#else\na\n#endif\n#elif 1\nb\n#elif 1/0\nc\n"
                   "#else\nd\n#endif",
                   "b");
}

static void files_are_read_however_they_were_saved(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"\xef\xbb\xbf#include \"marked.h\"\r\nMARKED __LINE__", "7 2"},
        {"#define A 1 \\\r\n + 2\r\nA __LINE__", "1 + 2 3"},
        {"a\r#define B 2\rB __LINE__", "a 2 3"},
        {"na\\\nme +\\ \n= // \\\nhidden\n/* J\xf6rg J\xc3\xb6rg */ 1e+3f", "name += 1e+3f"},
        {"a\xc2\xa0<:1:> \"/* \\\" */\"", "a [ 1 ] \"/* \\\" */\""},
        {u8"u\u2009(1,\u202f0)\u200b;\u3000größe", u8"u ( 1 , 0 ) ; größe"},
        {u8"// a \u2212 \u201cb\u201d\n\"\u2212\"\n#if 0\n\u2212\n#endif\r\n\x1a", u8"\"\u2212\""},
        {"#define H \"sub/outer.h\"\n#include H", "\"dir/sub/inner.h\" 1"},
        {"#include \"once.h\"\n#include \"sub/../once.h\"\n#include \"once.h\"", "once"},
        {"#include \"ping.h\"", "pong ping"},
    };
    assert_all_expand(cases, VXS_LENGTH(cases));

    vxs_unit *unit;
    assert_int_equal(vxs_unit_read(&test_reader, "t.cl", "a\nb\0", 4, &unit), VXS_ERR_COMPILE);
    assert_contains(vxs_last_error(), "t.cl:2: a NUL byte");
    assert_refused("\xff\xfes", "UTF-16");
}

static void pasted_characters_are_named(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {u8"\nu(\u22121,0,0)", u8"t.cl:2: \u2212 is a typographic character; type - instead"},
        {u8"#define R 1e\u20133f\nR", "type - instead"},
        {u8"#if \u22121\n#endif", "type - instead"}, // As a name it would count as 0.
        {u8"2\u00d7u", "type * instead"},
        {u8"a \u2264 b", "type <= instead"},
        {u8"#include \u201conce.h\u201d", "type \" instead"},
        {u8"\u2018a\u2019", "type ' instead"},
        {u8"ra\u00adte", "holds an invisible character"},
        {"u\xa0= 1", "t.cl:1: byte 0xa0 is not UTF-8"},
        {"#include \"gr\xf6sse.h\"", "the name is not UTF-8"},
        {"#include \"sub\\inner.h\"", IS_WINDOWS ? "there is no file" : "write / between folders"},
    };
    assert_all_refused(cases, VXS_LENGTH(cases));
}

static void faults_name_their_place_and_cause(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"#include \"a.h\"", "include cycle: a.h -> b.h -> a.h"},
        {"\n#include \"none.h\"", "dir/t.cl:2: cannot include \"none.h\""},
        {"#include \"huge.h\"", "limit of 4194304 bytes"},
        {"#include <math.h>", "no <system> headers"},
        {"#include \"open.h\"\n#endif", "dir/open.h:2: this #if has no #endif"},
        {"#if 1\n#include \"close.h\"", "dir/close.h:1: #endif without #if"},
        {"#if 1\n#else\n#elif 1\n#endif", "t.cl:3: #elif after #else"},
        {"#if 1/0\n#endif", "divides by zero"},
        {"#if 1.5\n#endif", "only integers"},
        {"#if\n#endif", "a value is missing"},
        {"#if CLK_R\n#endif", "only to the device's compiler"},
        {"#error no  way", "t.cl:1: #error no way"},
        {"#defne A", "no directive #defne"},
        {"#define vxs_pos 1", "reserved"},
        {"#define F(a,a)", "two parameters named 'a'"},
        {"#define F(a", "names between commas"},
        {"#define F(a) #b", "'#' must be followed"},
        {"#define F(a) a##", "'##' needs"},
        {"#define F(a,b) a##b\nF(/,*)", "t.cl:2: pasting '/' and '*'"},
        {"#define F(a,b)\nF(1)", "takes 2 arguments, and gets 1"},
        {"#define F(a)\nF(1", "has no ')'"},
        {"\n/* open\n\n", "t.cl:2: this comment is never closed"},
        {"int a = \"x;", "closing \" is missing"},
        {"int @;", "stray '@'"},
        {"void f() {\n(}", "t.cl:2: this '(' has no ')'"},
    };
    assert_all_refused(cases, VXS_LENGTH(cases));
}

static void warnings_reach_the_logger(void **state)
{
    (void)state;
    assert_expands("\n#warning mind this\n#define M_PI 3", "");
    assert_string_equal(last_warning, "dir/t.cl:2: #warning mind this");
    assert_expands("#define A 1\n#define A 2\n#define A 2", "");
    assert_string_equal(last_warning, "dir/t.cl:2: macro 'A' is redefined");
}

static void assert_repeats_refused(const char *start, const char *opening, const char *closing,
                                   int count, const char *message)
{
    vxs_text source = {0};
    vxs_text_add(&source, start);
    add_repeated(&source, opening, count);
    vxs_text_add(&source, "x");
    add_repeated(&source, closing, count);
    assert_refused(source.data, message);
    vxs_text_free(&source);
}

static void runaway_input_meets_a_limit(void **state)
{
    (void)state;
    assert_repeats_refused("#define D(x) x x\n", "D(", ")", 40, "macros expand to more than");
    assert_repeats_refused("#define C(x) x##x\n#define D(x) C(x)\n", "D(", ")", 40, "expand to");
    assert_repeats_refused("#define S(x) #x\n#define D(x) S(x)\n", "D(", ")", 40, "expand to");
    assert_repeats_refused("#define I(x) x\n", "I(", ")", 1000, "macros nest");
    assert_repeats_refused("", "(", ")", 100000, "brackets nest");
    assert_repeats_refused("", "#if 1\n", "", 1000, "#if nests");
    assert_repeats_refused("#if ", "- ", "", 100000, "nests too deeply");
    assert_repeats_refused("#if ", "1?1:", "", 100000, "nests too deeply");
    assert_repeats_refused("", "#include \"once.h\"\n", "", 5000, "4096 includes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(macros_expand_as_in_c),
        cmocka_unit_test(conditions_follow_c),
        cmocka_unit_test(files_are_read_however_they_were_saved),
        cmocka_unit_test(pasted_characters_are_named),
        cmocka_unit_test(faults_name_their_place_and_cause),
        cmocka_unit_test(warnings_reach_the_logger),
        cmocka_unit_test(runaway_input_meets_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
