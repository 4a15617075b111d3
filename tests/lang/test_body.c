#include <string.h>

#include "reading.h"

// A file's first function, and the text that runs it.
typedef struct result {
    vxs_unit *unit;
    const vxs_function *function;
    const vxs_param *params;
    vxs_text text, packed; // The second has no white space.
} result;

static result emit(const char *source)
{
    result r = {.unit = read_unit(source)};
    r.function = vxs_unit_function(r.unit, 0);
    r.params = r.function->params;
    if (r.function->is_stencil)
        vxs_emit_stencil(r.unit, r.function, false, &r.text);
    else
        vxs_emit_unit(r.unit, &r.text);
    for (const char *at = r.text.data; *at; at++)
        vxs_text_append(&r.packed, at, *at != ' ' && *at != '\n');
    return r;
}

static void release(result *r)
{
    vxs_text_free(&r->text);
    vxs_text_free(&r->packed);
    vxs_unit_destroy(r->unit);
}

static void constant_offsets_become_taps(void **state)
{
    (void)state;
    result r = emit("#define R 2\n#define D(v) v(R,0,0) - v(-R*1,1/2,(char)255)\n"
                    "stencil s(inout float u) { u = D(u) + u(1+1,0,0) + u(0,-3u,0) + p.u(9,9,9)\n"
                    "#if 0\n+ u(7,7,7)\n#endif\n; }");
    static const vxs_tap taps[] = {{{2, 0, 0}}, {{-2, 0, -1}}, {{0, -3, 0}}};
    assert_int_equal(r.params[0].tap_count, 3);
    assert_memory_equal(r.params[0].taps, taps, sizeof taps);
    assert_true(r.function->reach_known && !r.params[0].gathers);
    assert_memory_equal(r.function->reach, ((int[]){2, 3, 1}), sizeof(int[3]));
    assert_contains(r.packed.data, "u=vxs_tap_0(vxs_cell,0)-vxs_tap_0(vxs_cell,1)+vxs_tap_0("
                                   "vxs_cell,0)+vxs_tap_0(vxs_cell,2)+p.u(9,9,9);");
    release(&r);
}

static void simple_positions_are_written_by_axes(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"vxs_pos / 2", "(int3)(vxs_pos.x/2,vxs_pos.y/2,vxs_pos.z/2));"},
        {"-(d + n) % K", "(int3)(-((d.x+n))%K,-((d.y+n))%K,-((d.z+n))%K));"},
        {"d.zyx >> d.x", "(int3)(d.zyx.x>>d.x,d.zyx.y>>d.x,d.zyx.z>>d.x));"},
        {"d + n++", "VXS_READER,d+n++);"},
        {"d + (d > 0)", "VXS_READER,d+(d>0));"},
        {"d + c(1,0,0)", "VXS_READER,d+vxs_tap_1(vxs_cell,0));"},
    };
    for (size_t i = 0; i < VXS_LENGTH(cases); i++) {
        vxs_text source = {0};
        vxs_text_format(&source,
                        "enum { K = 4 }; stencil s(out int u, in int c, int3 d, int n)"
                        "{ u = vxs_at(c, %s); }",
                        cases[i].given);
        assert_emits(source.data, cases[i].wanted);
        vxs_text_free(&source);
    }
}

static void computed_offsets_go_to_memory(void **state)
{
    (void)state;
    result r = emit("typedef int n;\nstencil s(in float a, inout float u, int n)"
                    "{ u = u((int)a(1,0,0),0,n); u += u((n)-1,0,0); }");
    assert_true(r.params[1].gathers && !r.params[0].gathers && !r.function->reach_known);
    assert_int_equal(r.params[1].tap_count, 0);
    assert_contains(r.packed.data,
                    "vxs_near_1(VXS_READER,((int)vxs_tap_0(vxs_cell,0))|0,(0)|0,(n)|0);");
    release(&r);
}

static void a_promise_turns_loops_into_boxes(void **state)
{
    (void)state;
    result r = emit("reach(2) stencil s(inout float u) {\n"
                    "for (int a;;) u++;\n"
                    "for (int b;;) if (b) do u++; while (0); else for (int i;;) u += u(i,1,0);\n"
                    "#pragma unroll 2\n"
                    "for (int i;;) { u += u(0,i,0) + u(-i,1,0) + u(2,1,0); }\n}");
    assert_true(r.function->reach_known && !r.params[0].gathers);
    assert_int_equal(r.params[0].tap_count, 10);
    assert_memory_equal(r.params[0].taps[0].offset, ((int[]){-2, 1, 0}), sizeof(int[3]));
    assert_memory_equal(r.params[0].taps[9].offset, ((int[]){0, 2, 0}), sizeof(int[3]));
    assert_contains(r.packed.data, "value_0;for(inta;;)u++;#pragmaunroll#line3for(intb");
    assert_contains(r.packed.data, "else#line3#pragmaunroll#line3for(inti");
    assert_contains(
        r.packed.data,
        "#pragmaunroll2for(inti;;){u+=vxs_box_0(VXS_READER,5,(0)|0,(i)|0,(0)|0,0,0,0,0,"
        "2,0)+vxs_box_0(VXS_READER,0,(-i)|0,(1)|0,(0)|0,0,1,0,2,0,0)+vxs_tap_0(vxs_cell,4)");
    release(&r);
}

static void boxes_have_a_limit(void **state)
{
    (void)state;
    result r = emit("reach(3) stencil s(inout float u, in float v, int i)"
                    "{ u = u(i,i,i) + v(i,i,i) + v(i,0,0) + v(1,0,0); }");
    assert_true(r.params[0].tap_count == VXS_MAX_LOOP_TAPS && !r.params[0].gathers);
    assert_true(r.params[1].tap_count == 1 && r.params[1].gathers && r.function->reach_known);
    assert_null(strstr(r.text.data, "vxs_box_1"));
    release(&r);
}

