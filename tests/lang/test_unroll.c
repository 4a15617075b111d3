// Loops over constant tables become taps, and all other loops keep their text.
#include <string.h>

#include "reading.h"

static const char tables[] =
    "enum { Q = 3 }; constant int X[Q] = {4, -5, 6}, BACK[] = {2, 1, 0,};\n"
    "constant char C[Q][2] = {{1, 2}, {3}, 7, 8};\n"
    "constant int3 V[2] = {(int3)(1, 2, 3), {4, 5, 6}};\n"
    "void change(int *p) { ++*p; }\n";

static vxs_text source_of(const char *prefix, const char *body)
{
    vxs_text source = {0};
    vxs_text_format(&source, "%s%s stencil s(inout float u, int n) { %s }", tables, prefix, body);
    return source;
}

// Wanted are the taps' x offsets, and then "?" if the reach is unknown.
static void assert_taps(const text_pair *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        vxs_text source = source_of("", cases[i].given), taps = {0};
        vxs_unit *unit = read_unit(source.data);
        const vxs_function *s = vxs_unit_function(unit, 0);
        for (size_t n = 0; n < s->params[0].tap_count; n++)
            vxs_text_format(&taps, "%s%d", n ? " " : "", s->params[0].taps[n].offset[0]);
        vxs_text_add(&taps, s->reach_known ? "" : "?");
        if (strcmp(vxs_text_string(&taps), cases[i].wanted) != 0)
            fail_msg("%s, not %s: %s", vxs_text_string(&taps), cases[i].wanted, cases[i].given);
        vxs_unit_destroy(unit);
        vxs_text_free(&taps);
        vxs_text_free(&source);
    }
}

static void tables_give_taps(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"u = u(X[1],0,0);", "-5"},
        {"for (int i = 0; i < Q; i++) u += u(-X[i],0,0);", "-4 5 -6"},
        {"for (int i = 0; i < Q; i++) u += u(X[BACK[i]],0,0);", "6 -5 4"},
        {"for (int i = 0; i < Q; ++i) { const int j = BACK[i]; int d = X[j]; u += u(d,0,0); }",
         "6 -5 4"},
        {"for (int i = 0; i < Q; i++) for (int k = 0; k < 2; k++) u += u(C[i][k],0,0);",
         "1 2 3 0 7 8"},
        {"for (int i = 0; i < 2; i++) { int3 v = V[i]; u += u(V[i].y,0,0) + u(v.s2,0,0); }",
         "2 3 5 6"},
        {"const int a[4] = {1, 2}; int b[] = {9}; for (int i = 0; i < 4; i++) u += u(a[i] + "
         "b[0],0,0);",
         "10 11 9"},
        {"const int X[1] = {9}; u = u(X[0],0,0);", "9"},
        {"{ int X[1] = {n}; } u = u(X[0],0,0);", "4"},
    };
    assert_taps(cases, VXS_LENGTH(cases));
}

static void loops_count_in_any_way(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"for (int i = Q - 1; i >= 0; i -= 2) u += u(X[i],0,0);", "6 4"},
        {"for (size_t i = 1; i != 4; i <<= 1) u += u(X[i],0,0);", "-5 6"},
        {"int i; for (i = 0; i < 2; i = i + 1) u += u(X[i],0,0); u += u(X[i],0,0);", "4 -5?"},
        {"for (uchar i = 255; i != 1; i++) u += u(X[i % 2],0,0);", "-5 4"},
        {"for (int i = 0; i < 0; i++) u += u(X[i],0,0);", ""},
        {"for (int i = 0; i < 2; i++) for (int j = Q - 1; j > i; j--) u += u(X[j],0,0);", "6 -5"},
        {"for (int i = 0; i < Q; i++) { if (X[i] < 0) continue; u += u(X[i],0,0); }", "4 6"},
        {"for (int i = 0; 1; i++) { if (i == 2) break; u += u(X[i],0,0); }", "4 -5"},
        {"for (int i = 0; i < 2; i++) { while (n) break; u += u(X[i],0,0); }", "4 -5"},
        {"for (int i = 0; i < 2; i++) switch (n) { case 0: break; default: u = u(X[i],0,0); }",
         "4 -5"},
        {"if (n) goto late; return; late: u = u(X[0],0,0);", "4"},
    };
    assert_taps(cases, VXS_LENGTH(cases));
}

