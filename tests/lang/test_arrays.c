// Array volumes: their planes, and the reads of them.
#include "reading.h"

static void each_plane_is_a_field(void **state)
{
    (void)state;
    static const char source[] =
        "enum { Q = 3 }; stencil s(float k, inout float f[Q], in double g[Q - 1], out int h[1]) {"
        "f[(int)k] = f[2](1,0,0) + f[2](0,-2,0) + f[0](0,0,0) + vxs_sample(g[1], (float3)(0)); }";
    vxs_unit *unit = read_unit(source);
    const vxs_function *s = vxs_unit_function(unit, 0);
    const vxs_param *f = &s->params[1], *g = &s->params[2], *h = &s->params[3];
    assert_true(f->array_length == 3 && f->components == 1 && f->number == 1 && !f->tap_count);
    assert_memory_equal(f->tap_reach, ((int[]){1, 2, 0}), sizeof f->tap_reach);
    for (int c = 0; c < 3; c++) {
        const vxs_param *plane = &f->planes[c];
        assert_true(plane->form == VXS_FORM_FIELD && plane->is_read && plane->is_written);
        assert_true(plane->number == VXS_MAX_PARAMS + c && !plane->planes && !plane->gathers);
        assert_int_equal(plane->tap_count, ((int[]){1, 0, 2})[c]);
    }
    assert_true(g->gathers && g->any_size && g->planes[0].any_size && !s->reach_known);
    assert_true(!g->planes[0].gathers && g->planes[1].gathers && g->planes[1].type == VXS_FLOAT64);
    assert_true(h->planes[0].number == VXS_MAX_PARAMS + 5 && !h->planes[0].is_read);
    vxs_unit_destroy(unit);
    assert_emits(source, "floatf[3]={vxs_cell->value_64,vxs_cell->value_65,vxs_cell->value_66};");
    assert_emits(source, "f[(int)k]=vxs_tap_66(vxs_cell,0)+vxs_tap_66(vxs_cell,1)+vxs_tap_64("
                         "vxs_cell,0)+vxs_sample_68(VXS_READER,convert_double3((float3)(0)));");
    assert_emits(source, "vxs_cell->value_66=f[2];vxs_cell->value_69=h[0];}");
}

static void offsets_may_be_computed(void **state)
{
    (void)state;
    assert_emits("stencil s(inout int f[2], int n) { f[0] = f[1](n, f[0](1,0,0), 0); }",
                 "f[0]=vxs_near_65(VXS_READER,(n)|0,(vxs_tap_64(vxs_cell,0))|0,(0)|0);");
    assert_emits("reach(1) stencil s(inout int f[2], int n) { f[0] = f[1](n, 0, 0); }",
                 "f[0]=vxs_box_65(VXS_READER,0,(n)|0,(0)|0,(0)|0,0,0,0,1,0,0);");
}

static void helpers_unroll_their_loops_over_arrays(void **state)
{
    (void)state;
#define HELPER "void h(float f[3], constant int *w) { for (;;) f[0]++; for (;;) *f = w[0]; }"
    assert_emits(HELPER "stencil s(out float f[3]) {}", "{#pragmaunrollfor(;;)f[0]++;for(;;)*f");
    assert_emits(HELPER "stencil s(out float f) {}", "{for(;;)f[0]++;for(;;)*f");
}

static void faulty_declarations_are_refused(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"\nstencil s(out float f[0]) {}", "t.cl:2: the length of array volume 'f' must be"},
        {"stencil s(out float f[65]) {}", "from 1 to 64"},
        {"stencil s(out float f[2.0f]) {}", "must be an integer"},
        {"stencil s(out float f[]) {}", "needs a constant"},
        {"stencil s(int n, out float f[n]) {}", "needs a constant"},
        {"stencil s(out float3 f[19]) {}", "such as 'float f[57]'"},
        {"stencil s(out float f[2][2]) {}", "one length"},
        {"stencil s(out short f[2]) {}", "must be float, double"},
        {"stencil s(out float f[2] = 0) {}", "cannot have a default"},
        {"stencil s(out float u, float f[2]) {}", "cannot take 'f'"},
        {"stencil s(out int a[64], in int b[64], in int c[64], in int d[1]) {}", "more than 192"},
    };
    assert_all_refused(cases, VXS_LENGTH(cases));
}