static void only_gathered_inputs_have_any_size(void **state)
{
    (void)state;
    result r = emit("stencil s(in float a, in float b, in float c, inout float u) {"
                    "u = vxs_sample(a, q.a) + vxs_at(b, p) + b + vxs_at(c, p) + c(0,0,0)"
                    "+ vxs_at(u, vxs_pos); }");
    assert_true(r.params[0].any_size && r.params[0].gathers);
    assert_false(r.params[1].any_size || r.params[2].any_size || r.params[3].any_size);
    assert_contains(r.packed.data, "vxs_sample_0(VXS_READER,q.a)+vxs_at_1(VXS_READER,p)");
    release(&r);
}

static void an_early_return_still_stores(void **state)
{
    (void)state;
    result r = emit("stencil s(in float2 a, float x, out float u) { if (x) return; u = 1; }\n"
                    "kernel void other(void) {}");
    assert_contains(r.packed.data, "vxs_body(VXS_READER_PARAMS,floatx){constfloat2a=vxs_cell->"
                                   "value_0;floatu=vxs_cell->value_2;if(x)gotovxs_store;u=1;"
                                   "vxs_store:vxs_cell->value_2=u;}");
    assert_null(strstr(r.text.data, "kernel"));
    release(&r);
}

static void nothing_of_the_author_leaks(void **state)
{
    (void)state;
    result r = emit("#define x 3\n#define NEG -\n#define NONE\n#pragma OPENCL FP_CONTRACT ON\n"
                    "stencil s(out float u) { u = -NEG-x+NONE+vxs_pos.y; }");
    assert_contains(r.text.data, "vxs_cell->x,");
    assert_null(strstr(r.text.data, "#define"));
    assert_null(strstr(r.text.data, "--"));
    assert_null(strstr(r.text.data, "++"));
    assert_contains(r.packed.data, "}#line1\"<voxslab>\"#pragmaOPENCLFP_CONTRACTOFF");
    release(&r);
}

static void kernels_get_hidden_parameters_on_demand(void **state)
{
    (void)state;
    result r = emit("kernel void a(float s = 2, image2d_t t) { f(vxs_texel(t, p)); }\n"
                    "kernel void b(void) { g(vxs_step); }\nkernel void c(int n) {}");
    assert_true(r.function->takes_geometry && !vxs_unit_function(r.unit, 2)->takes_geometry);
    assert_contains(r.packed.data, "vxs_kernel_0(floats,image2d_tt,int4vxs_geometry,int4vxs_tiles_"
                                   "1){f(vxs_tile_texel(vxs_tiles_1,p));}");
    assert_contains(r.packed.data, "vxs_kernel_1(int4vxs_geometry){constuintvxs_step=");
    assert_contains(r.packed.data, "vxs_kernel_2(intn){}");
    release(&r);
}

static void faulty_bodies_are_refused_by_name(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"stencil s(out float u) {\nu = u(1,0,0); }", "t.cl:2: 'u' is an out volume"},
        {"stencil s(out float u) { vxs_at(u, p); }", "'u' is an out volume"},
        {"#define A u(1,0)\nstencil s(inout float u) {\nA; }", "t.cl:3: a read of 'u' takes 3"},
        {"stencil s(inout float u) { u(1,,0); }", "y offset of 'u' is missing"},
        {"stencil s(inout float u) { u(0.5f,0,0); }", "vxs_sample(u"},
        {"stencil s(inout float u) { u(0,0,1L<<32); }", "past the limit"},
        {"reach(1,1,0) stencil s(inout float u) { u(i,0,1); }", "z offset 1 of 'u' is past the"},
        {"stencil s(inout float u) { return u; }", "returns no value"},
        {"stencil s(inout float u) { vxs_at(u,1,2,3); }", "an int3 position"},
        {"stencil s(inout float u, float a) { vxs_sample(a, p); }", "'a' is not one"},
        {"stencil s(inout float u) { vxs_cell->x; }", "'vxs_cell' is unknown"},
        {"int f() { return vxs_pos.x; }", "vxs_pos exists only in the body"},
        {"float f() { return u(1,0,0); }\nstencil s(inout float u) {}",
         "t.cl:1: 'u' is not a volume"},
        {"kernel void a() {}\nkernel void b() { a(); }", "t.cl:2: 'a' is a stencil or kernel"},
        {"kernel void k(global float *u) { vxs_texel(u, p); }", "image2d_t parameter"},
        {"kernel void k(global float *u) { vxs_at(u, p); }", "only in the body of a stencil"},
    };
    assert_all_refused(cases, VXS_LENGTH(cases));

    vxs_text source = {0};
    vxs_text_add(&source, "reach(1) stencil s(out float u) {");
    add_repeated(&source, "for(;;)", 50000);
    vxs_text_add(&source, ";}");
    assert_refused(source.data, "statements nest");
    vxs_text_free(&source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constant_offsets_become_taps),
        cmocka_unit_test(computed_offsets_go_to_memory),
        cmocka_unit_test(simple_positions_are_written_by_axes),
        cmocka_unit_test(a_promise_turns_loops_into_boxes),
        cmocka_unit_test(boxes_have_a_limit),
        cmocka_unit_test(only_gathered_inputs_have_any_size),
        cmocka_unit_test(an_early_return_still_stores),
        cmocka_unit_test(nothing_of_the_author_leaks),
        cmocka_unit_test(kernels_get_hidden_parameters_on_demand),
        cmocka_unit_test(faulty_bodies_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
