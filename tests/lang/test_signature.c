#include <float.h>
#include <math.h>

#include "reading.h"

static void a_stencil_lists_its_parameters(void **state)
{
    (void)state;
    vxs_unit *unit = read_unit(
        "typedef float real; typedef real row; typedef __constant float *table;\n"
        "repeat(4*10) reach(2,1,0) stencil step(const in float3 in, out row out, inout float4 x,\n"
        "    const unsigned int size, int2 i, table t) {}\n#include \"stencil.h\"");
    const vxs_function *f = vxs_unit_function(unit, 0), *inner = vxs_unit_function(unit, 1);
    assert_string_equal(f->name, "step");
    assert_true(f->is_stencil && f->has_promise && f->repeat == 40 && f->line == 2);
    assert_memory_equal(f->reach, ((int[]){2, 1, 0}), sizeof f->reach);
    assert_int_equal(f->param_count, 6);
    const vxs_param *p = f->params;
    assert_string_equal(p[0].name, "in");
    assert_true(p[0].form == VXS_FORM_FIELD && p[0].components == 3);
    assert_true(p[0].is_read && !p[0].is_written && !p[1].is_read && p[1].is_written);
    assert_true(p[2].is_read && p[2].is_written && p[2].components == 4);
    assert_true(p[3].type == VXS_UINT32 && !p[3].has_default);
    assert_true(p[4].type == VXS_INT32 && p[4].components == 2);
    assert_int_equal(p[5].form, VXS_FORM_TABLE);
    assert_string_equal(inner->file, "dir/stencil.h");
    assert_true(inner->line == 3 && inner->repeat == 1 && !inner->has_promise);
    assert_null(vxs_unit_function(unit, 2));
    vxs_unit_destroy(unit);
}

static void new_words_are_names_elsewhere(void **state)
{
    (void)state;
    vxs_unit *unit = read_unit("typedef struct stencil { int in; } stencil;\n"
                               "stencil make(int out) { stencil s = {out}; return s; }\n"
                               "int reach(int repeat) { return repeat; }\n"
                               "stencil make(out float u) { u = make(reach(1)).in; }");
    assert_int_equal(vxs_unit_function(unit, 0)->line, 4);
    assert_null(vxs_unit_function(unit, 1));
    vxs_unit_destroy(unit);
}

static void assert_default(const char *declaration, const void *wanted)
{
    vxs_text source = {0};
    vxs_text_format(&source, "stencil s(out float u, %s) {}", declaration);
    vxs_unit *unit = read_unit(source.data);
    const vxs_param *param = &vxs_unit_function(unit, 0)->params[1];
    assert_true(param->has_default);
    assert_memory_equal(param->default_bits, wanted, 4 * sizeof(uint32_t));
    vxs_unit_destroy(unit);
    vxs_text_free(&source);
}

static void defaults_have_the_types_and_rounding_of_c(void **state)
{
    (void)state;
    assert_default("float a = 1.0f/6", (float[4]){1.0F / 6});
    assert_default("float a = 1/2", (float[4]){0});
    assert_default("float a = (float)1/2", (float[4]){0.5F});
    assert_default("float a = -0.0f", (float[4]){-0.0F});
    assert_default("float a = 16777216.0f + 1 + 1", (float[4]){16777216.0F});
    assert_default("float a = 16777216.0 + 1 + 1", (float[4]){16777218.0F});
    assert_default("float a = M_PI_F", (float[4]){0x1.921fb6p1F});
    assert_default("float2 a = (float2)(FLT_MAX, -INFINITY)", (float[4]){FLT_MAX, -INFINITY});
    assert_default("float3 a = (float3)(1,2,3) * 0.5f", (float[4]){0.5F, 1, 1.5F});
    assert_default("float3 a = (float3)(2)", (float[4]){2, 2, 2});
    assert_default("float4 a = -(float4)((float2)(1,2),3,4)", (float[4]){-1, -2, -3, -4});
    assert_default("double2 a = (double2)(0.1, 0.1f) / 3", (double[2]){0.1 / 3, (double)0.1F / 3});
    assert_default("int2 a = -2", (int32_t[4]){-2, -2});
    assert_default("int a = (int)-2.9 + (uchar)257 + 1e3", (int32_t[4]){999});
    assert_default("int a = -2147483648", (int32_t[4]){INT32_MIN});
    assert_default("uint a = -1 / 2u", (uint32_t[4]){INT32_MAX});
}

