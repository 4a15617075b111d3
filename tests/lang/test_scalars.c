// Reductions, once functions, output stencils, and the expressions that only they and stencils
// have.
#include "reading.h"

static void reductions_are_written_scalars(void **state)
{
    (void)state;
    static const char source[] = "stencil s(in float u, sum double rr, min int2 low, max float top "
                                 "= 2, float rate) { if (u > rate) return; rr = u; }";
    vxs_unit *unit = read_unit(source);
    const vxs_function *f = vxs_unit_function(unit, 0);
    static const vxs_reducer reducers[] = {VXS_REDUCE_NONE, VXS_REDUCE_SUM, VXS_REDUCE_MIN,
                                           VXS_REDUCE_MAX, VXS_REDUCE_NONE};
    assert_true(f->reduces && !f->is_once && !f->is_output);
    for (int i = 0; i < 5; i++) {
        const vxs_param *p = &f->params[i];
        assert_true(p->number == i && p->reducer == reducers[i] && p->has_default == (i == 3));
        assert_true(p->is_written == (p->reducer != VXS_REDUCE_NONE) &&
                    p->is_read != p->is_written);
    }
    vxs_unit_destroy(unit);
    assert_emits(source, "vxs_body(VXS_READER_PARAMS,floatrate)");
    assert_emits(source, "doublerr=vxs_cell->scalar_1;");
    assert_emits(source, "gotovxs_store;rr=u;vxs_store:vxs_cell->scalar_1=rr;");
}

static void once_sets_its_out_scalars(void **state)
{
    (void)state;
    vxs_unit *unit = read_unit("repeat(3) once f(double a, in int b, out double c, inout uint d = "
                               "7, constant float *w) { c = a + vxs_step + vxs_run; }");
    const vxs_function *f = vxs_unit_function(unit, 0);
    const vxs_param *p = f->params;
    assert_true(f->is_stencil && f->is_once && !f->reduces && f->repeat == 3 && f->uses_run);
    assert_true(p[1].form == VXS_FORM_SCALAR && p[1].is_read && !p[1].is_written);
    assert_true(!p[0].has_default && !p[1].has_default && p[4].form == VXS_FORM_TABLE);
    assert_true(!p[2].is_read && p[2].is_written && p[2].has_default && !p[2].default_bits[1]);
    assert_true(p[3].is_read && p[3].is_written && p[3].default_bits[0] == 7);
    vxs_unit_destroy(unit);
}

static void output_goes_with_other_prefixes(void **state)
{
    (void)state;
    vxs_unit *unit = read_unit("output reach(1) repeat(2) stencil a(out float u) {}"
                               "reach(1) output repeat(2) stencil b(out float u) {}"
                               "repeat(2) reach(1) output stencil c(out float u) {}");
    for (size_t i = 0; i < 3; i++) {
        const vxs_function *f = vxs_unit_function(unit, i);
        assert_true(f->is_output && f->has_promise && f->repeat == 2);
    }
    vxs_unit_destroy(unit);
}

static void new_words_are_names_elsewhere(void **state)
{
    (void)state;
    vxs_unit *unit = read_unit(
        "typedef float sum; typedef int once; typedef float output; struct once { int max; };\n"
        "once twice(once min) { return 2 * min; } struct once make(void); output half_of(sum s);\n"
        "stencil output(inout float u, sum a, sum const b = 1, sum sum sum, int min, once once) "
        "{}\n"
        "once max(once a, out sum output) {}");
    const vxs_function *f = vxs_unit_function(unit, 0), *g = vxs_unit_function(unit, 1);
    assert_true(f->line == 3 && !f->is_output && g->is_once && !vxs_unit_function(unit, 2));
    for (size_t i = 1; i < f->param_count; i++)
        assert_int_equal(f->params[i].reducer, i == 3 ? VXS_REDUCE_SUM : VXS_REDUCE_NONE);
    vxs_unit_destroy(unit);
}

static void faulty_signatures_are_refused(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"\nstencil s(in float u, sum long n) {}", "t.cl:2: reduction 'n' must be float, double"},
        {"stencil s(in float u, min float8 n) {}", "vector of 2 to 4"},
        {"stencil s(in float u, max float n[2]) {}", "reduction 'n' must be"},
        {"stencil s(in float u, const sum float n) {}", "'n' is written, so it cannot be const"},
        {"stencil s(in float u, float n) {}", "or a sum, min or max"},
        {"stencil s(sum float n) {}", "'s' has no volume that sets its size"},
        {"stencil s(in float u, sum float n) { n = vxs_at(u, vxs_pos); }",
         "no volume that sets its size"},
        {"once f(float a) {}", "sets no scalar"},
        {"once f(sum float a) {}", "no voxels to reduce over"},
        {"once f(out float a[2]) {}", "cannot set 'a'"},
        {"once f(out constant float *a) {}", "cannot set 'a'"},
        {"once f(out int n, global float *a) {}", "cannot take 'a'"},
        {"once f(out const float a) {}", "cannot be const"},
        {"once void f(out float a) {}", "begins 'once name('"},
        {"once f(out float a);", "once 'f' has no body"},
        {"reach(1) once f(out float a) {}", "leave reach() out"},
        {"once f(out int a) {\na = vxs_size.x; }",
         "t.cl:2: a once function does not run on voxels"},
        {"once f(out int a) { a = vxs_pos.x; }", "has no vxs_pos"},
        {"once f(out int a) { return 1; }", "assign it to an out scalar"},
        {"once f(out int a) { a = get_global_id(0); }", "cannot use get_global_id"},
        {"output output stencil s(out float u) {}", "may precede stencil 's', not 'output'"},
    };
    assert_all_refused(cases, VXS_LENGTH(cases));
}

