// Several stencils as one, and the templates that are written for each of them.
#include "reading.h"

#include "lang/analyse/compound.h"
#include "lang/emit/template.h"

static const char source[] = "stencil flux(in float u, out float f[2], constant float *w)\n"
                             "{ f[0] = u(2,0,0) * w[vxs_length(w) - 1]; f[1] = u(0,0,-1); }\n"
                             "stencil move(out float g[3], in float f[2], inout float u)\n"
                             "{ u += f[1](-1,0,1) + vxs_random(0); }\n"
                             "stencil look(in float u, out float v) { v = vxs_at(u, vxs_pos); }\n"
                             "stencil jump(in float u, out float v) { v = u + u(vxs_pos.y,0,0); }\n"
                             "stencil copy(in float u, in float v, out float w) { w = u + v; }\n"
                             "stencil count(in int u, out float v) { v = u; }\n"
                             "stencil total(in float u, sum float s) { s = u; }\n"
                             "stencil halve(inout float u) { while (u > 1) u /= 2; }\n"
                             "once tick(inout int n) { n++; }\n"
                             "kernel void plain(global float *u) {}\n";

enum { FLUX, MOVE, LOOK, JUMP, COPY, COUNT, TOTAL, HALVE, TICK, PLAIN };

#define MEMBER(index, ...) ((vxs_member){vxs_unit_function(unit, index), {__VA_ARGS__}})

static const vxs_function *join(vxs_unit *unit, vxs_member first, vxs_member second)
{
    const vxs_function *compound;
    assert_int_equal(vxs_compound_find(unit, (vxs_member[]){first, second}, 2, &compound), VXS_OK);
    return compound;
}

static void a_compound_reads_only_what_no_earlier_member_wrote(void **state)
{
    (void)state;
    vxs_unit *unit = read_unit(source);
    const vxs_function *both = join(unit, MEMBER(FLUX, 0, 1, 2), MEMBER(MOVE, 3, 1, 0));
    assert_string_equal(both->name, "flux+move");
    assert_int_equal(both->param_count, 4);
    assert_memory_equal(both->reach, ((int[]){3, 0, 2}), sizeof both->reach);
    assert_true(both->uses_random && both->has_tables && both->params[2].needs_length);
    const vxs_param *u = &both->params[0], *f = &both->params[1];
    assert_true(u->is_read && u->is_written && !f->is_read && f->is_written);
    assert_memory_equal(u->accesses[0].reach, ((uint32_t[]){0, 2, 0, 0, 1, 0}), sizeof(int[6]));
    const vxs_access *second = &f->planes[1].accesses[1];
    assert_true(second->is_read && !second->is_written && second->lead == 1);
    assert_memory_equal(second->reach, ((uint32_t[]){1, 0, 0, 0, 0, 1}), sizeof(int[6]));

    assert_ptr_equal(join(unit, MEMBER(FLUX, 0, 1, 2), MEMBER(MOVE, 3, 1, 0)), both);
    assert_ptr_not_equal(join(unit, MEMBER(FLUX, 0, 1, 2), MEMBER(MOVE, 3, 1, 4)), both);
    assert_true(join(unit, MEMBER(MOVE, 0, 1, 2), MEMBER(FLUX, 2, 1, 3))->params[1].is_read);
    vxs_unit_destroy(unit);
}

static void each_body_is_written_with_the_compounds_numbers(void **state)
{
    (void)state;
    vxs_unit *unit = read_unit(source);
    const vxs_function *both = join(unit, MEMBER(MOVE, 0, 1, 2), MEMBER(FLUX, 2, 1, 3));
    vxs_text text = {0};
    vxs_emit_stencil(unit, both, false, &text);
    _Static_assert(VXS_MAX_PARAMS == 64, "the planes of g are 64 to 66, and those of f follow");
    static const char *const parts[] = {
        "vxs_body_0(",        "vxs_tap_68(vxs_cell, 0)",    "vxs_body_1(", "vxs_tap_2(vxs_cell, 1)",
        "vxs_cell->length_3", "vxs_cell->value_67 = f[0];",
    };
    for (size_t i = 0; i < VXS_LENGTH(parts); i++)
        assert_contains(vxs_text_string(&text), parts[i]);
    vxs_text_free(&text);
    vxs_unit_destroy(unit);
}

static void some_stencils_cannot_share_a_pass(void **state)
{
    (void)state;
    vxs_unit *unit = read_unit(source);
    for (size_t i = 0; i <= PLAIN; i++)
        assert_int_equal(vxs_may_be_member(vxs_unit_function(unit, i)), i < TOTAL);
    assert_non_null(join(unit, MEMBER(LOOK, 0, 1), MEMBER(LOOK, 0, 2)));
    assert_null(join(unit, MEMBER(LOOK, 0, 1), MEMBER(LOOK, 1, 2))); // Memory lacks the results.
    assert_null(join(unit, MEMBER(LOOK, 0, 1), MEMBER(JUMP, 2, 3)));
    assert_null(join(unit, MEMBER(LOOK, 0, 1), MEMBER(COPY, 1, 1, 2))); // Two sets of taps.
    assert_null(join(unit, MEMBER(LOOK, 0, 1), MEMBER(COUNT, 1, 2)));
    vxs_unit_destroy(unit);
}

#define EACH(group, lines) "#pragma vxs each " group "\n" lines "#pragma vxs end\n"

static void groups_nest_in_members(void **state)
{
    (void)state;
    static const vxs_template_group input = {"input", {[1] = 3, [70] = 2}};
    static const char error[] = "#error a template has an unknown group or no end\n";
    static const text_pair cases[] = {
        {"a\n" EACH("member", "m@$\n" EACH("input", "i@_$\n") "e@\n") "z@\n",
         "a\nm0$\ni0_1\ne0\nm1$\ni1_1\ni1_70\ne1\nm2$\ne2\nz@\n"},
        {EACH("input", "$@\n") EACH("member", "@\n"), "1@\n70@\n0\n1\n2\n"},
        {EACH("output", "$\n"), error},
        {"#pragma vxs each member\n" EACH("input", "$\n"), error},
    };
    for (size_t i = 0; i < VXS_LENGTH(cases); i++) {
        vxs_text text = {0};
        vxs_template_expand(cases[i].given, &(vxs_template_groups){&input, 1, 3}, &text);
        assert_string_equal(vxs_text_string(&text), cases[i].wanted);
        vxs_text_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_compound_reads_only_what_no_earlier_member_wrote),
        cmocka_unit_test(each_body_is_written_with_the_compounds_numbers),
        cmocka_unit_test(some_stencils_cannot_share_a_pass),
        cmocka_unit_test(groups_nest_in_members),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