static void plain_kernels_take_volumes(void **state)
{
    (void)state;
    vxs_unit *unit = read_unit(
        "kernel void k(global float *a);\n"
        "__kernel __attribute__((reqd_work_group_size(8,1,1))) void k(\n"
        "    __global const unsigned short *restrict a, global half4 *const b, image2d_t c,\n"
        "    __write_only image2d_t d, global uchar2 e[], constant float *t, uint n = 3) {}");
    const vxs_function *k = vxs_unit_function(unit, 0);
    const vxs_param *p = k->params;
    assert_true(!k->is_stencil && !k->unusable && !k->takes_geometry && k->param_count == 7);
    assert_true(p[0].form == VXS_FORM_POINTER && p[0].type == VXS_UINT16 && !p[0].is_written);
    assert_true(p[1].type == VXS_FLOAT16 && p[1].components == 4 && p[1].is_written);
    assert_true(p[2].form == VXS_FORM_IMAGE && p[2].is_read && !p[2].is_written);
    assert_true(!p[3].is_read && p[3].is_written && p[3].components == 4);
    assert_true(p[4].type == VXS_UINT8 && p[4].components == 2 && p[4].is_read);
    assert_true(p[5].form == VXS_FORM_TABLE && p[6].default_bits[0] == 3);
    vxs_unit_destroy(unit);
}

static void a_kernel_that_cannot_be_bound_still_loads(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"local float *p", "'p' is a local pointer"},
        {"global float3 *p", "vload3"},
        {"global float8 *p", "no stored type"},
        {"picture p", "typedef of an image"},
        {"long p", "cannot be bound"},
        {"struct s p", "cannot be bound"},
        {"sampler_t p", "cannot be bound"},
        {"wide p", "cannot be bound"},
    };
    for (size_t i = 0; i < VXS_LENGTH(cases); i++) {
        vxs_text source = {0};
        vxs_text_format(&source,
                        "typedef image2d_t picture; struct s { int a; };\n"
                        "typedef float __attribute__((ext_vector_type(4))) wide;\n"
                        "kernel void k(%s) {}",
                        cases[i].given);
        vxs_unit *unit = read_unit(source.data);
        assert_non_null(vxs_unit_function(unit, 0)->unusable);
        assert_contains(vxs_unit_function(unit, 0)->unusable, cases[i].wanted);
        vxs_unit_destroy(unit);
        vxs_text_free(&source);
    }
}

static void faulty_signatures_are_refused_by_name(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"stencil s(in float u) {}", "'s' writes no volume"},
        {"stencil s(out float step) {}", "'step' is named like a built-in"},
        {"stencil s(out float convert_int_sat) {}", "like a built-in"},
        {"stencil s(out short u) {}", "'u' must be float"},
        {"stencil s(out float8 u) {}", "'u' must be float"},
        {"stencil s(out const float u) {}", "cannot be const"},
        {"stencil s(out float u,\nint u) {}", "t.cl:2: 's' has two parameters named 'u'"},
        {"stencil s(out float vxs_u) {}", "reserved"},
        {"stencil s(out float half) {}", "'half' is a keyword"},
        {"stencil s(out float u,) {}", "parameter 2 of 's'"},
        {"stencil s(out float u, global float *p) {}", "cannot take 'p'"},
        {"stencil s(out float u = 1) {}", "'u' cannot have a default"},
        {"stencil s(out float u, float a = sqrt(2)) {}", "the default of 'a'"},
        {"stencil s(out float u, int a = 0.5) {}", "not a whole number"},
        {"stencil s(out float u, int a = 3000000000) {}", "does not fit"},
        {"stencil s(out float u, int a = INT_MAX + 1) {}", "overflows"},
        {"stencil s(out float u, float3 a = (1,2,3)) {}", "the default of 'a'"},
        {"stencil s(out float u, float3 a = (float3)(1,2)) {}", "components"},
        {"stencil void s(out float u) {}", "no return type"},
        {"stencil s(out float u);", "has no body"},
        {"static stencil s(out float u) {}", "not 'static'"},
        {"reach(1,2) stencil s(out float u) {}", "one radius, or three"},
        {"reach(-1) stencil s(out float u) {}", "from 0 to"},
        {"repeat(0) stencil s(out float u) {}", "from 1 to"},
        {"repeat(1) repeat(2) stencil s(out float u) {}", "given twice"},
        {"stencil s(out float u) {}\nkernel void s() {}", "already defined at dir/t.cl:1"},
        {"kernel int k() {}", "kernel void name"},
        {"kernel", "kernel void name"},
    };
    assert_all_refused(cases, VXS_LENGTH(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stencil_lists_its_parameters),
        cmocka_unit_test(new_words_are_names_elsewhere),
        cmocka_unit_test(defaults_have_the_types_and_rounding_of_c),
        cmocka_unit_test(plain_kernels_take_volumes),
        cmocka_unit_test(a_kernel_that_cannot_be_bound_still_loads),
        cmocka_unit_test(faulty_signatures_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