static vxs_text source_of(const char *body)
{
    vxs_text source = {0};
    vxs_text_format(&source,
                    "constant int NEXT[3] = {1, 2, 3};\n"
                    "stencil s(inout float f[3], out float g[3], int n) {\n%s }",
                    body);
    return source;
}

static void faulty_reads_are_refused(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"f[3] = 0;", "t.cl:3: 'f' has the components 0 to 2, and this is component 3"},
        {"f[0] = f[-1](0,0,0);", "component -1"},
        {"f[0] = vxs_at(f[3], vxs_pos);", "component 3"},
        {"for (int i = 0; i <= 3; i++)\ng[i] = 0;", "t.cl:4: 'g' has the components"},
        {"for (int i = 0; i < 3; i++) g[i] = f[NEXT[i]];", "component 3"},
        {"for (int i = 0; i < 3; i++) if (i > 0) g[i] = f[i + 1];", "component 3"},
        {"f[0] = f[NEXT[3]](0,0,0);", "an index is outside its table"},
        {"f[0.5f] = 0;", "must be an integer"},
        {"f[0] = f(1,0,0);", "a read names one component"},
        {"f[0] = vxs_sample(f, (float3)(0));", "as in vxs_at(f[0], p)"},
        {"f[0] = f[1](1,0);", "takes 3 offsets"},
        {"f[0] = f[1](0.5f,0,0);", "must be an integer"},
        {"f[0] = g[1](1,0,0);", "make it inout"},
        {"f[0] = f[n](1,0,0);", "t.cl:3: the component in this read of 'f' must be constant"},
        {"for (int i = 0; i < n; i++) f[0] = vxs_at(f[i], vxs_pos);", "to choose at run time"},
        {"for (int i = 0; i < 1 << 30; i++) f[0] += f[i % 3](1,0,0);", "too long to unroll"},
    };
    for (size_t i = 0; i < VXS_LENGTH(cases); i++) {
        vxs_text source = source_of(cases[i].given);
        assert_refused(source.data, cases[i].wanted);
        vxs_text_free(&source);
    }
}

static void what_cannot_be_reached_is_no_fault(void **state)
{
    (void)state;
    static const char *const guarded[] = {
        "if (i < 2) g[i] = f[i + 1](1,0,0);",
        "if (i == 2) g[i] = 0; else if (n) g[i] = f[i + 1]; else g[i + 1] = 0;",
        "g[i] = i > 0 ? f[i - 1](1,0,0) : f[i + 2];",
        "g[i] = n && i < 2 && vxs_at(f[i + 1], vxs_pos) > 0;",
        "g[i] = !(i != 2) || f[NEXT[i]] > 0;",
        "if (i == 0) continue; g[i - 1] = 0;",
        "if (i == 2) { if (n) break; else return; } g[i + 1] = 0;",
        "for (float *p = f; p < &f[3]; p++) *p = 0;",
    };
    for (size_t i = 0; i < VXS_LENGTH(guarded); i++) {
        vxs_text loop = {0};
        vxs_text_format(&loop, "for (int i = 0; i < 3; i++) { %s }", guarded[i]);
        vxs_text source = source_of(loop.data);
        vxs_unit *unit = read_unit(source.data);
        assert_null(vxs_unit_warnings(unit));
        vxs_unit_destroy(unit);
        vxs_text_free(&source);
        vxs_text_free(&loop);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_plane_is_a_field),
        cmocka_unit_test(offsets_may_be_computed),
        cmocka_unit_test(helpers_unroll_their_loops_over_arrays),
        cmocka_unit_test(faulty_declarations_are_refused),
        cmocka_unit_test(faulty_reads_are_refused),
        cmocka_unit_test(what_cannot_be_reached_is_no_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