static void runs_lengths_and_draws_come_from_the_cell(void **state)
{
    (void)state;
    static const char source[] = "stencil s(out float u, constant float *v, constant int *w)"
                                 "{ u = vxs_random(vxs_run) + vxs_normal(1) * vxs_length(w); }";
    vxs_unit *unit = read_unit(source);
    const vxs_function *f = vxs_unit_function(unit, 0);
    assert_true(f->uses_run && f->uses_random && !f->uses_step);
    assert_true(!f->params[1].needs_length && f->params[2].needs_length);
    vxs_unit_destroy(unit);
    assert_emits(source, "constuintvxs_run=vxs_cell->run;");
    assert_emits(source, "u=vxs_draw_uniform(vxs_cell,(vxs_run)|0)+vxs_draw_normal(vxs_cell,(1)|0)*"
                         "(+vxs_cell->length_2);");
}

static void asking_for_a_size_is_no_read(void **state)
{
    (void)state;
    static const char source[] =
        "stencil s(out float u, in float v) { u = vxs_at(v, vxs_size_of(v)); }";
    vxs_unit *unit = read_unit(source);
    assert_true(vxs_unit_function(unit, 0)->params[1].any_size);
    vxs_unit_destroy(unit);
    assert_emits(source, "((int3)(vxs_cell->view_1.nx,vxs_cell->view_1.ny,vxs_cell->view_1.nz)));");
    assert_refused("stencil s(out int3 u, int n) { u = vxs_size_of(n); }", "the name of a volume");
}

static void they_are_refused_elsewhere(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"\nfloat f() { return vxs_random(0); }", "t.cl:2: vxs_random works only in the body"},
        {"uint f() { return vxs_run; }", "pass its value to a helper"},
        {"kernel void k(global float *u) { *u = vxs_normal(0); }", "vxs_normal works only"},
        {"kernel void k(constant int *w) { vxs_length(w); }", "vxs_length works only"},
        {"stencil s(out float u) { u = vxs_random(); }", "takes one integer"},
        {"stencil s(out float u) { u = vxs_random; }", "as in vxs_random(0)"},
        {"stencil s(out float u) { u = vxs_normal(0, 1); }", "takes one integer"},
        {"stencil s(out float u) { u = vxs_normal(0.5f); }", "takes one integer"},
        {"stencil s(out float u) { u = vxs_length(u); }", "a volume's size is vxs_size"},
        {"stencil s(out float u, constant int *w) { u = vxs_length(w + 1); }", "takes the name"},
    };
    assert_all_refused(cases, VXS_LENGTH(cases));
}

static bool has_open_loop(const char *count)
{
    vxs_text source = {0};
    vxs_text_format(&source,
                    "stencil s(out float u, constant float *w)"
                    "{ const int n = %s; for (int i = 0; i < n; i++) u += w[i]; }",
                    count);
    vxs_unit *unit = read_unit(source.data);
    const bool is_open = vxs_unit_function(unit, 0)->may_not_repeat;
    vxs_unit_destroy(unit);
    vxs_text_free(&source);
    return is_open;
}

static void only_draws_vary_by_voxel(void **state)
{
    (void)state;
    assert_false(has_open_loop("vxs_length(w) - vxs_run"));
    assert_true(has_open_loop("4 * vxs_random(0)"));
    assert_true(has_open_loop("vxs_normal(0)"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reductions_are_written_scalars),
        cmocka_unit_test(once_sets_its_out_scalars),
        cmocka_unit_test(output_goes_with_other_prefixes),
        cmocka_unit_test(new_words_are_names_elsewhere),
        cmocka_unit_test(faulty_signatures_are_refused),
        cmocka_unit_test(runs_lengths_and_draws_come_from_the_cell),
        cmocka_unit_test(asking_for_a_size_is_no_read),
        cmocka_unit_test(they_are_refused_elsewhere),
        cmocka_unit_test(only_draws_vary_by_voxel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