static void what_may_change_stays_computed(void **state)
{
    (void)state;
    static const text_pair cases[] = {
        {"for (int i = 0; i < n; i++) u += u(X[i],0,0);", "?"},
        {"for (int i = 0; i < Q; i++) { u += u(X[i],0,0); (i) += n; }", "?"},
        {"for (int i = 0; i < Q; i++) { u += u(X[i],0,0); change(&i); }", "?"},
        {"for (int i = 0; i < Q; i++) { int i = n; u += u(X[i],0,0); }", "?"},
        {"for (int i = 0; i < Q; i++) { enum { i }; u += u(X[i],0,0); }", "?"},
        {"for (int i = 0; i < Q; i++) { again: u += u(X[i],0,0); }", "?"},
        {"for (int i = 0; i < Q; i++) u += ({ if (n) break; u(X[i],0,0); });", "?"},
        {"for (int i = 0; i < Q; i += n) u += u(X[i],0,0);", "?"},
        {"for (int i = 0; i < 100000; i++) u += u(X[i % Q],0,0);", "?"},
        {"int j = 0; if (n) j = 1; u = u(X[j],0,0);", "?"},
        {"int a[1] = {1}; change(a); u = u(a[0] + X[0],0,0);", "?"},
        {"int a[1] = {1}; a[n]++; u = u(a[0] + X[0],0,0);", "?"},
        {"int3 v = V[0]; v.x = n; u = u(v.x,0,0);", "?"},
        {"const int a[2] = {[1] = 1}; u = u(a[0],0,0);", "?"},
        {"u = u(X[3],0,0);", "?"},
        {"const int far[1] = {1 << 30}; u = u(far[0],0,0);", "?"},
    };
    assert_taps(cases, VXS_LENGTH(cases));
}

static void assert_body_emits(const char *prefix, const char *body, const char *part)
{
    vxs_text source = source_of(prefix, body);
    assert_emits(source.data, part);
    vxs_text_free(&source);
}

static void jumps_lead_past_the_copies(void **state)
{
    (void)state;
    assert_body_emits("",
                      "\n#pragma unroll\nfor (int i = 0; i < 2; i++)"
                      "if (u(X[i],0,0) > X[i]) continue; else break;",
                      "value_0;{inti=0;if(vxs_tap_0(vxs_cell,0)>((int)4))gotovxs_label_1;"
                      "elsegotovxs_label_2;vxs_label_1:;i++;if(vxs_tap_0(vxs_cell,1)>((int)-5))"
                      "gotovxs_label_3;elsegotovxs_label_2;vxs_label_3:;i++;vxs_label_2:;}");
}

static void other_loops_keep_their_text(void **state)
{
    (void)state;
    assert_body_emits("", "for (int i = 0; i < Q; i++) u += X[i] * u(i,0,0);",
                      "for(inti=0;i<Q;i++)u+=X[i]*vxs_near_0(");
    assert_body_emits("reach(4)", "for (int i = 0; i < Q; i++) u += u(X[i],0,0);",
                      "for(inti=0;i<Q;i++)u+=vxs_box_0(");
    assert_body_emits("",
                      "for (int k = 0; k < 9; k++) for (int i = 0; i < 1; i++) u += u(X[i],0,0);",
                      "for(intk=0;k<9;k++){inti=0;u+=vxs_tap_0(vxs_cell,0);i++;}");
}

static void the_work_is_bounded(void **state)
{
    (void)state;
    vxs_text body = {0};
    add_repeated(&body, "for (int i = 0; i < 9; i++) { u += u(X[i % Q],0,0);", 60);
    add_repeated(&body, "}", 60);
    vxs_text source = source_of("", body.data);
    vxs_unit *unit = read_unit(source.data);
    assert_false(vxs_unit_function(unit, 0)->reach_known);
    vxs_unit_destroy(unit);
    vxs_text_free(&source);
    vxs_text_free(&body);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_give_taps),
        cmocka_unit_test(loops_count_in_any_way),
        cmocka_unit_test(what_may_change_stays_computed),
        cmocka_unit_test(jumps_lead_past_the_copies),
        cmocka_unit_test(other_loops_keep_their_text),
        cmocka_unit_test(the_work_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
